"""The cheapest way to spell one chunk with the tokens of a vocabulary."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, Ints32
from ..native.jit import helper, inline, method, number, unsigned
from ..splitting.rules import LONGEST_COUNTED
from ..vocabulary.entries import LONGEST_SEGMENT, Vocabulary
from .trie import BASE, COST, NO_NODE, NODE_FIELDS, PARENT, TOKEN, build_trie, child_of

# A path is packed in one word. From the top: its cost, where its last token starts, and that token's id.
# So one `min` takes the cheapest path and, on a tie, the longest last token.
_ID_BITS = 24
_START_BITS = 9  # enough for LONGEST_COUNTED
_COST_SHIFT = _START_BITS + _ID_BITS
_ID_MASK = (1 << _ID_BITS) - 1
_START_MASK = (1 << _START_BITS) - 1
_UNREACHED = 1 << 62
_RING_MASK = LONGEST_SEGMENT  # it is one less than a power of two, and no token reaches further


@helper
def _spell(data: Bytes, at: int, end: int, trie: Ints32, best: Ints, out: Ids, to: int) -> int:
    """Write the ids of one chunk at out[to:], and return how many there are. best[i] is the best path to byte i."""
    length = end - at
    best[0] = 0
    for i in range(length):
        best[i + 1] = _UNREACHED
    for start in range(length):
        cost_so_far = best[start] >> _COST_SHIFT
        so_far = (cost_so_far << _COST_SHIFT) | (start << _ID_BITS)
        node = number(data[unsigned(at + start)])
        stop = start + 1
        while True:
            cost = number(trie[unsigned(NODE_FIELDS * node + COST)])
            path = so_far + (cost << _COST_SHIFT) + trie[unsigned(NODE_FIELDS * node + TOKEN)]
            best[unsigned(stop)] = min(best[unsigned(stop)], path if cost else _UNREACHED)
            if stop == length:
                break
            child = trie[unsigned(NODE_FIELDS * node + BASE)] + number(data[unsigned(at + stop)])
            if trie[unsigned(NODE_FIELDS * child + PARENT)] != node + 1:
                break
            node = child
            stop += 1
    return _write_path(best, length, out, to)


@inline
def _write_path(best: Ints, length: int, out: Ids, to: int) -> int:
    """Follow the best path back from the end twice: to count its tokens, and to write them. Returns how many."""
    tokens = 0
    stop = length
    while stop:
        tokens += 1
        stop = (best[stop] >> _ID_BITS) & _START_MASK
    stop = length
    for i in range(tokens - 1, -1, -1):
        out[to + i] = best[stop] & _ID_MASK
        stop = (best[stop] >> _ID_BITS) & _START_MASK
    return tokens


@helper
def _spell_long(data: Bytes, at: int, end: int, model: "CheapestPath", costs: Ints, out: Ids, to: int) -> int:
    """Do what `_spell` does for a chunk of any length, in no more memory.

    `costs` is a ring, with the least cost of each place that a token could yet reach. Until the path is known, `out`
    holds for each byte the token that ends with it.
    """
    trie = model.trie
    length = end - at
    for i in range(_RING_MASK + 1):
        costs[i] = _UNREACHED
    costs[0] = 0
    for start in range(length):
        so_far = costs[start & _RING_MASK]
        costs[start & _RING_MASK] = _UNREACHED  # for the place that is one turn further on
        node = number(data[at + start])
        stop = start + 1
        while node != NO_NODE:
            cost = trie[NODE_FIELDS * node + COST]
            if cost and so_far + cost < costs[stop & _RING_MASK]:
                costs[stop & _RING_MASK] = so_far + cost
                out[to + stop - 1] = trie[NODE_FIELDS * node + TOKEN]
            node = child_of(trie, node, data[at + stop]) if stop < length else NO_NODE
            stop += 1

    # Collect the path's tokens at the back of `out`, where they overwrite nothing that is still needed.
    first = length
    stop = length
    while stop:
        token = out[to + stop - 1]
        first -= 1
        out[to + first] = token
        stop -= model.lengths[token]
    tokens = length - first
    for i in range(tokens):
        out[to + i] = out[to + first + i]
    return tokens


class CheapestPath(NamedTuple):
    """A `ChunkModel` that takes the path of the lowest total cost."""

    trie: Ints32
    lengths: Ints32  # of each token, in bytes

    @staticmethod
    def of(vocabulary: Vocabulary) -> "CheapestPath":
        pieces = vocabulary.pieces
        costs = [entry.cost for entry in vocabulary.entries]
        return CheapestPath(build_trie(pieces, costs), np.fromiter(map(len, pieces), np.int32))

    @method
    def spell(self, data: Bytes, at: int, end: int, scratch: Ints, out: Ids, to: int) -> int:
        if end - at > LONGEST_COUNTED:
            return _spell_long(data, at, end, self, scratch, out, to)
        return _spell(data, at, end, self.trie, scratch, out, to)
