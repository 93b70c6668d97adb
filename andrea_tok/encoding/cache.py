"""One thread's cache of the ids of chunks.

A slot holds a key, then ids, then their number. Where the chunk or its ids are too long for that, the number is 0, and
the slot tells where they lie in the store. A chunk may be in any of the four slots around its home. A newcomer leaves
the home to its tenant, and moves in only when it is met again.
"""

from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, aligned_zeros
from ..native.intrinsics import copy_16, likely, prefetch
from ..native.jit import helper, inline, number, unsigned
from ..native.keys import LONG, SLOT, are_equal
from ..splitting.marker import MOST_GROWTH
from ..splitting.rules import LONGEST_COUNTED

SLOTS, STORE_BYTES = 1 << 19, 1 << 24  # 16 MiB each
SLACK = 8  # ids are copied 16 bytes at a time, which may reach this many past the last
_PLACE, _SIZES = 2, 3  # the words of a slot whose ids are in the store
_WAYS = 4
_SIZE_BITS = 16
_LARGEST = (4 * MOST_GROWTH + 1) * LONGEST_COUNTED + 64  # bytes of the store that a chunk and its ids can take


class Cache(NamedTuple):
    slots: Ints
    slot_ids: Ids  # the same memory, as ids
    store: Bytes  # for each chunk in it, its ids and then its bytes
    store_ids: Ids
    used: Ints  # how many bytes of the store

    @staticmethod
    def empty(dtype: np.dtype[Any]) -> "Cache":
        slots, store = aligned_zeros(SLOT * SLOTS), np.empty(STORE_BYTES, np.uint8)
        return Cache(slots, slots.view(dtype), store, store.view(dtype), np.zeros(1, np.int64))


@inline
def take(cache: Cache, slot: int, low: int, high: int, out: Ids, to: int) -> int:
    """Write a short chunk's ids at out[to:] if this very slot has them. Returns how many, or 0."""
    if not likely((cache.slots[unsigned(slot)] ^ low) | (cache.slots[unsigned(slot + 1)] ^ high) == 0):
        return 0
    per_word = 8 // out.itemsize
    copy_16(out, to, cache.slot_ids, (slot + 2) * per_word)
    return number(cache.slot_ids[unsigned((slot + SLOT) * per_word - 1)])


@inline
def prefetch_stored(cache: Cache, home: int, low: int) -> None:
    slot = home if cache.slots[unsigned(home)] == low else home ^ SLOT
    prefetch(cache.store, cache.slots[unsigned(slot + _PLACE)] & (len(cache.store) - 16))


@inline
def search(cache: Cache, home: int, low: int, high: int, data: Bytes, at: int, end: int, out: Ids, to: int) -> int:
    """`take` for any chunk, at home or near it."""
    slots, way = cache.slots, 0
    while (slots[unsigned(home ^ way)] ^ low) | (slots[unsigned((home ^ way) + 1)] ^ high):
        way += SLOT
        if way == _WAYS * SLOT:
            return 0
    if way:
        for word in range(home, home + SLOT):
            one, other = unsigned(word), unsigned(word ^ way)
            slots[one], slots[other] = slots[other], slots[one]
    tokens = take(cache, home, low, high, out, to)
    if tokens:
        return tokens
    place, sizes = slots[unsigned(home + _PLACE)], slots[unsigned(home + _SIZES)]
    tokens, step = sizes & ((1 << _SIZE_BITS) - 1), 16 // out.itemsize
    if sizes >> _SIZE_BITS != end - at:
        return 0
    if high == LONG and not are_equal(cache.store, place + tokens * out.itemsize, data, at, end - at):
        return 0
    done = 0
    while done < tokens:
        copy_16(out, to + done, cache.store_ids, place // out.itemsize + done)
        done += step
    return number(tokens)


@helper
def keep(cache: Cache, home: int, low: int, high: int, chunk: Bytes, out: Ids, to: int, tokens: int) -> None:
    """Add a chunk whose ids are at out[to:]. Once the store is full, all is forgotten."""
    slots, per_word = cache.slots, 8 // out.itemsize
    if len(chunk) > LONGEST_COUNTED:
        return
    if cache.used[0] + _LARGEST > len(cache.store):
        for word in range(len(slots)):
            slots[word] = 0
        cache.used[0] = 0
    slot = home ^ SLOT
    for way in range(_WAYS - 1, -1, -1):
        slot = slot if slots[unsigned((home ^ way * SLOT) + 1)] else home ^ way * SLOT
    slots[unsigned(slot)], slots[unsigned(slot + 1)] = low, high
    if high != LONG and tokens < 2 * per_word:
        copy_16(cache.slot_ids, (slot + 2) * per_word, out, to)
        cache.slot_ids[unsigned((slot + SLOT) * per_word - 1)] = tokens
        return
    place = cache.used[0]
    slots[unsigned(slot + _PLACE)], slots[unsigned(slot + _SIZES)] = place, len(chunk) << _SIZE_BITS | tokens
    for i in range(tokens):
        cache.store_ids[unsigned(place // out.itemsize + i)] = out[unsigned(to + i)]
    place += tokens * out.itemsize
    for i in range(len(chunk)):
        cache.store[unsigned(place + i)] = chunk[i]
    cache.used[0] = (place + len(chunk) + 15) & ~15
