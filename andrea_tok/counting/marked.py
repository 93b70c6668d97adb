"""From the counts of a text's chunks to those of marked chunks, where all the forms of a word are one."""

from collections import defaultdict

import numpy as np

from ..native.arrays import Ints
from ..native.characters import character, class_of
from ..native.jit import kernel, unsigned
from ..native.strings import Strings
from ..splitting.marker import marked_chunks
from ..splitting.marking import Marking, is_fold
from ..text.unicode import LETTER, capitals, folds
from .corpus_counts import CorpusCounts
from .counts import Counts

# A letter is folded if it starts one word in so many. Each adds three steps to the Hugging Face export.
_WORDS_PER_RARE_START = 20_000


def marking_for(counted: CorpusCounts) -> Marking | None:
    """Choose the letters that are worth folding in a text. Return None if its split rule has no marks."""
    if not counted.rule.is_marked:
        return None
    starts = np.zeros(len(folds()), np.int64)  # by code point: how many words start with it
    for chunks, counts in counted.occurrences():
        _add_first_letters(chunks, np.ascontiguousarray(counts), starts)

    def words_with(letter: str) -> int:
        return int(starts[ord(letter)])

    fewest = max(1, int(starts.sum()) // _WORDS_PER_RARE_START)
    pairs = []
    for small, its_capitals in _capitals_by_small_letter().items():
        if words_with(small) + sum(map(words_with, its_capitals)) >= fewest:
            # Several letters may fold to one, as K and the Kelvin sign do. Only one can come back: the commonest.
            pairs.append(max(its_capitals, key=words_with) + small)
    return Marking(tuple(sorted(pairs)))


def marked_counts(counts: Counts, marking: Marking) -> Counts:
    """Mark each chunk, which may cut it into several, and add up the counts of those that are then the same."""
    chunks, groups = marked_chunks(counts.chunks, marking)
    return Counts.of(chunks, np.repeat(counts.sums, np.diff(groups), axis=0))


def _capitals_by_small_letter() -> dict[str, list[str]]:
    found = defaultdict(list)
    for code in np.flatnonzero(capitals()).tolist():
        capital = chr(code)
        small = chr(folds()[code])
        if is_fold(capital + small):
            found[small].append(capital)
    return found


@kernel
def _add_first_letters(chunks: Strings, counts: Ints, starts: Ints) -> None:
    """Add each chunk's count to `starts`, at the code point of its first letter."""
    for chunk in range(len(counts)):
        at = chunks.bounds[chunk]
        end = chunks.bounds[chunk + 1]
        while at < end:
            code, width = character(chunks.data, at, end)
            if class_of(code) == LETTER:
                starts[unsigned(code)] += counts[chunk]
                break
            at += width
