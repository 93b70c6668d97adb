"""What the scanners of all the rules are made of.

A scanner's `chunk_end` follows its rule one character at a time. Its `window_starts` finds the same chunks several
times faster, a window of bytes at once, and leaves the rare cases to `chunk_end`. In a window each class is a mask
with a bit a byte, so `mask << 1` reads "comes after one of these".
"""

from typing import Any

from ..native.arrays import Bytes, Ints
from ..native.characters import INVALID, character, class_at, class_of
from ..native.intrinsics import bytes_between, count_bits, lowest_bit
from ..native.jit import helper, inline, number, unsigned
from ..native.keys import SCAN_ROOM
from ..text.unicode import BLANK, LETTER, NUMBER, OTHER

SPACE, TAB, LF, CR = 0x20, 0x09, 0x0A, 0x0D
WIDEST = 4  # bytes of a character
WINDOW = 60  # under 64, so that no cap of a rule binds within a window and masks stay positive


@inline
def capped_end(data: Bytes, at: int, end: int, longest: int) -> int:
    """Where the text ends for a chunk of at most `longest` bytes: never inside a character."""
    if end - at > longest:
        end = at + longest
        while data[end] & 0xC0 == 0x80 and end > at + longest - WIDEST + 1:
            end -= 1
    return end


@helper
def run_of(data: Bytes, at: int, end: int, wanted: int, most: int, marks: int) -> tuple[int, int]:
    """Where a run of up to `most` characters of one class ends, and where its last character starts."""
    last = at
    for _ in range(most):
        kind, after = class_at(data, at, end, marks)
        if kind != wanted:
            break
        last, at = at, after
    return at, last


@inline
def _read_wide(data: Bytes, at: int, end: int, wide: int, known: int, marks: int) -> tuple[int, int, int]:
    """Of the characters beyond ASCII in a window: masks of the letters' bytes, of all later bytes, and of those read.

    Digits and blanks among them are rare, so the window stops short of those.
    """
    follows = bytes_between(data, at, 0x80, 0xBF) & ((1 << min(WINDOW + 2, end - at)) - 1)
    twos = bytes_between(data, at, 0xC2, 0xDF) & follows >> 1 & known
    threes = bytes_between(data, at, 0xE0, 0xEF) & follows >> 1 & follows >> 2 & known
    # These lead bytes start nothing but letters: Latin and Cyrillic, then Han and Hangul.
    firsts = twos & (bytes_between(data, at, 0xC4, 0xCA) | bytes_between(data, at, 0xD0, 0xD1))
    firsts |= threes & (bytes_between(data, at, 0xE5, 0xE9) | bytes_between(data, at, 0xEB, 0xEC))
    rest, odd = (twos | threes) & ~firsts, 0
    while rest:  # with no branch on the character
        i, bit = lowest_bit(rest), rest & -rest
        lead, third = number(data[unsigned(at + i)]), number(data[unsigned(at + i + 2)] & 0x3F)
        code = (lead & 0x1F) << 6 | data[unsigned(at + i + 1)] & 0x3F
        code = code << 6 | third if lead >= 0xE0 else code
        kind = class_of(code, marks)
        is_valid = (lead < 0xE0) | ((code >= 0x800) & (code >> 11 != INVALID >> 11))
        firsts |= bit if is_valid & (kind == LETTER) else 0
        odd |= 0 if is_valid & (kind <= LETTER) else bit
        rest ^= bit
    twos, threes = twos & ~odd, threes & ~odd
    letters, tails = firsts | firsts << 1 | (firsts & threes) << 2, (twos | threes) << 1 | threes << 2
    wide &= ~(twos | threes | tails)
    while wide:
        i = lowest_bit(wide)
        code, width = character(data, at + i, end)
        kind, bits = class_of(code, marks), ((1 << width) - 1) << i
        if kind == LETTER:
            letters |= bits
        elif kind != OTHER:
            return letters, tails, known & ((1 << i) - 1)
        tails |= bits & (bits << 1)
        wide &= ~bits
    return letters, tails, known


@inline
def read_window(data: Bytes, at: int, end: int, most_digits: int, marks: int) -> tuple[int, int, int, int, int, int]:
    """Masks of the bytes that were read, of letters, signs, blanks and line breaks, and of the chunks that start.

    The last lacks those that start at the first of some white space, on which the rules differ.
    """
    known = (1 << min(WINDOW, end - at)) - 1
    letters = bytes_between(data, at, 0x41, 0x5A) | bytes_between(data, at, 0x61, 0x7A)
    digits = bytes_between(data, at, 0x30, 0x39)
    spaces = bytes_between(data, at, SPACE, SPACE)
    newlines = bytes_between(data, at, LF, LF) | bytes_between(data, at, CR, CR)
    blanks = spaces | (bytes_between(data, at, TAB, CR) & ~newlines)

    tails = 0  # the later bytes of characters
    wide = bytes_between(data, at, 0x80, 0xFF) & known
    if wide:
        wide_letters, tails, known = _read_wide(data, at, end, wide, known, marks)
        letters |= wide_letters

    solid = known & ~(blanks | newlines)
    others = solid & ~(letters | digits)
    starts = others & ~((others | spaces) << 1)
    after_other_start = ((starts << 1) + tails) & ~tails  # the carry runs through a character
    starts |= letters & ~((letters | blanks) << 1) & ~after_other_start
    starts |= blanks & (solid >> 1)
    groups = digits & ~(digits << 1)
    while groups:
        starts |= groups
        for _ in range(most_digits):  # the next group starts that many digits on
            groups = (groups << 1) & digits
    return known, letters, others, blanks & known, newlines & known, starts


@inline
def scan_windows(scanner: Any, data: Bytes, at: int, end: int, bounds: Ints) -> int:
    """`Scanner.scan`, for a scanner with `window_starts`: a bit for each chunk that surely starts in a window."""
    bounds[0] = at
    found = 0
    while at < end and found < SCAN_ROOM - 80:
        starts = scanner.window_starts(data, at, end) & ~1 if at + 64 <= len(data) else 0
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
            bounds[found] = scanner.chunk_end(data, at, end)
        at = bounds[found]
    return found


@inline
def first_cut(scanner: Any, data: Bytes, known: int, target: int, end: int) -> int:
    """`Scanner.cut_after`."""
    if target >= end:
        return end
    at = target
    while at > known and not scanner.is_safe(data, at):
        at -= 1
    is_open = False
    while at < target or is_open:
        kind, second = class_at(data, at, end, number(LETTER))
        at = scanner.chunk_end(data, at, end)
        # A lone blank before a digit or a sign would join the blanks before it if the text ended here.
        is_open = kind == BLANK and at == second and OTHER <= class_at(data, at, end, number(LETTER))[0] <= NUMBER
    return at
