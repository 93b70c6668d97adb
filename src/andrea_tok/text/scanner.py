"""The split rule as a byte scanner.

`chunk_end` follows the rule one character at a time. `scan` gives the same chunks several times
faster, a window of bytes at once, and leaves the rare cases to `chunk_end`.
"""

import numpy as np

from ..intrinsics import bytes_between, count_bits, lowest_bit
from ..jit import Bytes, Flags, Ints, helper, inline, kernel, number, unsigned
from .strings import Strings
from .unicode import BLANK, LETTER, NEWLINE, NUMBER, OTHER, PAGE, PAGE_OF, PAGED_CLASSES

RULE_NAME = "andrea-1"
RULE = (
    r"[^\r\n\p{L}\p{M}\p{N}]?[\p{L}\p{M}]{1,64}|\p{N}{1,3}| ?[^\s\p{L}\p{M}\p{N}]{1,64}[\r\n]{0,64}"
    r"|[\r\n]{1,64}|[^\S\r\n]{1,64}(?!\S)|\s"
)
LONGEST_RUN = 64
LONGEST_NUMBER = 3
LONGEST_CHUNK = 321
SPACE, TAB, LF, CR = 0x20, 0x09, 0x0A, 0x0D
INVALID = 0xD800  # stands for a byte that is not UTF-8: no valid sequence gives it, and its class is OTHER
END = -1  # the class of what follows the text

WINDOW = 60  # under 64, so that no cap of the rule binds within a window and masks stay positive
SCAN_ROOM = 512  # the length of the array that `scan` fills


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


@kernel
def valid_utf8_length(data: Bytes) -> int:
    """How far the bytes are valid UTF-8. Unlike `bytes.decode`, it builds nothing and does not hold the GIL."""
    at = 0
    while at < len(data):
        if data[at] < 0x80:
            at += lowest_bit(bytes_between(data, at, 0x80, 0xFF)) if at + 64 <= len(data) else 1
        else:
            code, width = character(data, at, len(data))
            if code == INVALID:
                break
            at += width
    return at


@inline
def class_of(code: int) -> int:
    return number(PAGED_CLASSES[number(PAGE_OF[code >> 8]) * PAGE + (code & 0xFF)])


