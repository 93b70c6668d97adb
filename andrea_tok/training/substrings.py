"""Weighing the substrings of the chunks, one length at a time.

The occurrences of each substring stand together, as in a radix sort. So those of its longer forms differ only in their
next byte, and are told apart with no hash table.
"""

import numpy as np

from ..native.arrays import Ints, Ints32, running_total
from ..native.characters import INVALID, character
from ..native.intrinsics import prefetch
from ..native.jit import kernel, number, unsigned
from ..native.strings import Strings
from ..vocabulary.entries import BYTES

VARIOUS = -1  # in place of the character before a substring
# The columns of a substring. Its key is the number of the substring that it grew from, and then its last byte.
KEY, WEIGHT, EXAMPLE, ALWAYS_BEFORE, _GROWING = range(5)
# The columns of an occurrence. `_OWNER` is the number of its substring, and in between the row of the longer one.
# `_AROUND` has the character before it, and in its low bits how many bytes of its chunk are left.
_PLACE, _CHUNK, _AROUND, _OWNER = range(4)
_LEFT_BITS = 10
_LEFT_MASK = (1 << _LEFT_BITS) - 1
_NOWHERE = -1
_AHEAD = 16  # occurrences, whose text is fetched meanwhile


class Growth:
    """Starts with the single bytes, which have their values as numbers. Each `lengthen` must be followed by `keep`.

    `longest` has, for each byte of the chunks, the number of the longest kept substring that starts there.
    """

    def __init__(self, chunks: Strings, weights: Ints, ordinary: int) -> None:
        """Of the chunks from `ordinary` on, only the beginnings count, and not their inner parts."""
        self._chunks = chunks
        self._weights = weights
        self.longest = chunks.data.astype(np.int32)
        occurrences = np.empty((len(chunks.data) + 1, _OWNER + 1), np.int32)
        self._occurrences = occurrences[: _start_occurrences(chunks, ordinary, occurrences)]
        self._spare = np.empty((len(self._occurrences) + 1, _OWNER + 1), np.int32)
        self._all = occurrences  # with the row after them
        self._length = 0
        self._substrings = 1
        found = self.lengthen()
        self.keep(found, np.arange(len(found)), found[:, KEY])

    def lengthen(self) -> Ints:
        """A row for each substring that is one byte longer than a kept one."""
        self._length += 1
        found = np.empty((min(len(self._occurrences), BYTES * self._substrings), _GROWING + 1), np.int64)
        row_of_byte = np.full(BYTES, -1)
        return found[: _lengthen(self._chunks, self._weights, self._occurrences, self._length, row_of_byte, found)]

    def keep(self, found: Ints, rows: Ints, numbers: Ints) -> None:
        """Let some of the substrings grow on, and give them numbers."""
        number_of = (found[:, KEY] >> 8).astype(np.int32)
        number_of[rows] = numbers
        bounds = running_total(found[rows, _GROWING])
        next_row = np.full(len(found), _NOWHERE, np.int32)
        next_row[rows] = bounds[:-1]
        growing = self._spare[: bounds[-1] + 1]
        _keep_growing(self._occurrences, number_of, self._length, next_row, growing, self.longest)
        self._spare = self._all
        self._all = growing
        self._occurrences = growing[:-1]
        self._substrings = len(rows)


@kernel
def _start_occurrences(chunks: Strings, ordinary: int, occurrences: Ints32) -> int:
    """One for each character that has another byte after its first."""
    found = 0
    for chunk in range(len(chunks.bounds) - 1):
        at = chunks.bounds[chunk]
        end = chunks.bounds[chunk + 1]
        before = VARIOUS
        while at + 1 < end and (chunk < ordinary or before == VARIOUS):
            row = unsigned(found)
            occurrences[row, _PLACE] = at
            occurrences[row, _CHUNK] = chunk
            occurrences[row, _AROUND] = before << _LEFT_BITS | min(end - at, _LEFT_MASK)
            occurrences[row, _OWNER] = 0
            code, width = character(chunks.data, at, end)
            before = code + number(chunks.data[at]) * (code == INVALID)
            found += 1
            at += width
    return found


@kernel
def _lengthen(chunks: Strings, weights: Ints, occurrences: Ints32, length: int, row_of_byte: Ints, found: Ints) -> int:
    rows = 0
    owner = -1
    first_row = 0  # of those that grow from this owner
    for i in range(len(occurrences)):
        later = unsigned(min(i + _AHEAD, len(occurrences) - 1))
        prefetch(chunks.data, occurrences[later, _PLACE])
        prefetch(weights, occurrences[later, _CHUNK])
        if occurrences[i, _OWNER] != owner:
            owner = occurrences[i, _OWNER]
            first_row = rows
        place = occurrences[i, _PLACE]
        before = occurrences[i, _AROUND] >> _LEFT_BITS
        byte = chunks.data[unsigned(place + length - 1)]
        if row_of_byte[byte] < first_row:
            row_of_byte[byte] = rows
            found[rows, KEY] = owner << 8 | byte
            found[rows, WEIGHT] = 0
            found[rows, EXAMPLE] = place
            found[rows, ALWAYS_BEFORE] = before
            found[rows, _GROWING] = 0
            rows += 1
        row = unsigned(row_of_byte[byte])
        found[row, WEIGHT] += weights[unsigned(occurrences[i, _CHUNK])]
        found[row, ALWAYS_BEFORE] |= -number(found[row, ALWAYS_BEFORE] != before)  # VARIOUS has all bits set
        found[row, _GROWING] += length < occurrences[i, _AROUND] & _LEFT_MASK
        occurrences[i, _OWNER] = row
    return rows


@kernel
def _keep_growing(
    occurrences: Ints32, number_of: Ints32, length: int, next_row: Ints32, growing: Ints32, longest: Ints32
) -> None:
    """Sort the occurrences that can grow into `growing`. Its last row takes the others, which spares a branch."""
    for i in range(len(occurrences)):
        prefetch(longest, occurrences[unsigned(min(i + _AHEAD, len(occurrences) - 1)), _PLACE])
        row = unsigned(occurrences[i, _OWNER])
        longest[unsigned(occurrences[i, _PLACE])] = number_of[row]
        grows = (next_row[row] != _NOWHERE) & (length < occurrences[i, _AROUND] & _LEFT_MASK)
        to = unsigned(next_row[row] * grows + (len(growing) - 1) * (not grows))
        next_row[row] += grows
        for column in range(_OWNER):
            growing[to, column] = occurrences[i, column]
        growing[to, _OWNER] = number_of[row]
