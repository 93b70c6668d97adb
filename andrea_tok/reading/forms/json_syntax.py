"""JSON's spaces, strings and scalars, for kernels. The data always ends in LF, which stops every scan."""

import numpy as np

from ...native.arrays import Bytes
from ...native.characters import write_character
from ...native.intrinsics import bytes_between, copy_16, lowest_bit
from ...native.jit import helper, unsigned

UNSURE = -1  # in place of a position: the record is left to Python
WINDOW = 64  # bytes that are searched and copied at once, so an output needs that much spare room
LF = ord("\n")
SPACE = ord(" ")
QUOTE = ord('"')
_CR = ord("\r")
_TAB = ord("\t")
_BACKSLASH = ord("\\")
_MINUS = ord("-")
_PLUS = ord("+")
_POINT = ord(".")
_ZERO = ord("0")
_NINE = ord("9")
_E = ord("e")
_U = ord("u")
_LOWER_CASE_BIT = 0x20
_MOST_DIGITS = 100  # in a row. Python refuses an integer of thousands, so it decides about any long one

# A literal is known by its first four bytes, as one number.
_LITERAL_BYTES = 4
_TRUE = int.from_bytes(b"true")
_NULL = int.from_bytes(b"null")
_FALS = int.from_bytes(b"fals")

_UNESCAPED = np.zeros(256, np.uint8)  # the byte that each escape stands for, by its letter; 0 if there is none
_UNESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_NOT_HEX = -1 << 16  # it makes a whole code unit negative
_HEX = np.full(256, _NOT_HEX, np.int32)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]

# UTF-16 writes a character from U+10000 on as two surrogates, a high and a low one, with ten bits in each.
_ESCAPE_BYTES = len("\\uXXXX")
_FIRST_HIGH = 0xD800
_FIRST_LOW = 0xDC00
_LAST_LOW = 0xDFFF
_FIRST_PAIRED = 0x10000
_SURROGATE_BITS = 10
_SURROGATE_MASK = (1 << _SURROGATE_BITS) - 1


@helper
def after_space(data: Bytes, at: int) -> int:
    """Return the first place, from `at` on, that is not white space within the line."""
    while data[unsigned(at)] == SPACE or data[unsigned(at)] == _CR or data[unsigned(at)] == _TAB:
        at += 1
    return at


@helper
def _code_unit(data: Bytes, at: int) -> int:
    """Return the number in the escape \\uXXXX at `at`, or one below zero if there is no such escape."""
    if at + _ESCAPE_BYTES >= len(data) or data[at] != _BACKSLASH or data[at + 1] != _U:
        return -1
    code = 0
    for digit in range(at + 2, at + _ESCAPE_BYTES):
        code = (code << 4) | _HEX[data[unsigned(digit)]]
    return code


@helper
def copy_string(data: Bytes, at: int, out: Bytes, to: int) -> tuple[int, int]:
    """Write the string whose text starts at `at` to out[to:], unescaped. Return where it and its copy end."""
    while True:
        if at + WINDOW <= len(data):  # copy a whole window, and keep what comes before its first special byte
            stops = bytes_between(data, at, QUOTE, QUOTE) | bytes_between(data, at, _BACKSLASH, _BACKSLASH)
            plain = lowest_bit(stops | bytes_between(data, at, LF, _CR))
            for i in range(0, WINDOW, 16):
                copy_16(out, to + i, data, at + i)
            if plain == WINDOW:
                at += WINDOW
                to += WINDOW
                continue
            at += plain
            to += plain
        byte = data[unsigned(at)]
        if byte == QUOTE:
            return at + 1, to
        if LF <= byte <= _CR:
            return UNSURE, to
        if byte != _BACKSLASH:
            out[unsigned(to)] = byte
            at += 1
            to += 1
        elif _UNESCAPED[data[unsigned(at + 1)]]:
            out[unsigned(to)] = _UNESCAPED[data[unsigned(at + 1)]]
            at += 2
            to += 1
        else:
            code = _code_unit(data, at)
            at += _ESCAPE_BYTES
            low = _code_unit(data, at) if _FIRST_HIGH <= code < _FIRST_LOW else 0
            if _FIRST_LOW <= low <= _LAST_LOW:
                code = _FIRST_PAIRED + (((code & _SURROGATE_MASK) << _SURROGATE_BITS) | (low & _SURROGATE_MASK))
                at += _ESCAPE_BYTES
            if code < 0 or _FIRST_HIGH <= code <= _LAST_LOW:  # a bad escape, or a lone surrogate
                return UNSURE, to
            to = write_character(code, out, to)


@helper
def _after_digits(data: Bytes, at: int) -> int:
    start = at
    while _ZERO <= data[unsigned(at)] <= _NINE:
        at += 1
    return at if 0 < at - start <= _MOST_DIGITS else UNSURE


@helper
def after_scalar(data: Bytes, at: int) -> int:
    """Return the end of the number, true, false or null at `at`, or UNSURE."""
    word = 0
    for i in range(at, min(at + _LITERAL_BYTES, len(data))):
        word = (word << 8) | data[unsigned(i)]
    if word == _TRUE or word == _NULL:
        return at + _LITERAL_BYTES
    if word == _FALS and data[at + _LITERAL_BYTES] == _E:
        return at + _LITERAL_BYTES + 1
    if data[at] == _MINUS:
        at += 1
    at = at + 1 if data[at] == _ZERO else _after_digits(data, at)  # no digit may follow a leading zero
    if at != UNSURE and data[at] == _POINT:
        at = _after_digits(data, at + 1)
    if at != UNSURE and (data[at] | _LOWER_CASE_BIT) == _E:
        at += 1
        if data[at] == _PLUS or data[at] == _MINUS:
            at += 1
        at = _after_digits(data, at)
    return at
