"""Distinct chunks with their sums, in an order that depends on nothing but their bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Flags, Ints, as_text, running_total, stable_order
from ..native.intrinsics import prefetch
from ..native.jit import helper, inline, kernel, number, unsigned
from ..native.keys import hash_spans
from ..native.strings import Strings, copy_bytes

# The columns of the sums. Merging adds up all but the last, whose bits it joins.
OCCURRENCES = 0
PASSAGES = 1  # that have the chunk as text, and not as encoded data
SPREAD = -1  # each stretch that has the chunk sets one bit, chosen by its text; so few bits show a burst
COLUMNS = 3
SPREAD_BITS = 32
EVERYWHERE = (1 << SPREAD_BITS) - 1

_HASH_BITS = 62  # so that hashes are positive, and the end of the last partition fits in an int64 too
_PARTITION_BITS = 8  # the top ones of the hash
PARTITIONS = 1 << _PARTITION_BITS
_PARTITION_SHIFT = _HASH_BITS - _PARTITION_BITS
_LOT_SHIFT = 16  # a lot is drawn from the bits of the hash above this

_STORED_NUMBER = np.dtype("<i8")
_STORED_LENGTH = np.dtype("<u2")
_AHEAD = 8  # rows that are fetched before they are needed


class Counts(NamedTuple):
    """Sorted by hash, then by bytes. Row i of `sums` belongs to chunk i."""

    chunks: Strings
    hashes: Ints
    sums: Ints

    @staticmethod
    def of(chunks: Strings, sums: Ints) -> "Counts":
        """Make counts from chunks in any order, which may repeat."""
        hashes = hash_spans(chunks.data, chunks.bounds[:-1], chunks.bounds[1:])
        top_bits = (hashes >> (64 - _HASH_BITS)) & ((1 << _HASH_BITS) - 1)
        return _combined(chunks, top_bits, sums)

    @staticmethod
    def merge(parts: Sequence["Counts"]) -> "Counts":
        """Add up the parts, so that each chunk has one row."""
        if not parts:
            return Counts(Strings.of([]), np.empty(0, np.int64), np.empty((0, COLUMNS), np.int64))
        filled = [part for part in parts if part.size]
        if len(filled) <= 1:
            return filled[0] if filled else parts[0]
        return _combined(*Counts.join(filled))

    @staticmethod
    def join(parts: Sequence["Counts"]) -> "Counts":
        """Put the parts end to end. They stay sorted if each part has later partitions than the one before."""
        if len(parts) == 1:
            return parts[0]
        return Counts(
            chunks=Strings.join([part.chunks for part in parts]),
            hashes=np.concatenate([part.hashes for part in parts]),
            sums=np.concatenate([part.sums for part in parts]),
        )

    @property
    def size(self) -> int:
        return len(self.hashes)

    @property
    def memory(self) -> int:
        return self.chunks.data.nbytes + self.chunks.bounds.nbytes + self.hashes.nbytes + self.sums.nbytes

    def lots(self, count: int) -> Ints:
        """Draw a number below `count` for each chunk. It comes from the hash, so every run draws the same."""
        return (self.hashes >> _LOT_SHIFT) % count

    def partitions(self, first: int, stop: int) -> "Counts":
        """Return the chunks of partitions first to stop - 1."""
        start, end = np.searchsorted(self.hashes, [first << _PARTITION_SHIFT, stop << _PARTITION_SHIFT]).tolist()
        return Counts(self.chunks.span(start, end), self.hashes[start:end], self.sums[start:end])

    def select(self, chosen: Flags) -> "Counts":
        rows = np.flatnonzero(chosen)
        return Counts(self.chunks.take(rows), self.hashes[rows], self.sums.take(rows, axis=0))

    def to_bytes(self) -> bytes:
        """Return a block of a counts file: the number of chunks, their sums, their lengths and their bytes."""
        numbers = np.append(self.size, self.sums).astype(_STORED_NUMBER)
        lengths = self.chunks.lengths.astype(_STORED_LENGTH)
        return b"".join([numbers.tobytes(), lengths.tobytes(), self.chunks.data.tobytes()])

    @staticmethod
    def from_bytes(block: bytes) -> "Counts":
        """Read what `to_bytes` wrote. Raise a ValueError if the parts do not fit together."""
        at = _STORED_NUMBER.itemsize
        size = int.from_bytes(block[:at], "little")
        if size > len(block):
            raise ValueError("a block has a wrong size")
        sums = np.frombuffer(block, _STORED_NUMBER, count=COLUMNS * size, offset=at).reshape(size, COLUMNS)
        at += sums.nbytes
        lengths = np.frombuffer(block, _STORED_LENGTH, count=size, offset=at)
        at += lengths.nbytes
        chunks = Strings(as_text(block[at:]), running_total(lengths.astype(np.int64)))
        if chunks.bounds[-1] != len(chunks.data) or (lengths < 1).any():
            raise ValueError("a block has wrong lengths")
        return Counts.of(chunks, sums.astype(np.int64))


def _combined(chunks: Strings, hashes: Ints, sums: Ints) -> Counts:
    """Sort chunks by their hashes, and add up the sums of those that are the same."""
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
    """Return a number that is negative, zero or positive, as one chunk sorts before, with or after the other."""
    data, bounds = chunks
    length = bounds[one + 1] - bounds[one]
    other_length = bounds[other + 1] - bounds[other]
    for i in range(min(length, other_length)):
        if data[unsigned(bounds[one] + i)] != data[unsigned(bounds[other] + i)]:
            return number(data[bounds[one] + i]) - number(data[bounds[other] + i])
    return number(length - other_length)


@inline
def _finish_sorting(chunks: Strings, order: Ints, hashes: Ints) -> None:
    """Sort by the whole hash and then by bytes. An insertion sort is quick here, since few are out of place."""
    for i in range(1, len(order)):
        while i and hashes[i - 1] >= hashes[i]:
            if hashes[i - 1] == hashes[i] and _compare(chunks, order[i - 1], order[i]) <= 0:
                break
            order[i - 1], order[i] = order[i], order[i - 1]
            hashes[i - 1], hashes[i] = hashes[i], hashes[i - 1]
            i -= 1


@kernel
def _combine(chunks: Strings, sums: Ints, order: Ints, hashes: Ints, data: Bytes, bounds: Ints, totals: Ints) -> int:
    """Write each distinct chunk once, with its hash and its totals. Return how many there are."""
    _finish_sorting(chunks, order, hashes)
    distinct = 0
    for i in range(len(order)):
        # A chunk's bounds are fetched first, and its bytes once those have come.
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
