"""How a tokenizer spends its tokens on a text. Each distinct chunk goes through the encoder once."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .. import progress
from ..counting.corpus_counts import CorpusCounts
from ..native.arrays import Bytes, Ids, Ints
from ..native.characters import character, class_of
from ..native.jit import kernel, number
from ..native.strings import Strings
from ..native.threads import thread_map
from ..reading.corpus import Corpus
from ..reading.units import batches_of
from ..text.unicode import LETTER, scripts
from ..vocabulary.entries import LONGEST_SEGMENT
from .adapter import Adapter

MISSING_SHOWN = 20
_JOB = 1 << 15  # chunks
# The columns of `Usage.by_script`.
BYTES, SINGLE_BYTES, WORDS, WORD_TOKENS, SPLIT_WORDS, TYPES, SPLIT_TYPES, UNKNOWN_TYPES = range(8)


@dataclass
class Usage:
    uses: Ints  # by id
    by_script: Ints  # a chunk has the script of its first letter
    missing: list[tuple[int, bytes, int]] = field(default_factory=list)  # tokens saved, chunk, count

    def total(self, column: int) -> int:
        return int(self.by_script[:, column].sum())


def measure_usage(adapter: Adapter, counted: CorpusCounts, corpus: Corpus) -> Usage:
    names, script_of = scripts()
    threads = counted.budget.threads
    unknown = -1 if adapter.unknown_id is None else adapter.unknown_id

    def measure(job: tuple[Strings, Ints]) -> Usage:
        chunks, counts = job[0], np.ascontiguousarray(job[1])
        ids, bounds = adapter.encode_chunks(chunks)
        part = _empty(adapter)
        _add_uses(ids, bounds, counts, part.uses)
        _add_by_script(
            chunks, counts, ids, bounds, adapter.lengths, unknown, script_of, names.index("Common"), part.by_script
        )
        savings = counts * (np.diff(bounds) - 1) * (chunks.lengths <= LONGEST_SEGMENT)
        best = np.argsort(-savings, kind="stable")[:MISSING_SHOWN].tolist()
        part.missing = [(int(savings[i]), chunks.item(i), int(counts[i])) for i in best if savings[i] > 0]
        return part

    usage = _empty(adapter)
    for part in thread_map(measure, _jobs(counted), threads):
        usage.uses += part.uses
        usage.by_script += part.by_script
        usage.missing = heapq.nsmallest(MISSING_SHOWN, usage.missing + part.missing, lambda row: (-row[0], row[1]))
    if not adapter.follows_split_rule:
        usage.uses = _uses_in_text(adapter, counted, corpus)
    return usage


def _empty(adapter: Adapter) -> Usage:
    return Usage(np.zeros(len(adapter.pieces), np.int64), np.zeros((len(scripts()[0]), UNKNOWN_TYPES + 1), np.int64))


def _jobs(counted: CorpusCounts) -> Iterator[tuple[Strings, Ints]]:
    for chunks, counts in counted.occurrences():
        for first in range(0, chunks.size, _JOB):
            yield chunks.span(first, min(chunks.size, first + _JOB)), counts[first : first + _JOB]


def _uses_in_text(adapter: Adapter, counted: CorpusCounts, corpus: Corpus) -> Ints:
    """A tokenizer with a split rule of its own has to see the text itself."""
    total = np.zeros(len(adapter.pieces), np.int64)
    with progress.stage("Encoding", corpus.size, "B") as advance:
        for source in corpus.sources:
            uses = np.zeros_like(total)
            for batch in batches_of(source.units):
                uses += np.bincount(adapter.encode(Strings.of(batch.texts()))[0], minlength=len(uses))
                advance(batch.size)
            total += (
                np.ceil(uses * counted.scale(counted.pools[source.name])).astype(np.int64) if source.share else uses
            )
    return total


@kernel
def _add_uses(ids: Ids, bounds: Ints, counts: Ints, uses: Ints) -> None:
    for chunk in range(len(counts)):
        for i in range(bounds[chunk], bounds[chunk + 1]):
            uses[ids[i]] += counts[chunk]


@kernel
def _add_by_script(
    chunks: Strings,
    counts: Ints,
    ids: Ids,
    bounds: Ints,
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
        row, tokens, has_unknown = out[script], bounds[chunk + 1] - bounds[chunk], False
        row[BYTES] += count * size
        for i in range(bounds[chunk], bounds[chunk + 1]):
            row[SINGLE_BYTES] += count * (lengths[ids[i]] == 1)
            has_unknown |= ids[i] == unknown
        if is_word:
            row[WORDS] += count
            row[WORD_TOKENS] += count * tokens
            row[SPLIT_WORDS] += count * (tokens > 1 or has_unknown)
            row[TYPES] += 1
            row[SPLIT_TYPES] += tokens > 1 or has_unknown
            row[UNKNOWN_TYPES] += has_unknown
