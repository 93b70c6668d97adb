"""The order of a shuffled split: each source's documents at random, and the sources spread evenly.

A document is due when its source has had its share of the bytes so far. With weights of 0.75 and 0.25 and documents
of one size, the sources come as A A B A A A B A. Drawing them by lot would keep the shares only on average.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .documents import DOCUMENT_ROW, DocumentTable
from .permutation import endless_order, key_of

_QUEUED = 1 << 16  # documents that wait in memory, of all the sources together


class _Queue:
    """The next documents of one source, and when each is due."""

    def __init__(self, table: DocumentTable, source: int, weight: float, seed: int, repeats: bool) -> None:
        self._table = table
        self._source = source
        self._weight = weight
        self._key = key_of(seed, f"documents of source {source}")
        self._repeats = repeats
        self._drawn = 0
        self._drawn_bytes = 0
        self.rows: Any = np.empty(0, DOCUMENT_ROW)
        self.due: Any = np.empty(0)

    def fill(self, length: int) -> None:
        """Draw documents until `length` are waiting, or the source has no more."""
        count = self._table.count(self._source)
        stop = self._drawn + length - len(self.rows)
        places = np.arange(self._drawn, stop if self._repeats else min(stop, count))
        rows = self._table.rows(self._source, endless_order(places, count, self._key))
        middles = self._drawn_bytes + np.cumsum(rows["size"]) - rows["size"] / 2
        self.rows = np.concatenate([self.rows, rows])
        with np.errstate(over="ignore"):  # a source of next to no weight is never due
            self.due = np.concatenate([self.due, middles / self._weight])
        self._drawn += len(rows)
        self._drawn_bytes += int(rows["size"].sum())

    def take_until(self, horizon: float) -> tuple[Any, Any]:
        """Remove the documents that are due by `horizon`. Give their rows, and when each is due."""
        count = np.searchsorted(self.due, horizon, "right")
        taken = self.rows[:count], self.due[:count]
        self.rows = self.rows[count:]
        self.due = self.due[count:]
        return taken


def interleaved(table: DocumentTable, weights: Mapping[int, float], seed: int, repeats: bool) -> Iterator[Any]:
    """Yield blocks of DOCUMENT_ROW. Each document comes once or, with `repeats`, once an epoch and without end."""
    queues = [_Queue(table, source, weight, seed, repeats) for source, weight in weights.items()]
    while True:
        for queue in queues:
            queue.fill(max(1, _QUEUED // len(weights)))
        queues = [queue for queue in queues if len(queue.rows)]
        if not queues:
            return
        horizon = min(queue.due[-1] for queue in queues)  # no document that is still to be drawn is due earlier
        taken = [queue.take_until(horizon) for queue in queues]
        all_rows = np.concatenate([rows for rows, _ in taken])
        all_due = np.concatenate([due for _, due in taken])
        yield all_rows[np.argsort(all_due, kind="stable")]
