"""Counting on this machine's threads."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..native.streams import consume
from ..native.threads import shared_map, thread_map
from ..reading.batches import Batch
from ..reading.notes import Notes
from ..reading.options import Budget
from ..reading.units import Unit
from ..splitting.rules import SplitRule
from .corpus_counts import TextSize
from .counter import Counter
from .passages import Sampler
from .store import CountStore
from .tracing import TracingCounter

_LARGEST_TABLE = 1 << 27  # a larger one would keep Ctrl-C waiting while it is drained
# The tables get an eighth of the working memory. One may double after its limit, and draining it takes as much again.
_MEMORY_DIVISOR = 8
_MOST_READERS = 4  # each may hold a record of a sixteenth of the memory limit


class CountingJob(NamedTuple):
    """How to count some text, and where the results go."""

    rule: SplitRule
    budget: Budget
    store: CountStore
    notes: Notes
    advance: Callable[[int], object]  # moves the progress bar on by so many bytes
    sampler: Sampler | None


class _Reading(NamedTuple):
    """One unit to read. It has notes of its own, which are merged in order once all is read."""

    stream: int
    unit: Unit
    notes: Notes

    def batches(self) -> Iterator[tuple[int, Batch]]:
        for batch in self.unit.batches(self.notes):
            yield self.stream, batch


class _Tally:
    """Counts batches on any number of threads, with one table for each thread that is at work."""

    def __init__(self, job: CountingJob, streams: int, kind: type[Counter]) -> None:
        self.sizes = [TextSize()] * streams
        self._job = job
        self._kind = kind
        self._limit = min(_LARGEST_TABLE, job.budget.working // _MEMORY_DIVISOR // job.budget.threads)
        self._idle: list[Counter] = []
        self._shown = 0
        self._lock = threading.Lock()

    def add(self, item: tuple[int, Batch]) -> None:
        stream, batch = item
        try:
            counter = self._idle.pop()
        except IndexError:
            counter = self._kind(self._job.rule, self._limit)
        encoded = counter.add(batch)
        if counter.is_full:
            self._job.store.add(counter.drain())
        self._idle.append(counter)
        if self._job.sampler:
            self._job.sampler.add_batch(batch)
        size = TextSize(bytes=batch.size, documents=int(batch.opens.sum()), encoded=encoded)
        with self._lock:
            self.sizes[stream] += size

    def show_progress(self) -> None:
        done = sum(size.bytes for size in self.sizes)
        self._job.advance(done - self._shown)
        self._shown = done

    def drain(self) -> None:
        """Move what the tables hold to the store."""
        for counts in shared_map(self._kind.drain, self._idle, self._job.budget.threads):
            self._job.store.add(counts)


def count_streams(streams: Sequence[Sequence[Unit]], job: CountingJob) -> list[TextSize]:
    """Add streams of units to the job's store, and return how much text each stream held."""
    readings = [_Reading(stream, unit, Notes()) for stream, units in enumerate(streams) for unit in units]
    is_traced = readings[0].unit.cutting.is_traced
    tally = _Tally(job, len(streams), TracingCounter if is_traced else Counter)

    readers = [reading.batches() for reading in readings]
    if any(_is_in_memory(reading.unit) for reading in readings):
        # The caller's own iterator, such as a database cursor, may work on the caller's thread alone.
        for _ in thread_map(tally.add, itertools.chain.from_iterable(readers), job.budget.threads):
            tally.show_progress()
    else:
        consume(tally.add, readers, job.budget.threads, _MOST_READERS, tally.show_progress)
    tally.show_progress()
    for reading in readings:
        job.notes.merge(reading.notes)
    tally.drain()
    return tally.sizes


def _is_in_memory(unit: Unit) -> bool:
    return any(span.file.items is not None for span in unit.spans)
