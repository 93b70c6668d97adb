"""A hash table from two tokens to the rank at which they are joined.

It is a cuckoo table: an entry is in one of just two slots. An entry is one word that packs the left id, the right id
and the rank. The two ids are its key.
"""

from collections.abc import Sequence

import numpy as np

from ..native.arrays import Ints
from ..native.jit import inline, number, unsigned
from ..native.keys import MIX_1, MIX_2
from ..vocabulary.merges import NO_RANK
from .merge_history import Merge

_ID_BITS = 20
_RANK_MASK = (1 << _ID_BITS) - 1
_EMPTY = -1
_HASH_SHIFT = 36  # the high bits of a product are the best mixed
_SLOTS_PER_ENTRY = 4  # at least
_MOST_PUSHES = 100  # after which an insertion is taken to go round in a loop


@inline
def joined_rank(pairs: Ints, left: int, right: int) -> int:
    """Return the rank at which merging joins two tokens, or NO_RANK. Both slots are read, so nothing here branches."""
    key = (number(left) << _ID_BITS) | right
    one = pairs[unsigned((key * MIX_1 >> _HASH_SHIFT) & (len(pairs) - 1))]
    other = pairs[unsigned((key * MIX_2 >> _HASH_SHIFT) & (len(pairs) - 1))]
    entry = one if one >> _ID_BITS == key else other
    return number(entry & _RANK_MASK) if entry >> _ID_BITS == key else NO_RANK


def pair_table(merges: Sequence[Merge]) -> Ints:
    """Build the table, in the least size at which all the entries find a slot."""
    entries = [(merge.left << 2 * _ID_BITS) | (merge.right << _ID_BITS) | merge.rank for merge in merges]
    size = _SLOTS_PER_ENTRY << len(entries).bit_length()
    while True:
        table = [_EMPTY] * size
        if all(_insert(entry, table) for entry in entries):
            return np.array(table, np.int64)
        size *= 2


def _insert(entry: int, table: list[int]) -> bool:
    """Put an entry in one of its slots, and push any that was there to its other slot. Returns False if that loops."""
    slot = None
    for _ in range(_MOST_PUSHES):
        key = entry >> _ID_BITS
        one = (key * MIX_1 >> _HASH_SHIFT) % len(table)
        other = (key * MIX_2 >> _HASH_SHIFT) % len(table)
        slot = other if slot == one else one
        entry, table[slot] = table[slot], entry
        if entry == _EMPTY:
            return True
    return False
