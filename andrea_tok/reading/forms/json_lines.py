"""Taking one string out of each of many JSON records, in a kernel. One that it is not sure of is left to Python.

The kernels get `Records.familiar_keys`, and give a *key mask* for each record: bit i is set if key i holds something.
Key 0 is the text's. The mask of a record that is left to Python is 0.
"""

from typing import NamedTuple

import numpy as np

from ...native.arrays import Bytes, Ints, as_text
from ...native.jit import inline, kernel, number, unsigned
from ...native.strings import Strings, find_all
from ...text.unicode import utf8
from ..fragments import Documents
from ..records import Records
from .feed import Taken
from .json_syntax import LF, QUOTE, SPACE, UNSURE, WINDOW, after_scalar, after_space, copy_string

_COLON = ord(":")
_COMMA = ord(",")
_OPEN_OBJECT = ord("{")
_CLOSE_OBJECT = ord("}")
_OPEN_LIST = ord("[")
_CLOSE_LIST = ord("]")
_START_OF_NULL = ord("n")
_SHORTEST_ITEM = len('{"":"a"},')

_TEXT_KEY = 0
_TEXT_BIT = 1 << _TEXT_KEY
_OTHER_KEY = -1  # for a key that is not familiar, or not at the top of its record

# The open brackets are a stack in one word. A leading 1 marks its bottom; then an object is a 1, and a list a 0.
_NONE_OPEN = 0b1
_AT_TOP = 0b11  # only the record's own brace is open
_DEEPEST = 60  # brackets, so that the stack stays within its word


class Scanned(NamedTuple):
    documents: Documents  # one for each line; empty for those that are left to Python
    line_bounds: Ints
    key_masks: Ints  # one for each line


def kernel_keys(records: Records) -> Strings:
    """Return the keys that are familiar so far, as the kernels take them."""
    return Strings.of([utf8(key) for key in records.familiar_keys])


def scan_lines(lines: Bytes, keys: Strings) -> Scanned:
    """Take the string under the first of the `keys`, from each line whose object holds nothing outside the `keys`.

    The lines end in LF. A string that is empty, or that may be a list in JSON, is left to Python.
    """
    text = Documents(len(lines) + WINDOW)
    bounds = np.append(0, find_all(lines, b"\n") + 1)
    ends, key_masks = np.empty((2, len(bounds) - 1), np.int64)
    _scan(lines, bounds, keys, np.frombuffer(text, np.uint8), ends, key_masks)
    return Scanned(text.ending_at(ends), bounds, key_masks)


