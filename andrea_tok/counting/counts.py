"""Distinct chunks with their sums, in an order that depends on nothing but their bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints, as_text, running_total
from ..native.jit import helper, kernel, number
from ..native.keys import hash_spans
from ..native.strings import Strings

# The columns of the sums: how often a chunk occurs, in how many passages (as text, and not as encoded data), and
# where. Each stretch sets one of the 32 bits of the last, chosen by its text, so they tell a burst from a wide spread.
OCCURRENCES, PASSAGES, SPREAD = 0, 1, -1
SPREAD_BITS = 32
EVERYWHERE = (1 << SPREAD_BITS) - 1
PARTITIONS = 256  # by the top bits of the hash
_HASH_BITS = 62
_PARTITION_SHIFT = _HASH_BITS - 8


class Counts(NamedTuple):
    """Sorted by hash, then by bytes. Row i of `sums` belongs to chunk i."""

    chunks: Strings
    hashes: Ints
    sums: Ints

    @staticmethod
    def of(chunks: Strings, sums: Ints) -> "Counts":
        """From chunks in any order, which may repeat."""
        hashes = hash_spans(chunks.data, chunks.bounds[:-1], chunks.bounds[1:]) >> 2 & ((1 << _HASH_BITS) - 1)
        return _combined(chunks, hashes, sums, np.argsort(hashes))

    @staticmethod
    def merge(parts: Sequence["Counts"]) -> "Counts":
        parts = [part for part in parts if part.size] or parts[:1]
        if len(parts) <= 1:
            return parts[0] if parts else Counts(Strings.of([]), np.empty(0, np.int64), np.empty((0, 3), np.int64))
        hashes = np.concatenate([part.hashes for part in parts])
        chunks, sums = (Strings.join([part.chunks for part in parts]), np.concatenate([part.sums for part in parts]))
        return _combined(chunks, hashes, sums, np.argsort(hashes, kind="stable"))  # fast on sorted runs

    @property
    def size(self) -> int:
        return len(self.hashes)

    @property
    def memory(self) -> int:
        return self.chunks.data.nbytes + self.chunks.bounds.nbytes + self.hashes.nbytes + self.sums.nbytes

    def partitions(self, first: int, stop: int) -> "Counts":
        """The chunks of partitions first to stop - 1."""
        start, end = np.searchsorted(self.hashes, [first << _PARTITION_SHIFT, stop << _PARTITION_SHIFT]).tolist()
        return Counts(self.chunks.span(start, end), self.hashes[start:end], self.sums[start:end])

    def select(self, chosen: Flags) -> "Counts":
        rows = np.flatnonzero(chosen)
        return Counts(self.chunks.take(rows), self.hashes[rows], self.sums[rows])

    def to_bytes(self) -> bytes:
        """A block of a counts file: the number of chunks, their sums, their lengths and their bytes."""
        head = np.append(self.size, self.sums).astype("<i8").tobytes()
        return b"".join([head, self.chunks.lengths.astype("<u2").tobytes(), self.chunks.data.tobytes()])

    @staticmethod
    def from_bytes(block: bytes) -> "Counts":
        """The reverse of `to_bytes`. A ValueError if the parts do not fit together."""
        size = int.from_bytes(block[:8], "little")
        if size > len(block):
            raise ValueError("a block has a wrong size")
        sums = np.frombuffer(block, "<i8", 3 * size, 8).reshape(size, 3)
        lengths = np.frombuffer(block, "<u2", size, 8 + 24 * size).astype(np.int64)
        chunks = Strings(as_text(block[8 + 26 * size :]), running_total(lengths))
        if chunks.bounds[-1] != len(chunks.data) or (lengths < 1).any():
            raise ValueError("a block has wrong lengths")
        return Counts.of(chunks, sums.astype(np.int64))


def _combined(chunks: Strings, hashes: Ints, sums: Ints, order: Ints) -> Counts:
    totals = np.zeros(sums.shape, np.int64)
    distinct = _combine(chunks, hashes, np.ascontiguousarray(sums), order, totals)
    rows = order[:distinct]
    totals.resize((distinct, sums.shape[1]), refcheck=False)
    return Counts(chunks.take(rows), hashes[rows], totals)


@helper
def _compare(chunks: Strings, one: int, other: int) -> int:
    """Negative, zero or positive, as one chunk sorts before, with or after the other."""
    data, bounds = chunks
    length, other_length = bounds[one + 1] - bounds[one], bounds[other + 1] - bounds[other]
    for i in range(min(length, other_length)):
        if data[bounds[one] + i] != data[bounds[other] + i]:
            return number(data[bounds[one] + i]) - number(data[bounds[other] + i])
    return number(length - other_length)


@kernel
def _combine(chunks: Strings, hashes: Ints, sums: Ints, order: Ints, totals: Ints) -> int:
    """Add up equal chunks. `order` comes sorted by hash, and leaves with one row for each distinct chunk."""
    for i in range(1, len(order)):  # put different chunks with one hash in order of bytes
        while i and hashes[order[i - 1]] == hashes[order[i]] and _compare(chunks, order[i - 1], order[i]) > 0:
            order[i - 1], order[i] = order[i], order[i - 1]
            i -= 1
    distinct, last = 0, -1
    for i in range(len(order)):
        row = order[i]
        if last < 0 or hashes[last] != hashes[row] or _compare(chunks, last, row):
            order[distinct] = last = row
            distinct += 1
        for column in range(sums.shape[1] - 1):
            totals[distinct - 1, column] += sums[row, column]
        totals[distinct - 1, SPREAD] |= sums[row, SPREAD]
    return distinct
