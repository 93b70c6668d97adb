"""Counting on this machine's threads."""

from collections.abc import Callable, Sequence

from ..native.threads import thread_map
from ..reading.batches import Batch
from ..reading.notes import Notes
from ..reading.options import Budget
from ..reading.units import Unit, batches_of
from ..splitting.rules import SplitRule
from .corpus_counts import TextSize
from .counter import Counter
from .store import CountStore
from .tracing import TracingCounter

_LARGEST_TABLE = 1 << 27  # a larger one would keep Ctrl-C waiting while it is drained


def count_streams(
    streams: Sequence[Sequence[Unit]],
    rule: SplitRule,
    budget: Budget,
    store: CountStore,
    notes: Notes,
    advance: Callable[[int], object],
) -> list[TextSize]:
    """Add streams of units to a store, with one table for each thread. Returns how much each stream held."""
    # A table may double once more after its limit, and draining it takes as much again.
    limit = min(_LARGEST_TABLE, budget.working // 8 // budget.threads)
    idle: list[Counter] = []
    kind = TracingCounter if streams[0][0].cutting.is_traced else Counter

    def work(job: tuple[int, Batch]) -> tuple[int, TextSize]:
        stream, batch = job
        try:
            counter = idle.pop()
        except IndexError:
            counter = kind(rule, limit)
        counter.add(batch)
        if counter.is_full:
            store.add(counter.drain())
        idle.append(counter)
        return stream, TextSize.of(batch)

    totals = [TextSize()] * len(streams)
    jobs = ((stream, batch) for stream, units in enumerate(streams) for batch in batches_of(units, notes))
    for stream, extent in thread_map(work, jobs, budget.threads):
        totals[stream] += extent
        advance(extent.bytes)
    for counts in thread_map(kind.drain, idle, budget.threads):
        store.add(counts)
    return totals
