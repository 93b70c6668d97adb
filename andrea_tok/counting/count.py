"""From inputs to their counts."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Unpack

import numpy as np

from .. import progress
from ..files import PathLike, check_replaceable, head_of
from ..native.arrays import reuse_buffers
from ..native.strings import Strings
from ..reading.corpus import Corpus, Source, open_corpus
from ..reading.documents import note_unused_flags
from ..reading.exclusions import excluding
from ..reading.forms.memory import counted_words
from ..reading.forms.word_counts import word_counts
from ..reading.input_file import is_counts
from ..reading.notes import Notes
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..splitting.rules import DEFAULT_DIGITS, rule_with
from ..vocabulary.chat import chat_format
from ..vocabulary.summary import TextSummary
from .corpus_counts import CorpusCounts, Pool, TextSize
from .counts import EVERYWHERE, Counts
from .counts_file import read_counts, write_counts
from .local import count_streams
from .passages import Sampler, Sampling
from .remote import count_on_cluster
from .tracing import without_passages

_TABLE_ROWS = 50_000  # taken at a time


@progress.reported
def count(
    inputs: Inputs,
    output: PathLike,
    *,
    chat: str | None = None,
    split: str = "andrea",
    digits: int = DEFAULT_DIGITS,
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> TextSummary:
    """Write a counts file, which `train` takes in place of the text. Returns a summary of what was read.

    `chat`, `split` and `digits` decide how the text is cut, so give them as `train` will have them.
    """
    cutting = Cutting(rule_with(split, digits), chat=chat_format(chat))
    check_replaceable(output, "a counts file", lambda path: is_counts(head_of(path)), overwrite)
    counted = count_inputs(inputs, excluding(options, output, is_replaced=not overwrite), cutting)
    write_counts(counted, output)
    return counted.summary()


def count_inputs(
    inputs: Inputs, options: ReadOptions, cutting: Cutting | None = None, *, is_main: bool = True
) -> CorpusCounts:
    with open_corpus(inputs, options, cutting, is_main=is_main) as corpus:
        return count_corpus(corpus)


def count_corpus(corpus: Corpus, sample_bytes: int = 0) -> CorpusCounts:
    """With `sample_bytes`, the pools also keep that much of the text itself between them."""
    reuse_buffers()
    counted, notes = CorpusCounts(corpus.rule, corpus.budget, corpus.is_traced), Notes()
    apart = corpus.is_traced or corpus.is_mix
    with progress.stage("Counting", corpus.size, "B") as advance:
        for sources in [[source] for source in corpus.sources] if apart else [list(corpus.sources)]:
            is_text = not any(source.counted for source in sources)
            sampler = Sampler(Sampling(sample_bytes, corpus.seed)) if sample_bytes and is_text else None
            _count_pool(corpus, sources, counted, notes, advance, sampler)
            for pool in counted.pools.values():  # as more is read, each pool's part can only shrink
                if pool.sample is not None:
                    pool.sample = pool.sample.lowest(counted.part_of(sample_bytes, pool))
    notes.warn()
    if not counted.extent.bytes:
        raise corpus.no_text()
    return counted


def _count_pool(
    corpus: Corpus,
    sources: list[Source],
    counted: CorpusCounts,
    notes: Notes,
    advance: Callable[[int], object],
    sampler: Sampler | None,
) -> None:
    """Count sources that are scaled as one: a single source of a mix, or all of them."""

    def pool_of(source: Source) -> Pool:
        return counted.pool(source.name, source.share, len(corpus.sources))

    if texts := [source for source in sources if source.units]:
        pool = pool_of(texts[0])
        job = corpus.rule, corpus.budget, pool.store, notes, advance, sampler
        if corpus.cluster:
            extents = [count_on_cluster(corpus.cluster, source.units, *job) for source in texts]
        else:
            extents = count_streams([source.units for source in texts], *job)
        if sampler:
            pool.sample = sampler.result()
        for source, extent in zip(texts, extents, strict=True):
            pool.note(source.name, extent)
    for source in sources:
        for file in source.counted:
            note_unused_flags(file, file.form, notes)
            if file.form == "table":
                words = counted_words(file.items) if isinstance(file.items, Mapping) else word_counts(file, notes)
                _count_table(words, source.name, pool_of(source), counted)
            else:
                read_counts(file, counted, source, len(corpus.sources))
        if source.share and not pool_of(source).extent.bytes:
            notes.warn()
            raise corpus.no_text(f"the source {source.name!r}")


def _count_table(table: Iterable[tuple[bytes, int]], name: str, pool: Pool, counted: CorpusCounts) -> None:
    """Each word follows a space. Every occurrence has a passage of its own, so nothing looks like a burst."""
    rows = ((b" " + word, times) for word, times in table if times)
    while some := list(itertools.islice(rows, _TABLE_ROWS)):
        pool.note(name, TextSize(sum(len(word) * times for word, times in some)))
        words = Strings.of([word for word, _ in some])
        chunks, groups = counted.rule.capped.split_each(words)
        times = np.repeat(np.array([times for _, times in some], np.int64), np.diff(groups))
        counts = Counts.of(chunks, np.stack([times, times, np.full_like(times, EVERYWHERE)], axis=1))
        pool.store.add(without_passages(counts) if counted.is_traced else counts)
