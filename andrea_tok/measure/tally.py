"""The sums that figures are made of, and adding chunks with their tokens to them."""

import heapq
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..counting.counts import SPREAD
from ..native.arrays import Bytes, Ids, Ints
from ..native.characters import character, class_of
from ..native.jit import kernel, number
from ..native.strings import Strings
from ..text.unicode import LETTER, scripts
from .adapter import Adapter

MISSING_SHOWN = 20
LOSSES = ("dropped", "changed", "unknown")

# The columns of `Usage.by_script`. First those that count bytes:
BYTES = 0
SINGLE_BYTES = 1
# then those that count the words of the running text:
WORDS = 2
KNOWN_WORDS = 3  # neither dropped nor unknown
WORD_TOKENS = 4  # the tokens of those
SPLIT_WORDS = 5
# and those that count each distinct word once:
TYPES = 6
SPLIT_TYPES = 7
UNKNOWN_TYPES = 8
_SCRIPT_COLUMNS = 9

_ORIGIN_COLUMNS = 3
_NO_TOKEN = -1


class MissingChunk(NamedTuple):
    """A chunk that takes several tokens."""

    tokens_saved: int  # if it took one
    chunk: bytes
    count_in_text: int


@dataclass
class Usage:
    """What a tokenizer did with a text."""

    uses: Ints  # of each id
    origins: Ints  # for each id, as in traced counts: its uses, those in encoded data, and its spread
    by_script: Ints  # [script, column]. A chunk has the script of its first letter
    lost: Ints  # bytes, for each of LOSSES
    missing: list[MissingChunk] = field(default_factory=list)  # those that would save most
    by_source: dict[str, "Usage"] = field(default_factory=dict)  # without a mix's weights; only if sources are traced

    @staticmethod
    def empty(adapter: Adapter) -> "Usage":
        entries = len(adapter.pieces)
        script_names, _ = scripts()
        return Usage(
            uses=np.zeros(entries, np.int64),
            origins=np.zeros((entries, _ORIGIN_COLUMNS), np.int64),
            by_script=np.zeros((len(script_names), _SCRIPT_COLUMNS), np.int64),
            lost=np.zeros(len(LOSSES), np.int64),
        )

    def total(self, column: int) -> int:
        return int(self.by_script[:, column].sum())

    def unweighted_uses(self) -> Ints:
        """The uses of each id in the text as it was read, whatever the weights of a mix."""
        uses: Ints = np.sum([source.uses for source in self.by_source.values()], axis=0)
        return uses

    def add(self, other: "Usage", scale: float = 1) -> None:
        self.uses += _scaled(other.uses, scale)
        self.by_script += _scaled(other.by_script, scale)
        self.lost += _scaled(other.lost, scale)
        self.origins[:, :SPREAD] += other.origins[:, :SPREAD]
        self.origins[:, SPREAD] |= other.origins[:, SPREAD]
        missing = self.missing + other.missing
        self.missing = heapq.nsmallest(MISSING_SHOWN, missing, key=lambda row: (-row.tokens_saved, row.chunk))

    def add_words(self, adapter: Adapter, chunks: Strings, counts: Ints, ids: Ids, spans: Ints) -> None:
        """Chunk i has the tokens from spans[i, 0] to spans[i, 1], of which it may share some with its neighbours."""
        _, script_of = scripts()
        unknown_id = _NO_TOKEN if adapter.unknown_id is None else adapter.unknown_id
        lengths = np.where(adapter.is_only_marks, 0, adapter.lengths)
        _add_by_script(chunks, counts, ids, spans, lengths, unknown_id, script_of, common_script(), self.by_script)


def common_script() -> int:
    """The number of Unicode's script for digits, punctuation and spaces."""
    names, _ = scripts()
    return names.index("Common")


def _scaled(sums: Ints, scale: float) -> Ints:
    """It rounds up, so that what is used at all stays used."""
    return sums if scale == 1 else np.ceil(sums * scale).astype(np.int64)


@kernel
def _add_by_script(
    chunks: Strings,
    counts: Ints,
    ids: Ids,
    spans: Ints,
    lengths: Ints,
    unknown_id: int,
    script_of: Bytes,
    common: int,
    by_script: Ints,
) -> None:
    for chunk in range(len(counts)):
        at = chunks.bounds[chunk]
        end = chunks.bounds[chunk + 1]
        size = end - at
        count = counts[chunk]

        # A word is a chunk with a letter.
        script = common
        is_word = False
        while at < end and not is_word:
            code, width = character(chunks.data, at, end)
            at += width
            if class_of(code) == LETTER:
                is_word = True
                script = number(script_of[code])

        first = spans[chunk, 0]
        stop = spans[chunk, 1]
        tokens = stop - first
        single_bytes = 0
        is_unknown = tokens == 0
        for place in range(first, stop):
            single_bytes += lengths[ids[place]] == 1
            is_unknown |= ids[place] == unknown_id

        sums = by_script[script]
        sums[BYTES] += count * size
        sums[SINGLE_BYTES] += count * min(single_bytes, size)
        if not is_word:
            continue
        sums[WORDS] += count
        sums[TYPES] += 1
        if is_unknown:
            sums[UNKNOWN_TYPES] += 1
        else:
            sums[KNOWN_WORDS] += count
            sums[WORD_TOKENS] += count * tokens
        if tokens > 1 or is_unknown:
            sums[SPLIT_WORDS] += count
            sums[SPLIT_TYPES] += 1
