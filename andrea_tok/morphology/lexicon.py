"""The morphs that some cuts make of a corpus's words, and what they say of a cut in any one word.

If other words were cut into `un`, `kind` and `ness`, then `unkindness` is cheap to spell with a cut after `un`, and
dear without one. That difference, in bits, is the lexicon's sign. A word's own morphs are left out of its counts, or
every cut would only confirm itself.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import ONE, log2_each
from ..native.jit import helper, kernel, number, unsigned
from .numbering import NUMBER_MASK, fetch_slot, joined, slot_for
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
_NEVER = (1 << 15) - 1  # 128 bits, as the cost of a way that is not open


class Lexicon(NamedTuple):
    """Costs are bits in fixed point. A morph costs the least of three ways to name it.

    It may have been seen in this place of a word, or in another; or it is spelt as a new one.
    """

    slots: Ints  # a hash table from each morph's key to its row, as `numbering` reads it
    known: NDArray[np.int16]  # [row, whether the word itself gave a sight of it, place]. Row 0 is for no morph
    unseen: Ints  # by place: the cost of a new morph, before its letters are added
    letters: Ints32  # the cost of each code point; the last is for any higher one

    @staticmethod
    def of(words: Words, is_cut: Flags) -> "Lexicon":
        most = len(words.bounds) + int(np.count_nonzero(is_cut))
        slots = np.zeros(2 << most.bit_length(), np.int64)
        in_place = np.zeros((1 + most, _PLACES), np.int64)
        morphs = _count_morphs(words, is_cut, slots, in_place)
        in_place = in_place[: 1 + morphs]
        by_place = in_place.sum(axis=0)

        firsts_or_not = by_place.reshape(2, 2).sum(axis=1)[np.arange(_PLACES) // _IS_FIRST]
        here = _bits(_QUARTERS * firsts_or_not)
        escapes = here - _bits(_DISCOUNT * np.count_nonzero(in_place, axis=0))
        elsewhere = escapes + _bits(np.array([_QUARTERS * by_place.sum()]))
        unseen = elsewhere - _bits(np.array([_DISCOUNT * morphs])) + _STOP
        anywhere = in_place.sum(axis=1, keepdims=True)
        known = [np.minimum(_cost(here, in_place - own), _cost(elsewhere, anywhere - own)) for own in (0, 1)]

        sights = np.append(np.bincount(words.letters), 0)
        letters = _bits(np.array([len(words.letters)])) - _bits(sights) + _GO_ON
        return Lexicon(slots, np.stack(known, axis=1).astype(np.int16), unseen, letters.astype(np.int32))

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


def _cost(whole: Ints, counts: Ints) -> Ints:
    """Of naming each of some things, which have these counts. `whole` is the log of all the counts, in quarters."""
    logs = log2_each(np.maximum(1, _QUARTERS * counts - _DISCOUNT).ravel()).reshape(counts.shape)
    return np.where(counts > 0, whole - logs, _NEVER)


@kernel
def _count_morphs(words: Words, is_cut: Flags, slots: Ints, in_place: Ints) -> int:
    """Give each morph a row, and count it there by place. Returns how many there are."""
    morphs = 0
    for word in range(len(words.bounds) - 1):
        stop = words.bounds[word + 1]
        key = number(0)
        place = _IS_FIRST
        for at in range(words.bounds[word], stop):
            key = joined(key, number(words.letters[unsigned(at)]))
            if at + 1 == stop or is_cut[unsigned(at + 1)]:
                slot = slot_for(slots, key)
                if not slots[slot]:
                    morphs += 1
                    slots[slot] = key & ~NUMBER_MASK | morphs
                in_place[unsigned(slots[slot] & NUMBER_MASK), place + _IS_LAST * (at + 1 == stop)] += 1
                key = 0
                place = 0
    return morphs


@helper
def _find_costs(lexicon: Lexicon, letters: Ints32, is_cut: Flags, is_counted: bool, costs: Ints) -> None:
    """`costs` first takes the key of each morph, whose slot is fetched meanwhile."""
    size = len(letters)
    for start in range(size):
        key = number(0)
        for length in range(1, min(size - start, LONGEST_MORPH) + 1):
            key = joined(key, number(letters[unsigned(start + length - 1)]))
            costs[unsigned(start), unsigned(length)] = key
            fetch_slot(lexicon.slots, key)
    for start in range(size):
        spelling = 0
        may_be_own = is_counted & ((start == 0) | is_cut[start])
        for length in range(1, min(size - start, LONGEST_MORPH) + 1):
            stop = start + length
            spelling += lexicon.letters[unsigned(min(letters[unsigned(stop - 1)], len(lexicon.letters) - 1))]
            is_own = may_be_own & ((stop == size) | is_cut[unsigned(min(stop, size - 1))])
            may_be_own ^= is_own
            place = unsigned(_IS_FIRST * (start == 0) + _IS_LAST * (stop == size))
            row = lexicon.slots[slot_for(lexicon.slots, costs[unsigned(start), unsigned(length)])] & NUMBER_MASK
            known = lexicon.known[unsigned(row), unsigned(is_own), place]
            new = lexicon.unseen[place] + spelling
            costs[unsigned(start), unsigned(length)] = min(new, known)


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
