"""Chunks as hash keys, for the counter and the encoder's cache.

A chunk of up to 15 bytes, which is nearly every one in spaced text, is its own key: two words that
hold its bytes and, in the top byte, its length. Comparing keys then never touches the text.
"""

import numpy as np

from .arrays import Bytes, Ints
from .intrinsics import likely, load_word, lowest_bit, prefetch
from .jit import helper, inline, kernel, number, unsigned

SCAN_ROOM = 512  # the bounds that a scanner fills at a time
_AHEAD = 24  # chunks
SHORT = 15
SLOT = 4  # words in a table slot: two of key, two of value
LONG = -1  # the second word of a chunk that is too long to pack; the first is then its hash
MIX_1, MIX_2 = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D  # odd, with well-mixed bits

# For each length: the masks of the two words.
_MASKS = np.frombuffer(b"".join((b"\xff" * n).ljust(16, b"\0") for n in range(SHORT + 1)), np.int64)


def key_room() -> Ints:
    """Scratch for `prepare`: two key words and a slot for each chunk of a scan."""
    return np.zeros(3 * (SCAN_ROOM + _AHEAD), np.int64)


@helper
def word_at(data: Bytes, at: int, end: int) -> int:
    """Up to eight bytes of data[at:end] as a word, padded with zeros."""
    if at + 8 <= len(data):
        return load_word(data, at) & number(_MASKS[2 * max(0, min(end - at, 8))])
    word = 0
    for i in range(min(end - at, 8)):
        word |= number(data[at + i]) << (8 * i)
    return word


@inline
def scramble(value: int) -> int:
    value = (value ^ (value >> 32 & 0xFFFFFFFF)) * MIX_1
    return (value ^ (value >> 29 & 0x7FFFFFFFF)) * MIX_2


@helper
def hash_bytes(data: Bytes, at: int, end: int) -> int:
    value = end - at
    for word in range(at, end, 8):
        value = scramble(value ^ word_at(data, word, end))
    return value


@inline
def are_equal(one: Bytes, at: int, other: Bytes, other_at: int, length: int) -> bool:
    """For spans of 16 bytes or more. The words at the two ends may overlap, so up to 32 bytes take no loop."""
    differences = 0
    for i in (0, 8, length - 16, length - 8):
        differences |= load_word(one, at + i) ^ load_word(other, other_at + i)
    i = 16
    while i < length - 16:
        differences |= load_word(one, at + i) ^ load_word(other, other_at + i)
        i += 8
    return differences == 0


@inline
def _long_key(data: Bytes, at: int, end: int) -> int:
    head = scramble(load_word(data, at) + end - at) ^ load_word(data, at + 8)
    value = scramble(head) + scramble(scramble(load_word(data, end - 16)) ^ load_word(data, end - 8)) * MIX_2
    at += 16
    while at < end - 16:
        value, at = scramble(value ^ load_word(data, at)), at + 8
    return value


@inline
def home_slot(low: int, high: int, words: int) -> int:
    """Where a key belongs in a table of `words` words, a power of two. The top bits of a product are the best mixed."""
    return number(unsigned(low * MIX_1 + high * MIX_2) >> unsigned(64 - lowest_bit(words))) & -SLOT


@inline
def _note(i: int, low: int, high: int, table: Ints, keys: Ints) -> None:
    slot = home_slot(low, high, len(table))
    keys[unsigned(3 * i)], keys[unsigned(3 * i + 1)], keys[unsigned(3 * i + 2)] = low, high, slot


@inline
def slot_of(i: int, table: Ints, keys: Ints) -> int:
    """The slot of chunk i. It starts to fetch that of a later one, which hides the wait for memory."""
    prefetch(table, keys[unsigned(3 * (i + _AHEAD) + 2)] & (len(table) - 1))
    return number(keys[unsigned(3 * i + 2)])


@inline
def prepare(data: Bytes, bounds: Ints, found: int, table: Ints, keys: Ints) -> None:
    """Work out the keys and slots of scanned chunks, and start to fetch the first slots."""
    while found and bounds[found - 1] + 16 > len(data):  # too near the end of the array for whole words
        found -= 1
        at, end = bounds[found], bounds[found + 1]
        _note(found, word_at(data, at, end), word_at(data, at + 8, end) | (end - at) << 56, table, keys)
    end = bounds[0]
    for i in range(found):
        at, end = end, bounds[unsigned(i + 1)]
        length = end - at
        if likely(length <= SHORT):
            low = load_word(data, at) & _MASKS[unsigned(2 * length)]
            high = load_word(data, at + 8) & _MASKS[unsigned(2 * length + 1)] | length << 56
        else:
            low, high = _long_key(data, at, end), LONG
        _note(i, low, high, table, keys)
    for i in range(min(found, _AHEAD)):
        prefetch(table, keys[unsigned(3 * i + 2)])


@kernel
def _hash_spans(data: Bytes, starts: Ints, ends: Ints, out: Ints) -> None:
    for i in range(len(out)):
        out[i] = hash_bytes(data, starts[i], ends[i])


def hash_spans(data: Bytes, starts: Ints, ends: Ints) -> Ints:
    out = np.empty(len(starts), np.int64)
    _hash_spans(data, starts, ends, out)
    return out