def take_items(block: bytes, keys: Strings) -> Taken:
    """Take the first items of a part of an array, each with its comma, as far as `scan_lines` would take them."""
    one_line = as_text(block.replace(b"\n", b"\r") + b"\n")  # the kernels pass over CR, and stop at LF
    text = Documents(len(one_line) + WINDOW)
    ends, key_masks = np.empty((2, len(block) // _SHORTEST_ITEM), np.int64)
    items, size = _take_items(one_line, keys, np.frombuffer(text, np.uint8), ends, key_masks)
    lines = len(find_all(as_text(block)[:size], b"\n"))
    return Taken(text.ending_at(ends[:items].copy()), key_masks[:items], size, lines)


@inline
def _index_of_key(out: Bytes, start: int, stop: int, keys: Strings) -> int:
    """Return which of the keys out[start:stop] is, or _OTHER_KEY."""
    for key in range(len(keys.bounds) - 1):
        key_start = keys.bounds[key]
        if keys.bounds[key + 1] - key_start == stop - start:
            same = 0
            while start + same < stop and keys.data[unsigned(key_start + same)] == out[unsigned(start + same)]:
                same += 1
            if start + same == stop:
                return key
    return _OTHER_KEY


@inline
def _closing_bracket(brackets: int) -> int:
    """Return the byte that closes the innermost of the open brackets."""
    return _CLOSE_OBJECT if brackets & 1 else _CLOSE_LIST


@inline
def _is_empty(data: Bytes, at: int) -> bool:
    """Return whether the value at `at`, if it is valid, is null, "", [] or {}."""
    byte = data[unsigned(at)]
    if byte == _OPEN_OBJECT or byte == _OPEN_LIST:
        closing = _CLOSE_OBJECT if byte == _OPEN_OBJECT else _CLOSE_LIST
        return bool(data[unsigned(after_space(data, at + 1))] == closing)
    return bool(byte == _START_OF_NULL or (byte == QUOTE and data[unsigned(at + 1)] == QUOTE))


@inline
def _read_key(data: Bytes, at: int, out: Bytes, to: int) -> tuple[int, int]:
    """Write the key at `at` to out[to:]. Return where its value starts, or UNSURE, and where the copy ends."""
    if data[unsigned(at)] != QUOTE:
        return UNSURE, to
    at, stop = copy_string(data, at + 1, out, to)
    if at == UNSURE:
        return UNSURE, to
    at = after_space(data, at)
    if data[unsigned(at)] != _COLON:
        return UNSURE, to
    return after_space(data, at + 1), stop


@inline
def _record(data: Bytes, at: int, keys: Strings, out: Bytes, to: int) -> tuple[int, int, int]:
    """Check the object at `at`, and write its text to out[to:]. Other strings go after that, and are written over.

    Return its key mask, where the text ends, and the place of what follows the object.
    """
    brackets = _NONE_OPEN
    key_mask = 0
    if data[at] != _OPEN_OBJECT:
        return 0, to, at
    while True:  # each turn takes one value, after its key if it is in an object
        key = _OTHER_KEY
        if brackets != _NONE_OPEN and brackets & 1:
            at, stop = _read_key(data, at, out, to)
            if at == UNSURE:
                return 0, to, at
            if brackets == _AT_TOP:
                key = _index_of_key(out, to, stop, keys)
        byte = data[unsigned(at)]
        if key == _TEXT_KEY and (key_mask & _TEXT_BIT or byte != QUOTE or _is_empty(data, at)):
            return 0, to, at  # the text comes twice, is no string, or is empty
        if brackets >> _DEEPEST:
            return 0, to, at
        if brackets == _AT_TOP and not _is_empty(data, at):
            if key < 0:
                return 0, to, at
            key_mask |= 1 << key

        if byte == _OPEN_OBJECT or byte == _OPEN_LIST:
            brackets = (brackets << 1) | (byte == _OPEN_OBJECT)
            at = after_space(data, at + 1)
            if data[unsigned(at)] != _closing_bracket(brackets):
                continue
        elif byte == QUOTE:
            at, stop = copy_string(data, at + 1, out, to)
            if key == _TEXT_KEY:
                to = stop
        else:
            at = after_scalar(data, at)
        if at == UNSURE:
            return 0, to, at

        at = after_space(data, at)
        while brackets != _NONE_OPEN and data[unsigned(at)] == _closing_bracket(brackets):
            brackets >>= 1
            at = after_space(data, at + 1)
        if brackets == _NONE_OPEN:
            return (key_mask if key_mask & _TEXT_BIT else 0), to, at
        if data[unsigned(at)] != _COMMA:
            return 0, to, at
        at = after_space(data, at + 1)


@inline
def _plain_record(data: Bytes, at: int, keys: Strings, out: Bytes, to: int) -> tuple[int, int, int]:
    """Return what `_record` does, after any spaces. A text that may be a list in JSON is left to Python."""
    key_mask, stop, after = _record(data, after_space(data, at), keys, out, to)
    first = to  # the text's first byte that is not a blank
    while first + 1 < stop and out[first] <= SPACE:
        first += 1
    if key_mask and out[first] == _OPEN_LIST:
        key_mask = 0
    return key_mask, stop, after


@kernel
def _scan(data: Bytes, bounds: Ints, keys: Strings, out: Bytes, ends: Ints, key_masks: Ints) -> None:
    """Fill in, for each line, its key mask and where its text ends in `out`."""
    to = number(0)
    for line in range(len(ends)):
        key_mask, stop, after = _plain_record(data, bounds[line], keys, out, to)
        if key_mask and data[after] == LF:
            key_masks[line] = key_mask
            to = stop
        else:
            key_masks[line] = 0
        ends[line] = to


@kernel
def _take_items(data: Bytes, keys: Strings, out: Bytes, ends: Ints, key_masks: Ints) -> tuple[int, int]:
    """Fill in `ends` and `key_masks`, up to the first item that is not plain. Return the items and bytes taken."""
    items = 0
    at = number(0)
    to = number(0)
    while True:
        key_mask, to, after = _plain_record(data, at, keys, out, to)
        if not key_mask or data[after] != _COMMA:
            return items, at
        key_masks[items] = key_mask
        ends[items] = to
        items += 1
        at = after + 1
