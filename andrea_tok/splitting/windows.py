"""Finding the chunks in a window of bytes at once.

Each class of characters is a mask with a bit for each byte of the window, the first byte lowest. So `mask << 1` reads
"comes after one of these", `mask >> 1` "comes before one", and `mask & ~(mask << 1)` "is the first of a run of them".
Only the later bytes of a character, its continuations, keep this from being all there is to it.
"""

from typing import Any, NamedTuple

from ..native.arrays import Bytes, Ints
from ..native.characters import FIRST_OF_THREE_BYTES, FIRST_SURROGATE, LAST_SURROGATE, character, class_of
from ..native.intrinsics import MASK_BYTES, bytes_between, count_bits, lowest_bit
from ..native.jit import inline, number, unsigned
from ..native.keys import SCAN_ROOM
from ..text.unicode import LETTER, OTHER
from .parts import CAPITAL_A, CAPITAL_Z, CR, LF, SMALL_A, SMALL_Z, SPACE, TAB

WINDOW = 60  # bytes: under 64, so that no cap of a rule binds within a window and masks stay positive
_ZERO, _NINE = b"09"
_BOUNDS_AT_ONCE = 16  # that are written from a window's starts, needed or not
_SPARE_BOUNDS = 80  # a scan stops with this many unused, which is more than one window can write


class Window(NamedTuple):
    """The masks of a window."""

    known: int  # the bytes that were read
    letters: int
    others: int  # punctuation and symbols
    blanks: int
    newlines: int
    starts: int  # of chunks, but not those at the first of some white space, on which the rules differ


@inline
def scan_windows(scanner: Any, data: Bytes, at: int, end: int, bounds: Ints) -> int:
    """Do `Scanner.scan` for a scanner with `window_starts`: a mask of the chunks that surely start in a window."""
    bounds[0] = at
    found = 0
    while at < end and found < SCAN_ROOM - _SPARE_BOUNDS:
        starts = 0
        if at + MASK_BYTES <= len(data):
            starts = scanner.window_starts(data, at, end) & ~1  # the start at `at` is in `bounds` already
        if starts:
            to = unsigned(found)
            found += count_bits(starts)
            while starts:
                for _ in range(_BOUNDS_AT_ONCE):  # junk is cheaper than a mispredicted branch
                    to += unsigned(1)
                    bounds[to] = at + lowest_bit(starts)
                    starts &= starts - 1
        else:
            found += 1
            bounds[found] = scanner.chunk_end(data, at, end)
        at = bounds[found]
    return found


@inline
def read_window(data: Bytes, at: int, end: int, most_digits: int, accent_class: int) -> Window:
    """Classify the bytes of the window at `at`, and find the starts of chunks on which all the rules agree."""
    known = (1 << min(WINDOW, end - at)) - 1
    letters = bytes_between(data, at, CAPITAL_A, CAPITAL_Z) | bytes_between(data, at, SMALL_A, SMALL_Z)
    digits = bytes_between(data, at, _ZERO, _NINE)
    spaces = bytes_between(data, at, SPACE, SPACE)
    newlines = bytes_between(data, at, LF, LF) | bytes_between(data, at, CR, CR)
    blanks = spaces | (bytes_between(data, at, TAB, CR) & ~newlines)

    continuations = 0
    non_ascii = bytes_between(data, at, 0x80, 0xFF) & known
    if non_ascii:
        more_letters, continuations, known = _read_non_ascii(data, at, end, non_ascii, known, accent_class)
        letters |= more_letters
    solid = known & ~(blanks | newlines)
    others = solid & ~(letters | digits)

    # A run of punctuation starts a chunk, unless a space comes before it.
    starts = others & ~((others | spaces) << 1)
    # A word starts one, unless it follows a blank or one character of punctuation that started a chunk.
    after_first_other = ((starts << 1) + continuations) & ~continuations  # the carry runs through a character
    starts |= letters & ~((letters | blanks) << 1) & ~after_first_other
    # The last blank before anything but white space starts one.
    starts |= blanks & (solid >> 1)
    # Each group of digits starts one.
    group_starts = digits & ~(digits << 1)
    while group_starts:
        starts |= group_starts
        for _ in range(most_digits):
            group_starts = (group_starts << 1) & digits
    return Window(known, letters, others, blanks & known, newlines & known, starts)


