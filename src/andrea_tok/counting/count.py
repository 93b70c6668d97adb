"""From inputs to a census."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np

from .. import progress
from ..errors import Error
from ..files import PathLike, check_writable
from ..reading.batches import batches
from ..reading.corpus import Corpus, Inputs, open_corpus
from ..reading.listing import InputFile
from ..reading.options import Budget, ReadOptions, excluding
from ..reading.tables import word_counts
from ..reading.units import Unit
from ..text.scanner import split
from ..text.strings import Strings
from ..text.unicode import utf8
from .census import Census, Extent, Pool
from .counts import EVERYWHERE, Counts
from .counts_file import read_counts, write_counts
from .local import count_batches
from .remote import count_on_cluster

_TABLE_ROWS = 50_000  # taken at a time


def count(inputs: Inputs, output: PathLike, **options: Unpack[ReadOptions]) -> dict[str, Any]:
    """Write a counts file, which `train` takes in place of the text. Returns a summary of what was read."""
    check_writable(output)
    with open_corpus(inputs, excluding(options, output)) as corpus:
        census = count_corpus(corpus)
    write_counts(census, output)
    return census.summary()


def count_corpus(corpus: Corpus) -> Census:
    census = Census(corpus.budget)
    with progress.stage("Counting", corpus.size, "B") as advance:
        for source in corpus.sources:
            if source.share or source.units or any(file.form == "table" for file in source.counted):
                pool = census.pool(source.name, source.share, len(corpus.sources))
                pool.note(source.name, _count_units(corpus, source.units, pool, advance))
            for file in source.counted:
                if file.form == "table":
                    _count_table(file, source.name, pool)
                else:
                    read_counts(file, census, (source.name, pool) if source.share else None)
            if source.share and not pool.extent.bytes:
                raise Error(f"there is no text in the source {source.name!r}")
    if not census.extent.bytes:
        raise corpus.no_text()
    return census


def _count_units(corpus: Corpus, units: tuple[Unit, ...], pool: Pool, advance: Callable[[int], object]) -> Extent:
    if corpus.cluster and units:
        return count_on_cluster(corpus.cluster, units, corpus.budget, pool.tally, advance)
    stream = itertools.chain.from_iterable(unit.batches() for unit in units)
    return count_batches(stream, corpus.budget, pool.tally, advance)


def count_texts(texts: Iterable[str | bytes], budget: Budget) -> Census:
    """The census of documents in memory."""
    if isinstance(texts, str | bytes):
        raise Error("the texts must be an iterable of documents: put a single one in a list")
    census = Census(budget)
    pool = census.pool("texts", None, 1)
    with progress.stage("Counting", unit="B") as advance:
        stream = batches((utf8(text), True) for text in texts)
        pool.note("texts", count_batches(stream, budget, pool.tally, advance))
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
