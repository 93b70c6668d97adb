"""The scanner of the marked split rule. It reads the text as the user gave it, before any mark is written.

A word's marks join the punctuation or blanks before it, so here those and the word are one chunk: `. The` becomes the
two marked chunks `.⇧` and ` the`. Each chunk can then be marked, counted and cached by itself.
"""

from typing import NamedTuple

from ..native.arrays import Bytes, Ints
from ..native.characters import class_at
from ..native.intrinsics import bytes_between
from ..native.jit import helper, method, number
from ..text.unicode import BLANK, LETTER, OTHER
from .andrea import LONGEST_RUN, AndreaScanner, andrea_starts
from .parts import CR, LF, SPACE, WIDEST, capped_end, first_cut, read_window, run_of, scan_windows

_SMALL_A, _SMALL_Z = b"az"  # after a space these need no mark, whichever letters a vocabulary folds
_LOOKED_PAST = 3 * WIDEST  # bytes after a chunk that can decide where it ends


@helper
def word_start(data: Bytes, at: int, end: int) -> int:
    """Where the word would start in the chunk at `at`: after any punctuation or blanks, and a space."""
    accents = number(LETTER)
    kind, second = class_at(data, at, end, accents)
    if data[at] == SPACE and class_at(data, second, end, accents)[0] == OTHER:
        kind, at = OTHER, second
    if kind != OTHER and kind != BLANK:
        return at
    at, _ = run_of(data, at, end, kind, number(LONGEST_RUN), accents)
    if at + 1 < end and data[at] == SPACE and (kind == BLANK or not _SMALL_A <= data[at + 1] <= _SMALL_Z):
        return at + 1
    return at


class MarkedScanner(NamedTuple):
    """A `Scanner`. A word has no cap, since the rest of a long one must not be marked as a new word."""

    longest_chunk: int
    digits: int  # the most in a chunk

    @method
    def chunk_end(self, data: Bytes, at: int, end: int) -> int:
        end = capped_end(data, at, end, self.longest_chunk)
        word = word_start(data, at, end)
        stop, _ = run_of(data, word, end, number(LETTER), end, number(LETTER))
        if stop > word:
            return stop
        return AndreaScanner(self.longest_chunk, self.digits).chunk_end(data, at, end)

    @method
    def window_starts(self, data: Bytes, at: int, end: int) -> int:
        known, letters, others, blanks, newlines, starts = read_window(data, at, end, self.digits, LETTER)
        spaces = bytes_between(data, at, SPACE, SPACE)
        may_need_marks = letters & ~bytes_between(data, at, _SMALL_A, _SMALL_Z)
        after_signs = (others << 1) & (letters | spaces & (may_need_marks >> 1))
        after_blanks = (blanks << 1) & blanks & (letters >> 1)
        starts = andrea_starts(starts, others, blanks, newlines) & ~(after_signs | after_blanks)
        return starts & (known >> 1)  # a start depends on the byte after it

    @method
    def scan(self, data: Bytes, at: int, end: int, bounds: Ints) -> int:
        return scan_windows(self, data, at, end, bounds)

    @method
    def is_safe(self, data: Bytes, at: int) -> bool:
        before, here = data[at - 1], data[at]
        if before == LF or before == CR:
            return bool(here != LF and here != CR)
        return bool(here == SPACE and _SMALL_A <= before <= _SMALL_Z)

    @method
    def cut_after(self, data: Bytes, known: int, target: int, end: int) -> int:
        return first_cut(self, data, known, target, end)

    @method
    def is_settled(self, data: Bytes, at: int) -> bool:
        return len(data) - at > _LOOKED_PAST
