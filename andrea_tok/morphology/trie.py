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

UNSEEN = 0  # the node of any string that was never added. It is its own child
ROOT = 1
Step: TypeAlias = Callable[[Ints32, Ints32], Ints32]  # from parents and letters to children
_LETTER_BITS = 21  # of a code point
_AT_ONCE = 256  # steps, whose slots are fetched before any is looked at
_FIRST_SLOTS = 256
_MOST_FULL = 2 / 3  # the share of the slots in use at which the table grows
_SLOTS_PER_NODE = 3  # at least, just after it has grown
_PARENT, _LETTER = range(2)  # the rows of a trie's edges


class Trie:
    """Nodes are numbered as they come, so a parent is before its children."""

    def __init__(self) -> None:
        self.size = ROOT + 1
        self._slots = np.zeros(_FIRST_SLOTS, np.int64)
        self._edges = np.zeros((2, _FIRST_SLOTS), np.int32)

    @property
    def parents(self) -> Ints32:
        return self._edges[_PARENT, : self.size]

    @property
    def letters(self) -> Ints32:
        """The last letter of each node's string."""
        return self._edges[_LETTER, : self.size]

    def find(self, parents: Ints32, letters: Ints32) -> Ints32:
        """Return each parent's child by its letter, or UNSEEN."""
        return self._children(parents, letters, may_add=False)

    def walk(self, words: Words) -> Ints32:
        """Return for each letter the node of its word up to and with it. For a few words it beats `find`."""
        nodes = np.empty(len(words.letters), np.int32)
        _walk(words, self._slots, nodes)
        return nodes

    def add(self, parents: Ints32, letters: Ints32) -> Ints32:
        """Return each parent's child by its letter, and make those that are missing."""
        most_nodes = self.size + len(parents)
        if most_nodes > len(self._slots) * _MOST_FULL:
            self._grow(_SLOTS_PER_NODE * most_nodes)
        return self._children(parents, letters, may_add=True)

    def _grow(self, fewest_slots: int) -> None:
        """Add all the nodes again, to a larger table. They come in the same order, so they keep their numbers."""
        parents = self.parents[ROOT + 1 :]
        letters = self.letters[ROOT + 1 :]
        self.size = ROOT + 1
        self._slots = np.zeros(1 << fewest_slots.bit_length(), np.int64)
        self._edges = np.zeros((2, len(self._slots)), np.int32)  # only the part in use takes memory
        self._children(parents, letters, may_add=True)

    def _children(self, parents: Ints32, letters: Ints32, may_add: bool) -> Ints32:
        children = np.empty(len(parents), np.int32)
        size = _step(parents, letters, may_add, self._slots, self._edges, self.size, children)
        if may_add:
            self.size = size
        return children


@inline
def _edge_key(parent: int, letter: int) -> int:
    """Return the hash key of a step. All steps from UNSEEN have the same one, so that they touch one slot."""
    return joined(number(parent) << _LETTER_BITS, number(letter) * (parent != UNSEEN))


@kernel
def _step(parents: Ints32, letters: Ints32, may_add: bool, slots: Ints, edges: Ints32, size: int, out: Ints32) -> int:
    """Write each parent's child to `out`, and return the new number of nodes."""
    for first in range(0, len(parents), _AT_ONCE):
        stop = min(first + _AT_ONCE, len(parents))
        for i in range(first, stop):
            fetch_slot(slots, _edge_key(parents[unsigned(i)], letters[unsigned(i)]))
        for i in range(first, stop):
            parent = parents[unsigned(i)]
            letter = letters[unsigned(i)]
            key = _edge_key(parent, letter)
            slot = slot_for(slots, key)
            if may_add and not slots[slot] and parent != UNSEEN:
                slots[slot] = (key & ~NUMBER_MASK) | size
                edges[_PARENT, unsigned(size)] = parent
                edges[_LETTER, unsigned(size)] = letter
                size += 1
            out[unsigned(i)] = slots[slot] & NUMBER_MASK
    return size


@kernel
def _walk(words: Words, slots: Ints, nodes: Ints32) -> None:
    for word in range(len(words.bounds) - 1):
        node = number(ROOT)
        for at in range(words.bounds[word], words.bounds[word + 1]):
            slot = slot_for(slots, _edge_key(node, words.letters[unsigned(at)]))
            node = slots[slot] & NUMBER_MASK
            nodes[at] = node
