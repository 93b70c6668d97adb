"""Chunks as hash keys, for the counter and the encoder's cache.

A chunk of up to 15 bytes, which is nearly every one in spaced text, is its own key: two words that
hold its bytes and, in the top byte, its length. Comparing keys then never touches the text.
"""

import numpy as np

from .arrays import Bytes, Ints
from .intrinsics import load_word, prefetch
from .jit import helper, inline, kernel, number, unsigned

SCAN_ROOM = 512  # the bounds that a scanner fills at a time
SHORT = 15
SLOT = 4  # words in a table slot: two of key, two of value
LONG = -1  # the second word of a chunk that is too long to pack; the first is then its hash
MIX_1, MIX_2 = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D  # odd, with well-mixed bits

# For each length: the masks of the two words.
_MASKS = np.frombuffer(b"".join((b"\xff" * n).ljust(16, b"\0") for n in range(SHORT + 1)), np.int64)


def key_room() -> Ints:
    """Scratch for `prepare`: two key words and a slot for each chunk of a scan."""
    return np.empty(3 * SCAN_ROOM, np.int64)


@inline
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


@helper
def _rare_key(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The key of a long chunk, or of one too near the end of the array for whole words."""
    if end - at > SHORT:
        return hash_bytes(data, at, end), LONG
    return word_at(data, at, end), word_at(data, at + 8, end) | (end - at) << 56


@inline
def home_slot(low: int, high: int, words: int) -> int:
    """Where a key belongs in a table of `words` words, a power of two."""
    mixed = (low ^ (low >> 31) ^ high * MIX_2) * MIX_1
    return (mixed >> 32) & (words - SLOT)


@inline
def prepare(data: Bytes, bounds: Ints, found: int, table: Ints, keys: Ints) -> None:
    """Work out the keys and slots of scanned chunks, and start to fetch the slots.

    Doing this for hundreds of chunks before reading any slot hides the wait for memory.
    """
    for i in range(found):
        at, end = bounds[i], bounds[i + 1]
        length = end - at
        if length <= SHORT and at + 16 <= len(data):
            low = load_word(data, at) & _MASKS[unsigned(2 * length)]
            high = load_word(data, at + 8) & _MASKS[unsigned(2 * length + 1)] | length << 56
        else:
            low, high = _rare_key(data, at, end)
        slot = home_slot(low, high, len(table))
        prefetch(table, slot)
        keys[unsigned(3 * i)], keys[unsigned(3 * i + 1)], keys[unsigned(3 * i + 2)] = low, high, slot


@kernel
def _hash_spans(data: Bytes, starts: Ints, ends: Ints, out: Ints) -> None:
    for i in range(len(out)):
        out[i] = hash_bytes(data, starts[i], ends[i])


def hash_spans(data: Bytes, starts: Ints, ends: Ints) -> Ints:
    out = np.empty(len(starts), np.int64)
    _hash_spans(data, starts, ends, out)
    return out
