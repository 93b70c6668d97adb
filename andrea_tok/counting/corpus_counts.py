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
from .store import CountStore

MOST_BYTES = 1 << 60
_LEAST_PART = Fraction(1, 32)  # of a sample, so that a small source can be measured too
_SMALL_PART = 32  # partitions
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class TextSize:
    """How much text was read."""

    bytes: int = 0
    documents: int = 0
    encoded: int = 0  # how many of the bytes are encoded data

    def __add__(self, other: "TextSize") -> "TextSize":
        return TextSize(self.bytes + other.bytes, self.documents + other.documents, self.encoded + other.encoded)


@dataclass
class Pool:
    """Counts that are scaled as one: a source of a mix, or all the text when there is no mix."""

    share: Fraction | None
    store: CountStore
    sources: dict[str, TextSize] = field(default_factory=dict)
    sample: Passages | None = None  # if one was asked for, and the pool is all text

    @property
    def extent(self) -> TextSize:
        return sum(self.sources.values(), TextSize())

    def note(self, name: str, extent: TextSize) -> None:
        self.sources[name] = self.sources.get(name, TextSize()) + extent
        if self.extent.bytes > MOST_BYTES:
            raise Error(f"the counts stand for over {MOST_BYTES:,} bytes of text, more than can be added up")


class CorpusCounts:
    def __init__(self, rule: SplitRule, budget: Budget, is_traced: bool = False) -> None:
        self.rule, self.budget, self.is_traced = rule, budget, is_traced
        self.pools: dict[str, Pool] = {}  # by source, in a mix or where sources are traced; otherwise just ""

    def pool(self, name: str, share: Fraction | None, among: int) -> Pool:
        """The pool for a source, which is one of `among` if it has a pool of its own."""
        key = name if share or self.is_traced else ""
        if key not in self.pools:
            self.pools[key] = Pool(share, CountStore(self.budget.working // 8 // (among if key else 1)))
        if self.pools[key].share != share or len({not pool.share for pool in self.pools.values()}) > 1:
            raise Error("the counts of a mix can be merged only with counts of the same sources and weights")
        return self.pools[key]

    @property
    def extent(self) -> TextSize:
        return sum((pool.extent for pool in self.pools.values()), TextSize())

    def scale(self, pool: Pool) -> float:
        """What a pool's counts are multiplied by, so that it makes up its share of the bytes."""
        return float(pool.share * self.extent.bytes / pool.extent.bytes) if pool.share else 1.0

    def share(self, pool: Pool) -> Fraction:
        """A pool's part of the bytes that a model would read."""
        return pool.share or Fraction(pool.extent.bytes, max(1, self.extent.bytes))

    def part_of(self, sample_bytes: int, pool: Pool) -> int:
        """How much of a sample of all the text comes from one pool."""
        least = min(_LEAST_PART, Fraction(1, len(self.pools)))
        return math.ceil(sample_bytes * max(least, self.share(pool)))

    def parts(self) -> Iterator[list[tuple[Pool, Counts]]]:
        """All the counts in parts that fit in memory. A chunk is in one part, under each pool that has it."""
        step = 1 if any(pool.store.has_spilled for pool in self.pools.values()) else PARTITIONS
        for first in range(0, PARTITIONS, step):
            yield [(pool, pool.store.partitions(first, first + step)) for pool in self.pools.values()]

    def map_parts(self, work: Callable[[list[tuple[Pool, Counts]]], _Result]) -> Iterator[_Result]:
        """`work` on each part in turn. Counts in memory are cut into smaller parts, and merged on threads."""
        if any(pool.store.has_spilled for pool in self.pools.values()):
            return map(work, self.parts())

        def work_from(first: int) -> _Result:
            return work([(pool, pool.store.partitions(first, first + _SMALL_PART)) for pool in self.pools.values()])

        return thread_map(work_from, range(0, PARTITIONS, _SMALL_PART), self.budget.threads)

    def occurrences(self) -> Iterator[tuple[Strings, Ints]]:
        """The chunks in parts, and how often a model would meet each: scaled by a mix's weights."""
        for pools in self.parts():
            if (part := self.merged(pools)).size:
                yield part.chunks, part.sums[:, OCCURRENCES]

    def merged(self, pools: list[tuple[Pool, Counts]]) -> Counts:
        """One of the `parts`, with its occurrences scaled."""
        return Counts.merge([self._scaled(pool, counts) for pool, counts in pools])

    def _scaled(self, pool: Pool, counts: Counts) -> Counts:
        if not pool.share:
            return counts
        sums = counts.sums.copy()
        lots = (counts.hashes >> 16) % 1024 / 1024  # rounding by lot keeps the rare chunks' share of the bytes
        sums[:, OCCURRENCES] = np.floor(sums[:, OCCURRENCES] * self.scale(pool) + lots)
        return counts._replace(sums=sums).select(sums[:, OCCURRENCES] > 0)

    def summary(self) -> TextSummary:
        total, sources = self.extent, []
        for pool in self.pools.values():
            for name, extent in pool.sources.items():
                share = round(extent.bytes / max(1, total.bytes), 6)
                source = SourceSummary(name=name, bytes=extent.bytes, documents=extent.documents, share=share)
                if pool.share:
                    source["weight"] = round(float(pool.share), 6)
                sources.append(source)
        sources.sort(key=lambda source: source["name"])
        return TextSummary(bytes=total.bytes, documents=total.documents, sources=sources)
