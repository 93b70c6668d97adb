"""The scanner of our own split rule.

`_chunk_end` follows the rule one character at a time. `scan` gives the same chunks several times
faster, a window of bytes at once, and leaves the rare cases to `_chunk_end`.
"""

from typing import NamedTuple

from ..native.arrays import Bytes, Ints
from ..native.characters import character, class_at, class_of
from ..native.intrinsics import bytes_between, count_bits, lowest_bit
from ..native.jit import helper, inline, method, number, unsigned
from ..native.keys import SCAN_ROOM
from ..text.unicode import BLANK, LETTER, NEWLINE, NUMBER, OTHER

LONGEST_RUN = 64
SPACE, TAB, LF, CR = 0x20, 0x09, 0x0A, 0x0D

WINDOW = 60  # under 64, so that no cap of the rule binds within a window and masks stay positive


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
def _chunk_end(data: Bytes, at: int, end: int, most_digits: int) -> int:
    """The end of the chunk that starts at `at`, in a text that ends at `end`."""
    kind, second = class_at(data, at, end)
    if kind == OTHER or kind == BLANK:
        following, _ = class_at(data, second, end)
        if following == LETTER or (following == OTHER and data[at] == SPACE):
            kind, at = following, second
    stop, last = _run(data, at, end, kind, most_digits if kind == NUMBER else LONGEST_RUN)
    following, _ = class_at(data, stop, end)
    if kind == OTHER and following == NEWLINE:
        return _run(data, stop, end, following, number(LONGEST_RUN))[0]
    if kind == BLANK and last > at and OTHER <= following <= NUMBER:
        return last  # the last blank goes with what follows
    return stop


@inline
def _window_starts(data: Bytes, at: int, end: int, most_digits: int) -> int:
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
        for _ in range(most_digits):  # the next group starts that many digits on
            groups = (groups << 1) & digits
    return starts & known & ~1


class AndreaScanner(NamedTuple):
    """A `Scanner`."""

    longest_chunk: int
    digits: int  # the most in a chunk

    @method
    def chunk_end(self, data: Bytes, at: int, end: int) -> int:
        return _chunk_end(data, at, end, self.digits)

    @method
    def scan(self, data: Bytes, at: int, end: int, bounds: Ints) -> int:
        bounds[0] = at
        found = 0
        while at < end and found < SCAN_ROOM - 80:
            starts = _window_starts(data, at, end, self.digits) if at + 64 <= len(data) else 0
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
                bounds[found] = _chunk_end(data, at, end, self.digits)
            at = bounds[found]
        return found

    @method
    def is_safe(self, data: Bytes, at: int) -> bool:
        before, here = data[at - 1], data[at]
        if before == LF or before == CR:
            return bool(here != LF and here != CR)
        return bool(here == SPACE and 0x21 <= before <= 0x7E)

    @method
    def cut_after(self, data: Bytes, known: int, target: int, end: int) -> int:
        if target >= end:
            return end
        at = target
        while at > known and not self.is_safe(data, at):
            at -= 1
        is_open = False
        while at < target or is_open:
            kind, second = class_at(data, at, end)
            at = _chunk_end(data, at, end, self.digits)
            # A lone blank before a digit or a sign would join the blanks before it if the text ended here.
            is_open = kind == BLANK and at == second and OTHER <= class_at(data, at, end)[0] <= NUMBER
        return at
