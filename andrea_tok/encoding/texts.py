"""From many `str` and `bytes` objects to UTF-8, and from one run of ids to many arrays.

In Python, these steps take half as long as encoding short texts does, and only one thread can take them at a time.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints
from ..native.characters import write_character
from ..native.intrinsics import ASCII_BLOCK, MASK_BYTES, copy_if_ascii, prefetch
from ..native.jit import helper, inline, kernel_with_gil, number, unsigned
from ..native.objects import (
    add_reference,
    array_at,
    bytes_address,
    bytes_size,
    new_array,
    set_array_base,
    set_list_item,
    str_contents,
    tuple_item,
    type_of,
)
from ..native.strings import copy_bytes
from ..text.unicode import utf8

# The columns of a text. Its width is the bytes that Python keeps each character in, or `_UTF8` if no change is needed.
_ADDRESS, _LENGTH, _WIDTH = range(3)
_COLUMNS = 3
_UTF8 = 0
_MOST_BYTES = np.array([1, 2, 3, 0, 4])  # of UTF-8 for one character, by width. No text has the width 3
_SHORT = 2048  # bytes of a text that is copied
_PADDING = MASK_BYTES  # after a text, which the scanner may read
_CACHE_LINE = 64  # bytes
_WRITEABLE = 0x400  # numpy's flag
_NULL = 0


class Located(NamedTuple):
    """Some texts, with where each one's characters are in memory."""

    texts: tuple[Any, ...]  # this keeps that memory alive, whatever happens to the caller's list
    rows: Ints

    @staticmethod
    def of(texts: Sequence[Any]) -> "Located":
        own = tuple(texts)
        rows = np.empty((len(own), _COLUMNS), np.int64)
        if _locate(id(own), id(bytes), id(str), rows):
            return Located(own, rows)
        # Some are of other types, such as bytearrays or subclasses. By way of a memoryview, each becomes plain bytes.
        return Located.of([bytes(memoryview(utf8(text))) for text in own])

    @property
    def lengths(self) -> Ints:
        """The length of each text, which for a `str` is in characters."""
        return self.rows[:, _LENGTH]

    @property
    def sizes(self) -> Ints:
        """The most bytes that each can take as UTF-8."""
        sizes: Ints = self.lengths * _MOST_BYTES[self.rows[:, _WIDTH]]
        return sizes

    def span(self, first: int, stop: int) -> "Located":
        return Located(self.texts[first:stop], self.rows[first:stop])

    def part(self, start: int, stop: int) -> "Located":
        """Return bytes `start` to `stop` of the only text, which must be of the type `bytes`."""
        row = self.rows.copy()
        row[0, _ADDRESS] += start
        row[0, _LENGTH] = stop - start
        return Located(self.texts, row)

    def new_buffer(self) -> Bytes:
        """Return a buffer with room for any of the texts that `utf8_of` converts or copies."""
        is_converted = self.rows[:, _WIDTH] != _UTF8
        longest = self.sizes[is_converted].max(initial=_SHORT)
        return np.empty(longest + _PADDING, np.uint8)


def cut_up(ids: Ids, bounds: Ints) -> list[Ids]:
    """Return a view of the ids between each two bounds."""
    views: list[Any] = [None] * (len(bounds) - 1)
    addresses = ids.ctypes.data + ids.itemsize * bounds
    _cut_up(id(np.ndarray), id(ids.dtype), id(ids), addresses, np.diff(bounds), id(views))
    return views


@kernel_with_gil
def _locate(texts: int, bytes_type: int, str_type: int, rows: Ints) -> bool:
    """Fill in a row for each text in a tuple. Returns False if one is not exactly a `bytes` or a `str`."""
    for i in range(len(rows)):
        text = tuple_item(texts, i)
        if type_of(text) == bytes_type:
            rows[i, _ADDRESS] = bytes_address(text)
            rows[i, _LENGTH] = bytes_size(text)
            rows[i, _WIDTH] = _UTF8
        elif type_of(text) == str_type:
            address, length, width, is_ascii = str_contents(text)
            rows[i, _ADDRESS] = address
            rows[i, _LENGTH] = length
            rows[i, _WIDTH] = _UTF8 if is_ascii else width
        else:
            return False
    return True


@kernel_with_gil
def _cut_up(array_type: int, dtype: int, base: int, addresses: Ints, lengths: Ints, views: int) -> None:
    """Fill a list with views of the array `base`. Slicing would take three times as long.

    A view takes over a reference to its dtype, and one to its base.
    """
    dimensions = 1
    strides = _NULL
    parent = _NULL
    for i in range(len(lengths)):
        add_reference(dtype)
        shape = lengths[i:].ctypes.data
        view = new_array(array_type, dtype, dimensions, shape, strides, addresses[i], _WRITEABLE, parent)
        if not view:
            raise MemoryError
        add_reference(base)
        set_array_base(view, base)
        set_list_item(views, i, view)


@inline
def utf8_of(rows: Ints, i: int, buffer: Bytes) -> tuple[Bytes, int]:
    """Return an array that starts with text i as UTF-8, and the text's length. The array lasts until the next call.

    A short text is copied to the `buffer` too, since the scanner is quick only where it can read past the end.
    """
    if i + 1 < len(rows):
        next_size = rows[i + 1, _LENGTH] * max(1, rows[i + 1, _WIDTH])
        _prefetch_text(rows[i + 1, _ADDRESS], next_size)
    address = rows[i, _ADDRESS]
    length = rows[i, _LENGTH]
    width = rows[i, _WIDTH]
    if width == _UTF8:
        if length > _SHORT:
            return array_at(address, length, np.uint8), length
        copy_bytes(buffer, number(0), array_at(address, length, np.uint8), number(0), length)
    elif width == 1:
        length = _write_utf8(array_at(address, length, np.uint8), buffer)
    elif width == 2:
        length = _write_utf8(array_at(address, length, np.uint16), buffer)
    else:
        length = _write_utf8(array_at(address, length, np.uint32), buffer)
    return array_at(buffer.ctypes.data, len(buffer), np.uint8), length


@inline
def _prefetch_text(address: int, size: int) -> None:
    """Start to fetch the beginning of a text, since the processor cannot guess where the next one is."""
    memory = array_at(address, size, np.uint8)
    for at in range(0, min(size, _SHORT), _CACHE_LINE):
        prefetch(memory, at)


@helper
def _write_utf8(codes: Ids, out: Bytes) -> int:
    """Write code points as UTF-8, and return its length. A lone surrogate takes three bytes, as in `utf8`."""
    to = number(0)
    at = number(0)
    while at < len(codes):
        stop = min(at + ASCII_BLOCK, len(codes))
        if stop - at == ASCII_BLOCK and copy_if_ascii(out, to, codes, at):
            to += ASCII_BLOCK
        else:
            for place in range(at, stop):
                to = write_character(number(codes[unsigned(place)]), out, to)
        at = stop
    return to
