"""Taking one string out of each of many JSON records, in a kernel. One that it is not sure of is left to Python."""

from typing import NamedTuple

import numpy as np

from ...native.arrays import Bytes, Ints, as_text
from ...native.characters import write_character
from ...native.intrinsics import bytes_between, copy_16, lowest_bit
from ...native.jit import helper, inline, kernel, number, unsigned
from ...native.strings import Strings, find_all
from ..batches import Documents
from .feed import Taken

_QUOTE, _BACKSLASH, _COLON, _COMMA, _OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST = b'"\\:,{}[]'
_LF, _CR, _TAB, _SPACE, _U, _MINUS, _PLUS, _POINT, _ZERO, _NINE, _E, _N = b"\n\r\t u-+.09en"
_UNSURE = -1  # in place of a position
_WINDOW = 64
_SHORTEST_ITEM = len('{"":"a"},')
_AT_TOP = 0b11  # of the open brackets: just the record's own
_DEEPEST, _MOST_DIGITS = 60, 100
_ESCAPED, _HEX = np.zeros(256, np.uint8), np.full(256, -1 << 16, np.int32)
_ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]
_TRUE, _NULL, _FALS = (int.from_bytes(word) for word in (b"true", b"null", b"fals"))


class Scanned(NamedTuple):
    documents: Documents  # one for each line; empty for those that are left to Python
    line_bounds: Ints
    held: Ints  # for each line, a bit for each key that holds something; none if it is left to Python


def scan_lines(lines: Bytes, keys: Strings) -> Scanned:
    """The string under the first of the `keys`, from each object that holds nothing under any other than these.

    The lines end in LF. A string that is empty, or that may be a list in JSON, is left to Python.
    """
    text = Documents(len(lines) + _WINDOW)
    bounds = np.append(0, find_all(lines, b"\n") + 1)
    ends, held = np.empty((2, len(bounds) - 1), np.int64)
    _scan(lines, bounds, keys, np.frombuffer(text, np.uint8), ends, held)
    return Scanned(text.ending_at(ends), bounds, held)


