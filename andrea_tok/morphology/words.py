"""The words in chunks: their letters, case folded, for the statistics only."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints, Ints32, as_text, members_of
from ..native.characters import character, class_of
from ..native.jit import kernel
from ..native.keys import hash_spans
from ..native.strings import Strings
from ..text.unicode import LETTER, folds

MOST_LETTERS = 64  # of a word; any more are not looked at
_SHARED_LETTERS = 12  # at the start of a word


class Words(NamedTuple):
    """Word i is letters[bounds[i] : bounds[i + 1]], as code points."""

    letters: Ints32
    bounds: Ints

    @property
    def is_inside(self) -> Flags:
        """For each letter, whether another of its word stands before it, so that a cut could."""
        is_inside = np.ones(len(self.letters) + 1, np.bool_)
        is_inside[self.bounds] = False
        return is_inside[:-1]

    @property
    def hashes(self) -> Ints:
        edges = self.bounds * self.letters.itemsize
        return hash_spans(as_text(self.letters.view(np.uint8)), edges[:-1], edges[1:])

    def span(self, first: int, stop: int) -> "Words":
        """Words first to stop - 1, without copying their letters."""
        bounds = self.bounds[first : stop + 1]
        return Words(self.letters[bounds[0] : bounds[-1]], bounds - bounds[0])

    def up_to(self, letters: int) -> "Words":
        """The first words, with at most so many letters. Those far into a word count thrice.

        No other word shares such a letter's place in a trie, so it takes about three times the memory.
        """
        lengths = np.diff(self.bounds)
        totals = np.cumsum(lengths + 2 * np.maximum(0, lengths - _SHARED_LETTERS))
        count = int(np.searchsorted(totals, letters, "right"))
        return self if count == len(lengths) else self.span(0, count)

    def take(self, rows: Ints) -> tuple["Words", Ints]:
        """Some of the words, and where their letters are among the old ones."""
        places, bounds = members_of(rows, self.bounds)
        return Words(self.letters[places], bounds), places

    def distinct(self) -> tuple["Words", Ints32]:
        """Each word once, and where each of the old letters is among the new.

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
        """Everything backwards: the last letter of the last word comes first."""
        return Words(self.letters[::-1].copy(), self.bounds[-1] - self.bounds[::-1])


def words_in(chunks: Strings) -> tuple[Words, Ints32]:
    """The word of each chunk, empty if it has no letters, and where each letter starts in the chunks' bytes."""
    letters, places = np.empty((2, len(chunks.data)), np.int32)
    bounds = np.zeros(chunks.size + 1, np.int64)
    _find_letters(chunks, folds(), letters, places, bounds)
    return Words(letters[: bounds[-1]].copy(), bounds), places[: bounds[-1]].copy()


@kernel
def _copy_distinct(words: Words, hashes: Ints, order: Ints, distinct: Words, places: Ints32) -> int:
    """Returns how many words were copied. An empty one is not."""
    found = 0
    for rank in range(len(order)):
        word = order[rank]
        start = words.bounds[word]
        length = words.bounds[word + 1] - start
        if length and (rank == 0 or hashes[word] != hashes[order[rank - 1]]):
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
        at, end = chunks.bounds[i], chunks.bounds[i + 1]
        while at < end and found - bounds[i] < MOST_LETTERS:
            code, width = character(chunks.data, at, end)
            if class_of(code) == LETTER:
                letters[found], places[found] = folded[code], at
                found += 1
            at += width
        bounds[i + 1] = found
