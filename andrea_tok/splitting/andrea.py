"""The scanner of our own split rule."""

from typing import NamedTuple

from ..native.arrays import Bytes, Ints
from ..native.characters import class_at
from ..native.jit import inline, method, number
from ..text.unicode import BLANK, LETTER, NEWLINE, NUMBER, OTHER
from .parts import CR, LF, SPACE, first_cut, read_window, run_of, scan_windows

LONGEST_RUN = 64


@inline
def andrea_starts(starts: int, others: int, blanks: int, newlines: int) -> int:
    """The starts of `read_window`, and those at the first of some white space."""
    starts |= newlines & ~((newlines | others) << 1)
    return starts | blanks & ~(blanks << 1)


class AndreaScanner(NamedTuple):
    """A `Scanner`."""

    longest_chunk: int
    digits: int  # the most in a chunk

    @method
    def chunk_end(self, data: Bytes, at: int, end: int) -> int:
        marks = number(LETTER)
        kind, second = class_at(data, at, end, marks)
        if kind == OTHER or kind == BLANK:
            following, _ = class_at(data, second, end, marks)
            if following == LETTER or (following == OTHER and data[at] == SPACE):
                kind, at = following, second
        stop, last = run_of(data, at, end, kind, self.digits if kind == NUMBER else LONGEST_RUN, marks)
        following, _ = class_at(data, stop, end, marks)
        if kind == OTHER and following == NEWLINE:
            return run_of(data, stop, end, following, number(LONGEST_RUN), marks)[0]
        if kind == BLANK and last > at and OTHER <= following <= NUMBER:
            return last  # the last blank goes with what follows
        return stop

    @method
    def window_starts(self, data: Bytes, at: int, end: int) -> int:
        known, _, others, blanks, newlines, starts = read_window(data, at, end, self.digits, LETTER)
        return andrea_starts(starts, others, blanks, newlines) & known

    @method
    def scan(self, data: Bytes, at: int, end: int, bounds: Ints) -> int:
        return scan_windows(self, data, at, end, bounds)

    @method
    def is_safe(self, data: Bytes, at: int) -> bool:
        before, here = data[at - 1], data[at]
        if before == LF or before == CR:
            return bool(here != LF and here != CR)
        return bool(here == SPACE and 0x21 <= before <= 0x7E)

    @method
    def cut_after(self, data: Bytes, known: int, target: int, end: int) -> int:
        return first_cut(self, data, known, target, end)

    @method
    def is_settled(self, data: Bytes, at: int) -> bool:
        return True
