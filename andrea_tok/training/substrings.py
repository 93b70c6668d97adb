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

VARIOUS = -1  # in place of the character before a substring: it differs, or the substring starts a chunk

# The columns of a substring.
KEY = 0  # the number of the substring that it grew from, and in the low _BYTE_BITS its last byte
WEIGHT = 1  # the sum over its occurrences of their chunks' weights
EXAMPLE = 2  # the place of one occurrence
ALWAYS_BEFORE = 3  # the character before each of its occurrences, or VARIOUS
_GROWING = 4  # how many of its occurrences have another byte after them
_SUBSTRING_COLUMNS = 5
_BYTE_BITS = 8

# The columns of an occurrence.
_PLACE = 0
_CHUNK = 1
_AROUND = 2  # the character before it, and in the low _LEFT_BITS how many bytes of its chunk are left
_OWNER = 3  # the number of its substring; between `lengthen` and `keep`, the row of the longer substring
_OCCURRENCE_COLUMNS = 4
_LEFT_BITS = 10
_LEFT_MASK = (1 << _LEFT_BITS) - 1

_NOWHERE = -1
_AHEAD = 16  # the text of an occurrence is fetched this many occurrences early


def parents_of(found: Ints) -> Ints32:
    """Return the number of the substring that each found one grew from."""
    return (found[:, KEY] >> _BYTE_BITS).astype(np.int32)


class Growth:
    """Grows substrings a byte at a time. Each `lengthen` must be followed by `keep`.

    It starts with the single bytes, whose numbers are their values. `substring_at` has, for each byte of the chunks,
    the number of the longest kept substring that starts there.
    """

    def __init__(self, chunks: Strings, weights: Ints, first_given: int) -> None:
        """The chunks from `first_given` on are given segments. Only their beginnings count as substrings."""
        self._chunks = chunks
        self._weights = weights
        self._first_given = first_given
        self.substring_at = chunks.data.astype(np.int32)
        # The occurrences pass to and fro between two buffers. Each has a row to spare, for `_keep_growing`.
        self._buffer = np.empty((len(chunks.data) + 1, _OCCURRENCE_COLUMNS), np.int32)
        count = _start_occurrences(chunks, first_given, self._buffer)
        self._occurrences = self._buffer[:count]
        self._other_buffer = np.empty((count + 1, _OCCURRENCE_COLUMNS), np.int32)
        self._length = 0
        self._substrings = 1
        found = self.lengthen()
        self.keep(found, np.arange(len(found)), found[:, KEY])

    def lengthen(self) -> Ints:
        """Return a row for each substring that is one byte longer than a kept one."""
        self._length += 1
        most_rows = min(len(self._occurrences), BYTES * self._substrings)
        found = np.empty((most_rows, _SUBSTRING_COLUMNS), np.int64)
        row_of_byte = np.full(BYTES, _NOWHERE)
        rows = _lengthen(self._chunks, self._weights, self._occurrences, self._length, row_of_byte, found)
        return found[:rows]

    def count_given(self, found: Ints) -> Ints:
        """Count the given segments that start with each of the substrings that `lengthen` has just found."""
        if self._first_given == self._chunks.size:
            return np.zeros(len(found), np.int64)
        in_given = np.flatnonzero(self._occurrences[:, _CHUNK] >= self._first_given)
        return np.bincount(self._occurrences[in_given, _OWNER], minlength=len(found))

    def keep(self, found: Ints, rows: Ints, numbers: Ints) -> None:
        """Let some `rows` of the found substrings grow on, and give them `numbers`."""
        number_of = parents_of(found)
        number_of[rows] = numbers
        bounds = running_total(found[rows, _GROWING])
        next_row = np.full(len(found), _NOWHERE, np.int32)
        next_row[rows] = bounds[:-1]
        growing = self._other_buffer[: bounds[-1] + 1]
        _keep_growing(self._occurrences, number_of, self._length, next_row, growing, self.substring_at)
        self._other_buffer = self._buffer
        self._buffer = growing
        self._occurrences = growing[:-1]
        self._substrings = len(rows)


@kernel
def _start_occurrences(chunks: Strings, first_given: int, occurrences: Ints32) -> int:
    """Write an occurrence for each character that has another byte after its first. Return how many there are."""
    found = 0
    for chunk in range(len(chunks.bounds) - 1):
        at = chunks.bounds[chunk]
        end = chunks.bounds[chunk + 1]
        before = VARIOUS
        while at + 1 < end and (chunk < first_given or before == VARIOUS):
            row = unsigned(found)
            occurrences[row, _PLACE] = at
            occurrences[row, _CHUNK] = chunk
            occurrences[row, _AROUND] = before << _LEFT_BITS | min(end - at, _LEFT_MASK)
            occurrences[row, _OWNER] = 0
            code, width = character(chunks.data, at, end)
            before = code + number(chunks.data[at]) * (code == INVALID)  # so that two invalid bytes differ
            found += 1
            at += width
    return found


@kernel
def _lengthen(chunks: Strings, weights: Ints, occurrences: Ints32, length: int, row_of_byte: Ints, found: Ints) -> int:
    """Add a byte to each occurrence, and write a row of `found` for each substring. Return how many there are."""
    rows = 0
    owner = _NOWHERE
    first_row = 0  # of the substrings that grow from this owner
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
            found[rows, KEY] = owner << _BYTE_BITS | byte
            found[rows, WEIGHT] = 0
            found[rows, EXAMPLE] = place
            found[rows, ALWAYS_BEFORE] = before
            found[rows, _GROWING] = 0
            rows += 1
        row = unsigned(row_of_byte[byte])
        found[row, WEIGHT] += weights[unsigned(occurrences[i, _CHUNK])]
        found[row, ALWAYS_BEFORE] |= -number(found[row, ALWAYS_BEFORE] != before)  # VARIOUS has all bits set
        found[row, _GROWING] += length < (occurrences[i, _AROUND] & _LEFT_MASK)
        occurrences[i, _OWNER] = row
    return rows


@kernel
def _keep_growing(
    occurrences: Ints32, number_of: Ints32, length: int, next_row: Ints32, growing: Ints32, substring_at: Ints32
) -> None:
    """Sort the occurrences that can grow into `growing`. Its last row takes the others, which spares a branch."""
    for i in range(len(occurrences)):
        later = unsigned(min(i + _AHEAD, len(occurrences) - 1))
        prefetch(substring_at, occurrences[later, _PLACE])
        row = unsigned(occurrences[i, _OWNER])
        substring_at[unsigned(occurrences[i, _PLACE])] = number_of[row]
        grows = (next_row[row] != _NOWHERE) & (length < (occurrences[i, _AROUND] & _LEFT_MASK))
        to = unsigned(next_row[row] * grows + (len(growing) - 1) * (not grows))
        next_row[row] += grows
        for column in range(_OWNER):
            growing[to, column] = occurrences[i, column]
        growing[to, _OWNER] = number_of[row]
