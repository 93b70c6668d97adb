"""The description length of a list of words: the bits that it takes to send them, when they are cut into morphs.

With too few cuts, `walked` and `talked` must each be spelt out. With too many, every letter must be named as a morph.
The cuts that make the list shortest are a sign of how much the language wants to be cut, and need no gold words.

The code learns as it goes, like PPM. A morph is named among those that have followed the morph before it. If it is new
there, an escape is sent, and it is named among those seen in the same place of a word, then among all morphs, and at
last it is spelt. The first quarter of the words is not paid for. The code learns most in that part, and a short list
would else be too short for any cut to pay.
"""

import numpy as np

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import ONE, log2
from ..native.jit import helper, inline, kernel, number, unsigned
from .numbering import joined
from .words import Words

# The columns of the tally, a hash table. The last is for a context: how many different things have been sent in it.
_KEY, _COUNT, _KINDS = range(3)
# Counts are in fifths, since each is discounted by 3/5 of a sight: what was seen once may well never come again.
_FIFTHS, _DISCOUNT = 5, 3
# The keys of the kinds of context. They lie far apart, so that adding a letter to one never gives another.
_AFTER_MORPH, _IN_PLACE, _ANY_MORPH, _IS_LAST, _AFTER_LETTER, _ANY_LETTER = (kind << 40 for kind in range(1, 7))
_EDGE = 0  # stands for the letter before a word, and for the end of a morph
_NEW_LETTER = 8 * ONE  # bits
_KEYS_PER_MORPH = 4  # at most: one in each of its three contexts, and the context that it makes
_FEWEST_KEYS = 16


def description_length(words: Words, is_cut: Flags) -> int:
    """In bits, in fixed point. `is_cut` tells the letters that start a morph within their word."""
    morphs = len(words.bounds) + int(np.count_nonzero(is_cut))
    symbols = 1 + int(np.count_nonzero(np.bincount(words.letters)))
    pairs = min(symbols**2, len(words.letters) + morphs)
    most_keys = _FEWEST_KEYS + _KEYS_PER_MORPH * morphs + pairs + 2 * symbols
    tally = np.zeros((1 << (most_keys * 5 // 4).bit_length(), _KINDS + 1), np.int64)  # so some rows stay free
    return _send_words(words, is_cut, _first_scored(words), tally)


def scored_letters(words: Words) -> int:
    """How many letters the description length is for."""
    return int(words.bounds[-1] - words.bounds[_first_scored(words)])


def _first_scored(words: Words) -> int:
    return (len(words.bounds) - 1) // 4


@inline
def _row_of(tally: Ints, key: int) -> int:
    """The row that holds a key, or the free one where it belongs."""
    last = len(tally) - 1
    row = (key >> 8) & last
    while min(unsigned(tally[unsigned(row), _KEY] ^ key), unsigned(tally[unsigned(row), _KEY])):
        row = (row + 1) & last
    return unsigned(row)


@helper
def _send(tally: Ints, context: int, thing: int) -> tuple[int, bool]:
    """Count one sight of a thing in a context. Returns the bits, and whether they were only an escape."""
    around = _row_of(tally, context)
    tally[around, _KEY] = context
    key = joined(context, thing)
    row = _row_of(tally, key)
    tally[row, _KEY] = key

    sights = tally[around, _COUNT]
    kinds = tally[around, _KINDS]
    is_new = tally[row, _COUNT] == 0
    if is_new:  # as likely as it has been so far, so that words with no parts pay nothing for their escapes
        bits = log2(sights + 1) - log2(kinds + 1)
    else:
        bits = log2(sights + 2) - log2(sights - kinds + 1)
        bits += log2(_FIFTHS * sights - _DISCOUNT * kinds) - log2(_FIFTHS * tally[row, _COUNT] - _DISCOUNT)
    tally[row, _COUNT] += 1
    tally[around, _COUNT] += 1
    tally[around, _KINDS] += is_new
    return bits, is_new


@helper
def _spell(tally: Ints, letters: Ints32, start: int, stop: int) -> int:
    """Each letter is sent after the one before it, even across a cut. Else cuts would gain from syllables alone."""
    total = 0
    for at in range(start, stop + 1):
        before = number(letters[at - 1]) if at else _EDGE
        letter = number(letters[at]) if at < stop else _EDGE
        bits, is_new = _send(tally, joined(number(_AFTER_LETTER), before), letter)
        total += bits
        if is_new:
            bits, is_new = _send(tally, number(_ANY_LETTER), letter)
            total += bits + _NEW_LETTER * is_new
    return total


@helper
def _send_word(tally: Ints, letters: Ints32, is_cut: Flags) -> int:
    total = 0
    start = number(0)
    before = number(0)
    morph = number(0)
    for stop in range(1, len(letters) + 1):
        morph = joined(morph, number(letters[stop - 1]))
        is_last = stop == len(letters)
        if not (is_last or is_cut[stop]):
            continue
        bits, is_new = _send(tally, joined(number(_AFTER_MORPH), before), morph + is_last)
        total += bits
        if is_new:
            bits, is_new = _send(tally, joined(number(_IN_PLACE), number(start == 0)), morph + is_last)
            total += bits
        if is_new:
            bits, is_new = _send(tally, number(_ANY_MORPH), morph)
            total += bits
            total += _send(tally, joined(number(_IS_LAST), number(start == 0)), number(is_last))[0]
        if is_new:
            total += _spell(tally, letters, start, stop)
        start = stop
        before = morph
        morph = 0
    return total


@kernel
def _send_words(words: Words, is_cut: Flags, first_scored: int, tally: Ints) -> int:
    total = 0
    for word in range(len(words.bounds) - 1):
        start = words.bounds[word]
        stop = words.bounds[word + 1]
        bits = _send_word(tally, words.letters[start:stop], is_cut[start:stop])
        total += bits * (word >= first_scored)
    return total
