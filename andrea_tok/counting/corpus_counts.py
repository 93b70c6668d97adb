"""The counts of a whole corpus, with where they came from."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeVar

import numpy as np

from ..errors import Error
from ..native.arrays import Ints
from ..native.strings import Strings
from ..native.threads import thread_map
from ..reading.options import Budget
from ..splitting.rules import SplitRule
from ..vocabulary.summary import SourceSummary, TextSummary
from .counts import OCCURRENCES, PARTITIONS, Counts
from .passages import Passages
from .store import CountStore, store_limit

MOST_BYTES = 1 << 60  # of text, so that every sum fits in an int64
_LEAST_PART = Fraction(1, 32)  # of a sample, so that a small source can be measured too
_PARTITIONS_PER_JOB = 32  # that one thread merges at a time
_ROUNDING_LOTS = 1024  # a scaled count is rounded up or down by one of so many lots
_SHARE_DIGITS = 6  # decimals, in a summary
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class TextSize:
    """How much text was read."""

    bytes: int = 0
    documents: int = 0
    encoded: int = 0  # how many of the bytes are encoded data

    def __add__(self, other: "TextSize") -> "TextSize":
        return TextSize(
            bytes=self.bytes + other.bytes,
            documents=self.documents + other.documents,
            encoded=self.encoded + other.encoded,
        )


@dataclass
class Pool:
    """Counts that are scaled as one: a source of a mix, or all the text when there is no mix."""

    share: Fraction | None  # of the bytes, as a mix's weights set it
    store: CountStore
    sources: dict[str, TextSize] = field(default_factory=dict)
    sample: Passages | None = None  # if one was asked for, and the pool is all text

    @property
    def extent(self) -> TextSize:
        return sum(self.sources.values(), TextSize())

    def note(self, name: str, extent: TextSize) -> None:
        """Record that more text was read from the source `name`."""
        self.sources[name] = self.sources.get(name, TextSize()) + extent
        if self.extent.bytes > MOST_BYTES:
            raise Error(f"the counts stand for over {MOST_BYTES:,} bytes of text, more than can be added up")


class CorpusCounts:
    """The counts of a corpus, in pools. With `is_traced`, as in an audit, every source has a pool of its own."""

    def __init__(self, rule: SplitRule, budget: Budget, is_traced: bool = False) -> None:
        self.rule = rule
        self.budget = budget
        self.is_traced = is_traced
        self.pools: dict[str, Pool] = {}  # by source, in a mix or where sources are traced; otherwise just ""

    def pool(self, name: str, share: Fraction | None, among: int) -> Pool:
        """Return the pool for a source. If it has one of its own, that shares the memory among `among` pools."""
        key = name if share or self.is_traced else ""
        if key not in self.pools:
            pools = among if key else 1
            self.pools[key] = Pool(share, CountStore(store_limit(self.budget) // pools))
        are_weighted = [bool(pool.share) for pool in self.pools.values()]
        if self.pools[key].share != share or any(are_weighted) != all(are_weighted):
            raise Error("the counts of a mix can be merged only with counts of the same sources and weights")
        return self.pools[key]

    @property
    def extent(self) -> TextSize:
        return sum((pool.extent for pool in self.pools.values()), TextSize())

    def scale(self, pool: Pool) -> float:
        """Return what a pool's counts are multiplied by, so that it makes up its share of the bytes."""
        return float(pool.share * self.extent.bytes / pool.extent.bytes) if pool.share else 1.0

    def share(self, pool: Pool) -> Fraction:
        """Return a pool's part of the bytes that a model would read."""
        return pool.share or Fraction(pool.extent.bytes, max(1, self.extent.bytes))

    def sample_bytes_for(self, sample_bytes: int, pool: Pool) -> int:
        """Return how much of a sample of all the text comes from one pool."""
        least = min(_LEAST_PART, Fraction(1, len(self.pools)))
        return math.ceil(sample_bytes * max(least, self.share(pool)))

    def parts(self) -> Iterator[list[tuple[Pool, Counts]]]:
        """Yield all the counts in parts that fit in memory. A chunk is in one part, under each pool that has it."""
        step = 1 if self._has_spilled else PARTITIONS
        for first in range(0, PARTITIONS, step):
            yield self._part(first, first + step)

    def map_parts(self, work: Callable[[list[tuple[Pool, Counts]]], _Result]) -> Iterator[_Result]:
        """Yield the result of `work` on each part. Counts in memory are cut into smaller parts, for the threads."""
        if self._has_spilled:
            return map(work, self.parts())

        def work_from(first: int) -> _Result:
            return work(self._part(first, first + _PARTITIONS_PER_JOB))

        return thread_map(work_from, range(0, PARTITIONS, _PARTITIONS_PER_JOB), self.budget.threads)

    @property
    def _has_spilled(self) -> bool:
        return any(pool.store.has_spilled for pool in self.pools.values())

    def _part(self, first: int, stop: int) -> list[tuple[Pool, Counts]]:
        return [(pool, pool.store.partitions(first, stop)) for pool in self.pools.values()]

    def occurrences(self) -> Iterator[tuple[Strings, Ints]]:
        """Yield the chunks in parts, and how often a model would meet each: that is, scaled by a mix's weights."""
        for pools in self.parts():
            part = self.merged(pools)
            if part.size:
                yield part.chunks, part.sums[:, OCCURRENCES]

    def merged(self, pools: list[tuple[Pool, Counts]]) -> Counts:
        """Add up the pools of one of the `parts`, with their occurrences scaled."""
        return Counts.merge([self._scaled(pool, counts) for pool, counts in pools])

    def _scaled(self, pool: Pool, counts: Counts) -> Counts:
        if not pool.share:
            return counts
        sums = counts.sums.copy()
        lots = counts.lots(_ROUNDING_LOTS) / _ROUNDING_LOTS  # rounding by lot keeps the rare chunks' share of the bytes
        sums[:, OCCURRENCES] = np.floor(sums[:, OCCURRENCES] * self.scale(pool) + lots)
        return counts._replace(sums=sums).select(sums[:, OCCURRENCES] > 0)

    def summary(self) -> TextSummary:
        total = self.extent
        sources = []
        for pool in self.pools.values():
            for name, extent in pool.sources.items():
                share = round(extent.bytes / max(1, total.bytes), _SHARE_DIGITS)
                source = SourceSummary(name=name, bytes=extent.bytes, documents=extent.documents, share=share)
                if pool.share:
                    source["weight"] = round(float(pool.share), _SHARE_DIGITS)
                sources.append(source)
        sources.sort(key=lambda source: source["name"])
        return TextSummary(bytes=total.bytes, documents=total.documents, sources=sources)
