"""The words in chunks: their letters, case folded, for the statistics only."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints, Ints32, as_text, members_of, span_of
from ..native.characters import character, class_of
from ..native.jit import kernel
from ..native.keys import hash_spans
from ..native.strings import Strings
from ..text.unicode import LETTER, folds

MOST_LETTERS = 64  # of a word; any more are not looked at
# Other words seldom share a letter's node in a trie this far into a word, so it takes about three times the memory.
_SHARED_LETTERS = 12
_UNSHARED_COST = 3


class Words(NamedTuple):
    """Word i is letters[bounds[i] : bounds[i + 1]], as code points."""

    letters: Ints32
    bounds: Ints

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def is_inside(self) -> Flags:
        """For each letter, whether another of its word stands before it, so that there can be a cut."""
        is_inside = np.ones(len(self.letters) + 1, np.bool_)
        is_inside[self.bounds] = False
        return is_inside[:-1]

    @property
    def hashes(self) -> Ints:
        byte_bounds = self.bounds * self.letters.itemsize
        return hash_spans(as_text(self.letters.view(np.uint8)), byte_bounds[:-1], byte_bounds[1:])

    def span(self, first: int, stop: int) -> "Words":
        """Return words first to stop - 1, without copying their letters."""
        members, bounds = span_of(first, stop, self.bounds)
        return Words(self.letters[members], bounds)

    def up_to(self, letters: int) -> "Words":
        """Return the first words, with at most so many letters. A letter far into a word counts as several."""
        lengths = self.lengths
        shared = np.minimum(lengths, _SHARED_LETTERS)
        costs = shared + _UNSHARED_COST * (lengths - shared)
        count = int(np.searchsorted(np.cumsum(costs), letters, "right"))
        return self if count == self.size else self.span(0, count)

    def take(self, rows: Ints) -> tuple["Words", Ints]:
        """Return some of the words, and where their letters are among the old ones."""
        places, bounds = members_of(rows, self.bounds)
        return Words(self.letters[places], bounds), places

    def distinct(self) -> tuple["Words", Ints32]:
        """Return each word once, and where each of the old letters is among the new.

        They come in order of hash, so the first few are a fair sample.
        """
        hashes = self.hashes
        order = np.argsort(hashes)
        letters = np.empty_like(self.letters)
        bounds = np.zeros_like(self.bounds)
        places = np.empty_like(self.letters)
        found = _copy_distinct(self, hashes, order, Words(letters, bounds), places)
        return Words(letters[: bounds[found]].copy(), bounds[: found + 1].copy()), places

    def reversed(self) -> "Words":
        """Return everything backwards: the last letter of the last word comes first."""
        return Words(self.letters[::-1].copy(), self.bounds[-1] - self.bounds[::-1])


def words_in(chunks: Strings) -> tuple[Words, Ints32]:
    """Return the word of each chunk, empty if it has no letters, and where each letter starts in the chunks' bytes."""
    letters, places = np.empty((2, len(chunks.data)), np.int32)
    bounds = np.zeros(chunks.size + 1, np.int64)
    _find_letters(chunks, folds(), letters, places, bounds)
    found = bounds[-1]
    return Words(letters[:found].copy(), bounds), places[:found].copy()


@kernel
def _copy_distinct(words: Words, hashes: Ints, order: Ints, distinct: Words, places: Ints32) -> int:
    """Copy each word once, in an `order` that has equal ones together, and return how many. Empty ones are left out."""
    found = 0
    for rank in range(len(order)):
        word = order[rank]
        start = words.bounds[word]
        length = words.bounds[word + 1] - start
        is_new = rank == 0 or hashes[word] != hashes[order[rank - 1]]
        if length and is_new:
            distinct.bounds[found + 1] = distinct.bounds[found] + length
            found += 1
        for i in range(length):
            place = distinct.bounds[found - 1] + i
            distinct.letters[place] = words.letters[start + i]
            places[start + i] = place
    return found


@kernel
def _find_letters(chunks: Strings, folded: Ints32, letters: Ints32, places: Ints32, bounds: Ints) -> None:
    found = 0
    for i in range(len(bounds) - 1):
        at = chunks.bounds[i]
        end = chunks.bounds[i + 1]
        while at < end and found - bounds[i] < MOST_LETTERS:
            code, width = character(chunks.data, at, end)
            if class_of(code) == LETTER:
                letters[found] = folded[code]
                places[found] = at
                found += 1
            at += width
        bounds[i + 1] = found
