"""The scanner of the marked split rule. It reads the text as the user gave it, before any mark is written.

A word's marks join the punctuation or blanks before it, so here those and the word are one chunk: `. The` becomes the
two marked chunks `.⇧` and ` the`. Each chunk can then be marked, counted and cached by itself.
"""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ints
from ..native.characters import character, class_at
from ..native.intrinsics import bytes_between, lowest_bit
from ..native.jit import helper, method, number
from ..text.unicode import BLANK, LETTER, OTHER, capitals
from .andrea import LONGEST_RUN, AndreaScanner, andrea_starts
from .parts import CR, LF, SPACE, WIDEST, capped_end, first_cut, read_window, run_of, scan_windows

_SMALL_A, _SMALL_Z, _CAPITAL_A, _CAPITAL_Z = b"azAZ"
_CAPITAL_BITS = np.packbits(capitals()[: np.flatnonzero(capitals())[-1] + 1], bitorder="little")
_LOOKED_PAST = 3 * WIDEST  # bytes after a chunk that can decide where it ends


@helper
def _is_capital(data: Bytes, at: int, end: int) -> bool:
    if at >= end:
        return False
    code, _ = character(data, at, end)
    return code >> 3 < len(_CAPITAL_BITS) and bool(number(_CAPITAL_BITS[code >> 3]) >> (code & 7) & 1)


@helper
def word_start(data: Bytes, at: int, end: int) -> int:
    """Where the word would start in the chunk at `at`: after any punctuation or blanks that its marks would join.

    A word after a space needs a mark only if it has a capital.
    """
    accents = number(LETTER)
    kind, second = class_at(data, at, end, accents)
    if data[at] == SPACE and class_at(data, second, end, accents)[0] == OTHER:
        kind, at = OTHER, second
    if kind != OTHER and kind != BLANK:
        return at
    stop, _ = run_of(data, at, end, kind, number(LONGEST_RUN), accents)
    if stop < end and data[stop] == SPACE and _is_capital(data, stop + 1, end):
        return stop + 1
    if stop > second and data[stop - 1] == SPACE and not _is_capital(data, stop, end):
        return at
    return stop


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
        spaces_after_leads = spaces & ((others | blanks) << 1)
        big = bytes_between(data, at, _CAPITAL_A, _CAPITAL_Z)
        wide = bytes_between(data, at, 0x80, 0xFF) & (spaces_after_leads << 1) & letters & known
        while wide:
            if _is_capital(data, at + lowest_bit(wide), end):
                big |= wide & -wide
            wide &= wide - 1
        joined = spaces_after_leads & (big >> 1)
        joined |= letters & (others << 1)
        joined |= blanks & ~spaces & (blanks << 1) & (letters >> 1)
        starts = andrea_starts(starts, others, blanks, newlines) & ~joined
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
