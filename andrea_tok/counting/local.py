"""Counting on this machine's threads."""

from collections.abc import Callable, Iterable, Sequence

from ..native.threads import thread_map
from ..reading.batches import Batch
from ..reading.options import Budget
from ..splitting.rules import SplitRule
from .corpus_counts import TextSize
from .counter import Counter
from .store import CountStore

_LARGEST_TABLE = 1 << 27  # a larger one would keep Ctrl-C waiting while it is drained


def count_streams(
    streams: Sequence[Iterable[Batch]],
    rule: SplitRule,
    budget: Budget,
    store: CountStore,
    advance: Callable[[int], object],
) -> list[TextSize]:
    """Add streams of batches to a store, with one table for each thread. Returns how much each stream held."""
    # A table may double once more after its limit, and draining it takes as much again.
    limit = min(_LARGEST_TABLE, budget.working // 8 // budget.threads)
    idle: list[Counter] = []

    def work(job: tuple[int, Batch]) -> tuple[int, TextSize]:
        stream, batch = job
        try:
            counter = idle.pop()
        except IndexError:
            counter = Counter(rule, limit)
        counter.add(batch)
        if counter.is_full:
            store.add(counter.drain())
        idle.append(counter)
        return stream, TextSize.of(batch)

    totals = [TextSize()] * len(streams)
    jobs = ((stream, batch) for stream, batches in enumerate(streams) for batch in batches)
    for stream, extent in thread_map(work, jobs, budget.threads):
        totals[stream] += extent
        advance(extent.bytes)
    for counts in thread_map(Counter.drain, idle, budget.threads):
        store.add(counts)
    return totals
