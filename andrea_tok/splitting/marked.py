"""The scanner of the marked split rule. It reads the text as the user gave it, before any mark is written.

A word's marks join the punctuation or blanks before it, so here those and the word are one chunk: `. The` becomes the
two marked chunks `.⇧` and ` the`. Each chunk can then be marked, counted and cached by itself.
"""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ints
from ..native.characters import character, class_at
from ..native.intrinsics import bytes_between, lowest_bit
from ..native.jit import helper, inline, method, number
from ..text.unicode import BLANK, LETTER, OTHER, capitals
from .andrea import LONGEST_RUN, AndreaScanner, andrea_starts
from .parts import CAPITAL_A, CAPITAL_Z, CR, LF, SMALL_A, SMALL_Z, SPACE, WIDEST, capped_end, first_cut, run_of
from .windows import read_window, scan_windows

_LAST_CAPITAL = np.flatnonzero(capitals())[-1]
_CAPITAL_BITS = np.packbits(capitals()[: _LAST_CAPITAL + 1], bitorder="little")  # a bit for each code point
_LOOKAHEAD = 3 * WIDEST  # bytes after a chunk that can decide where it ends


@helper
def _is_capital(data: Bytes, at: int, end: int) -> bool:
    if at >= end:
        return False
    code, _ = character(data, at, end)
    byte = code >> 3
    bit = code & 7
    return byte < len(_CAPITAL_BITS) and bool((number(_CAPITAL_BITS[byte]) >> bit) & 1)


@inline
def _capitals_among(data: Bytes, at: int, end: int, letters: int) -> int:
    """Return those in a window's mask of letters that are capitals. Only those beyond ASCII are looked up."""
    found = bytes_between(data, at, CAPITAL_A, CAPITAL_Z) & letters
    unread = bytes_between(data, at, 0x80, 0xFF) & letters
    while unread:
        if _is_capital(data, at + lowest_bit(unread), end):
            found |= unread & -unread
        unread &= unread - 1
    return found


@helper
def word_start(data: Bytes, at: int, end: int) -> int:
    """Return where a word would start in the chunk at `at`: after any punctuation or blanks that its marks would join.

    In `(cat` and `. The`, that is at the letters. A small word after a space needs no mark, so `. the` is cut.
    """
    accent_class = number(LETTER)
    kind, second = class_at(data, at, end, accent_class)
    if data[at] == SPACE:
        following, _ = class_at(data, second, end, accent_class)
        if following == OTHER:
            kind = OTHER
            at = second
    if kind != OTHER and kind != BLANK:
        return at
    stop, _ = run_of(data, at, end, kind, number(LONGEST_RUN), accent_class)
    if stop < end and data[stop] == SPACE and _is_capital(data, stop + 1, end):
        return stop + 1
    if stop > second and data[stop - 1] == SPACE and not _is_capital(data, stop, end):
        return at  # several blanks, of which the last is the space of a word that needs no mark
    return stop


class MarkedScanner(NamedTuple):
    """The `Scanner` of `--split marked`. A word has no cap: the rest of a long one must not be marked as a new word."""

    longest_chunk: int
    digits: int  # the most in a chunk

    @method
    def chunk_end(self, data: Bytes, at: int, end: int) -> int:
        end = capped_end(data, at, end, self.longest_chunk)
        word = word_start(data, at, end)
        no_limit = end  # no run has more characters than that
        accent_class = number(LETTER)
        stop, _ = run_of(data, word, end, number(LETTER), no_limit, accent_class)
        if stop > word:
            return stop
        return AndreaScanner(self.longest_chunk, self.digits).chunk_end(data, at, end)

    @method
    def window_starts(self, data: Bytes, at: int, end: int) -> int:
        """Return the starts of the andrea rule, less those where a word joins the punctuation or blanks before it."""
        window = read_window(data, at, end, self.digits, LETTER)
        letters = window.letters
        blanks = window.blanks
        spaces = bytes_between(data, at, SPACE, SPACE)
        spaces_after_leads = spaces & ((window.others | blanks) << 1)
        first_capitals = _capitals_among(data, at, end, (spaces_after_leads << 1) & letters & window.known)

        joined = first_capitals >> 1  # the space in `. The`
        joined |= letters & (window.others << 1)  # the word in `("the`
        joined |= blanks & ~spaces & (blanks << 1) & (letters >> 1)  # the last of several tabs before a word
        is_decided = window.known >> 1  # a start depends on the byte after it
        return andrea_starts(window) & ~joined & is_decided

    @method
    def scan(self, data: Bytes, at: int, end: int, bounds: Ints) -> int:
        return scan_windows(self, data, at, end, bounds)

    @method
    def is_safe(self, data: Bytes, at: int) -> bool:
        before = data[at - 1]
        here = data[at]
        if before == LF or before == CR:
            return bool(here != LF and here != CR)
        return bool(here == SPACE and SMALL_A <= before <= SMALL_Z)

    @method
    def cut_after(self, data: Bytes, known: int, target: int, end: int) -> int:
        return first_cut(self, data, known, target, end)

    @method
    def is_settled(self, data: Bytes, at: int) -> bool:
        return len(data) - at > _LOOKAHEAD
