"""Reading and writing UTF-8 in kernels.

A character is a lead byte and up to three continuation bytes, each of which has six bits of the code point:

    00..7F    C2..DF 80..BF    E0..EF 80..BF 80..BF    F0..F4 80..BF 80..BF 80..BF
"""

from ..text.unicode import LETTER, PAGE, paged_classes
from .arrays import Bytes
from .intrinsics import MASK_BYTES, bytes_between, lowest_bit, store_word
from .jit import helper, inline, kernel, number, unsigned

# The lowest code point that takes each number of bytes. To write a lower one in as many is invalid.
FIRST_OF_TWO_BYTES = 0x80
FIRST_OF_THREE_BYTES = 0x800
_FIRST_OF_FOUR_BYTES = 0x10000
_LAST_CODE_POINT = 0x10FFFF
FIRST_SURROGATE = 0xD800
LAST_SURROGATE = 0xDFFF

INVALID = FIRST_SURROGATE  # stands for a byte that is not UTF-8: no valid sequence gives it, and its class is OTHER
END = -1  # the class of what follows the text
_MARK = 7  # in the table, the class of accents and vowel signs, which each split rule replaces with a real one
_PAGE_OF, _PAGED_CLASSES = paged_classes(_MARK)
_PAGE_BITS = PAGE.bit_length() - 1


@inline
def character(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """Return the code point at `at` and its width in bytes, or INVALID and 1."""
    lead = number(data[at])
    if lead < 0x80:
        return lead, 1
    if lead >= 0xC2 and at + 1 < end and data[at + 1] & 0xC0 == 0x80:
        tail = number(data[at + 1] & 0x3F)
        if lead < 0xE0:
            return (lead & 0x1F) << 6 | tail, 2
        if at + 2 < end and data[at + 2] & 0xC0 == 0x80:
            tail = tail << 6 | number(data[at + 2] & 0x3F)
            if lead < 0xF0:
                code = (lead & 0x0F) << 12 | tail
                if code >= FIRST_OF_THREE_BYTES and not FIRST_SURROGATE <= code <= LAST_SURROGATE:
                    return code, 3
            elif at + 3 < end and data[at + 3] & 0xC0 == 0x80:
                code = (lead & 0x0F) << 18 | tail << 6 | number(data[at + 3] & 0x3F)
                if _FIRST_OF_FOUR_BYTES <= code <= _LAST_CODE_POINT:
                    return code, 4
    return INVALID, 1


@inline
def _valid_length_in_block(data: Bytes, at: int) -> int:
    """Return how many of the next MASK_BYTES bytes are whole, valid characters of up to three bytes.

    Each variable is a mask with a bit for each byte.
    """
    non_ascii = bytes_between(data, at, 0x80, 0xFF)
    if not non_ascii:
        return MASK_BYTES
    continuations = bytes_between(data, at, 0x80, 0xBF)
    continuations &= (1 << (MASK_BYTES - 1)) - 1  # `>>` would copy the sign bit
    second_is_low = bytes_between(data, at + 1, 0x80, 0x9F)
    overlong = bytes_between(data, at, 0xE0, 0xE0) & second_is_low
    surrogates = bytes_between(data, at, 0xED, 0xED) & ~second_is_low

    leads_of_two = bytes_between(data, at, 0xC2, 0xDF) & (continuations >> 1)
    leads_of_three = bytes_between(data, at, 0xE0, 0xEF) & (continuations >> 1) & (continuations >> 2)
    leads_of_three &= ~(overlong | surrogates)
    valid = leads_of_two | (leads_of_two << 1)
    valid |= leads_of_three | (leads_of_three << 1) | (leads_of_three << 2)
    return lowest_bit(non_ascii & ~valid)


@kernel
def valid_utf8_length(data: Bytes) -> int:
    """Return how far the bytes are valid UTF-8. Unlike `bytes.decode`, it builds nothing and does not hold the GIL."""
    at = 0
    while at < len(data):
        valid = _valid_length_in_block(data, at) if at + MASK_BYTES < len(data) else 0
        if not valid:
            code, valid = character(data, at, len(data))
            if code == INVALID:
                break
        at += valid
    return at


@inline
def class_of(code: int, accent_class: int = LETTER) -> int:
    """Return the class of a code point. `accent_class` is the class to give accents and vowel signs."""
    page = number(_PAGE_OF[unsigned(code >> _PAGE_BITS)])
    kind = number(_PAGED_CLASSES[unsigned(page * PAGE + (code & (PAGE - 1)))])
    return accent_class if kind == _MARK else kind


@helper
def class_at(data: Bytes, at: int, end: int, accent_class: int) -> tuple[int, int]:
    """Return the class of the character at `at`, and where the next one starts."""
    if at >= end:
        return END, at
    code, width = character(data, at, end)
    return class_of(code, accent_class), at + width


@inline
def write_character(code: int, out: Bytes, to: int) -> int:
    """Write a code point as UTF-8 at out[to:], and return where it ends. Junk follows it, up to 8 bytes in all."""
    last = 0x80 | (code & 0x3F)
    if code < FIRST_OF_THREE_BYTES:
        # Spaces and letters take turns in most scripts, so a branch between one byte and two would be mispredicted.
        is_two_bytes = number(code >= FIRST_OF_TWO_BYTES)
        as_two_bytes = 0xC0 | (code >> 6) | (last << 8)
        store_word(out, to, code * (1 - is_two_bytes) + as_two_bytes * is_two_bytes)
        return to + 1 + is_two_bytes
    last_two = 0x80 | (code >> 6 & 0x3F) | (last << 8)
    if code < _FIRST_OF_FOUR_BYTES:
        store_word(out, to, 0xE0 | (code >> 12) | (last_two << 8))
        return to + 3
    last_three = 0x80 | (code >> 12 & 0x3F) | (last_two << 8)
    store_word(out, to, 0xF0 | (code >> 18) | (last_three << 8))
    return to + 4
