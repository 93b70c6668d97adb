"""What the scanners of all the rules are made of.

A scanner's `chunk_end` follows its rule one character at a time, with the helpers here. Its `window_starts` finds the
same chunks several times faster, with those of `windows.py`, and leaves the rare cases to `chunk_end`.

`accent_class` is the class that a rule gives accents and vowel signs: LETTER or OTHER.
"""

from typing import Any

from ..native.arrays import Bytes
from ..native.characters import class_at
from ..native.jit import helper, inline, number
from ..text.unicode import BLANK, LETTER, NUMBER, OTHER

SPACE, TAB, LF, CR = b" \t\n\r"
SMALL_A, SMALL_Z, CAPITAL_A, CAPITAL_Z = b"azAZ"
FIRST_VISIBLE, LAST_VISIBLE = b"!~"  # of ASCII
WIDEST = 4  # bytes of a character


@inline
def is_solid(kind: int) -> bool:
    """Return whether a class is OTHER, LETTER or NUMBER: neither white space nor the end of the text."""
    return OTHER <= kind <= NUMBER


@inline
def capped_end(data: Bytes, at: int, end: int, longest: int) -> int:
    """Return where the text ends for a chunk of at most `longest` bytes: never inside a character."""
    if end - at > longest:
        end = at + longest
        earliest = end - (WIDEST - 1)
        while data[end] & 0xC0 == 0x80 and end > earliest:  # a continuation byte
            end -= 1
    return end


@helper
def run_of(data: Bytes, at: int, end: int, wanted: int, most: int, accent_class: int) -> tuple[int, int]:
    """Return where a run of up to `most` characters of one class ends, and where its last character starts."""
    last = at
    for _ in range(most):
        kind, after = class_at(data, at, end, accent_class)
        if kind != wanted:
            break
        last = at
        at = after
    return at, last


@inline
def main_run(data: Bytes, at: int, end: int, accent_class: int) -> tuple[int, int]:
    """Return the class of the chunk at `at`, and where its run of that class starts.

    That is one character on if a blank or a sign leads a word, as in `(cat`, or a space leads some signs, as in ` (`.
    """
    kind, second = class_at(data, at, end, accent_class)
    if kind == OTHER or kind == BLANK:
        following, _ = class_at(data, second, end, accent_class)
        if following == LETTER or (following == OTHER and data[at] == SPACE):
            return following, second
    return kind, at


@inline
def first_cut(scanner: Any, data: Bytes, known: int, target: int, end: int) -> int:
    """Do `Scanner.cut_after`: go back from the target to where a chunk surely starts, and then on by whole chunks."""
    if target >= end:
        return end
    at = target
    while at > known and not scanner.is_safe(data, at):
        at -= 1
    must_go_on = False
    while at < target or must_go_on:
        kind, second = class_at(data, at, end, number(LETTER))
        at = scanner.chunk_end(data, at, end)
        must_go_on = False
        if kind == BLANK and at == second:
            # A lone blank before a digit or a sign would join the blanks before it if the text ended here.
            following, _ = class_at(data, at, end, number(LETTER))
            must_go_on = is_solid(following)
    return at
