"""Counting on a cluster.

A task counts some units as the local threads would, and cuts its counts into shards by hash. Each
shard is merged in a tree of its own, so no worker holds every partial result, and the client takes
the finished shards one at a time.
"""

import dataclasses
from collections.abc import Callable, Sequence
from operator import getitem

from ..cluster import Cluster
from ..reading.notes import Notes
from ..reading.options import Budget
from ..reading.units import Unit
from ..splitting.rules import SplitRule
from .corpus_counts import TextSize
from .counts import PARTITIONS, Counts
from .local import count_streams
from .passages import Sampler, Sampling
from .store import CountStore

FAN_IN = 8
UNITS_PER_TASK = 32  # at most: a task is lost with its worker
UNITS_PER_SHARD = 32
MOST_SHARDS = 64


def count_on_cluster(
    cluster: Cluster,
    units: Sequence[Unit],
    rule: SplitRule,
    budget: Budget,
    store: CountStore,
    notes: Notes,
    advance: Callable[[int], object],
    sampler: Sampler | None = None,
) -> TextSize:
    per_task = min(UNITS_PER_TASK, -(-len(units) // (2 * cluster.slots)))
    shards = min(MOST_SHARDS, 1 << (len(units) // UNITS_PER_SHARD).bit_length())
    budget = dataclasses.replace(budget, threads=1)
    sampling = sampler.sampling if sampler else None
    tasks = [
        cluster.submit(_count_units, tuple(units[first : first + per_task]), rule, budget, shards, sampling)
        for first in range(0, len(units), per_task)
    ]
    reports = [cluster.submit(getitem, task, shards) for task in tasks]
    roots = []
    for shard in range(shards):
        level = [cluster.submit(getitem, task, shard) for task in tasks]
        while len(level) > 1:
            level = [cluster.submit(_merge, *level[i : i + FAN_IN]) for i in range(0, len(level), FAN_IN)]
        roots.append(level.pop())
    del tasks  # a future keeps its result on its worker

    total = TextSize()
    for report in reports:
        extent, noted, sample = cluster.result(report)
        if sampler:
            sampler.add(sample)
        notes.merge(noted)
        total += extent
        advance(extent.bytes)
    while roots:
        store.add(cluster.result(roots.pop()))
    return total


def _count_units(
    units: Sequence[Unit], rule: SplitRule, budget: Budget, shards: int, sampling: Sampling | None
) -> list[object]:
    """The counts of each shard, then a report of what was read."""
    store, notes = CountStore(budget.working // 8), Notes()
    sampler = Sampler(sampling) if sampling else None
    (extent,) = count_streams([units], rule, budget, store, notes, lambda _: None, sampler)
    report = extent, notes, sampler.result() if sampler else None
    step = PARTITIONS // shards
    return [*(store.partitions(first, first + step) for first in range(0, PARTITIONS, step)), report]


def _merge(*parts: Counts) -> Counts:
    return Counts.merge(parts)
