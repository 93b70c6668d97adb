"""A hash table that counts keys. A key is a 64-bit hash, so two things are too unlikely to share one to matter."""

import numpy as np

from ..native.arrays import Ints
from ..native.jit import inline, kernel, number, unsigned
from ..native.keys import MIX_1

KEY, COUNT = 0, 1  # columns; a user of the table may add more
_FREE = 0


def empty_tally(most_keys: int, columns: int = 2) -> Ints:
    """It stays at most half full."""
    return np.zeros((2 << most_keys.bit_length(), columns), np.int64)


def tally_of(keys: Ints, counts: Ints) -> Ints:
    """For distinct keys."""
    tally = empty_tally(len(keys))
    _fill(tally, keys, counts)
    return tally


@inline
def joined(key: int, value: int) -> int:
    """The key of one thing and then another. It is odd, so that it is never taken for a free row."""
    mixed = (unsigned(key) + unsigned(value)) * unsigned(MIX_1)  # the compiler takes signed numbers never to overflow
    return number(mixed ^ (mixed >> unsigned(32))) | 1


@inline
def row_of(tally: Ints, key: int) -> int:
    """The row that holds a key, or the free one where it belongs."""
    last = len(tally) - 1
    row = (key >> 8) & last
    while tally[unsigned(row), KEY] != key and tally[unsigned(row), KEY] != _FREE:
        row = (row + 1) & last
    return unsigned(row)


@inline
def count_of(tally: Ints, key: int) -> int:
    return number(tally[row_of(tally, key), COUNT])


@kernel
def _fill(tally: Ints, keys: Ints, counts: Ints) -> None:
    for i in range(len(keys)):
        row = row_of(tally, keys[i])
        tally[row, KEY] = keys[i]
        tally[row, COUNT] = counts[i]
