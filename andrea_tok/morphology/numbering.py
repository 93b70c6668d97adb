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
_HALF_WORD = 32  # bits


@inline
def joined(key: int, value: int) -> int:
    """Return the key of one thing and then another. It is odd, so that it is never taken for a free slot."""
    mixed = (unsigned(key) + unsigned(value)) * unsigned(MIX_1)  # the compiler takes signed numbers never to overflow
    return number(mixed ^ (mixed >> unsigned(_HALF_WORD))) | 1


@inline
def _home(slots: Ints, key: int) -> int:
    return (key >> 1) & (len(slots) - 1)  # the lowest bit is the same in all keys


@inline
def fetch_slot(slots: Ints, key: int) -> None:
    """Start to fetch the slot at which the search for a key begins."""
    prefetch(slots, _home(slots, key))


@inline
def slot_for(slots: Ints, key: int, number_bits: int = _NUMBER_BITS) -> int:
    """Return the slot that holds a key, or the free one where it belongs.

    For slots that hold whole keys and no numbers, `number_bits` is 0.
    """
    slot = _home(slots, key)
    while True:
        held = slots[unsigned(slot)]
        difference = unsigned(held ^ key) >> unsigned(number_bits)
        # Either being 0 ends the search. As one branch that is seldom mispredicted; as two it often is.
        if min(difference, unsigned(held)) == 0:
            return unsigned(slot)
        slot = (slot + 1) & (len(slots) - 1)
