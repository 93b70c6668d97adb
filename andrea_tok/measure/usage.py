"""How a tokenizer spends its tokens on a text. Each distinct chunk goes through the encoder once."""

from functools import partial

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
from ..text.unicode import scripts
from ..vocabulary.entries import LONGEST_SEGMENT
from .adapter import Adapter
from .hugging_face import HuggingFaceAdapter
from .running_text import usage_in_texts
from .tally import MISSING_SHOWN, WORD_TOKENS, WORDS, Usage

_JOB = 1 << 15  # chunks


def measure_usage(adapter: Adapter, counted: CorpusCounts, corpus: Corpus) -> Usage:
    def of_counts(counts: Counts, with_marks: bool) -> Usage:
        total = Usage.empty(adapter)
        work = partial(_of_chunks, adapter, counts, with_marks)
        for part in thread_map(work, range(0, counts.size, _JOB), counted.budget.threads):
            total.add(part)
        return total

    def add(counts: Counts, usage: Usage) -> None:
        found = of_counts(counts, with_marks=True)
        if adapter.marking:
            words = of_counts(_without_leads(counts, counted.rule), with_marks=False)
            _take_words(found, words, adapter)
        usage.add(found)

    usage, has_several = Usage.empty(adapter), len(counted.pools) > 1
    if counted.is_traced:
        usage.by_source = {name: Usage.empty(adapter) if has_several else usage for name in counted.pools}
    for pools in counted.parts():
        add(counted.merged(pools), usage)
        if counted.is_traced and has_several:
            for (_, counts), own in zip(pools, usage.by_source.values(), strict=True):
                add(counts, own)
    if not adapter.follows_split_rule:
        assert isinstance(adapter, HuggingFaceAdapter)
        _correct_by_text(usage, adapter, counted, corpus)
    return usage


def _of_chunks(adapter: Adapter, counts: Counts, with_marks: bool, first: int) -> Usage:
    chunks, sums = counts.chunks.span(first, min(counts.size, first + _JOB)), counts.sums[first : first + _JOB]
    ids, bounds = adapter.encode_chunks(chunks)
    if not with_marks:
        is_kept = ~adapter.is_only_marks[ids]
        ids, bounds = ids[is_kept], running_total(is_kept.astype(np.int64))[bounds]
    usage, times = Usage.empty(adapter), sums[:, OCCURRENCES].copy()
    _add_origins(ids, bounds, np.ascontiguousarray(sums), usage.origins)
    usage.uses += usage.origins[:, OCCURRENCES]
    usage.add_words(adapter, chunks, times, ids, np.column_stack([bounds[:-1], bounds[1:]]))
    savings = times * (np.diff(bounds) - 1) * (chunks.lengths <= LONGEST_SEGMENT)
    if adapter.marking and not with_marks:
        savings *= _could_be_one_token(chunks, adapter.marking)
    best = np.argsort(-savings, kind="stable")[:MISSING_SHOWN].tolist()
    usage.missing = [(int(savings[i]), chunks.item(i), int(times[i])) for i in best if savings[i] > 0]
    return usage


def _without_leads(counts: Counts, rule: SplitRule) -> Counts:
    """A marked rule keeps `. The` together. Its words must be those of any other tokenizer: `.` and ` The`."""
    chunks, groups = rule.unmarked.split_each(counts.chunks)
    return Counts.of(chunks, np.repeat(counts.sums, np.diff(groups), axis=0))


def _could_be_one_token(chunks: Strings, marking: Marking) -> Flags:
    """Apart from any marks before it. `(the` could not, since it is written as the two chunks `(⌫` and ` the`."""
    marked, groups = marked_chunks(chunks, marking)
    starts_with_marks = np.isin(marked.data[marked.bounds[groups[:-1]]], list(WORD_MARKS))
    is_one: Flags = np.diff(groups) - starts_with_marks == 1
    return is_one


def _take_words(usage: Usage, words: Usage, adapter: Adapter) -> None:
    """A token that is only marks does not split its word, but it does add to the tokens per word."""
    usage.missing = words.missing
    usage.by_script[:, WORDS:] = words.by_script[:, WORDS:]
    usage.by_script[scripts()[0].index("Common"), WORD_TOKENS] += usage.uses[adapter.is_only_marks].sum()


def _correct_by_text(usage: Usage, adapter: HuggingFaceAdapter, counted: CorpusCounts, corpus: Corpus) -> None:
    """A tokenizer with a rule of its own has to see the text itself. Words are still measured one by one."""

    def take(target: Usage, found: Usage) -> None:
        target.uses, target.lost, target.by_script[:, :WORDS] = found.uses, found.lost, found.by_script[:, :WORDS]

    total = Usage.empty(adapter)
    with progress.stage("Encoding", corpus.size, "B") as advance:
        for source in corpus.sources:
            own = Usage.empty(adapter)
            for batch in batches_of(source.units):
                if len(batch.starts):
                    own.add(usage_in_texts(adapter, batch.texts(), counted.rule))
                advance(batch.size)
            total.add(own, counted.scale(counted.pools[source.name]) if source.share else 1)
            if source.name in usage.by_source:
                take(usage.by_source[source.name], own)
    take(usage, total)


@kernel
def _add_origins(ids: Ids, bounds: Ints, sums: Ints, origins: Ints) -> None:
    for chunk in range(len(sums)):
        for i in range(bounds[chunk], bounds[chunk + 1]):
            for column in range(sums.shape[1] - 1):
                origins[ids[i], column] += sums[chunk, column]
            origins[ids[i], SPREAD] |= sums[chunk, SPREAD]
