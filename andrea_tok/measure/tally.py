"""The sums that figures are made of, and adding chunks with their tokens to them."""

import heapq
from dataclasses import dataclass, field

import numpy as np

from ..native.arrays import Bytes, Ids, Ints
from ..native.characters import character, class_of
from ..native.jit import kernel, number
from ..native.strings import Strings
from ..text.unicode import LETTER, scripts
from .adapter import Adapter

MISSING_SHOWN = 20
# The columns of `Usage.by_script`: those of bytes, of words, and of distinct words.
BYTES, SINGLE_BYTES, WORDS, KNOWN_WORDS, WORD_TOKENS, SPLIT_WORDS, TYPES, SPLIT_TYPES, UNKNOWN_TYPES = range(9)
LOSSES = ("dropped", "changed", "unknown")


@dataclass
class Usage:
    uses: Ints  # by id
    origins: Ints  # by id, like the sums of traced counts: uses, those in encoded data, and the spread
    by_script: Ints  # a chunk has the script of its first letter
    lost: Ints  # bytes, for each of LOSSES
    missing: list[tuple[int, bytes, int]] = field(default_factory=list)  # tokens saved, chunk, count
    by_source: dict[str, "Usage"] = field(default_factory=dict)  # unscaled; only where sources are traced

    @staticmethod
    def empty(adapter: Adapter) -> "Usage":
        entries = len(adapter.pieces)
        shapes = entries, (entries, 3), (len(scripts()[0]), UNKNOWN_TYPES + 1), len(LOSSES)
        uses, origins, by_script, lost = (np.zeros(shape, np.int64) for shape in shapes)
        return Usage(uses, origins, by_script, lost)

    def total(self, column: int) -> int:
        return int(self.by_script[:, column].sum())

    def add(self, other: "Usage", scale: float = 1) -> None:
        for mine, theirs in ((self.uses, other.uses), (self.by_script, other.by_script), (self.lost, other.lost)):
            mine += theirs if scale == 1 else np.ceil(theirs * scale).astype(np.int64)
        self.origins[:, :-1] += other.origins[:, :-1]
        self.origins[:, -1] |= other.origins[:, -1]
        self.missing = heapq.nsmallest(MISSING_SHOWN, self.missing + other.missing, lambda row: (-row[0], row[1]))

    def add_words(self, adapter: Adapter, chunks: Strings, counts: Ints, ids: Ids, spans: Ints) -> None:
        """Chunk i has the tokens from spans[i, 0] to spans[i, 1], of which it may share some with its neighbours."""
        names, script_of = scripts()
        unknown = -1 if adapter.unknown_id is None else adapter.unknown_id
        lengths = np.where(adapter.is_only_marks, 0, adapter.lengths)
        _add_by_script(chunks, counts, ids, spans, lengths, unknown, script_of, names.index("Common"), self.by_script)


@kernel
def _add_by_script(
    chunks: Strings,
    counts: Ints,
    ids: Ids,
    spans: Ints,
    lengths: Ints,
    unknown: int,
    script_of: Bytes,
    common: int,
    out: Ints,
) -> None:
    for chunk in range(len(counts)):
        at, end, count = chunks.bounds[chunk], chunks.bounds[chunk + 1], counts[chunk]
        size, script, is_word = end - at, common, False
        while at < end and not is_word:
            code, width = character(chunks.data, at, end)
            is_word, at = class_of(code) == LETTER, at + width
            script = number(script_of[code]) if is_word else common
        row, first, stop = out[script], spans[chunk, 0], spans[chunk, 1]
        singles, is_unknown = 0, first == stop
        for i in range(first, stop):
            singles += lengths[ids[i]] == 1
            is_unknown |= ids[i] == unknown
        row[BYTES] += count * size
        row[SINGLE_BYTES] += count * min(singles, size)
        if is_word:
            is_split = stop - first > 1 or is_unknown
            row[WORDS] += count
            row[KNOWN_WORDS] += count * (not is_unknown)
            row[WORD_TOKENS] += count * (not is_unknown) * (stop - first)
            row[SPLIT_WORDS] += count * is_split
            row[TYPES] += 1
            row[SPLIT_TYPES] += is_split
            row[UNKNOWN_TYPES] += is_unknown
