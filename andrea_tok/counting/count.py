"""From inputs to their counts."""

import itertools
from collections.abc import Callable, Iterable
from typing import Unpack

import numpy as np

from .. import progress
from ..errors import Error
from ..files import PathLike, check_writable
from ..native.strings import Strings
from ..reading.batches import batches
from ..reading.corpus import Corpus, Inputs, Source, open_corpus
from ..reading.listing import InputFile
from ..reading.options import Budget, ReadOptions, excluding
from ..reading.tables import word_counts
from ..reading.units import batches_of
from ..splitting.rules import ANDREA, SplitRule
from ..text.unicode import utf8
from ..vocabulary.summary import TextSummary
from .corpus_counts import CorpusCounts, Pool, TextSize
from .counts import EVERYWHERE, Counts
from .counts_file import read_counts, write_counts
from .local import count_streams
from .remote import count_on_cluster

_TABLE_ROWS = 50_000  # taken at a time


def count(inputs: Inputs, output: PathLike, **options: Unpack[ReadOptions]) -> TextSummary:
    """Write a counts file, which `train` takes in place of the text. Returns a summary of what was read."""
    check_writable(output)
    counted = count_inputs(inputs, excluding(options, output))
    write_counts(counted, output)
    return counted.summary()


def count_inputs(inputs: Inputs, options: ReadOptions, rule: SplitRule = ANDREA) -> CorpusCounts:
    with open_corpus(inputs, options, rule) as corpus:
        return count_corpus(corpus)


def count_corpus(corpus: Corpus) -> CorpusCounts:
    counted = CorpusCounts(corpus.rule, corpus.budget)
    is_mix = any(source.share for source in corpus.sources)
    with progress.stage("Counting", corpus.size, "B") as advance:
        for sources in [[source] for source in corpus.sources] if is_mix else [list(corpus.sources)]:
            _count_pool(corpus, sources, counted, advance)
    if not counted.extent.bytes:
        raise corpus.no_text()
    return counted


def _count_pool(corpus: Corpus, sources: list[Source], counted: CorpusCounts, advance: Callable[[int], object]) -> None:
    """Count sources that are scaled as one: a single source of a mix, or all of them."""

    def pool_of(source: Source) -> Pool:
        return counted.pool(source.name, source.share, len(corpus.sources))

    if texts := [source for source in sources if source.units]:
        pool = pool_of(texts[0])
        if corpus.cluster:
            extents = [count_on_cluster(corpus.cluster, s.units, corpus.budget, pool.store, advance) for s in texts]
        else:
            extents = count_streams(
                [batches_of(s.units) for s in texts], corpus.rule, corpus.budget, pool.store, advance
            )
        for source, extent in zip(texts, extents, strict=True):
            pool.note(source.name, extent)
    for source in sources:
        for file in source.counted:
            if file.form == "table":
                _count_table(file, source.name, pool_of(source), corpus.rule)
            else:
                read_counts(file, counted, (source.name, pool_of(source)) if source.share else None)
        if source.share and not pool_of(source).extent.bytes:
            raise Error(f"there is no text in the source {source.name!r}")


def count_texts(texts: Iterable[str | bytes], budget: Budget, rule: SplitRule = ANDREA) -> CorpusCounts:
    """The counts of documents in memory."""
    if isinstance(texts, str | bytes):
        raise Error("the texts must be an iterable of documents: put a single one in a list")
    counted = CorpusCounts(rule, budget)
    pool = counted.pool("texts", None, 1)
    with progress.stage("Counting", unit="B") as advance:
        stream = batches(((utf8(text), True) for text in texts), rule)
        pool.note("texts", count_streams([stream], rule, budget, pool.store, advance)[0])
    if not counted.extent.bytes:
        raise Error("there is no text in the input")
    return counted


def _count_table(file: InputFile, name: str, pool: Pool, rule: SplitRule) -> None:
    """Each word follows a space. Every occurrence has a passage of its own, so nothing looks like a burst."""
    rows = ((b" " + word, times) for word, times in word_counts(file) if times)
    while some := list(itertools.islice(rows, _TABLE_ROWS)):
        pool.note(name, TextSize(sum(len(word) * times for word, times in some)))
        words = Strings.of([word for word, _ in some])
        chunks = rule.split(words.data)  # no word ends in a blank, so no chunk spans two
        owners = np.searchsorted(words.bounds, chunks.bounds[:-1], "right") - 1
        times = np.array([times for _, times in some], np.int64)[owners]
        pool.store.add(Counts.of(chunks, np.stack([times, times, np.full_like(times, EVERYWHERE)], axis=1)))