def take_items(block: bytes, keys: Strings) -> Taken:
    """Like `scan_lines`, for the first items in a part of an array, each with its comma."""
    one_line = as_text(block.replace(b"\n", b"\r") + b"\n")
    text = Documents(len(one_line) + _WINDOW)
    ends, held = np.empty((2, len(block) // _SHORTEST_ITEM), np.int64)
    items, size = _take_items(one_line, keys, np.frombuffer(text, np.uint8), ends, held)
    lines = len(find_all(as_text(block)[:size], b"\n"))
    return Taken(text.ending_at(ends[:items].copy()), held[:items], size, lines)


@helper
def _after_space(data: Bytes, at: int) -> int:
    while data[unsigned(at)] == _SPACE or data[unsigned(at)] == _CR or data[unsigned(at)] == _TAB:
        at += 1
    return at


@helper
def _code_unit(data: Bytes, at: int) -> int:
    """That of the escape \\uXXXX at `at`; below zero if there is none."""
    if at + 6 >= len(data) or data[at] != _BACKSLASH or data[at + 1] != _U:
        return -1
    code = 0
    for i in range(at + 2, at + 6):
        code = code << 4 | _HEX[data[unsigned(i)]]
    return code


@helper
def _string(data: Bytes, at: int, out: Bytes, to: int) -> tuple[int, int]:
    """Write the string whose text starts at `at`. Returns where it and its copy end."""
    while True:
        if at + _WINDOW <= len(data):
            stops = bytes_between(data, at, _QUOTE, _QUOTE) | bytes_between(data, at, _BACKSLASH, _BACKSLASH)
            plain = lowest_bit(stops | bytes_between(data, at, _LF, _CR))
            for i in range(0, _WINDOW, 16):
                copy_16(out, to + i, data, at + i)
            if plain == _WINDOW:
                at, to = at + _WINDOW, to + _WINDOW
                continue
            at, to = at + plain, to + plain
        byte = data[unsigned(at)]
        if byte == _QUOTE or _LF <= byte <= _CR:
            return at + 1 if byte == _QUOTE else _UNSURE, to
        if byte != _BACKSLASH or _ESCAPED[data[unsigned(at + 1)]]:
            out[unsigned(to)] = _ESCAPED[data[unsigned(at + 1)]] if byte == _BACKSLASH else byte
            at, to = at + 1 + (byte == _BACKSLASH), to + 1
            continue
        code, at = _code_unit(data, at), at + 6
        low = _code_unit(data, at) if 0xD800 <= code < 0xDC00 else 0
        if 0xDC00 <= low <= 0xDFFF:
            code, at = 0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF), at + 6
        if code < 0 or 0xD800 <= code <= 0xDFFF:
            return _UNSURE, to
        to = write_character(code, out, to)


@helper
def _after_digits(data: Bytes, at: int) -> int:
    start = at
    while _ZERO <= data[unsigned(at)] <= _NINE:
        at += 1
    return at if 0 < at - start <= _MOST_DIGITS else _UNSURE


@helper
def _after_scalar(data: Bytes, at: int) -> int:
    """The end of a number, true, false or null."""
    word = 0
    for i in range(at, min(at + 4, len(data))):
        word = word << 8 | data[unsigned(i)]
    if word == _TRUE or word == _NULL or (word == _FALS and data[at + 4] == _E):
        return at + 4 + (word == _FALS)
    at += data[at] == _MINUS
    at = at + 1 if data[at] == _ZERO else _after_digits(data, at)
    if at != _UNSURE and data[at] == _POINT:
        at = _after_digits(data, at + 1)
    if at != _UNSURE and data[at] | 0x20 == _E:
        at = _after_digits(data, at + 1 + (data[at + 1] == _PLUS or data[at + 1] == _MINUS))
    return at


@inline
def _index_of(out: Bytes, start: int, stop: int, keys: Strings) -> int:
    for key in range(len(keys.bounds) - 1):
        at, same = keys.bounds[key], 0
        if keys.bounds[key + 1] - at == stop - start:
            while start + same < stop and keys.data[unsigned(at + same)] == out[unsigned(start + same)]:
                same += 1
            if start + same == stop:
                return key
    return -1


@inline
def _is_empty(data: Bytes, at: int) -> bool:
    """Whether the value at `at`, if it is valid, is null, "", [] or {}."""
    byte = data[unsigned(at)]
    if byte == _OPEN or byte == _OPEN_LIST:
        return bool(data[unsigned(_after_space(data, at + 1))] == (_CLOSE if byte == _OPEN else _CLOSE_LIST))
    return bool(byte == _N or (byte == _QUOTE and data[unsigned(at + 1)] == _QUOTE))


@inline
def _record(data: Bytes, at: int, keys: Strings, out: Bytes, to: int) -> tuple[int, int, int]:
    """Check the object at `at` and write its text. Other strings are written over again.

    Returns a bit for each key that holds something, or none if it is unsure; where the text ends; and the place
    of what follows the object.
    """
    objects, held = 1, 0  # a bit for each open bracket, 1 for an object; the highest bit only marks the depth
    if data[at] != _OPEN:
        return 0, to, at
    while True:  # a value comes next, after its key if it is in an object
        key = -1
        if objects & 1 and objects > 1:
            at, stop = _string(data, at + 1, out, to) if data[unsigned(at)] == _QUOTE else (_UNSURE, to)
            if at == _UNSURE:
                return 0, to, at
            at = _after_space(data, at)
            if data[unsigned(at)] != _COLON:
                return 0, to, at
            at, key = _after_space(data, at + 1), _index_of(out, to, stop, keys) if objects == _AT_TOP else -1
        byte = data[unsigned(at)]
        if (key == 0 and (held & 1 or byte != _QUOTE or _is_empty(data, at))) or objects >> _DEEPEST:
            return 0, to, at
        if objects == _AT_TOP and not _is_empty(data, at):
            if key < 0:
                return 0, to, at
            held |= 1 << key
        if byte == _OPEN or byte == _OPEN_LIST:
            objects, at = objects << 1 | (byte == _OPEN), _after_space(data, at + 1)
            if data[unsigned(at)] != (_CLOSE if byte == _OPEN else _CLOSE_LIST):
                continue
        elif byte == _QUOTE:
            at, stop = _string(data, at + 1, out, to)
            to = stop if key == 0 else to
        else:
            at = _after_scalar(data, at)
        if at == _UNSURE:
            return 0, to, at
        at = _after_space(data, at)
        while objects > 1 and data[unsigned(at)] == (_CLOSE if objects & 1 else _CLOSE_LIST):
            objects, at = objects >> 1, _after_space(data, at + 1)
        if objects == 1 or data[unsigned(at)] != _COMMA:
            return held if objects == 1 and held & 1 else 0, to, at
        at = _after_space(data, at + 1)


@inline
def _plain_record(data: Bytes, at: int, keys: Strings, out: Bytes, to: int) -> tuple[int, int, int]:
    """As `_record`, after any spaces. A text that may be a list in JSON makes it unsure."""
    held, stop, after = _record(data, _after_space(data, at), keys, out, to)
    first = to  # the first byte that is not a blank
    while first + 1 < stop and out[first] <= _SPACE:
        first += 1
    return held if held and out[first] != _OPEN_LIST else 0, stop, after


@kernel
def _scan(data: Bytes, bounds: Ints, keys: Strings, out: Bytes, ends: Ints, held: Ints) -> None:
    to = number(0)
    for line in range(len(ends)):
        found, stop, after = _plain_record(data, bounds[line], keys, out, to)
        held[line] = found if found and data[after] == _LF else 0
        ends[line] = to = stop if held[line] else to


@kernel
def _take_items(data: Bytes, keys: Strings, out: Bytes, ends: Ints, held: Ints) -> tuple[int, int]:
    """Returns the items and the bytes that were taken."""
    items = 0
    at = number(0)
    to = number(0)
    while True:
        found, to, after = _plain_record(data, at, keys, out, to)
        if not found or data[after] != _COMMA:
            return items, at
        held[items] = found
        ends[items] = to
        items += 1
        at = after + 1
