"""The array types that kernels take. It needs only numpy."""

import ctypes
import sys
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int64]
Ints32: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]
Ids: TypeAlias = NDArray[np.unsignedinteger[Any]]

_LARGE_WORK = 1 << 22  # bytes, four times a usual batch
_REUSED_BUFFER = 1 << 24  # bytes of the largest buffer that `reuse_buffers` has glibc keep
_ALIGNMENT = 128  # bytes of a cache line, or of a pair that are fetched together
_WORD_BYTES = 8
_SORTABLE_BITS = 62  # of a key and its row, which must fit in a signed word together


def as_text(data: bytes | bytearray | memoryview | Bytes) -> Bytes:
    """Return a read-only view of some bytes. All text has this one type, so that each kernel compiles once."""
    array = np.frombuffer(data, np.uint8)
    if type(data) is not bytes:
        array.flags.writeable = False
    return array


def aligned_zeros(words: int) -> Ints:
    """Return zeroed words that start on a cache line, so that no table slot straddles two."""
    padded = np.zeros(words + _ALIGNMENT // _WORD_BYTES, np.int64)
    bytes_to_next_line = -padded.ctypes.data % _ALIGNMENT
    first = bytes_to_next_line // _WORD_BYTES
    return padded[first : first + words]


def running_total(lengths: Ints) -> Ints:
    """Return the bounds of consecutive items: the lengths [2, 3] give [0, 2, 5]."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def stable_order(keys: Ints) -> Ints:
    """Return what numpy's stable `argsort` does.

    Where each key has room for its row in the same word, a plain sort of those words is many times faster.
    """
    row_bits = len(keys).bit_length()
    if not len(keys) or int(np.abs(keys).max()).bit_length() + row_bits > _SORTABLE_BITS:
        return np.argsort(keys, kind="stable")
    with_rows = (keys << row_bits) | np.arange(len(keys))
    with_rows.sort()
    with_rows &= (1 << row_bits) - 1
    return with_rows


def members_of(rows: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """Select some groups, such as words of letters. Returns their members' indices, and their bounds among those.

    With the bounds [0, 2, 5, 6], the rows [2, 0] give the members [5, 0, 1] and the bounds [0, 1, 3].
    """
    sizes = bounds[rows + 1] - bounds[rows]
    new_bounds = running_total(sizes)
    shifts = bounds[rows] - new_bounds[:-1]
    members = np.arange(new_bounds[-1]) + np.repeat(shifts, sizes)
    return members, new_bounds


def span_of(first: int, stop: int, bounds: Ints) -> tuple[slice, Ints]:
    """Select the groups first to stop - 1. Returns the slice of their members, and their bounds within it."""
    selected = bounds[first : stop + 1]
    return slice(selected[0], selected[-1]), selected - selected[0]


def id_type(vocab_size: int) -> np.dtype[Any]:
    """Return uint16 if it holds every id, or else uint32."""
    return np.dtype(np.uint16 if vocab_size <= 1 << 16 else np.uint32)


def reuse_buffers() -> None:
    """Spare buffers of a few megabytes their page faults: glibc keeps blocks as large as one it has freed."""
    np.empty(_REUSED_BUFFER, np.uint8)


def return_buffers(size: int) -> None:
    """After work on `size` bytes, give the system the blocks that glibc has kept, if they may be large."""
    if size > _LARGE_WORK and sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).malloc_trim(0)
