"""The scanner of our own split rule."""

from typing import NamedTuple

from ..native.arrays import Bytes, Ints
from ..native.characters import class_at
from ..native.jit import inline, method, number
from ..text.unicode import BLANK, LETTER, NEWLINE, NUMBER, OTHER
from .parts import CR, FIRST_VISIBLE, LAST_VISIBLE, LF, SPACE, first_cut, is_solid, main_run, run_of
from .windows import Window, read_window, scan_windows

LONGEST_RUN = 64  # characters of one class in a chunk, as in the rule's pattern


@inline
def andrea_starts(window: Window) -> int:
    """Return a window's starts, with those at the first of some white space. Punctuation keeps its line breaks."""
    first_newlines = window.newlines & ~((window.newlines | window.others) << 1)
    first_blanks = window.blanks & ~(window.blanks << 1)
    return window.starts | first_newlines | first_blanks


class AndreaScanner(NamedTuple):
    """The `Scanner` of `--split andrea`."""

    longest_chunk: int
    digits: int  # the most in a chunk

    @method
    def chunk_end(self, data: Bytes, at: int, end: int) -> int:
        accent_class = number(LETTER)
        kind, start = main_run(data, at, end, accent_class)
        most = self.digits if kind == NUMBER else LONGEST_RUN
        stop, last = run_of(data, start, end, kind, most, accent_class)
        following, _ = class_at(data, stop, end, accent_class)
        if kind == OTHER and following == NEWLINE:
            stop, _ = run_of(data, stop, end, following, number(LONGEST_RUN), accent_class)
        elif kind == BLANK and last > start and is_solid(following):
            stop = last  # the last blank goes with what follows
        return stop

    @method
    def window_starts(self, data: Bytes, at: int, end: int) -> int:
        window = read_window(data, at, end, self.digits, LETTER)
        return andrea_starts(window) & window.known

    @method
    def scan(self, data: Bytes, at: int, end: int, bounds: Ints) -> int:
        return scan_windows(self, data, at, end, bounds)

    @method
    def is_safe(self, data: Bytes, at: int) -> bool:
        before = data[at - 1]
        here = data[at]
        if before == LF or before == CR:
            return bool(here != LF and here != CR)
        return bool(here == SPACE and FIRST_VISIBLE <= before <= LAST_VISIBLE)

    @method
    def cut_after(self, data: Bytes, known: int, target: int, end: int) -> int:
        return first_cut(self, data, known, target, end)

    @method
    def is_settled(self, data: Bytes, at: int) -> bool:
        return True