@inline
def _read_non_ascii(
    data: Bytes, at: int, end: int, non_ascii: int, known: int, accent_class: int
) -> tuple[int, int, int]:
    """Classify the bytes beyond ASCII. Returns masks of the letters, of the continuations, and of what is now known.

    Digits and blanks among them are rare, so the window stops short of those.
    """
    letters, leads, continuations = _read_usual_characters(data, at, end, known, accent_class)
    unread = non_ascii & ~(leads | continuations)
    while unread:
        i = lowest_bit(unread)
        code, width = character(data, at + i, end)
        kind = class_of(code, accent_class)
        own_bytes = ((1 << width) - 1) << i
        if kind == LETTER:
            letters |= own_bytes
        elif kind != OTHER:
            return letters, continuations, known & ((1 << i) - 1)
        continuations |= own_bytes & (own_bytes << 1)
        unread &= ~own_bytes
    return letters, continuations, known


@inline
def _read_usual_characters(data: Bytes, at: int, end: int, known: int, accent_class: int) -> tuple[int, int, int]:
    """Find the valid letters and punctuation of two or three bytes, with no branch on a character.

    Returns masks of all the letters' bytes, and of the lead bytes and the continuations of both kinds.
    """
    readable = (1 << min(WINDOW + 2, end - at)) - 1  # a character that starts in the window may end two bytes past it
    continuing = bytes_between(data, at, 0x80, 0xBF) & readable
    leads_of_two = bytes_between(data, at, 0xC2, 0xDF) & (continuing >> 1) & known
    leads_of_three = bytes_between(data, at, 0xE0, 0xEF) & (continuing >> 1) & (continuing >> 2) & known

    # These lead bytes start nothing but letters, so their characters need not be looked up.
    latin = bytes_between(data, at, 0xC4, 0xCA)
    cyrillic = bytes_between(data, at, 0xD0, 0xD1)
    han = bytes_between(data, at, 0xE5, 0xE9)
    hangul = bytes_between(data, at, 0xEB, 0xEC)
    letter_leads = (leads_of_two & (latin | cyrillic)) | (leads_of_three & (han | hangul))

    unread = (leads_of_two | leads_of_three) & ~letter_leads
    unusual = 0
    while unread:
        lead_bit = unread & -unread
        code, is_valid = _two_or_three_bytes(data, at + lowest_bit(unread))
        kind = class_of(code, accent_class)
        letter_leads |= lead_bit if is_valid & (kind == LETTER) else 0
        unusual |= 0 if is_valid & ((kind == LETTER) | (kind == OTHER)) else lead_bit
        unread ^= lead_bit
    leads_of_two &= ~unusual
    leads_of_three &= ~unusual

    leads = leads_of_two | leads_of_three
    letters = letter_leads | (letter_leads << 1) | ((letter_leads & leads_of_three) << 2)
    return letters, leads, (leads << 1) | (leads_of_three << 2)


@inline
def _two_or_three_bytes(data: Bytes, at: int) -> tuple[int, bool]:
    """Decode a lead byte that has its continuations, with no branch. Returns the code point and whether it is valid."""
    lead = number(data[unsigned(at)])
    second = number(data[unsigned(at + 1)] & 0x3F)
    third = number(data[unsigned(at + 2)] & 0x3F)
    is_two_bytes = lead < 0xE0
    code = (lead & 0x1F) << 6 | second
    code = code if is_two_bytes else code << 6 | third
    is_surrogate = (code >= FIRST_SURROGATE) & (code <= LAST_SURROGATE)
    return code, is_two_bytes | ((code >= FIRST_OF_THREE_BYTES) & (not is_surrogate))
