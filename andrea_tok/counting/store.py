"""A running total of counts that moves to disk when it outgrows its memory."""

import os
import tempfile
import threading
import weakref
from typing import BinaryIO, NamedTuple

import numpy as np

from ..errors import Error
from ..reading.options import Budget
from ..sizes import format_size
from .counts import PARTITIONS, SPREAD, Counts

_MEMORY_DIVISOR = 8  # the stores of a job hold an eighth of its working memory


def store_limit(budget: Budget) -> int:
    """Return the bytes that the stores of one job may hold between them."""
    return budget.working // _MEMORY_DIVISOR


class _Block(NamedTuple):
    """Where some counts are in the temporary file."""

    offset: int
    size: int


class CountStore:
    """Holds up to `limit` bytes of counts. Past that, each partition goes to a temporary file.

    Sums merge exactly, so what comes out does not depend on when, or whether, that happened.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._held: list[Counts] = []
        self.spread = 0  # the bits that any chunk has
        self._lock = threading.Lock()
        self._file: BinaryIO | None = None  # it has no name, so even a killed process leaves nothing behind
        self._blocks: list[list[_Block]] = [[] for _ in range(PARTITIONS)]  # by partition

    @property
    def has_spilled(self) -> bool:
        return self._file is not None

    def add(self, counts: Counts) -> None:
        with self._lock:
            self._held.append(counts)
            self.spread |= int(np.bitwise_or.reduce(counts.sums[:, SPREAD]))
            if _memory(self._held) > self._limit:
                self._spill()

    def _spill(self) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset = self._file.seek(0, os.SEEK_END)
            for partition, blocks in enumerate(self._blocks):
                counts = Counts.merge([part.partitions(partition, partition + 1) for part in self._held])
                if counts.size:
                    size = self._file.write(counts.to_bytes())
                    blocks.append(_Block(offset, size))
                    offset += size
            self._file.flush()
        except OSError as error:
            raise Error(
                f"cannot spill counts to {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to a larger disk"
            ) from error
        self._held = []

    def partitions(self, first: int, stop: int) -> Counts:
        """Return the merged counts of partitions first to stop - 1."""
        if not self.has_spilled and len(self._held) > 1 and stop - first == PARTITIONS:
            self._held = [Counts.merge(self._held)]  # so that the next call need not merge them again
        parts = [part.partitions(first, stop) for part in self._held]
        for blocks in self._blocks[first:stop]:
            for block in blocks:
                parts.append(self._read(block))
                if _memory(parts) > 2 * self._limit:
                    parts = [Counts.merge(parts)]
                    if stop - first == 1:
                        self._check_fits(parts[0])
        return Counts.merge(parts)

    def _read(self, block: _Block) -> Counts:
        assert self._file is not None
        self._file.seek(block.offset)
        return Counts.from_bytes(self._file.read(block.size))

    def _check_fits(self, partition: Counts) -> None:
        if partition.memory > self._limit:
            raise Error(
                f"the distinct chunks take over {format_size(PARTITIONS * self._limit)}, more than "
                "the memory limit can merge: raise --max-memory, or use --sample"
            )


def _memory(parts: list[Counts]) -> int:
    return sum(part.memory for part in parts)
