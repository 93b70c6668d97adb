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

_LARGE = 1 << 22  # bytes, four times a usual batch
CACHE_LINE = 128  # or a pair that are fetched together


def as_text(data: bytes | bytearray | memoryview | Bytes) -> Bytes:
    """A read-only view. All text has this one type, so that each kernel compiles once."""
    array = np.frombuffer(data, np.uint8)
    if type(data) is not bytes:
        array.flags.writeable = False
    return array


def aligned_zeros(words: int) -> Ints:
    """Zeroed words that start on a cache line, so that no table slot straddles two."""
    spare = np.zeros(words + CACHE_LINE // 8, np.int64)
    skip = -spare.ctypes.data % CACHE_LINE // 8
    return spare[skip : skip + words]


def running_total(lengths: Ints) -> Ints:
    """The bounds of consecutive items: 0, then each total so far."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def stable_order(keys: Ints) -> Ints:
    """As numpy's stable `argsort`. Where each key has room for its row beside it, a plain sort is many times faster."""
    row_bits = len(keys).bit_length()
    if not len(keys) or int(np.abs(keys).max()).bit_length() + row_bits > 62:
        return np.argsort(keys, kind="stable")
    with_rows = keys << row_bits | np.arange(len(keys))
    with_rows.sort()
    with_rows &= (1 << row_bits) - 1
    return with_rows


def members_of(rows: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """For some groups, such as the letters of words: where their members are, and the groups' bounds among those."""
    sizes = bounds[rows + 1] - bounds[rows]
    new_bounds = running_total(sizes)
    return np.arange(new_bounds[-1]) + np.repeat(bounds[rows] - new_bounds[:-1], sizes), new_bounds


def id_type(vocab_size: int) -> np.dtype[Any]:
    return np.dtype(np.uint16 if vocab_size <= 1 << 16 else np.uint32)


def reuse_buffers() -> None:
    """Spare buffers of a few megabytes their page faults: glibc keeps blocks as large as one it has freed."""
    np.empty(1 << 24, np.uint8)


def return_buffers(size: int) -> None:
    """After work on `size` bytes, give the system the blocks that glibc has kept, if they may be large."""
    if size > _LARGE and sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).malloc_trim(0)
