"""Counting on this machine's threads."""

import threading
from collections.abc import Callable, Iterator, Sequence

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
_MOST_READERS = 4  # each may hold a record of a sixteenth of the memory limit


def count_streams(
    streams: Sequence[Sequence[Unit]],
    rule: SplitRule,
    budget: Budget,
    store: CountStore,
    notes: Notes,
    advance: Callable[[int], object],
    sampler: Sampler | None = None,
) -> list[TextSize]:
    """Add streams of units to a store, with one table for each thread. Returns how much each stream held."""
    # A table may double once more after its limit, and draining it takes as much again.
    limit = min(_LARGEST_TABLE, budget.working // 8 // budget.threads)
    idle: list[Counter] = []
    kind = TracingCounter if streams[0][0].cutting.is_traced else Counter
    units = [(stream, unit, Notes()) for stream, some in enumerate(streams) for unit in some]
    totals, shown, lock = [TextSize()] * len(streams), 0, threading.Lock()

    def read(stream: int, unit: Unit, noted: Notes) -> Iterator[tuple[int, Batch]]:
        for batch in unit.batches(noted):
            yield stream, batch

    def work(job: tuple[int, Batch]) -> None:
        stream, batch = job
        try:
            counter = idle.pop()
        except IndexError:
            counter = kind(rule, limit)
        encoded = counter.add(batch)
        if counter.is_full:
            store.add(counter.drain())
        idle.append(counter)
        if sampler:
            sampler.add_batch(batch)
        extent = TextSize(batch.size, int(batch.opens.sum()), encoded)
        with lock:
            totals[stream] += extent

    def show() -> None:
        nonlocal shown
        before, shown = shown, sum(total.bytes for total in totals)
        advance(shown - before)

    readings = [read(*unit) for unit in units]
    if any(span.file.items is not None for _, unit, _ in units for span in unit.spans):
        # The caller's own iterator, such as a database cursor, may work on the caller's thread alone.
        for _ in thread_map(work, (job for reading in readings for job in reading), budget.threads):
            show()
    else:
        consume(work, readings, budget.threads, _MOST_READERS, show)
    show()
    for _, _, noted in units:
        notes.merge(noted)
    for counts in shared_map(kind.drain, idle, budget.threads):
        store.add(counts)
    return totals
