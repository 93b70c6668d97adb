"""The morphs that some cuts make of a corpus's words, and what they say of a cut in any one word.

If other words were cut into `un`, `kind` and `ness`, then `unkindness` is cheap to spell with a cut after `un`, and
dear without one. That difference, in bits, is the lexicon's sign. A word's own morphs are left out of its counts, or
every cut would only confirm itself.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import ONE, log2_each
from ..native.jit import helper, kernel, number, unsigned
from .numbering import NUMBER_MASK, fetch_slot, joined, slot_for
from .words import MOST_LETTERS, Words

LONGEST_MORPH = 10  # letters
STRONGEST = 7 * ONE  # bits: a larger difference says no more
# A morph's place in its word is the sum of those that hold: 0 in the middle, and 3 for a whole word.
_IS_LAST = 1
_IS_FIRST = 2
_PLACES = 4
# Counts are in quarters, since each gives up three quarters of an occurrence to what has not been seen.
_QUARTERS = 4
_DISCOUNT = 3
# A new morph ends after each letter with a chance of 1 in 6.
_STOP = 662  # ONE * log2(6)
_GO_ON = 67  # ONE * log2(6 / 5)
_UNREACHED = 1 << 40  # above the cost of any path
_IMPOSSIBLE = (1 << 15) - 1  # the cost of naming a morph where it was never seen: 128 bits, the most in an int16


class Lexicon(NamedTuple):
    """The cost of each morph, as bits in fixed point. It is the least of three ways to name the morph.

    It may have been seen in this place of a word, or in another; or it is spelt as a new one.
    """

    slots: Ints  # a hash table from each morph's key to its row, as `numbering` reads it
    known: NDArray[np.int16]  # [row, whether to leave out the word's own occurrence, place]. Row 0 is for no morph
    unseen: Ints  # by place: the cost of a new morph, before its letters are added
    letters: Ints32  # the cost of each code point; the last is for any higher one

    @staticmethod
    def of(words: Words, is_cut: Flags) -> "Lexicon":
        """Count the morphs of some words. `is_cut` tells the letters that start a morph within their word."""
        most_morphs = len(words.bounds) + int(np.count_nonzero(is_cut))
        slots = np.zeros(2 << most_morphs.bit_length(), np.int64)  # at most half full
        counts = np.zeros((1 + most_morphs, _PLACES), np.int64)
        morphs = _count_morphs(words, is_cut, slots, counts)
        known, unseen = _morph_costs(counts[: 1 + morphs])
        return Lexicon(slots, known, unseen, _letter_costs(words))

    def signs(self, words: Words, is_cut: Flags, is_counted: Flags) -> Ints32:
        """Return the bits that a cut before each letter saves.

        `is_counted` tells the words that are in the lexicon, cut as `is_cut` says.
        """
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


def _morph_costs(counts: Ints) -> tuple[NDArray[np.int16], Ints]:
    """Return a lexicon's `known` and `unseen`, given each morph's count in each place.

    A choice with `count` of `total` costs log(total) - log(count). What the discounts free is the count of an escape.
    """
    morphs = len(counts) - 1
    by_place = counts.sum(axis=0)
    # The reader knows whether a morph is its word's first, but not whether it is the last. So it competes with both.
    rivals = by_place + by_place[np.arange(_PLACES) ^ _IS_LAST]
    total_here = _smoothed_log(_QUARTERS * rivals)
    escape = total_here - _smoothed_log(_DISCOUNT * np.count_nonzero(counts, axis=0))
    total_anywhere = escape + _smoothed_log(_QUARTERS * by_place.sum())
    unseen = total_anywhere - _smoothed_log(_DISCOUNT * morphs) + _STOP

    counts_anywhere = counts.sum(axis=1, keepdims=True)
    known = []
    for left_out in (0, 1):
        here = _naming_costs(total_here, counts - left_out)
        anywhere = _naming_costs(total_anywhere, counts_anywhere - left_out)
        known.append(np.minimum(here, anywhere))
    return np.stack(known, axis=1).astype(np.int16), unseen


def _letter_costs(words: Words) -> Ints32:
    counts = np.append(np.bincount(words.letters), 0)
    costs = _smoothed_log(len(words.letters)) - _smoothed_log(counts) + _GO_ON
    return costs.astype(np.int32)


def _smoothed_log(counts: Any) -> Ints:
    """Return the log of 1 more than a count, or than each of several."""
    return log2_each(np.atleast_1d(counts) + 1)


def _naming_costs(total: Ints, counts: Ints) -> Ints:
    """Return the cost of naming each of some things by its count. `total` is the log of all the counts, in quarters."""
    discounted = np.maximum(1, _QUARTERS * counts - _DISCOUNT)
    logs = log2_each(discounted.ravel()).reshape(counts.shape)
    return np.where(counts > 0, total - logs, _IMPOSSIBLE)


@kernel
def _count_morphs(words: Words, is_cut: Flags, slots: Ints, counts: Ints) -> int:
    """Give each morph a row of `counts`, and count it there by place. Returns how many there are."""
    morphs = 0
    for word in range(len(words.bounds) - 1):
        stop = words.bounds[word + 1]
        key = number(0)
        place = _IS_FIRST
        for at in range(words.bounds[word], stop):
            key = joined(key, number(words.letters[unsigned(at)]))
            is_last = at + 1 == stop
            if is_last or is_cut[unsigned(at + 1)]:
                slot = slot_for(slots, key)
                if not slots[slot]:
                    morphs += 1
                    slots[slot] = (key & ~NUMBER_MASK) | morphs
                row = slots[slot] & NUMBER_MASK
                counts[unsigned(row), place + _IS_LAST * is_last] += 1
                key = 0
                place = 0
    return morphs


@helper
def _find_costs(lexicon: Lexicon, letters: Ints32, is_cut: Flags, is_counted: bool, costs: Ints) -> None:
    """Set costs[start, length] for each morph that one word could have."""
    size = len(letters)
    keys = costs  # each morph's key waits where its cost will go, while its slot is fetched
    for start in range(size):
        key = number(0)
        for length in range(1, min(size - start, LONGEST_MORPH) + 1):
            key = joined(key, number(letters[unsigned(start + length - 1)]))
            keys[unsigned(start), unsigned(length)] = key
            fetch_slot(lexicon.slots, key)

    highest_letter = len(lexicon.letters) - 1
    for start in range(size):
        spelling = 0
        # The word's own morph goes from a cut to the next one. `&` and `|` keep this free of branches.
        may_be_own = is_counted & ((start == 0) | is_cut[start])
        for length in range(1, min(size - start, LONGEST_MORPH) + 1):
            stop = start + length
            letter = min(letters[unsigned(stop - 1)], highest_letter)
            spelling += lexicon.letters[unsigned(letter)]
            ends_at_a_cut = (stop == size) | is_cut[unsigned(min(stop, size - 1))]
            is_own = may_be_own & ends_at_a_cut
            may_be_own ^= is_own

            place = unsigned(_IS_FIRST * (start == 0) + _IS_LAST * (stop == size))
            slot = slot_for(lexicon.slots, keys[unsigned(start), unsigned(length)])
            row = lexicon.slots[slot] & NUMBER_MASK
            as_known = lexicon.known[unsigned(row), unsigned(is_own), place]
            as_new = lexicon.unseen[place] + spelling
            costs[unsigned(start), unsigned(length)] = min(as_new, as_known)


@helper
def _find_paths(size: int, paths: _Paths) -> None:
    """Fill in the least costs for a word of `size` letters, by one pass forwards and one backwards."""
    costs = paths.costs
    before = paths.before
    after = paths.after
    uncut = paths.uncut
    for place in range(size + 1):
        before[place] = _UNREACHED
        after[place] = _UNREACHED
        uncut[place] = _UNREACHED
    before[0] = 0
    after[size] = 0
    for start in range(size):
        for length in range(1, min(size - start, LONGEST_MORPH) + 1):
            stop = unsigned(start + length)
            before[stop] = min(before[stop], before[start] + costs[start, length])
    for start in range(size - 1, -1, -1):
        rest = _UNREACHED  # the least cost from `start` on, with a first morph that is longer than `length`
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
            with_cut = paths.before[place] + paths.after[place]
            saving = paths.uncut[place] - with_cut
            signs[start + place] = max(-STRONGEST, min(STRONGEST, saving))
