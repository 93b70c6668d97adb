"""From many `str` and `bytes` objects to UTF-8, and from one run of ids to many arrays.

In Python, these steps take half as long as encoding short texts does, and only one thread can take them at a time.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints
from ..native.characters import write_character
from ..native.intrinsics import copy_if_ascii, prefetch
from ..native.jit import helper, inline, kernel_with_gil, number, unsigned
from ..native.objects import (
    add_reference,
    array_at,
    bytes_address,
    bytes_size,
    give_base,
    give_to_list,
    new_array,
    str_contents,
    tuple_item,
    type_of,
)
from ..native.strings import copy_bytes
from ..text.unicode import utf8

# The columns of a text. Its width is the bytes that Python keeps each character in, or `_UTF8` if no change is needed.
_ADDRESS, _LENGTH, _WIDTH = range(3)
_UTF8 = 0
_MOST_BYTES = np.array([1, 2, 3, 0, 4])  # of UTF-8 for one character, by width
_WRITEABLE = 0x400  # numpy's flag
_AT_ONCE = 16  # characters
_SHORT = 2048  # bytes of a text that is copied
_PADDING = 64  # bytes after a text, which the scanner may read
_CACHE_LINE = 64


class Located(NamedTuple):
    """Some texts, with where each one's characters are in memory."""

    texts: tuple[Any, ...]  # this keeps that memory alive, whatever happens to the caller's list
    rows: Ints

    @staticmethod
    def of(texts: Sequence[Any]) -> "Located":
        own = tuple(texts)
        rows = np.empty((len(own), _WIDTH + 1), np.int64)
        if _locate(id(own), id(bytes), id(str), rows):
            return Located(own, rows)
        return Located.of([bytes(memoryview(utf8(text))) for text in own])  # such as bytearrays, or subclasses

    @property
    def lengths(self) -> Ints:
        """In characters for a `str`."""
        return self.rows[:, _LENGTH]

    @property
    def sizes(self) -> Ints:
        """The most bytes that each can take as UTF-8."""
        sizes: Ints = self.lengths * _MOST_BYTES[self.rows[:, _WIDTH]]
        return sizes

    def span(self, first: int, stop: int) -> "Located":
        return Located(self.texts[first:stop], self.rows[first:stop])

    def part(self, start: int, stop: int) -> "Located":
        """Some bytes of the one text, which is `bytes`."""
        return Located(self.texts, np.array([[self.rows[0, _ADDRESS] + start, stop - start, _UTF8]]))

    def new_space(self) -> Bytes:
        """For `utf8_of`."""
        return np.empty(self.sizes[self.rows[:, _WIDTH] != _UTF8].max(initial=_SHORT) + _PADDING, np.uint8)


def cut_up(ids: Ids, bounds: Ints) -> list[Ids]:
    """A view of the ids between each two bounds."""
    views: list[Any] = [None] * (len(bounds) - 1)
    addresses = ids.ctypes.data + ids.itemsize * bounds
    _cut_up(id(np.ndarray), id(ids.dtype), id(ids), addresses, np.diff(bounds), id(views))
    return views


@kernel_with_gil
def _locate(texts: int, bytes_type: int, str_type: int, rows: Ints) -> bool:
    """False if any has another type."""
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
    """Slicing would take three times as long. A view takes over a reference to its dtype, and one to its base."""
    for i in range(len(lengths)):
        add_reference(dtype)
        view = new_array(array_type, dtype, 1, lengths[i:].ctypes.data, 0, addresses[i], _WRITEABLE, 0)
        if not view:
            raise MemoryError
        add_reference(base)
        give_base(view, base)
        give_to_list(views, i, view)


@inline
def utf8_of(rows: Ints, i: int, space: Bytes) -> tuple[Bytes, int]:
    """An array that starts with text i, as `utf8` gives it, and the text's length. It lasts until the next call.

    A short text is copied to the `space` too, since the scanner is quick only where it can read past the end.
    """
    if i + 1 < len(rows):
        _fetch(rows[i + 1, _ADDRESS], rows[i + 1, _LENGTH] * max(1, rows[i + 1, _WIDTH]))
    address = rows[i, _ADDRESS]
    length = rows[i, _LENGTH]
    if rows[i, _WIDTH] == _UTF8:
        if length > _SHORT:
            return array_at(address, length, np.uint8), length
        copy_bytes(space, number(0), array_at(address, length, np.uint8), number(0), length)
    elif rows[i, _WIDTH] == 1:
        length = _write_utf8(array_at(address, length, np.uint8), space)
    elif rows[i, _WIDTH] == 2:
        length = _write_utf8(array_at(address, length, np.uint16), space)
    else:
        length = _write_utf8(array_at(address, length, np.uint32), space)
    return array_at(space.ctypes.data, len(space), np.uint8), length


@inline
def _fetch(address: int, size: int) -> None:
    """The processor cannot guess where the next text is."""
    memory = array_at(address, size, np.uint8)
    for at in range(0, min(size, _SHORT), _CACHE_LINE):
        prefetch(memory, at)


@helper
def _write_utf8(codes: Ids, out: Bytes) -> int:
    """Returns its length. A lone surrogate takes three bytes, like its neighbours."""
    to = number(0)
    at = number(0)
    while at < len(codes):
        stop = min(at + _AT_ONCE, len(codes))
        if stop - at == _AT_ONCE and copy_if_ascii(out, to, codes, at):
            to += _AT_ONCE
        else:
            for place in range(at, stop):
                to = write_character(number(codes[unsigned(place)]), out, to)
        at = stop
    return to
