"""A trie that takes whole arrays of steps at once.

One walk down a trie waits for memory at every step. Many walks side by side do not: their steps are fetched ahead.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.jit import inline, kernel, number, unsigned
from .numbering import NUMBER_MASK, fetch_slot, joined, slot_for
from .words import Words

UNSEEN, ROOT = 0, 1  # node 0 stands for any string that was never added, and is its own child
Step: TypeAlias = Callable[[Ints32, Ints32], Ints32]  # from parents and letters to children
_LETTER_BITS = 21
_AT_ONCE = 256  # steps, whose slots are fetched before any is looked at


class Trie:
    """Nodes are numbered as they come, so a parent is before its children."""

    def __init__(self) -> None:
        self.size = ROOT + 1
        self._slots = np.zeros(_AT_ONCE, np.int64)
        self._edges = np.zeros((2, _AT_ONCE), np.int32)

    @property
    def parents(self) -> Ints32:
        return self._edges[0, : self.size]

    @property
    def letters(self) -> Ints32:
        """The last one of each node's string."""
        return self._edges[1, : self.size]

    def find(self, parents: Ints32, letters: Ints32) -> Ints32:
        return self._children(parents, letters, False)

    def walk(self, words: Words) -> Ints32:
        """For each letter, the node of its word up to and with it. For a few words, this is quicker than steps."""
        nodes = np.empty(len(words.letters), np.int32)
        _walk(words, self._slots, nodes)
        return nodes

    def add(self, parents: Ints32, letters: Ints32) -> Ints32:
        """Like `find`, where a child that is missing is made."""
        most = self.size + len(parents)
        if 3 * most > 2 * len(self._slots):
            old_parents, old_letters = self.parents[ROOT + 1 :], self.letters[ROOT + 1 :]
            self.size = ROOT + 1
            self._slots = np.zeros(1 << (3 * most).bit_length(), np.int64)
            self._edges = np.zeros((2, len(self._slots)), np.int32)  # only the part in use takes memory
            self._children(old_parents, old_letters, True)
        return self._children(parents, letters, True)

    def _children(self, parents: Ints32, letters: Ints32, may_add: bool) -> Ints32:
        children = np.empty(len(parents), np.int32)
        size = _step(parents, letters, may_add, self._slots, self._edges, self.size, children)
        if may_add:
            self.size = size
        return children


@inline
def _key(parent: int, letters: Ints32, i: int) -> int:
    """All steps from UNSEEN have one key, so that they touch one slot."""
    return joined(parent << _LETTER_BITS, number(letters[unsigned(i)]) * (parent != UNSEEN))


@kernel
def _step(parents: Ints32, letters: Ints32, may_add: bool, slots: Ints, edges: Ints32, size: int, out: Ints32) -> int:
    """Returns the new size."""
    for first in range(0, len(parents), _AT_ONCE):
        stop = min(first + _AT_ONCE, len(parents))
        for i in range(first, stop):
            fetch_slot(slots, _key(number(parents[unsigned(i)]), letters, i))
        for i in range(first, stop):
            key = _key(number(parents[unsigned(i)]), letters, i)
            slot = slot_for(slots, key)
            if may_add and not slots[slot] and parents[unsigned(i)] != UNSEEN:
                slots[slot] = key & ~NUMBER_MASK | size
                edges[0, unsigned(size)] = parents[unsigned(i)]
                edges[1, unsigned(size)] = letters[unsigned(i)]
                size += 1
            out[unsigned(i)] = slots[slot] & NUMBER_MASK
    return size


@kernel
def _walk(words: Words, slots: Ints, nodes: Ints32) -> None:
    for word in range(len(words.bounds) - 1):
        node = number(ROOT)
        for at in range(words.bounds[word], words.bounds[word + 1]):
            node = slots[slot_for(slots, _key(node, words.letters, at))] & NUMBER_MASK
            nodes[at] = node
