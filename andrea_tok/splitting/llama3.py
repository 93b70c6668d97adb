"""The scanner of Llama 3's split rule, the one that llama.cpp knows."""

from typing import NamedTuple

from ..native.arrays import Bytes, Ints
from ..native.characters import class_at
from ..native.intrinsics import bytes_between, lowest_bit
from ..native.jit import helper, method, number
from ..text.unicode import BLANK, LETTER, NEWLINE, NUMBER, OTHER
from .parts import CR, LF, SPACE, WIDEST, capped_end, first_cut, read_window, run_of, scan_windows

_APOSTROPHE, _LOWER_CASE = 0x27, 0x20
_D, _E, _L, _M, _R, _S, _T, _V = b"delmrstv"


@helper
def _contraction_length(data: Bytes, at: int, end: int) -> int:
    """Of the 's, 't, 're, 've, 'm, 'll or 'd that starts at an apostrophe, in either case; or 0."""
    first = number(data[at + 1]) if at + 1 < end else 0
    second = number(data[at + 2]) if at + 2 < end else 0
    if first == 0xC5 and second == 0xBF:  # the long s
        return 3
    first, second = first | _LOWER_CASE, second | _LOWER_CASE
    if first == _S or first == _T or first == _M or first == _D:
        return 2
    return 3 if ((first == _R or first == _V) and second == _E) or first == second == _L else 0


@helper
def _white_space(data: Bytes, at: int, end: int) -> tuple[int, int, int]:
    """Where some white space ends, where its last character starts, and where its last line break ends, or 0."""
    last, line_end = at, 0
    while True:
        kind, after = class_at(data, at, end, number(OTHER))
        if kind < BLANK:
            return at, last, line_end
        last, at, line_end = at, after, after if kind == NEWLINE else line_end


class Llama3Scanner(NamedTuple):
    """A `Scanner`. The rule has no cap: for one, a chunk is found as if the text ended `longest_chunk` bytes on."""

    longest_chunk: int
    digits: int  # the most in a chunk

    @method
    def chunk_end(self, data: Bytes, at: int, end: int) -> int:
        end = capped_end(data, at, end, self.longest_chunk)
        if data[at] == _APOSTROPHE and _contraction_length(data, at, end):
            return at + _contraction_length(data, at, end)
        marks = number(OTHER)
        kind, second = class_at(data, at, end, marks)
        if kind == OTHER or kind == BLANK:
            following, _ = class_at(data, second, end, marks)
            if following == LETTER or (following == OTHER and data[at] == SPACE):
                kind, at = following, second
        if kind >= BLANK:
            stop, last, line_end = _white_space(data, at, end)
            if line_end:
                return line_end
            return last if at < last and stop < end else stop  # the last blank goes with what follows
        stop, _ = run_of(data, at, end, kind, self.digits if kind == NUMBER else end, marks)
        if kind == OTHER:
            stop, _ = run_of(data, stop, end, number(NEWLINE), end, marks)
        return stop

    @method
    def window_starts(self, data: Bytes, at: int, end: int) -> int:
        known, letters, others, blanks, newlines, starts = read_window(data, at, end, self.digits, OTHER)
        apostrophes = bytes_between(data, at, _APOSTROPHE, _APOSTROPHE) & starts & (letters >> 1) & known
        while apostrophes:
            i = lowest_bit(apostrophes)
            starts |= 1 << (i + _contraction_length(data, at + i, end)) & letters
            apostrophes &= apostrophes - 1
        after_signs = newlines & ~(newlines + (newlines & (others << 1)))  # the carry runs through them
        white = (blanks | newlines) & ~after_signs
        starts |= white & ~(white << 1)
        indents = blanks & (newlines << 1)
        while indents:  # blanks start a chunk after the last line break of their white space
            indent = indents & -indents
            if (blanks + indent) & known & ~(blanks | newlines):
                starts |= indent
            indents ^= indent
        return starts & known

    @method
    def scan(self, data: Bytes, at: int, end: int, bounds: Ints) -> int:
        return scan_windows(self, data, at, end, bounds)

    @method
    def is_safe(self, data: Bytes, at: int) -> bool:
        before = data[at - 1]
        if before == LF or before == CR:
            return class_at(data, at, len(data), number(OTHER))[0] < BLANK
        return bool(data[at] == SPACE and 0x21 <= before <= 0x7E)

    @method
    def cut_after(self, data: Bytes, known: int, target: int, end: int) -> int:
        return first_cut(self, data, known, target, end)

    @method
    def is_settled(self, data: Bytes, at: int) -> bool:
        return len(data) - at > self.longest_chunk or _white_space(data, at, len(data))[0] + WIDEST < len(data)
