"""The tokens as a double-array trie: the child of a node by a byte is node BASE + byte, if that node's PARENT agrees.

The trie is one flat array, and a node's field is trie[NODE_FIELDS * node + field]. Nodes 0 to 255 are the single bytes.
"""

from collections.abc import Sequence

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.jit import helper, inline, kernel, number, unsigned
from ..native.strings import Strings
from ..vocabulary.entries import BYTES

# The fields of a node.
BASE = 0
PARENT = 1  # the parent + 1, so that 0 means free
TOKEN = 2  # the id of the token that ends here
COST = 3  # 0 where no token ends
NODE_FIELDS = 4  # fields in all
NO_NODE = -1

_ROOT = -1  # it is not stored: its BASE is 0
_FIRST_PLACED = 2 * BYTES  # so that no BASE reaches down to the single bytes, whose PARENT reads as free
_LOOK_BACK = 128  # nodes before the last in use, from which a place is sought for several children
_SPARE_BLOCKS = 4  # of BYTES nodes: those below _FIRST_PLACED, and room to probe past the last
# A node that waits for its children has a run of the sorted tokens, which share its `depth` bytes.
_WAITING_NODE, _FIRST, _STOP, _DEPTH = range(4)
_QUEUE_COLUMNS = 4


@inline
def child_of(trie: Ints32, node: int, byte: int) -> int:
    """Return the node one byte on, or NO_NODE."""
    child = trie[unsigned(NODE_FIELDS * node + BASE)] + number(byte)
    return number(child) if trie[unsigned(NODE_FIELDS * child + PARENT)] == node + 1 else NO_NODE


def build_trie(pieces: Sequence[bytes], costs: Sequence[int]) -> Ints32:
    """Build the trie of a vocabulary whose entry i has the bytes pieces[i], none for a special token."""
    ids = [token for token, piece in enumerate(pieces) if piece]
    ids.sort(key=pieces.__getitem__)
    ordered = Strings.of([pieces[token] for token in ids])
    most_nodes = len(ordered.data)
    worst_case = most_nodes + BYTES * (len(ids) + _SPARE_BLOCKS)  # what is never touched takes no memory
    trie = np.zeros(NODE_FIELDS * worst_case, np.int32)
    queue = np.zeros((most_nodes, _QUEUE_COLUMNS), np.int64)
    used = _fill_trie(ordered, np.array(ids, np.int64), np.array(costs, np.int64), queue, trie)
    return trie[: NODE_FIELDS * (used + BYTES)].copy()  # a search may probe that far past the last node


@inline
def _byte_of(ordered: Strings, i: int, depth: int) -> int:
    return number(ordered.data[ordered.bounds[i] + depth])


@helper
def _free_base(ordered: Strings, first: int, stop: int, depth: int, lowest_child: int, trie: Ints32) -> int:
    """Return the lowest BASE at which all the children of a node are free, and none is below `lowest_child`."""
    base = lowest_child - _byte_of(ordered, first, depth)
    i = first
    while i < stop:
        if trie[NODE_FIELDS * (base + _byte_of(ordered, i, depth)) + PARENT]:
            base += 1
            i = first
        else:
            i += 1
    return base


@kernel
def _fill_trie(ordered: Strings, ids: Ints, costs: Ints, queue: Ints, trie: Ints32) -> int:
    """Place the nodes breadth first, and return how far the trie is used."""
    node = number(_ROOT)
    first = number(0)
    stop = len(ids)
    depth = number(0)
    head = 0
    tail = 0
    first_free = number(_FIRST_PLACED)
    used = number(_FIRST_PLACED)
    while True:
        base = 0
        if node != _ROOT and first < stop:
            while trie[NODE_FIELDS * first_free + PARENT]:
                first_free += 1
            has_one_child = _byte_of(ordered, first, depth) == _byte_of(ordered, stop - 1, depth)
            lowest_child = first_free if has_one_child else max(first_free, used - _LOOK_BACK)  # one fits any hole
            base = _free_base(ordered, first, stop, depth, lowest_child, trie)
            trie[NODE_FIELDS * node + BASE] = base

        while first < stop:  # once for each child
            byte = _byte_of(ordered, first, depth)
            child_stop = first + 1
            while child_stop < stop and _byte_of(ordered, child_stop, depth) == byte:
                child_stop += 1
            child = base + byte
            trie[NODE_FIELDS * child + PARENT] = node + 1
            used = max(used, child + 1)
            if ordered.bounds[first + 1] - ordered.bounds[first] == depth + 1:  # a token ends at the child
                trie[NODE_FIELDS * child + TOKEN] = ids[first]
                trie[NODE_FIELDS * child + COST] = costs[ids[first]]
                first += 1
            queue[tail, _WAITING_NODE] = child
            queue[tail, _FIRST] = first
            queue[tail, _STOP] = child_stop
            queue[tail, _DEPTH] = depth + 1
            tail += 1
            first = child_stop

        if head == tail:
            return used
        node = queue[head, _WAITING_NODE]
        first = queue[head, _FIRST]
        stop = queue[head, _STOP]
        depth = queue[head, _DEPTH]
        head += 1
