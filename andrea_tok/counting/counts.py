"""Distinct chunks with their sums, in an order that depends on nothing but their bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Flags, Ints, as_text, running_total, stable_order
from ..native.intrinsics import prefetch
from ..native.jit import helper, inline, kernel, number, unsigned
from ..native.keys import hash_spans
from ..native.strings import Strings, copy_bytes

# The columns of the sums: how often a chunk occurs, in how many passages (as text, and not as encoded data), and
# where. Each stretch sets one of the 32 bits of the last, chosen by its text, so they tell a burst from a wide spread.
OCCURRENCES, PASSAGES, SPREAD = 0, 1, -1
SPREAD_BITS = 32
EVERYWHERE = (1 << SPREAD_BITS) - 1
PARTITIONS = 256  # by the top bits of the hash
_HASH_BITS = 62
_PARTITION_SHIFT = _HASH_BITS - 8
_AHEAD = 8  # rows that are fetched before they are needed


class Counts(NamedTuple):
    """Sorted by hash, then by bytes. Row i of `sums` belongs to chunk i."""

    chunks: Strings
    hashes: Ints
    sums: Ints

    @staticmethod
    def of(chunks: Strings, sums: Ints) -> "Counts":
        """From chunks in any order, which may repeat."""
        hashes = hash_spans(chunks.data, chunks.bounds[:-1], chunks.bounds[1:]) >> 2 & ((1 << _HASH_BITS) - 1)
        return _combined(chunks, hashes, sums)

    @staticmethod
    def merge(parts: Sequence["Counts"]) -> "Counts":
        parts = [part for part in parts if part.size] or parts[:1]
        if len(parts) <= 1:
            return parts[0] if parts else Counts(Strings.of([]), np.empty(0, np.int64), np.empty((0, 3), np.int64))
        return _combined(*Counts.join(parts))

    @staticmethod
    def join(parts: Sequence["Counts"]) -> "Counts":
        """End to end. They stay sorted if each part has later partitions than the one before."""
        if len(parts) == 1:
            return parts[0]
        hashes = np.concatenate([part.hashes for part in parts])
        return Counts(
            Strings.join([part.chunks for part in parts]), hashes, np.concatenate([part.sums for part in parts])
        )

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
        return Counts(self.chunks.take(rows), self.hashes[rows], self.sums.take(rows, axis=0))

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


def _combined(chunks: Strings, hashes: Ints, sums: Ints) -> Counts:
    order = stable_order(hashes >> len(hashes).bit_length())  # by their top bits alone, which is quicker
    data = np.empty(len(chunks.data), np.uint8)
    bounds = np.zeros(len(chunks.bounds), np.int64)
    sorted_hashes = hashes.take(order)
    totals = np.zeros(sums.shape, np.int64)
    distinct = _combine(chunks, np.ascontiguousarray(sums), order, sorted_hashes, data, bounds, totals)
    data.resize(bounds[distinct], refcheck=False)
    bounds.resize(distinct + 1, refcheck=False)
    sorted_hashes.resize(distinct, refcheck=False)
    totals.resize((distinct, sums.shape[1]), refcheck=False)
    return Counts(Strings(as_text(data), bounds), sorted_hashes, totals)


@helper
def _compare(chunks: Strings, one: int, other: int) -> int:
    """Negative, zero or positive, as one chunk sorts before, with or after the other."""
    data, bounds = chunks
    length, other_length = bounds[one + 1] - bounds[one], bounds[other + 1] - bounds[other]
    for i in range(min(length, other_length)):
        if data[unsigned(bounds[one] + i)] != data[unsigned(bounds[other] + i)]:
            return number(data[bounds[one] + i]) - number(data[bounds[other] + i])
    return number(length - other_length)


@inline
def _finish_sorting(chunks: Strings, order: Ints, hashes: Ints) -> None:
    """By insertion, which is quick as so few are out of place."""
    for i in range(1, len(order)):
        while i and hashes[i - 1] >= hashes[i]:
            if hashes[i - 1] == hashes[i] and _compare(chunks, order[i - 1], order[i]) <= 0:
                break
            order[i - 1], order[i] = order[i], order[i - 1]
            hashes[i - 1], hashes[i] = hashes[i], hashes[i - 1]
            i -= 1


@kernel
def _combine(chunks: Strings, sums: Ints, order: Ints, hashes: Ints, data: Bytes, bounds: Ints, totals: Ints) -> int:
    """Write each distinct chunk once, with its hash and its totals. Returns how many there are."""
    _finish_sorting(chunks, order, hashes)
    distinct = 0
    for i in range(len(order)):
        far = order[unsigned(min(i + 2 * _AHEAD, len(order) - 1))]
        near = order[unsigned(min(i + _AHEAD, len(order) - 1))]
        prefetch(chunks.bounds, far)
        prefetch(sums, far * sums.shape[1])
        prefetch(chunks.data, chunks.bounds[unsigned(near)])

        row = order[i]
        if not distinct or hashes[distinct - 1] != hashes[i] or _compare(chunks, order[i - 1], row):
            length = chunks.bounds[row + 1] - chunks.bounds[row]
            copy_bytes(data, bounds[distinct], chunks.data, chunks.bounds[row], length)
            bounds[distinct + 1] = bounds[distinct] + length
            hashes[distinct] = hashes[i]
            distinct += 1
        for column in range(sums.shape[1] - 1):
            totals[unsigned(distinct - 1), column] += sums[unsigned(row), column]
        totals[distinct - 1, SPREAD] |= sums[row, SPREAD]
    return distinct
