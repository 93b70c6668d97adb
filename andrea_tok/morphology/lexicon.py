"""The morphs that some cuts make of a corpus's words, and what they say of a cut in any one word.

If other words were cut into `un`, `kind` and `ness`, then `unkindness` is cheap to spell with a cut after `un`, and
dear without one. That difference, in bits, is the lexicon's sign. A word's own morphs are left out of its counts, or
every cut would only confirm itself.
"""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import ONE, log2, log2_each
from ..native.jit import helper, inline, kernel, number, unsigned
from .tally import count_of, joined, tally_of
from .words import MOST_LETTERS, Words

LONGEST_MORPH = 10  # letters
STRONGEST = 7 * ONE  # bits: a larger difference says no more
# A morph's place in its word is the sum of those that hold.
_IS_LAST, _IS_FIRST = 1, 2
_PLACES = 4
# Counts are in quarters, since each gives up three quarters of a sight to what has not been seen.
_QUARTERS, _DISCOUNT = 4, 3
# A new morph ends after each letter with a chance of 1 in 6. These are the bits of ending, and of going on.
_STOP, _GO_ON = 662, 67
_FAR = 1 << 40


class Lexicon(NamedTuple):
    """Costs are bits in fixed point. A morph costs the least of the three ways to name it."""

    tally: Ints  # of each morph, and of each morph in each place
    # By place, before the log of a count is taken off, or the letters are added:
    in_place: Ints  # for a morph that was seen in this place
    elsewhere: Ints  # for one that was seen in any
    unseen: Ints  # for a new one
    letters: Ints32  # the cost of each code point; the last is for any higher one

    @staticmethod
    def of(words: Words, is_cut: Flags) -> "Lexicon":
        morphs, placed, places = np.empty((3, len(words.bounds) + np.count_nonzero(is_cut)), np.int64)
        found = _list_morphs(words, is_cut, morphs, placed, places)
        morphs, morph_counts = np.unique(morphs[:found], return_counts=True)
        places = places[:found]
        by_place = [np.unique(placed[:found][places == place], return_counts=True) for place in range(_PLACES)]
        keys = np.concatenate([morphs, *(keys for keys, _ in by_place)])
        counts = np.concatenate([morph_counts, *(counts for _, counts in by_place)])

        is_first = np.arange(_PLACES) // _IS_FIRST
        in_place = _bits(_QUARTERS * np.bincount(places // _IS_FIRST, minlength=2))[is_first]
        escapes = in_place - _bits(_DISCOUNT * np.array([len(keys) for keys, _ in by_place]))
        elsewhere = escapes + _bits(np.array([_QUARTERS * found]))
        unseen = elsewhere - _bits(np.array([_DISCOUNT * len(morphs)])) + _STOP
        sights = np.append(np.bincount(words.letters), 0)
        letters = _bits(np.array([len(words.letters)])) - _bits(sights) + _GO_ON
        return Lexicon(tally_of(keys, counts), in_place, elsewhere, unseen, letters.astype(np.int32))

    def signs(self, words: Words, is_cut: Flags, is_counted: Flags) -> Ints32:
        """For a cut before each letter. `is_counted` tells the words that are in the lexicon, cut as `is_cut` says."""
        signs = np.zeros(len(words.letters), np.int32)
        costs = np.empty((MOST_LETTERS, LONGEST_MORPH + 1), np.int64)
        before, after, uncut = np.empty((3, MOST_LETTERS + 1), np.int64)
        _weigh_cuts(self, words, is_cut, is_counted, _Paths(costs, before, after, uncut), signs)
        return signs


class _Paths(NamedTuple):
    """The ways to spell one word."""

    costs: Ints  # [start, length] of each morph that it could have
    before: Ints  # the least cost of the letters before each place
    after: Ints  # and of those after it
    uncut: Ints  # the least cost of the word with no cut there


def _bits(counts: Ints) -> Ints:
    return log2_each(counts + 1)


@kernel
def _list_morphs(words: Words, is_cut: Flags, morphs: Ints, placed: Ints, places: Ints) -> int:
    """The key of each morph, that of the morph in its place, and the place. Returns how many there are."""
    found = 0
    for word in range(len(words.bounds) - 1):
        stop = words.bounds[word + 1]
        key = 0
        place = _IS_FIRST
        for at in range(words.bounds[word], stop):
            key = joined(key, 2 * number(words.letters[at]))
            if at + 1 == stop or is_cut[at + 1]:
                place += _IS_LAST * (at + 1 == stop)
                morphs[found] = key
                placed[found] = _in_place(key, place)
                places[found] = place
                found += 1
                key = 0
                place = 0
    return found


@inline
def _in_place(key: int, place: int) -> int:
    return joined(key, 2 * place + 1)  # odd, where a letter adds an even number


@inline
def _cost(lexicon: Lexicon, key: int, place: int, spelling: int, own: int) -> int:
    """`own` is 1 if the word itself gave the lexicon a sight of this morph."""
    cost = number(lexicon.unseen[place]) + spelling
    anywhere = count_of(lexicon.tally, key) - own
    if anywhere > 0:
        cost = min(cost, lexicon.elsewhere[place] - log2(_QUARTERS * anywhere - _DISCOUNT))
        here = count_of(lexicon.tally, _in_place(key, place)) - own
        if here > 0:
            cost = min(cost, lexicon.in_place[place] - log2(_QUARTERS * here - _DISCOUNT))
    return cost


@helper
def _find_costs(lexicon: Lexicon, letters: Ints32, is_cut: Flags, is_counted: bool, costs: Ints) -> None:
    size = len(letters)
    for start in range(size):
        key = 0
        spelling = 0
        may_be_own = is_counted and (start == 0 or is_cut[start])
        for stop in range(start + 1, min(size, start + LONGEST_MORPH) + 1):
            letter = number(letters[unsigned(stop - 1)])
            key = joined(key, 2 * letter)
            spelling += lexicon.letters[unsigned(min(letter, len(lexicon.letters) - 1))]
            is_own = may_be_own and (stop == size or is_cut[stop])
            may_be_own = may_be_own and not is_own
            place = _IS_FIRST * (start == 0) + _IS_LAST * (stop == size)
            costs[unsigned(start), unsigned(stop - start)] = _cost(lexicon, key, place, spelling, number(is_own))


@helper
def _find_paths(size: int, paths: _Paths) -> None:
    costs, before, after, uncut = paths
    for place in range(size + 1):
        before[place] = _FAR
        after[place] = _FAR
        uncut[place] = _FAR
    before[0] = 0
    after[size] = 0
    for start in range(size):
        for length in range(1, min(size - start, LONGEST_MORPH) + 1):
            stop = unsigned(start + length)
            before[stop] = min(before[stop], before[start] + costs[start, length])
    for start in range(size - 1, -1, -1):
        rest = _FAR  # the least cost from `start` on, with a first morph that is longer than `length`
        for length in range(min(size - start, LONGEST_MORPH), 0, -1):
            stop = unsigned(start + length)
            uncut[stop] = min(uncut[stop], before[start] + rest)
            rest = min(rest, costs[start, length] + after[stop])
        after[start] = rest


@kernel
def _weigh_cuts(lexicon: Lexicon, words: Words, is_cut: Flags, is_counted: Flags, paths: _Paths, signs: Ints32) -> None:
    for word in range(len(is_counted)):
        start = words.bounds[word]
        stop = words.bounds[word + 1]
        _find_costs(lexicon, words.letters[start:stop], is_cut[start:stop], is_counted[word], paths.costs)
        _find_paths(stop - start, paths)
        for place in range(1, stop - start):
            saving = paths.uncut[place] - paths.before[place] - paths.after[place]
            signs[start + place] = max(-STRONGEST, min(STRONGEST, saving))
