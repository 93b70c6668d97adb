"""Reading UTF-8 in kernels."""

import numpy as np

from ..text.unicode import LETTER, PAGE, paged_classes
from .arrays import Bytes
from .intrinsics import bytes_between, lowest_bit, store_word
from .jit import helper, inline, kernel, number, unsigned

INVALID = 0xD800  # stands for a byte that is not UTF-8: no valid sequence gives it, and its class is OTHER
END = -1  # the class of what follows the text
_MARK = 7
_PAGE_OF, _PAGED_CLASSES = paged_classes(_MARK)
_SHORT_UTF8 = np.array([int.from_bytes(chr(code).encode(), "little") for code in range(0x800)], np.uint16)


@inline
def character(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The code point at `at`, and its width in bytes."""
    lead = number(data[at])
    if lead < 0x80:
        return lead, 1
    if lead >= 0xC2 and at + 1 < end and data[at + 1] & 0xC0 == 0x80:
        tail = number(data[at + 1] & 0x3F)
        if lead < 0xE0:
            return (lead & 0x1F) << 6 | tail, 2
        if at + 2 < end and data[at + 2] & 0xC0 == 0x80:
            tail = tail << 6 | number(data[at + 2] & 0x3F)
            if lead < 0xF0:
                code = (lead & 0x0F) << 12 | tail
                if code >= 0x800 and not 0xD800 <= code <= 0xDFFF:
                    return code, 3
            elif at + 3 < end and data[at + 3] & 0xC0 == 0x80:
                code = (lead & 0x0F) << 18 | tail << 6 | number(data[at + 3] & 0x3F)
                if 0x10000 <= code <= 0x10FFFF:
                    return code, 4
    return INVALID, 1


@inline
def _plain_length(data: Bytes, at: int) -> int:
    """How far 64 bytes are whole characters of up to three bytes."""
    wide = bytes_between(data, at, 0x80, 0xFF)
    if not wide:
        return 64
    follows, twos = bytes_between(data, at, 0x80, 0xBF), bytes_between(data, at, 0xC2, 0xDF)
    low = bytes_between(data, at + 1, 0x80, 0x9F)
    threes = bytes_between(data, at, 0xE0, 0xEF) & ~(bytes_between(data, at, 0xE0, 0xE0) & low)
    threes &= ~(bytes_between(data, at, 0xED, 0xED) & ~low)
    follows &= (1 << 63) - 1
    twos, threes = twos & follows >> 1, threes & follows >> 1 & follows >> 2
    return lowest_bit(wide & ~(twos | twos << 1 | threes | threes << 1 | threes << 2))


@kernel
def valid_utf8_length(data: Bytes) -> int:
    """How far the bytes are valid UTF-8. Unlike `bytes.decode`, it builds nothing and does not hold the GIL."""
    at = 0
    while at < len(data):
        plain = _plain_length(data, at) if at + 64 < len(data) else 0
        if not plain:
            code, plain = character(data, at, len(data))
            if code == INVALID:
                break
        at += plain
    return at


@inline
def class_of(code: int, marks: int = LETTER) -> int:
    kind = number(_PAGED_CLASSES[unsigned(number(_PAGE_OF[unsigned(code >> 8)]) * PAGE + (code & 0xFF))])
    return marks if kind == _MARK else kind


@helper
def class_at(data: Bytes, at: int, end: int, marks: int) -> tuple[int, int]:
    """The class of the character at `at`, and where the next one starts."""
    if at >= end:
        return END, at
    code, width = character(data, at, end)
    return class_of(code, marks), at + width


@inline
def write_character(code: int, out: Bytes, to: int) -> int:
    """Write a code point as UTF-8 at out[to:], with junk up to 8 bytes. Returns where it ends.

    Spaces and letters take turns in most scripts, so one byte or two is not a branch.
    """
    if code < len(_SHORT_UTF8):
        store_word(out, to, number(_SHORT_UTF8[unsigned(code)]))
        return to + 1 + number(code >= 0x80)
    last_two = 0x80 | code >> 6 & 0x3F | (0x80 | code & 0x3F) << 8
    if code < 0x10000:
        store_word(out, to, 0xE0 | code >> 12 | last_two << 8)
        return to + 3
    store_word(out, to, 0xF0 | code >> 18 | (0x80 | code >> 12 & 0x3F) << 8 | last_two << 16)
    return to + 4
