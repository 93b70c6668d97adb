"""The words in chunks: their letters, case folded, for the statistics only."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.characters import character, class_of
from ..native.jit import kernel
from ..native.strings import Strings
from ..text.unicode import LETTER, folds

MOST_LETTERS = 64  # of a word; any more are not looked at


class Words(NamedTuple):
    """Word i is letters[bounds[i] : bounds[i + 1]], as code points."""

    letters: Ints32
    bounds: Ints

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
