"""A running total of counts that moves to disk when it outgrows its memory."""

import tempfile
import threading
import weakref
from typing import BinaryIO

import numpy as np

from ..errors import Error
from ..sizes import format_size
from .counts import PARTITIONS, SPREAD, Counts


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
        self._blocks: list[list[tuple[int, int]]] = [[] for _ in range(PARTITIONS)]  # offsets and sizes

    @property
    def has_spilled(self) -> bool:
        return self._file is not None

    def add(self, counts: Counts) -> None:
        with self._lock:
            self._held.append(counts)
            self.spread |= int(np.bitwise_or.reduce(counts.sums[:, SPREAD]))
            if sum(part.memory for part in self._held) > self._limit:
                self._spill()

    def _spill(self) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset = self._file.seek(0, 2)
            for partition, blocks in enumerate(self._blocks):
                counts = Counts.merge([part.partitions(partition, partition + 1) for part in self._held])
                if counts.size:
                    size = self._file.write(counts.to_bytes())
                    blocks.append((offset, size))
                    offset += size
            self._file.flush()
        except OSError as error:
            raise Error(
                f"cannot spill counts to {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to a larger disk"
            ) from error
        self._held = []

    def partitions(self, first: int, stop: int) -> Counts:
        """The merged counts of partitions first to stop - 1."""
        if self._file is None and len(self._held) > 1 and stop - first == PARTITIONS:
            self._held = [Counts.merge(self._held)]
        parts = [part.partitions(first, stop) for part in self._held]
        for blocks in self._blocks[first:stop]:
            for offset, size in blocks:
                assert self._file is not None
                self._file.seek(offset)
                parts.append(Counts.from_bytes(self._file.read(size)))
                if sum(part.memory for part in parts) > 2 * self._limit:
                    parts = [Counts.merge(parts)]
                    if stop - first == 1 and parts[0].memory > self._limit:
                        raise Error(
                            f"the distinct chunks take over {format_size(PARTITIONS * self._limit)}, more than "
                            "the memory limit can merge: raise --max-memory, or use --sample"
                        )
        return Counts.merge(parts)
