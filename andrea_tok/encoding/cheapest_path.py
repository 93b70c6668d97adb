"""The cheapest way to spell one chunk with the tokens of a vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, Ints32
from ..native.jit import helper, kernel, method, number, unsigned
from ..native.strings import Strings
from ..vocabulary.entries import Vocabulary

# The tokens form a double-array trie: the child of a node by a byte is node BASE + byte, if that
# node's PARENT agrees. Nodes 0 to 255 are the single bytes. COST is 0 where no token ends.
BASE, PARENT, TOKEN, COST, NODE = 0, 1, 2, 3, 4  # PARENT holds the parent + 1, so that 0 means free
ID_BITS, START_BITS = 24, 9
_UNREACHED = 1 << 62


def _build_trie(pieces: Sequence[bytes], costs: Sequence[int]) -> Ints32:
    """The trie of a vocabulary whose entry i has the bytes pieces[i], none for a special token."""
    ids = np.array(sorted((i for i, piece in enumerate(pieces) if piece), key=pieces.__getitem__), np.int64)
    ordered = Strings.of([pieces[i] for i in ids.tolist()])
    nodes = len(ordered.data)
    trie = np.zeros(NODE * (nodes + 256 * (len(ids) + 4)), np.int32)  # the worst case; never touched
    queue = np.zeros((nodes, 4), np.int64)
    used = _fill_trie(ordered, ids, np.array(costs, np.int64), queue, trie)
    return trie[: NODE * (used + 256)].copy()


@helper
def _fits(ordered: Strings, first: int, stop: int, depth: int, base: int, trie: Ints32) -> bool:
    for i in range(first, stop):
        if trie[NODE * (base + number(ordered.data[ordered.bounds[i] + depth])) + PARENT]:
            return False
    return True


@kernel
def _fill_trie(ordered: Strings, ids: Ints, costs: Ints, queue: Ints, trie: Ints32) -> int:
    """Place nodes breadth first. A queue row is a node, its run of sorted tokens and its depth."""
    data, bounds = ordered
    node, first, stop, depth = -1, 0, len(ids), 0
    head, tail, free, used = 0, 0, 512, 512
    while True:
        base = 0
        if node >= 0 and first < stop:
            lowest = number(data[bounds[first] + depth])
            while trie[NODE * free + PARENT]:
                free += 1
            only_child = lowest == data[bounds[stop - 1] + depth]
            base = (free if only_child else max(free, used - 128)) - lowest  # an only child fills a hole
            while not _fits(ordered, first, stop, depth, base, trie):
                base += 1
            trie[NODE * node + BASE] = base
        while first < stop:
            byte, after = data[bounds[first] + depth], first + 1
            while after < stop and data[bounds[after] + depth] == byte:
                after += 1
            child = base + number(byte)
            trie[NODE * child + PARENT] = node + 1
            used = max(used, child + 1)
            if bounds[first + 1] - bounds[first] == depth + 1:
                trie[NODE * child + TOKEN], trie[NODE * child + COST] = ids[first], costs[ids[first]]
                first += 1
            queue[tail, 0], queue[tail, 1], queue[tail, 2], queue[tail, 3] = child, first, after, depth + 1
            first, tail = after, tail + 1
        if head == tail:
            return used
        node, first, stop, depth = queue[head, 0], queue[head, 1], queue[head, 2], queue[head, 3]
        head += 1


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


class CheapestPath(NamedTuple):
    """A `ChunkModel` that takes the path of the lowest total cost."""

    trie: Ints32

    @staticmethod
    def of(vocabulary: Vocabulary) -> "CheapestPath":
        return CheapestPath(_build_trie(vocabulary.pieces, [entry.cost for entry in vocabulary.entries]))

    @method
    def spell(self, data: Bytes, at: int, end: int, scratch: Ints, out: Ids, to: int) -> int:
        return _spell(data, at, end, self.trie, scratch, out, to)
