"""From inputs to a census."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np

from .. import progress
from ..errors import Error
from ..files import PathLike, check_writable
from ..reading.batches import batches
from ..reading.corpus import Corpus, Inputs, Source, open_corpus
from ..reading.listing import InputFile
from ..reading.options import Budget, ReadOptions, excluding
from ..reading.tables import word_counts
from ..reading.units import batches_of
from ..text.scanner import split
from ..text.strings import Strings
from ..text.unicode import utf8
from .census import Census, Extent, Pool
from .counts import EVERYWHERE, Counts
from .counts_file import read_counts, write_counts
from .local import count_streams
from .remote import count_on_cluster

_TABLE_ROWS = 50_000  # taken at a time


def count(inputs: Inputs, output: PathLike, **options: Unpack[ReadOptions]) -> dict[str, Any]:
    """Write a counts file, which `train` takes in place of the text. Returns a summary of what was read."""
    check_writable(output)
    census = count_inputs(inputs, excluding(options, output))
    write_counts(census, output)
    return census.summary()


def count_inputs(inputs: Inputs, options: ReadOptions) -> Census:
    with open_corpus(inputs, options) as corpus:
        return count_corpus(corpus)


def count_corpus(corpus: Corpus) -> Census:
    census = Census(corpus.budget)
    is_mix = any(source.share for source in corpus.sources)
    with progress.stage("Counting", corpus.size, "B") as advance:
        for sources in [[source] for source in corpus.sources] if is_mix else [list(corpus.sources)]:
            _count_pool(corpus, sources, census, advance)
    if not census.extent.bytes:
        raise corpus.no_text()
    return census


def _count_pool(corpus: Corpus, sources: list[Source], census: Census, advance: Callable[[int], object]) -> None:
    """Count sources that are scaled as one: a single source of a mix, or all of them."""

    def pool_of(source: Source) -> Pool:
        return census.pool(source.name, source.share, len(corpus.sources))

    if texts := [source for source in sources if source.units]:
        pool = pool_of(texts[0])
        if corpus.cluster:
            extents = [count_on_cluster(corpus.cluster, s.units, corpus.budget, pool.tally, advance) for s in texts]
        else:
            extents = count_streams([batches_of(s.units) for s in texts], corpus.budget, pool.tally, advance)
        for source, extent in zip(texts, extents, strict=True):
            pool.note(source.name, extent)
    for source in sources:
        for file in source.counted:
            if file.form == "table":
                _count_table(file, source.name, pool_of(source))
            else:
                read_counts(file, census, (source.name, pool_of(source)) if source.share else None)
        if source.share and not pool_of(source).extent.bytes:
            raise Error(f"there is no text in the source {source.name!r}")


def count_texts(texts: Iterable[str | bytes], budget: Budget) -> Census:
    """The census of documents in memory."""
    if isinstance(texts, str | bytes):
        raise Error("the texts must be an iterable of documents: put a single one in a list")
    census = Census(budget)
    pool = census.pool("texts", None, 1)
    with progress.stage("Counting", unit="B") as advance:
        stream = batches((utf8(text), True) for text in texts)
        pool.note("texts", count_streams([stream], budget, pool.tally, advance)[0])
    if not census.extent.bytes:
        raise Error("there is no text in the input")
    return census


def _count_table(file: InputFile, name: str, pool: Pool) -> None:
    """Each word follows a space. Every occurrence has a passage of its own, so nothing looks like a burst."""
    rows = ((b" " + word, times) for word, times in word_counts(file) if times)
    while some := list(itertools.islice(rows, _TABLE_ROWS)):
        pool.note(name, Extent(sum(len(word) * times for word, times in some)))
        words = Strings.of([word for word, _ in some])
        chunks = split(words.data)  # no word ends in a blank, so no chunk spans two
        owners = np.searchsorted(words.bounds, chunks.bounds[:-1], "right") - 1
        times = np.array([times for _, times in some], np.int64)[owners]
        pool.tally.add(Counts.of(chunks, np.stack([times, times, np.full_like(times, EVERYWHERE)], axis=1)))
