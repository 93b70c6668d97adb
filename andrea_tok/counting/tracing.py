"""Counting for an audit, which asks where each chunk comes from."""

import numpy as np

from ..reading.batches import Batch
from ..splitting.rules import SplitRule
from .counter import Counter
from .counts import OCCURRENCES, PASSAGES, Counts

ENCODED = PASSAGES  # an audit has no use for passages, so their column takes the occurrences in encoded data


class TracingCounter(Counter):
    """A counter that also counts how often each chunk occurs in encoded data, with a second table."""

    def __init__(self, rule: SplitRule, limit: int) -> None:
        super().__init__(rule, limit // 2)
        self._encoded = Counter(rule, limit // 2)

    @property
    def is_full(self) -> bool:
        return super().is_full or self._encoded.is_full

    def count(self, batch: Batch, encoded: Batch) -> None:
        super().count(batch, encoded)
        self._encoded.count(encoded, encoded)

    def drain(self) -> Counts:
        counts = without_passages(super().drain())
        encoded = self._encoded.drain()
        sums = np.zeros_like(encoded.sums)
        sums[:, ENCODED] = encoded.sums[:, OCCURRENCES]
        both = Counts.merge([counts, encoded._replace(sums=sums)])
        return both.select(both.sums[:, OCCURRENCES] > 0)  # the edge of a span may cut a chunk


def without_passages(counts: Counts) -> Counts:
    """Clear the column of passages in place, to make room for ENCODED."""
    counts.sums[:, ENCODED] = 0
    return counts
