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
from ..reading.decorator import reads_corpus
from ..reading.documents import note_unused_flags
from ..reading.exclusions import without_own_files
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
from .local import CountingJob, count_streams
from .passages import Sampler, Sampling
from .remote import count_on_cluster
from .tracing import without_passages

_TABLE_ROWS = 50_000  # taken at a time


@reads_corpus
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
    """Write a counts file, which `train` takes in place of the text, and return a summary of what was read.

    >>> count("books/", "books.counts")["bytes"]

    `chat`, `split` and `digits` decide how the text is cut, so give them as `train` will have them.

    Args:
        inputs: files, folders, URLs, a mix, other counts files, or `Texts`.
        output: the path of the counts file.
        chat: the format that conversations are rendered in: "chatml" or "nanochat".
        split: the split rule: "andrea", "llama3" or "marked".
        digits: the most digits in one chunk.
        overwrite: whether to replace a file at `output` that is not a counts file.
    """
    cutting = Cutting(rule_with(split, digits), chat=chat_format(chat))
    check_replaceable(output, "a counts file", lambda path: is_counts(head_of(path)), overwrite)
    options = without_own_files(options, output, is_replaced=not overwrite)
    counted = count_inputs(inputs, options, cutting)
    write_counts(counted, output)
    return counted.summary()


def count_inputs(
    inputs: Inputs, options: ReadOptions, cutting: Cutting | None = None, *, is_main: bool = True
) -> CorpusCounts:
    """Open the inputs as `open_corpus` does, and count them."""
    with open_corpus(inputs, options, cutting, is_main=is_main) as corpus:
        return count_corpus(corpus)


def count_corpus(corpus: Corpus, sample_bytes: int = 0) -> CorpusCounts:
    """Count the chunks of a corpus. The pools also keep `sample_bytes` of the text itself between them."""
    reuse_buffers()
    counted = CorpusCounts(corpus.rule, corpus.budget, corpus.is_traced)
    notes = Notes()
    with progress.stage("Counting", corpus.size, "B") as advance:
        for sources in _sources_by_pool(corpus):
            is_text = not any(source.counts_files for source in sources)
            sampler = Sampler(Sampling(sample_bytes, corpus.seed)) if sample_bytes and is_text else None
            _count_texts(corpus, sources, counted, notes, advance, sampler)
            for source in sources:
                _add_ready_counts(corpus, source, counted, notes)
                if source.share and not _pool_of(source, corpus, counted).extent.bytes:
                    notes.warn()
                    raise corpus.no_text_error(f"the source {source.name!r}")
            _shrink_samples(counted, sample_bytes)
    notes.warn()
    if not counted.extent.bytes:
        raise corpus.no_text_error()
    return counted


def _sources_by_pool(corpus: Corpus) -> list[list[Source]]:
    """Group the sources that are scaled as one: each alone in a mix or an audit, and otherwise all together."""
    if corpus.is_traced or corpus.is_mix:
        return [[source] for source in corpus.sources]
    return [list(corpus.sources)]


def _pool_of(source: Source, corpus: Corpus, counted: CorpusCounts) -> Pool:
    return counted.pool(source.name, source.share, among=len(corpus.sources))


def _shrink_samples(counted: CorpusCounts, sample_bytes: int) -> None:
    """Cut each pool's sample down to its part. As more is read, that part can only shrink."""
    for pool in counted.pools.values():
        if pool.sample is not None:
            pool.sample = pool.sample.lowest(counted.sample_bytes_for(sample_bytes, pool))


def _count_texts(
    corpus: Corpus,
    sources: list[Source],
    counted: CorpusCounts,
    notes: Notes,
    advance: Callable[[int], object],
    sampler: Sampler | None,
) -> None:
    """Count the running text of some sources that share a pool."""
    sources = [source for source in sources if source.units]
    if not sources:
        return
    pool = _pool_of(sources[0], corpus, counted)
    job = CountingJob(corpus.rule, corpus.budget, pool.store, notes, advance, sampler)
    if corpus.cluster:
        sizes = [count_on_cluster(corpus.cluster, source.units, job) for source in sources]
    else:
        sizes = count_streams([source.units for source in sources], job)
    if sampler:
        pool.sample = sampler.result()
    for source, size in zip(sources, sizes, strict=True):
        pool.note(source.name, size)


def _add_ready_counts(corpus: Corpus, source: Source, counted: CorpusCounts, notes: Notes) -> None:
    """Add a source's counts files and tables of word counts."""
    for file in source.counts_files:
        note_unused_flags(file, file.form, notes)
        if file.form == "table":
            words = counted_words(file.items) if isinstance(file.items, Mapping) else word_counts(file, notes)
            _add_table(words, source.name, _pool_of(source, corpus, counted), counted)
        else:
            read_counts(file, counted, source, among=len(corpus.sources))


def _add_table(table: Iterable[tuple[bytes, int]], name: str, pool: Pool, counted: CorpusCounts) -> None:
    """Add words with their counts, as if each followed a space.

    Every occurrence has a passage of its own, and every word has the whole spread, so nothing looks like a burst.
    """
    rows = ((b" " + word, times) for word, times in table if times)
    while some := list(itertools.islice(rows, _TABLE_ROWS)):
        size = sum(len(word) * times for word, times in some)
        pool.note(name, TextSize(bytes=size))
        words = Strings.of([word for word, _ in some])
        word_times = np.array([times for _, times in some], np.int64)
        chunks, word_bounds = counted.rule.capped.split_each(words)
        occurrences = np.repeat(word_times, np.diff(word_bounds))
        spreads = np.full_like(occurrences, EVERYWHERE)
        counts = Counts.of(chunks, np.stack([occurrences, occurrences, spreads], axis=1))
        pool.store.add(without_passages(counts) if counted.is_traced else counts)
