"""A hash table that gives keys numbers, from 1. It is an array of slots, whose length is a power of two.

A key is a 64-bit hash, so two things are too unlikely to share one to matter. Its low bits choose its slot. The slot
holds its high bits, and its number in place of the low ones. A free slot is 0.
"""

from ..native.arrays import Ints
from ..native.intrinsics import prefetch
from ..native.jit import inline, number, unsigned
from ..native.keys import MIX_1

_NUMBER_BITS = 26
NUMBER_MASK = (1 << _NUMBER_BITS) - 1


@inline
def joined(key: int, value: int) -> int:
    """The key of one thing and then another. It is odd, so that it is never taken for a free slot."""
    mixed = (unsigned(key) + unsigned(value)) * unsigned(MIX_1)  # the compiler takes signed numbers never to overflow
    return number(mixed ^ (mixed >> unsigned(32))) | 1


@inline
def fetch_slot(slots: Ints, key: int) -> None:
    prefetch(slots, key >> 1 & (len(slots) - 1))


@inline
def slot_for(slots: Ints, key: int) -> int:
    """The slot that holds a key, or the free one where it belongs."""
    slot = key >> 1 & (len(slots) - 1)
    # Either of these being 0 ends the search. As one branch it is seldom mispredicted; as two it often is.
    while min(unsigned(slots[unsigned(slot)] ^ key) >> unsigned(_NUMBER_BITS), unsigned(slots[unsigned(slot)])):
        slot = (slot + 1) & (len(slots) - 1)
    return unsigned(slot)
