"""Counting on this machine's threads."""

from collections.abc import Callable, Iterable, Sequence

from ..reading.batches import Batch
from ..reading.options import Budget
from ..threads import thread_map
from .census import Extent
from .counter import Counter
from .tally import Tally

_LARGEST_TABLE = 1 << 27  # a larger one would keep Ctrl-C waiting while it is drained


def count_streams(
    streams: Sequence[Iterable[Batch]], budget: Budget, tally: Tally, advance: Callable[[int], object]
) -> list[Extent]:
    """Add streams of batches to a tally, with one table for each thread. Returns how much each stream held."""
    # A table may double once more after its limit, and draining it takes as much again.
    limit = min(_LARGEST_TABLE, budget.working // 8 // budget.threads)
    idle: list[Counter] = []

    def work(job: tuple[int, Batch]) -> tuple[int, Extent]:
        stream, batch = job
        try:
            counter = idle.pop()
        except IndexError:
            counter = Counter(limit)
        counter.add(batch)
        if counter.is_full:
            tally.add(counter.drain())
        idle.append(counter)
        return stream, Extent.of(batch)

    totals = [Extent()] * len(streams)
    jobs = ((stream, batch) for stream, batches in enumerate(streams) for batch in batches)
    for stream, extent in thread_map(work, jobs, budget.threads):
        totals[stream] += extent
        advance(extent.bytes)
    for counts in thread_map(Counter.drain, idle, budget.threads):
        tally.add(counts)
    return totals
