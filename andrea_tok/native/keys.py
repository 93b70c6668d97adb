"""Chunks as hash keys, for the counter and the encoder's cache.

A key is two words, `low` and `high`. A chunk of up to 15 bytes, which is nearly every one in spaced text, is its own
key: the words hold its bytes and, in the top byte, its length. Comparing keys then never touches the text.
A longer chunk has its hash in `low`, and LONG in `high`.
"""

import numpy as np

from .arrays import Bytes, Ints
from .intrinsics import WORD_BITS, WORD_BYTES, likely, load_word, lowest_bit, prefetch
from .jit import helper, inline, kernel, number, unsigned

SCAN_ROOM = 512  # the bounds that a scanner fills at a time
_PREFETCH_AHEAD = 24  # chunks
_KEY_BYTES = 2 * WORD_BYTES
LONGEST_SHORT_CHUNK = _KEY_BYTES - 1  # bytes of the longest chunk that is its own key
_LENGTH_SHIFT = 56  # to the top byte of a word
LONG = -1
SLOT_WORDS = 4  # words in a table slot: two of key, two of value

# Multipliers for hashing: odd, with well-mixed bits.
MIX_1 = 0x2545F4914F6CDD1D
MIX_2 = 0x5851F42D4C957F2D

# `write_key_rows` writes a row of KEY_ROW words for each chunk: its key, and the slot where that belongs.
# A slot starts with the key in the same way.
KEY_LOW, KEY_HIGH, KEY_HOME = range(3)
KEY_ROW = 3

# Words 2n and 2n + 1 are the masks that keep the first n bytes of a key.
_MASKS = np.frombuffer(
    b"".join((b"\xff" * n).ljust(_KEY_BYTES, b"\0") for n in range(LONGEST_SHORT_CHUNK + 1)), np.int64
)


def new_key_rows() -> Ints:
    """Return an array with room for the rows that `write_key_rows` writes for one scan."""
    return np.zeros(KEY_ROW * (SCAN_ROOM + _PREFETCH_AHEAD), np.int64)


@helper
def _word_at(data: Bytes, at: int, end: int) -> int:
    """Return up to eight bytes of data[at:end] as a word, padded with zeros."""
    length = min(end - at, WORD_BYTES)
    if at + WORD_BYTES <= len(data):
        return load_word(data, at) & number(_MASKS[2 * max(0, length)])
    word = 0
    for i in range(length):
        word |= number(data[at + i]) << (8 * i)
    return word


@inline
def _scramble(value: int) -> int:
    """Mix the bits of a word, in two rounds of shift and multiply. The masks drop the sign bits that `>>` copies."""
    value = (value ^ (value >> 32 & 0xFFFFFFFF)) * MIX_1
    return (value ^ (value >> 29 & 0x7FFFFFFFF)) * MIX_2


@helper
def hash_bytes(data: Bytes, at: int, end: int) -> int:
    """Return a 64-bit hash of data[at:end]."""
    value = end - at
    for word_start in range(at, end, WORD_BYTES):
        value = _scramble(value ^ _word_at(data, word_start, end))
    return value


@inline
def are_equal(one: Bytes, at: int, other: Bytes, other_at: int, length: int) -> bool:
    """Return whether two spans of 16 bytes or more are equal.

    The first two words and the last two are compared first. They may overlap, so up to 32 bytes take no loop.
    """
    tail = length - _KEY_BYTES
    differences = 0
    for i in (0, WORD_BYTES, tail, tail + WORD_BYTES):
        differences |= load_word(one, at + i) ^ load_word(other, other_at + i)
    i = _KEY_BYTES
    while i < tail:
        differences |= load_word(one, at + i) ^ load_word(other, other_at + i)
        i += WORD_BYTES
    return differences == 0


