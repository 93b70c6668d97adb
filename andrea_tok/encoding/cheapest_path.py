"""The cheapest way to spell one chunk with the tokens of a vocabulary."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, Ints32
from ..native.jit import helper, method, number, unsigned
from ..splitting.rules import LONGEST_COUNTED
from ..vocabulary.entries import LONGEST_SEGMENT, Vocabulary
from .trie import BASE, COST, NODE, PARENT, TOKEN, build_trie, child_of

ID_BITS, START_BITS = 24, 9
_UNREACHED = 1 << 62


@helper
def _spell(data: Bytes, at: int, end: int, trie: Ints32, best: Ints, out: Ids, to: int) -> int:
    """Write the ids of one chunk at out[to:], and return how many there are.

    best[i] packs the cost of reaching byte i, the start of the last token and its id, in that order.
    So one `min` takes the cheapest path and, on a tie, the longest last token.
    """
    length = end - at
    best[0] = 0
    for i in range(length):
        best[i + 1] = _UNREACHED
    for start in range(length):
        so_far = (best[start] >> (ID_BITS + START_BITS) << START_BITS | start) << ID_BITS
        node, stop = number(data[unsigned(at + start)]), start + 1
        while True:
            cost = number(trie[unsigned(NODE * node + COST)])
            reach = so_far + (cost << (ID_BITS + START_BITS)) + trie[unsigned(NODE * node + TOKEN)]
            best[unsigned(stop)] = min(best[unsigned(stop)], reach if cost else _UNREACHED)
            if stop == length:
                break
            child = trie[unsigned(NODE * node + BASE)] + number(data[unsigned(at + stop)])
            if trie[unsigned(NODE * child + PARENT)] != node + 1:
                break
            node, stop = child, stop + 1

    tokens, stop = 0, length
    while stop:
        tokens, stop = tokens + 1, best[stop] >> ID_BITS & ((1 << START_BITS) - 1)
    stop = length
    for i in range(tokens):
        out[to + tokens - 1 - i] = best[stop] & ((1 << ID_BITS) - 1)
        stop = best[stop] >> ID_BITS & ((1 << START_BITS) - 1)
    return tokens


@helper
def _spell_long(data: Bytes, at: int, end: int, model: "CheapestPath", best: Ints, out: Ids, to: int) -> int:
    """`_spell` for a chunk of any length. `best` is a ring of costs, and `out` first holds each place's last token."""
    trie, lengths, length, ring = model.trie, model.lengths, end - at, LONGEST_SEGMENT
    for i in range(ring + 1):
        best[i] = _UNREACHED if i else 0
    for start in range(length):
        so_far, best[start & ring] = best[start & ring], _UNREACHED
        node, stop = number(data[at + start]), start + 1
        while node >= 0:
            cost = trie[NODE * node + COST]
            if cost and so_far + cost < best[stop & ring]:
                best[stop & ring], out[to + stop - 1] = so_far + cost, trie[NODE * node + TOKEN]
            node, stop = child_of(trie, node, data[at + stop]) if stop < length else -1, stop + 1
    first, stop = length, length
    while stop:
        first, token = first - 1, out[to + stop - 1]
        out[to + first], stop = token, stop - lengths[token]
    for i in range(length - first):
        out[to + i] = out[to + first + i]
    return length - first


class CheapestPath(NamedTuple):
    """A `ChunkModel` that takes the path of the lowest total cost."""

    trie: Ints32
    lengths: Ints32

    @staticmethod
    def of(vocabulary: Vocabulary) -> "CheapestPath":
        pieces, costs = vocabulary.pieces, [entry.cost for entry in vocabulary.entries]
        return CheapestPath(build_trie(pieces, costs), np.fromiter(map(len, pieces), np.int32))

    @method
    def spell(self, data: Bytes, at: int, end: int, scratch: Ints, out: Ids, to: int) -> int:
        if end - at > LONGEST_COUNTED:
            return _spell_long(data, at, end, self, scratch, out, to)
        return _spell(data, at, end, self.trie, scratch, out, to)
