"""The tokens as a double-array trie: the child of a node by a byte is node BASE + byte, if that node's PARENT agrees.

Nodes 0 to 255 are the single bytes. COST is 0 where no token ends.
"""

from collections.abc import Sequence

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.jit import helper, inline, kernel, number, unsigned
from ..native.strings import Strings

BASE, PARENT, TOKEN, COST, NODE = 0, 1, 2, 3, 4  # PARENT holds the parent + 1, so that 0 means free


@inline
def child_of(trie: Ints32, node: int, byte: int) -> int:
    """The node one byte on, or -1."""
    child = trie[unsigned(NODE * node + BASE)] + number(byte)
    return number(child) if trie[unsigned(NODE * child + PARENT)] == node + 1 else -1


def build_trie(pieces: Sequence[bytes], costs: Sequence[int]) -> Ints32:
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