@inline
def _long_chunk_hash(data: Bytes, at: int, end: int) -> int:
    """Return a hash of a chunk of 16 bytes or more. It reads the words that `are_equal` does."""
    tail = end - _KEY_BYTES
    head_hash = _scramble(load_word(data, at) + end - at) ^ load_word(data, at + WORD_BYTES)
    tail_hash = _scramble(load_word(data, tail)) ^ load_word(data, tail + WORD_BYTES)
    value = _scramble(head_hash) + _scramble(tail_hash) * MIX_2
    at += _KEY_BYTES
    while at < tail:
        value = _scramble(value ^ load_word(data, at))
        at += WORD_BYTES
    return value


@inline
def home_slot(low: int, high: int, words: int) -> int:
    """Return where a key's slot starts in a table of `words` words, a power of two."""
    mixed = unsigned(low * MIX_1 + high * MIX_2)
    index = mixed >> unsigned(WORD_BITS - lowest_bit(words))  # the top bits of a product are the best mixed
    return number(index) & ~(SLOT_WORDS - 1)


@inline
def _write_row(i: int, low: int, high: int, table: Ints, keys: Ints) -> None:
    home = home_slot(low, high, len(table))
    keys[unsigned(KEY_ROW * i + KEY_LOW)] = low
    keys[unsigned(KEY_ROW * i + KEY_HIGH)] = high
    keys[unsigned(KEY_ROW * i + KEY_HOME)] = home


@inline
def key_row(keys: Ints, i: int) -> tuple[int, int, int]:
    """Return the two words of chunk i's key, and its home slot."""
    low = keys[unsigned(KEY_ROW * i + KEY_LOW)]
    high = keys[unsigned(KEY_ROW * i + KEY_HIGH)]
    home = keys[unsigned(KEY_ROW * i + KEY_HOME)]
    return low, high, home


@inline
def slot_of(i: int, table: Ints, keys: Ints) -> int:
    """Return the home slot of chunk i. It starts to fetch that of a later chunk, which hides the wait for memory."""
    later_home = keys[unsigned(KEY_ROW * (i + _PREFETCH_AHEAD) + KEY_HOME)]
    prefetch(table, later_home & (len(table) - 1))
    return number(keys[unsigned(KEY_ROW * i + KEY_HOME)])


@inline
def write_key_rows(data: Bytes, bounds: Ints, found: int, table: Ints, keys: Ints) -> None:
    """Write the row of `keys` for each of `found` scanned chunks, and start to fetch the first slots."""
    while found and bounds[found - 1] + _KEY_BYTES > len(data):  # too near the end of the array for whole words
        found -= 1
        at = bounds[found]
        end = bounds[found + 1]
        low = _word_at(data, at, end)
        high = _word_at(data, at + WORD_BYTES, end) | ((end - at) << _LENGTH_SHIFT)
        _write_row(found, low, high, table, keys)

    end = bounds[0]
    for i in range(found):
        at = end
        end = bounds[unsigned(i + 1)]
        length = end - at
        if likely(length <= LONGEST_SHORT_CHUNK):
            low = load_word(data, at) & _MASKS[unsigned(2 * length)]
            high = load_word(data, at + WORD_BYTES) & _MASKS[unsigned(2 * length + 1)]
            high |= length << _LENGTH_SHIFT
        else:
            low = _long_chunk_hash(data, at, end)
            high = LONG
        _write_row(i, low, high, table, keys)

    for i in range(min(found, _PREFETCH_AHEAD)):
        prefetch(table, keys[unsigned(KEY_ROW * i + KEY_HOME)])


@kernel
def _hash_spans(data: Bytes, starts: Ints, ends: Ints, out: Ints) -> None:
    for i in range(len(out)):
        out[i] = hash_bytes(data, starts[i], ends[i])


def hash_spans(data: Bytes, starts: Ints, ends: Ints) -> Ints:
    """Return a 64-bit hash of each data[starts[i] : ends[i]]."""
    out = np.empty(len(starts), np.int64)
    _hash_spans(data, starts, ends, out)
    return out
