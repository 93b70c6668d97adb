"""Counting on a cluster.

A task counts some units as the local threads would, and cuts its counts into shards by hash. Each
shard is merged in a tree of its own, so no worker holds every partial result, and the client takes
the finished shards one at a time.
"""

import dataclasses
import math
from collections.abc import Sequence
from operator import getitem
from typing import Any, NamedTuple

from ..cluster import Cluster
from ..reading.notes import Notes
from ..reading.options import Budget
from ..reading.units import Unit
from ..splitting.rules import SplitRule
from .corpus_counts import TextSize
from .counts import PARTITIONS, Counts
from .local import CountingJob, count_streams
from .passages import Passages, Sampler, Sampling
from .store import CountStore, store_limit

FAN_IN = 8  # partial results that one task merges
UNITS_PER_TASK = 32  # at most: a task is lost with its worker
UNITS_PER_SHARD = 32  # at most, up to MOST_SHARDS
MOST_SHARDS = 64
_TASKS_PER_SLOT = 2  # if there are units enough


class _Report(NamedTuple):
    """What a task read."""

    size: TextSize
    notes: Notes
    sample: Passages | None


def count_on_cluster(cluster: Cluster, units: Sequence[Unit], job: CountingJob) -> TextSize:
    """Add units to the job's store, and return how much text they held."""
    per_task = min(UNITS_PER_TASK, math.ceil(len(units) / (_TASKS_PER_SLOT * cluster.slots)))
    shards = min(MOST_SHARDS, 1 << (len(units) // UNITS_PER_SHARD).bit_length())  # a power of two divides PARTITIONS
    budget = dataclasses.replace(job.budget, threads=1)
    sampling = job.sampler.sampling if job.sampler else None
    tasks = [
        cluster.submit(_count_units, tuple(units[first : first + per_task]), job.rule, budget, shards, sampling)
        for first in range(0, len(units), per_task)
    ]
    reports = [cluster.submit(getitem, task, -1) for task in tasks]
    merged = [_merge_shard(cluster, tasks, shard) for shard in range(shards)]
    del tasks  # a future keeps its result on its worker

    total = TextSize()
    for future in reports:
        report = cluster.result(future)
        if job.sampler:
            job.sampler.add(report.sample)
        job.notes.merge(report.notes)
        total += report.size
        job.advance(report.size.bytes)
    while merged:
        job.store.add(cluster.result(merged.pop()))
    return total


def _merge_shard(cluster: Cluster, tasks: list[Any], shard: int) -> Any:
    """Merge one shard of all the tasks in a tree, and return the future of its root."""
    level = [cluster.submit(getitem, task, shard) for task in tasks]
    while len(level) > 1:
        level = [cluster.submit(_merge, *level[first : first + FAN_IN]) for first in range(0, len(level), FAN_IN)]
    return level[0]


def _count_units(
    units: Sequence[Unit], rule: SplitRule, budget: Budget, shards: int, sampling: Sampling | None
) -> list[Counts | _Report]:
    """Count some units on a worker. Return the counts of each shard, and last a report."""
    sampler = Sampler(sampling) if sampling else None
    job = CountingJob(rule, budget, CountStore(store_limit(budget)), Notes(), lambda _: None, sampler)
    (size,) = count_streams([units], job)
    report = _Report(size, job.notes, sampler.result() if sampler else None)
    step = PARTITIONS // shards
    counts = [job.store.partitions(first, first + step) for first in range(0, PARTITIONS, step)]
    return [*counts, report]


def _merge(*parts: Counts) -> Counts:
    return Counts.merge(parts)
