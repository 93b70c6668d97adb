"""How a tokenizer spends its tokens on a text. Each distinct chunk goes through the encoder once."""

import numpy as np

from .. import progress
from ..counting.corpus_counts import CorpusCounts
from ..counting.counts import OCCURRENCES, SPREAD, Counts
from ..native.arrays import Flags, Ids, Ints, running_total
from ..native.jit import kernel
from ..native.strings import Strings
from ..native.threads import thread_map
from ..reading.corpus import Corpus
from ..reading.units import batches_of
from ..splitting.marker import marked_chunks
from ..splitting.marking import WORD_MARKS, Marking
from ..splitting.rules import SplitRule
from ..vocabulary.entries import LONGEST_SEGMENT
from .adapter import Adapter
from .foreign import ForeignAdapter
from .running_text import usage_in_texts
from .tally import MISSING_SHOWN, WORD_TOKENS, WORDS, MissingChunk, Usage, common_script

_CHUNKS_PER_JOB = 1 << 15


def measure_usage(adapter: Adapter, counted: CorpusCounts, corpus: Corpus) -> Usage:
    usage = Usage.empty(adapter)
    has_several_sources = len(counted.pools) > 1
    if counted.is_traced:
        usage.by_source = {name: Usage.empty(adapter) if has_several_sources else usage for name in counted.pools}
    for pools in counted.parts():
        usage.add(_of_counts(adapter, counted.merged(pools), counted))
        if counted.is_traced and has_several_sources:
            for (_, counts), source_usage in zip(pools, usage.by_source.values(), strict=True):
                source_usage.add(_of_counts(adapter, counts, counted))
    if not adapter.follows_split_rule:
        assert isinstance(adapter, ForeignAdapter)
        _correct_by_text(usage, adapter, counted, corpus)
    return usage


def _of_counts(adapter: Adapter, counts: Counts, counted: CorpusCounts) -> Usage:
    threads = counted.budget.threads
    usage = _on_threads(adapter, counts, threads, counts_marks=True)
    if adapter.marking:
        # A token that is only marks does not split its word, but it does add to the tokens per word.
        words = _on_threads(adapter, _as_plain_words(counts, counted.rule), threads, counts_marks=False)
        usage.missing = words.missing
        usage.by_script[:, WORDS:] = words.by_script[:, WORDS:]
        usage.by_script[common_script(), WORD_TOKENS] += usage.uses[adapter.is_only_marks].sum()
    return usage


def _on_threads(adapter: Adapter, counts: Counts, threads: int, *, counts_marks: bool) -> Usage:
    def job(first: int) -> Usage:
        stop = min(counts.size, first + _CHUNKS_PER_JOB)
        return _of_chunks(adapter, counts.chunks.span(first, stop), counts.sums[first:stop], counts_marks)

    total = Usage.empty(adapter)
    for usage in thread_map(job, range(0, counts.size, _CHUNKS_PER_JOB), threads):
        total.add(usage)
    return total


def _of_chunks(adapter: Adapter, chunks: Strings, sums: Ints, counts_marks: bool) -> Usage:
    """Without `counts_marks`, the tokens that are only marks are left out."""
    ids, bounds = adapter.encode_chunks(chunks)
    if not counts_marks:
        is_kept = ~adapter.is_only_marks[ids]
        ids = ids[is_kept]
        bounds = running_total(is_kept.astype(np.int64))[bounds]
    occurrences = sums[:, OCCURRENCES].copy()

    usage = Usage.empty(adapter)
    _add_origins(ids, bounds, np.ascontiguousarray(sums), usage.origins)
    usage.uses += usage.origins[:, OCCURRENCES]
    usage.add_words(adapter, chunks, occurrences, ids, np.column_stack([bounds[:-1], bounds[1:]]))

    could_be_one_token = chunks.lengths <= LONGEST_SEGMENT
    if adapter.marking and not counts_marks:
        could_be_one_token &= _is_one_marked_chunk(chunks, adapter.marking)
    savings = np.where(could_be_one_token, occurrences * (np.diff(bounds) - 1), 0)
    for row in np.argsort(-savings, kind="stable")[:MISSING_SHOWN].tolist():
        if savings[row] > 0:
            usage.missing.append(MissingChunk(int(savings[row]), chunks.item(row), int(occurrences[row])))
    return usage


def _as_plain_words(counts: Counts, rule: SplitRule) -> Counts:
    """A marked rule keeps `. The` together. Its words must be those of any other tokenizer: `.` and ` The`."""
    words, groups = rule.unmarked.split_each(counts.chunks)
    return Counts.of(words, np.repeat(counts.sums, np.diff(groups), axis=0))


def _is_one_marked_chunk(chunks: Strings, marking: Marking) -> Flags:
    """Whether each stays one chunk, apart from any marks before it. `(the` does not: it becomes `(⌫` and ` the`."""
    marked, groups = marked_chunks(chunks, marking)
    first_bytes = marked.data[marked.bounds[groups[:-1]]]
    starts_with_marks = np.isin(first_bytes, list(WORD_MARKS))
    is_one: Flags = np.diff(groups) - starts_with_marks == 1
    return is_one


def _correct_by_text(usage: Usage, adapter: ForeignAdapter, counted: CorpusCounts, corpus: Corpus) -> None:
    """A tokenizer with a split rule of its own has to see the running text. Words are still measured one by one."""
    total = Usage.empty(adapter)
    with progress.stage("Encoding", corpus.size, "B") as advance:
        for source in corpus.sources:
            in_source = Usage.empty(adapter)
            for batch in batches_of(source.units):
                if len(batch.starts):
                    in_source.add(usage_in_texts(adapter, batch.texts(), counted.rule))
                advance(batch.size)
            scale = counted.scale(counted.pools[source.name]) if source.share else 1
            total.add(in_source, scale)
            if source.name in usage.by_source:
                _replace_all_but_words(usage.by_source[source.name], in_source)
    _replace_all_but_words(usage, total)


def _replace_all_but_words(usage: Usage, in_running_text: Usage) -> None:
    usage.uses = in_running_text.uses
    usage.lost = in_running_text.lost
    usage.by_script[:, :WORDS] = in_running_text.by_script[:, :WORDS]


@kernel
def _add_origins(ids: Ids, bounds: Ints, sums: Ints, origins: Ints) -> None:
    """Add each chunk's sums to those of its tokens. The last column is a spread, whose bits are joined."""
    for chunk in range(len(sums)):
        for place in range(bounds[chunk], bounds[chunk + 1]):
            token = ids[place]
            for column in range(sums.shape[1] - 1):
                origins[token, column] += sums[chunk, column]
            origins[token, SPREAD] |= sums[chunk, SPREAD]
