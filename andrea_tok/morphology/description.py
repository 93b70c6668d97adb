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
from ..native.jit import helper, inline, kernel, number
from .numbering import joined, slot_for
from .words import Words

_UNPAID_PART = 4  # the first word in so many is not paid for
# Counts are in fifths, since each is discounted by 3/5: what was seen once may well never come again.
_FIFTHS = 5
_DISCOUNT = 3
# The keys of the kinds of context. They lie far apart, so that adding a letter to one never gives another.
_KIND_SHIFT = 40
_AFTER_MORPH = 1 << _KIND_SHIFT
_IN_PLACE = 2 << _KIND_SHIFT
_ANY_MORPH = 3 << _KIND_SHIFT
_IS_LAST = 4 << _KIND_SHIFT
_AFTER_LETTER = 5 << _KIND_SHIFT
_ANY_LETTER = 6 << _KIND_SHIFT
_EDGE = 0  # stands for the letter before a word, and for the end of a morph
_NEW_LETTER = 8 * ONE  # bits
_KEYS_PER_MORPH = 4  # at most: one in each of its three contexts, and the context that it makes
_FEWEST_KEYS = 16
_MOST_FULL_PERCENT = 80  # of the hash table

# The columns of the tally, a hash table with a row for each context and for each thing sent in one.
_KEY = 0
_COUNT = 1
_KINDS = 2  # of a context: how many different things have been sent in it
_COLUMNS = 3


def description_length(words: Words, is_cut: Flags) -> int:
    """Return the bits, in fixed point. `is_cut` tells the letters that start a morph within their word."""
    morphs = len(words.bounds) + int(np.count_nonzero(is_cut))
    symbols = 1 + int(np.count_nonzero(np.bincount(words.letters)))  # the letters, and _EDGE
    symbol_pairs = min(symbols**2, len(words.letters) + morphs)
    symbol_keys = 2 * symbols  # each is a context, and is sent among all letters
    most_keys = _FEWEST_KEYS + _KEYS_PER_MORPH * morphs + symbol_pairs + symbol_keys
    rows = 1 << (most_keys * 100 // _MOST_FULL_PERCENT).bit_length()
    tally = np.zeros((rows, _COLUMNS), np.int64)
    return _send_words(words, is_cut, _first_scored(words), tally)


def scored_letters(words: Words) -> int:
    """Return how many letters the description length is for."""
    return int(words.bounds[-1] - words.bounds[_first_scored(words)])


def _first_scored(words: Words) -> int:
    return words.size // _UNPAID_PART


@inline
def _claim_row(tally: Ints, key: int) -> int:
    """Return a key's row of the tally. A new key gets a free one."""
    row = slot_for(tally[:, _KEY], key, number_bits=0)
    tally[row, _KEY] = key
    return row


@helper
def _send(tally: Ints, context: int, thing: int) -> tuple[int, bool]:
    """Count one occurrence of a thing in a context. Returns the bits, and whether they were only an escape."""
    context_row = _claim_row(tally, context)
    row = _claim_row(tally, joined(context, thing))
    total = tally[context_row, _COUNT]
    kinds = tally[context_row, _KINDS]
    count = tally[row, _COUNT]

    is_new = count == 0
    if is_new:  # an escape is as likely as it has been so far, so that words with no parts pay nothing for theirs
        bits = log2(total + 1) - log2(kinds + 1)
    else:
        no_escape = log2(total + 2) - log2(total - kinds + 1)
        choice = log2(_FIFTHS * total - _DISCOUNT * kinds) - log2(_FIFTHS * count - _DISCOUNT)
        bits = no_escape + choice
    tally[row, _COUNT] += 1
    tally[context_row, _COUNT] += 1
    tally[context_row, _KINDS] += is_new
    return bits, is_new


@helper
def _spell(tally: Ints, letters: Ints32, start: int, stop: int) -> int:
    """Return the bits to spell letters[start:stop] and its end.

    Each letter is sent after the one before it, even across a cut. Otherwise cuts would gain from syllables alone.
    """
    total = 0
    for at in range(start, stop + 1):
        before = number(letters[at - 1]) if at else _EDGE
        letter = number(letters[at]) if at < stop else _EDGE
        bits, is_new = _send(tally, joined(number(_AFTER_LETTER), before), letter)
        total += bits
        if is_new:
            bits, is_new = _send(tally, number(_ANY_LETTER), letter)
            total += bits
        if is_new:
            total += _NEW_LETTER
    return total


@helper
def _send_word(tally: Ints, letters: Ints32, is_cut: Flags) -> int:
    """Return the bits to send one word. A morph is known by its hash, and goes with whether it is the last."""
    total = 0
    start = number(0)
    before = number(0)
    morph = number(0)
    for stop in range(1, len(letters) + 1):
        morph = joined(morph, number(letters[stop - 1]))
        is_last = stop == len(letters)
        if not (is_last or is_cut[stop]):
            continue
        is_first = number(start == 0)
        bits, is_new = _send(tally, joined(number(_AFTER_MORPH), before), morph + is_last)
        total += bits
        if is_new:
            bits, is_new = _send(tally, joined(number(_IN_PLACE), is_first), morph + is_last)
            total += bits
        if is_new:
            bits, is_new = _send(tally, number(_ANY_MORPH), morph)
            total += bits
            bits, _ = _send(tally, joined(number(_IS_LAST), is_first), number(is_last))
            total += bits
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
        if word >= first_scored:
            total += bits
    return total