@helper
def class_at(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The class of the character at `at`, and where the next one starts."""
    if at >= end:
        return END, at
    code, width = character(data, at, end)
    return class_of(code), at + width


@helper
def _run(data: Bytes, at: int, end: int, wanted: int, most: int) -> tuple[int, int]:
    """Where a run of up to `most` characters of one class ends, and where its last character starts."""
    last = at
    for _ in range(most):
        kind, after = class_at(data, at, end)
        if kind != wanted:
            break
        last, at = at, after
    return at, last


@helper
def chunk_end(data: Bytes, at: int, end: int) -> int:
    """The end of the chunk that starts at `at`, in a text that ends at `end`."""
    kind, second = class_at(data, at, end)
    if kind == OTHER or kind == BLANK:
        following, _ = class_at(data, second, end)
        if following == LETTER or (following == OTHER and data[at] == SPACE):
            kind, at = following, second
    stop, last = _run(data, at, end, kind, LONGEST_NUMBER if kind == NUMBER else LONGEST_RUN)
    following, _ = class_at(data, stop, end)
    if kind == OTHER and following == NEWLINE:
        return _run(data, stop, end, following, number(LONGEST_RUN))[0]
    if kind == BLANK and last > at and OTHER <= following <= NUMBER:
        return last  # the last blank goes with what follows
    return stop


@inline
def _window_starts(data: Bytes, at: int, end: int) -> int:
    """A bit for each chunk that surely starts in the window after the one at `at`.

    Each class is a mask with a bit a byte, so `mask << 1` reads "comes after one of these".
    """
    known = (1 << min(WINDOW, end - at)) - 1
    letters = bytes_between(data, at, 0x41, 0x5A) | bytes_between(data, at, 0x61, 0x7A)
    digits = bytes_between(data, at, 0x30, 0x39)
    spaces = bytes_between(data, at, SPACE, SPACE)
    newlines = bytes_between(data, at, LF, LF) | bytes_between(data, at, CR, CR)
    blanks = spaces | (bytes_between(data, at, TAB, CR) & ~newlines)

    wide = bytes_between(data, at, 0x80, 0xFF) & known
    tails = 0  # the later bytes of characters
    while wide:
        i = lowest_bit(wide)
        code, width = character(data, at + i, end)
        kind, bits = class_of(code), ((1 << width) - 1) << i
        if kind == LETTER:
            letters |= bits
        elif kind != OTHER:  # digits and blanks beyond ASCII are rare: the window stops short of them
            known &= (1 << i) - 1
            break
        tails |= bits & (bits << 1)
        wide &= ~bits

    solid = known & ~(blanks | newlines)
    others = solid & ~(letters | digits)
    other_starts = others & ~((others | spaces) << 1)
    after_other_start = ((other_starts << 1) + tails) & ~tails  # the carry runs through a character
    starts = other_starts
    starts |= letters & ~((letters | blanks) << 1) & ~after_other_start
    starts |= newlines & ~((newlines | others) << 1)
    starts |= blanks & (~(blanks << 1) | (solid >> 1))
    groups = digits & ~(digits << 1)
    while groups:
        starts |= groups
        groups = (groups << 3) & digits & (digits << 1) & (digits << 2)
    return starts & known & ~1


@helper
def scan(data: Bytes, at: int, end: int, bounds: Ints) -> int:
    """Split text from `at` on, until it ends or `bounds` is nearly full. Returns the number of chunks.

    Chunk i is data[bounds[i] : bounds[i + 1]].
    """
    bounds[0] = at
    found = 0
    while at < end and found < SCAN_ROOM - 80:
        starts = _window_starts(data, at, end) if at + 64 <= len(data) else 0
        if starts:
            to = unsigned(found)
            found += count_bits(starts)
            while starts:  # 16 at a time, needed or not: junk is cheaper than a mispredicted branch
                for _ in range(16):
                    to += unsigned(1)
                    bounds[to] = at + lowest_bit(starts)
                    starts &= starts - 1
        else:
            found += 1
            bounds[found] = chunk_end(data, at, end)
        at = bounds[found]
    return found


@inline
def _is_safe(data: Bytes, at: int) -> bool:
    """Whether a chunk starts at `at`, whatever came earlier."""
    before, here = data[at - 1], data[at]
    if before == LF or before == CR:
        return bool(here != LF and here != CR)
    return bool(here == SPACE and 0x21 <= before <= 0x7E)


@helper
def cut_after(data: Bytes, known: int, target: int, end: int) -> int:
    """The first place at or after `target` where the two sides, split apart, give the text's chunks.

    A chunk starts at `known`. The answer is less than two chunks past the target.
    """
    if target >= end:
        return end
    at = target
    while at > known and not _is_safe(data, at):
        at -= 1
    is_open = False
    while at < target or is_open:
        kind, second = class_at(data, at, end)
        at = chunk_end(data, at, end)
        # A lone blank before a digit or a sign would join the blanks before it if the text ended here.
        is_open = kind == BLANK and at == second and OTHER <= class_at(data, at, end)[0] <= NUMBER
    return at


@kernel
def find_cut(data: Bytes, known: int, target: int) -> int:
    """`cut_after` in a whole array. Where no chunk start is known, pass -1: the answer may then be -1."""
    if known < 0:
        known = target
        while known > 0 and not _is_safe(data, known):
            known -= 1
        if known == 0:
            return -1
    return cut_after(data, known, target, len(data))


@kernel
def _mark_single_chunks(strings: Strings, out: Flags) -> None:
    for i in range(len(out)):
        end = strings.bounds[i + 1]
        out[i] = chunk_end(strings.data, strings.bounds[i], end) == end


def are_single_chunks(strings: Strings) -> Flags:
    """For each string, whether it is one chunk when split alone."""
    out = np.empty(strings.size, np.bool_)
    _mark_single_chunks(strings, out)
    return out


@kernel
def _split(data: Bytes, bounds: Ints) -> int:
    found = 0
    while bounds[found] < len(data):
        found += scan(data, bounds[found], len(data), bounds[found:])
    return found


def split(data: Bytes) -> Strings:
    """The chunks of a text."""
    bounds = np.zeros(len(data) + SCAN_ROOM, np.int64)
    return Strings(data, bounds[: _split(data, bounds) + 1])
