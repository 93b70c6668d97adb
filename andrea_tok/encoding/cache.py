"""One thread's cache of the ids of chunks.

A slot has four words. The first two are the chunk's key. The other two hold one of these:

    in the slot     the chunk's ids, and in the room of the last id their number
    in the store    where the ids are in the store, and the sizes of both chunk and ids. The number then reads 0

A chunk may be in any of the four slots around its home, its *ways*. A new chunk never takes the home from the one that
is there, but moves in when it is met again.
"""

from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, aligned_zeros
from ..native.intrinsics import COPY_BYTES, WORD_BYTES, copy_16, likely, prefetch
from ..native.jit import helper, inline, number, unsigned
from ..native.keys import KEY_HIGH, KEY_LOW, LONG, SLOT_WORDS, are_equal
from ..splitting.marker import MOST_GROWTH
from ..splitting.rules import LONGEST_COUNTED

SLOTS = 1 << 19  # 16 MiB
STORE_BYTES = 1 << 24  # 16 MiB
SLACK = 8  # ids are copied 16 bytes at a time, which may reach this many past the last

# The words of a slot after its key.
_IDS = 2  # the first of two, if the ids are in the slot
_PLACE = 2  # otherwise: where they are in the store, in bytes
_SIZES = 3  # and the chunk's length, above the number of ids
_COUNT_BITS = 16
_COUNT_MASK = (1 << _COUNT_BITS) - 1

_WAYS = 4  # way w of a chunk is the slot at `home ^ (w * SLOT_WORDS)`
_WIDEST_ID = 4  # bytes
_STORE_MARGIN = 64  # bytes, for padding and for copies that reach past an entry
_LARGEST_ENTRY = (_WIDEST_ID * MOST_GROWTH + 1) * LONGEST_COUNTED + _STORE_MARGIN  # bytes of the store


class Cache(NamedTuple):
    slots: Ints
    slot_ids: Ids  # the same memory, as ids
    store: Bytes  # for each chunk in it, its ids and then its bytes
    store_ids: Ids  # the same memory, as ids
    used: Ints  # one number: how many bytes of the store

    @staticmethod
    def empty(dtype: np.dtype[Any]) -> "Cache":
        slots = aligned_zeros(SLOT_WORDS * SLOTS)
        store = np.empty(STORE_BYTES, np.uint8)
        return Cache(slots, slots.view(dtype), store, store.view(dtype), used=np.zeros(1, np.int64))


@inline
def _has_key(slots: Ints, slot: int, low: int, high: int) -> bool:
    """Compare both words of a key with one branch."""
    differences = (slots[unsigned(slot + KEY_LOW)] ^ low) | (slots[unsigned(slot + KEY_HIGH)] ^ high)
    return bool(differences == 0)


@inline
def copy_from_slot(cache: Cache, slot: int, low: int, high: int, out: Ids, to: int) -> int:
    """Write a chunk's ids at out[to:] if they are in this very slot. Returns how many, or 0."""
    if not likely(_has_key(cache.slots, slot, low, high)):
        return 0
    ids_per_word = WORD_BYTES // out.itemsize
    copy_16(out, to, cache.slot_ids, (slot + _IDS) * ids_per_word)
    return number(cache.slot_ids[unsigned((slot + SLOT_WORDS) * ids_per_word - 1)])


@inline
def prefetch_stored(cache: Cache, home: int, low: int) -> None:
    """Start to fetch a chunk's entry in the store. This is a guess, so the mask keeps it inside the store."""
    slot = home if cache.slots[unsigned(home + KEY_LOW)] == low else home ^ SLOT_WORDS
    place = cache.slots[unsigned(slot + _PLACE)]
    prefetch(cache.store, place & (len(cache.store) - COPY_BYTES))


@inline
def look_up(cache: Cache, home: int, low: int, high: int, data: Bytes, at: int, end: int, out: Ids, to: int) -> int:
    """Write the ids of the chunk data[at:end] at out[to:] if the cache has them anywhere. Returns how many, or 0."""
    if not _bring_home(cache.slots, home, low, high):
        return 0
    tokens = copy_from_slot(cache, home, low, high, out, to)
    if tokens:
        return tokens

    place = cache.slots[unsigned(home + _PLACE)]
    sizes = cache.slots[unsigned(home + _SIZES)]
    tokens = sizes & _COUNT_MASK
    if sizes >> _COUNT_BITS != end - at:
        return 0
    if high == LONG and not are_equal(cache.store, place + tokens * out.itemsize, data, at, end - at):
        return 0  # another chunk with the same hash
    done = 0
    while done < tokens:
        copy_16(out, to + done, cache.store_ids, place // out.itemsize + done)
        done += COPY_BYTES // out.itemsize
    return number(tokens)


@inline
def _bring_home(slots: Ints, home: int, low: int, high: int) -> bool:
    """Find a key among its ways, and swap its slot with the home. Returns whether it was there."""
    offset = number(0)
    while not _has_key(slots, home ^ offset, low, high):
        offset += SLOT_WORDS
        if offset == _WAYS * SLOT_WORDS:
            return False
    if offset:
        for word in range(home, home + SLOT_WORDS):
            one = unsigned(word)
            other = unsigned(word ^ offset)
            slots[one], slots[other] = slots[other], slots[one]
    return True


@helper
def remember(cache: Cache, home: int, low: int, high: int, chunk: Bytes, out: Ids, to: int, tokens: int) -> None:
    """Add a chunk whose ids are at out[to:]. Once the store is full, all is forgotten."""
    if len(chunk) > LONGEST_COUNTED:
        return
    slots = cache.slots
    if cache.used[0] + _LARGEST_ENTRY > len(cache.store):
        for word in range(len(slots)):
            slots[word] = 0
        cache.used[0] = 0

    slot = home ^ SLOT_WORDS  # the one that is given up if no way is free
    for way in range(_WAYS - 1, -1, -1):  # backwards, so that the first free one wins
        candidate = home ^ (way * SLOT_WORDS)
        is_free = slots[unsigned(candidate + KEY_HIGH)] == 0
        slot = candidate if is_free else slot
    slots[unsigned(slot + KEY_LOW)] = low
    slots[unsigned(slot + KEY_HIGH)] = high

    ids_per_word = WORD_BYTES // out.itemsize
    if high != LONG and tokens < (SLOT_WORDS - _IDS) * ids_per_word:
        copy_16(cache.slot_ids, (slot + _IDS) * ids_per_word, out, to)
        cache.slot_ids[unsigned((slot + SLOT_WORDS) * ids_per_word - 1)] = tokens
    else:
        slots[unsigned(slot + _PLACE)] = _append_to_store(cache, chunk, out, to, tokens)
        slots[unsigned(slot + _SIZES)] = (len(chunk) << _COUNT_BITS) | tokens


@inline
def _append_to_store(cache: Cache, chunk: Bytes, out: Ids, to: int, tokens: int) -> int:
    """Store a chunk's ids and its bytes, and return where they start."""
    place = cache.used[0]
    for i in range(tokens):
        cache.store_ids[unsigned(place // out.itemsize + i)] = out[unsigned(to + i)]
    chunk_place = place + tokens * out.itemsize
    for i in range(len(chunk)):
        cache.store[unsigned(chunk_place + i)] = chunk[i]
    entry_end = chunk_place + len(chunk)
    cache.used[0] = (entry_end + COPY_BYTES - 1) // COPY_BYTES * COPY_BYTES
    return number(place)
