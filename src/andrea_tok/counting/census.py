"""The counts of a whole corpus, with where they came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from ..errors import Error
from ..jit import Ints
from ..reading.batches import Batch
from ..reading.options import Budget
from ..text.strings import Strings
from .counts import OCCURRENCES, PARTITIONS, Counts
from .tally import Tally

MOST_BYTES = 1 << 60


@dataclass(frozen=True)
class Extent:
    """How much text was read."""

    bytes: int = 0
    documents: int = 0

    @staticmethod
    def of(batch: Batch) -> "Extent":
        return Extent(batch.size, int(batch.opens.sum()))

    def __add__(self, other: "Extent") -> "Extent":
        return Extent(self.bytes + other.bytes, self.documents + other.documents)


@dataclass
class Pool:
    """Counts that are scaled as one: a source of a mix, or all the text when there is no mix."""

    share: Fraction | None
    tally: Tally
    sources: dict[str, Extent] = field(default_factory=dict)

    @property
    def extent(self) -> Extent:
        return sum(self.sources.values(), Extent())

    def note(self, name: str, extent: Extent) -> None:
        self.sources[name] = self.sources.get(name, Extent()) + extent
        if self.extent.bytes > MOST_BYTES:
            raise Error(f"the counts stand for over {MOST_BYTES:,} bytes of text, more than can be added up")


class Census:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.pools: dict[str, Pool] = {}  # by the name of a mix's source, or "" for the one pool

    def pool(self, name: str, share: Fraction | None, among: int) -> Pool:
        """The pool for a source, which is one of `among` if it has a share."""
        key = name if share else ""
        if key not in self.pools:
            self.pools[key] = Pool(share, Tally(self.budget.working // 8 // (among if share else 1)))
        if self.pools[key].share != share or ("" in self.pools and len(self.pools) > 1):
            raise Error("the counts of a mix can be merged only with counts of the same sources and weights")
        return self.pools[key]

    @property
    def extent(self) -> Extent:
        return sum((pool.extent for pool in self.pools.values()), Extent())

    def scale(self, pool: Pool) -> float:
        """What a pool's counts are multiplied by, so that it makes up its share of the bytes."""
        return float(pool.share * self.extent.bytes / pool.extent.bytes) if pool.share else 1.0

    def parts(self) -> Iterator[list[tuple[Pool, Counts]]]:
        """All the counts in parts that fit in memory. A chunk is in one part, under each pool that has it."""
        step = 1 if any(pool.tally.has_spilled for pool in self.pools.values()) else PARTITIONS
        for first in range(0, PARTITIONS, step):
            yield [(pool, pool.tally.partitions(first, first + step)) for pool in self.pools.values()]

    def occurrences(self) -> Iterator[tuple[Strings, Ints]]:
        """The chunks in parts, and how often a model would meet each: scaled by a mix's weights."""
        for pools in self.parts():
            part = Counts.merge([self._scaled(pool, counts) for pool, counts in pools])
            if part.size:
                yield part.chunks, part.sums[:, OCCURRENCES]

    def _scaled(self, pool: Pool, counts: Counts) -> Counts:
        if not pool.share:
            return counts
        sums = counts.sums.copy()
        lots = (counts.hashes >> 16) % 1024 / 1024  # rounding by lot keeps the rare chunks' share of the bytes
        sums[:, OCCURRENCES] = np.floor(sums[:, OCCURRENCES] * self.scale(pool) + lots)
        return counts._replace(sums=sums).select(sums[:, OCCURRENCES] > 0)

    def summary(self) -> dict[str, Any]:
        """What was read: `share` is a source's real part of the bytes, `weight` the part that it was given."""
        total = self.extent
        sources = [
            {
                "name": name,
                "bytes": extent.bytes,
                "documents": extent.documents,
                "share": round(extent.bytes / max(1, total.bytes), 6),
                **({"weight": round(float(pool.share), 6)} if pool.share else {}),
            }
            for pool in self.pools.values()
            for name, extent in pool.sources.items()
        ]
        sources.sort(key=lambda source: str(source["name"]))
        return {"bytes": total.bytes, "documents": total.documents, "sources": sources}
