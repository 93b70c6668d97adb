"""The scanner of Llama 3's split rule, the one that llama.cpp knows."""

from typing import NamedTuple

from ..native.arrays import Bytes, Ints
from ..native.characters import class_at
from ..native.intrinsics import bytes_between, lowest_bit
from ..native.jit import helper, inline, method, number
from ..text.unicode import BLANK, NEWLINE, NUMBER, OTHER
from .parts import CR, FIRST_VISIBLE, LAST_VISIBLE, LF, SPACE, WIDEST, capped_end, first_cut, main_run, run_of
from .windows import Window, read_window, scan_windows

_APOSTROPHE = ord("'")
_LOWER_CASE_BIT = 0x20
_D, _E, _L, _M, _R, _S, _T, _V = b"delmrstv"
_LONG_S_FIRST, _LONG_S_SECOND = "ſ".encode()  # it matches s where case is ignored


@helper
def _contraction_length(data: Bytes, at: int, end: int) -> int:
    """Return the bytes of the 's, 't, 're, 've, 'm, 'll or 'd that starts at an apostrophe, in either case; or 0."""
    first = number(data[at + 1]) if at + 1 < end else 0
    second = number(data[at + 2]) if at + 2 < end else 0
    if first == _LONG_S_FIRST and second == _LONG_S_SECOND:
        return 3
    first |= _LOWER_CASE_BIT
    second |= _LOWER_CASE_BIT
    if first == _S or first == _T or first == _M or first == _D:
        return 2
    if (first == _R or first == _V) and second == _E:
        return 3
    if first == _L and second == _L:
        return 3
    return 0


@helper
def _white_space(data: Bytes, at: int, end: int) -> tuple[int, int, int]:
    """Return where some white space ends, where its last character starts, and where its last line break ends, or 0."""
    last = at
    line_end = 0
    while True:
        kind, after = class_at(data, at, end, number(OTHER))
        if kind != BLANK and kind != NEWLINE:
            return at, last, line_end
        if kind == NEWLINE:
            line_end = after
        last = at
        at = after


@inline
def _starts_after_contractions(data: Bytes, at: int, end: int, window: Window) -> int:
    """Return a mask of the letters that follow a contraction, as `ample` does in `it'sample`."""
    apostrophes = bytes_between(data, at, _APOSTROPHE, _APOSTROPHE)
    apostrophes &= window.starts & (window.letters >> 1) & window.known
    starts = 0
    while apostrophes:
        i = lowest_bit(apostrophes)
        contraction_end = i + _contraction_length(data, at + i, end)
        starts |= (1 << contraction_end) & window.letters
        apostrophes &= apostrophes - 1
    return starts


@inline
def _starts_in_white_space(window: Window) -> int:
    """Return a mask of the first of each run of white space, and of the blanks after its last line break."""
    newlines = window.newlines
    blanks = window.blanks
    # Line breaks after punctuation belong to its chunk. Adding the first of them carries through the rest.
    newlines_after_others = newlines & ~(newlines + (newlines & (window.others << 1)))
    white = (blanks | newlines) & ~newlines_after_others
    starts = white & ~(white << 1)

    solid = window.known & ~(blanks | newlines)
    indents = blanks & (newlines << 1)
    while indents:
        indent = indents & -indents
        if (blanks + indent) & solid:  # the carry runs through the indent, to what follows it
            starts |= indent
        indents ^= indent
    return starts


class Llama3Scanner(NamedTuple):
    """The `Scanner` of `--split llama3`.

    The rule itself has no cap. Where one is set, a chunk is found as if the text ended `longest_chunk` bytes on.
    """

    longest_chunk: int
    digits: int  # the most in a chunk

    @method
    def chunk_end(self, data: Bytes, at: int, end: int) -> int:
        end = capped_end(data, at, end, self.longest_chunk)
        if data[at] == _APOSTROPHE:
            contraction = _contraction_length(data, at, end)
            if contraction:
                return at + contraction
        accent_class = number(OTHER)
        kind, start = main_run(data, at, end, accent_class)
        if kind == BLANK or kind == NEWLINE:
            stop, last, line_end = _white_space(data, start, end)
            if line_end:
                return line_end
            if start < last and stop < end:
                return last  # the last blank goes with what follows
            return stop
        no_limit = end  # no run has more characters than that
        most = self.digits if kind == NUMBER else no_limit
        stop, _ = run_of(data, start, end, kind, most, accent_class)
        if kind == OTHER:
            stop, _ = run_of(data, stop, end, number(NEWLINE), no_limit, accent_class)
        return stop

    @method
    def window_starts(self, data: Bytes, at: int, end: int) -> int:
        window = read_window(data, at, end, self.digits, OTHER)
        starts = window.starts | _starts_after_contractions(data, at, end, window) | _starts_in_white_space(window)
        return starts & window.known

    @method
    def scan(self, data: Bytes, at: int, end: int, bounds: Ints) -> int:
        return scan_windows(self, data, at, end, bounds)

    @method
    def is_safe(self, data: Bytes, at: int) -> bool:
        before = data[at - 1]
        if before == LF or before == CR:
            kind, _ = class_at(data, at, len(data), number(OTHER))
            return kind != BLANK and kind != NEWLINE
        return bool(data[at] == SPACE and FIRST_VISIBLE <= before <= LAST_VISIBLE)

    @method
    def cut_after(self, data: Bytes, known: int, target: int, end: int) -> int:
        return first_cut(self, data, known, target, end)

    @method
    def is_settled(self, data: Bytes, at: int) -> bool:
        if len(data) - at > self.longest_chunk:
            return True
        white_space_end, _, _ = _white_space(data, at, len(data))
        return white_space_end + WIDEST < len(data)  # a whole character follows the white space
