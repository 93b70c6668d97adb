"""From the counts of a text's chunks to those of marked chunks, where all the forms of a word are one."""

from collections import Counter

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
    """The letters worth folding in a text; None if its split rule has no marks."""
    if not counted.rule.is_marked:
        return None
    starts = np.zeros(len(folds()), np.int64)
    for chunks, counts in counted.occurrences():
        _add_first_letters(chunks, np.ascontiguousarray(counts), starts)

    capital_of: dict[str, str] = {}
    words = Counter[str]()
    for capital, small in _all_folds():
        words[small] += int(starts[ord(capital)])
        # Several letters may fold to one, as K and the Kelvin sign do. Only one can come back: the commonest.
        if small not in capital_of or starts[ord(capital)] > starts[ord(capital_of[small])]:
            capital_of[small] = capital
    fewest = max(1, int(starts.sum()) // _WORDS_PER_RARE_START)
    common = (small for small in capital_of if words[small] + starts[ord(small)] >= fewest)
    return Marking(tuple(sorted(capital_of[small] + small for small in common)))


def marked_counts(counts: Counts, marking: Marking) -> Counts:
    chunks, groups = marked_chunks(counts.chunks, marking)
    return Counts.of(chunks, np.repeat(counts.sums, np.diff(groups), axis=0))


def _all_folds() -> list[tuple[str, str]]:
    pairs = ((chr(capital), chr(folds()[capital])) for capital in np.flatnonzero(capitals()).tolist())
    return [(capital, small) for capital, small in pairs if is_fold(capital + small)]


@kernel
def _add_first_letters(chunks: Strings, counts: Ints, starts: Ints) -> None:
    for chunk in range(len(counts)):
        at, end = chunks.bounds[chunk], chunks.bounds[chunk + 1]
        while at < end:
            code, width = character(chunks.data, at, end)
            if class_of(code) == LETTER:
                starts[unsigned(code)] += counts[chunk]
                break
            at += width
