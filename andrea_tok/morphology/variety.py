"""Successor variety (Harris, 1955): what follows each context, over the distinct words.

A context is the beginning of a word, or a run of up to three letters anywhere in one. Many
different letters follow `un` and few follow `unbel`, because a morpheme ends after `un`.
Predecessor variety is the same table for the words reversed.
"""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.fixed_point import log2
from ..native.jit import helper, inline, kernel, number, unsigned
from ..native.keys import MIX_1
from .words import MOST_LETTERS, Words

# The contexts form a trie with two roots. Node 0 stands for any context that was never seen.
UNSEEN, BEGINNING, ANYWHERE = 0, 1, 2
LONGEST_LOCAL = 3
_NODES_PER_LETTER = 2 + LONGEST_LOCAL  # at most
SHORTEST_STEM = 3  # nearly every shorter string is some word

PARENT, LETTER = 0, 1
SEEN = 2  # how often the context occurs
ENDS = 3  # how often the word ends there
VARIETY = 4  # how many different things follow: letters, and the end of the word
ENTROPY = 5  # of what follows, in fixed-point bits
ATTACHED = 6  # for a beginning: how often the rest is itself a word
COLUMNS = 7


class Variety(NamedTuple):
    slots: Ints32  # a hash table of nodes, by parent and letter
    nodes: Ints32
    means: Ints  # [root, length]: the mean entropy of the contexts that were seen more than once


def successor_variety(words: Words, most_nodes: int) -> Variety:
    """The table for some words. One that comes again counts once.

    It stops taking words at `most_nodes` contexts. They come in order of hash, so those taken are a fair sample.
    """
    room = 3 + min(_NODES_PER_LETTER * len(words.letters), most_nodes + _NODES_PER_LETTER * MOST_LETTERS)
    nodes = np.zeros((room, COLUMNS), np.int32)  # only the rows in use take memory
    slots = np.zeros(1 << max(8, min(len(words.letters), most_nodes).bit_length()), np.int32)
    table = Variety(slots, nodes, np.zeros((3, MOST_LETTERS + 2), np.int64))
    is_first = np.zeros(len(words.bounds) - 1, np.int32)
    done, used = 0, 3
    while True:
        done, used = _add_words(words, done, used, most_nodes, table, is_first)
        if done == len(is_first):
            break
        table = table._replace(slots=np.zeros(2 * len(table.slots), np.int32))
        _index(table, used)
    _count_attached(words, is_first, table)
    table = table._replace(nodes=nodes[:used])
    _summarise(table, np.zeros(used, np.int64), np.zeros((used, 2), np.int32), np.zeros_like(table.means))
    return table


def varieties(words: Words, table: Variety) -> Ints32:
    """For each letter, the variety after the beginning that it ends; 0 if that was never seen."""
    out = np.empty(len(words.letters), np.int32)
    _look_up_varieties(words, table, out)
    return out


@inline
def _slot(table: Variety, parent: int, letter: int) -> int:
    """The slot that holds a child, or the free one where it belongs."""
    slots, nodes = table.slots, table.nodes
    slot = ((parent << 21 | letter) * MIX_1 >> 32) & (len(slots) - 1)
    while True:
        node = unsigned(slots[unsigned(slot)])
        if node == UNSEEN or (nodes[node, PARENT] == parent and nodes[node, LETTER] == letter):
            return slot
        slot = (slot + 1) & (len(slots) - 1)


@helper
def child(table: Variety, parent: int, letter: int) -> int:
    return number(table.slots[unsigned(_slot(table, parent, letter))]) if parent != UNSEEN else UNSEEN


@helper
def walk(table: Variety, node: int, letters: Ints32, start: int, stop: int) -> int:
    """The node that some letters lead to."""
    while start < stop and node != UNSEEN:
        node = child(table, node, number(letters[start]))
        start += 1
    return node


@helper
def _add_path(table: Variety, node: int, letters: Ints32, start: int, stop: int, used: int) -> tuple[int, int]:
    """Count one more sight of each context on a path. Returns the last, and the nodes now in use."""
    for at in range(start, stop):
        slot = _slot(table, node, number(letters[at]))
        if table.slots[slot] == UNSEEN:
            table.slots[slot] = used
            table.nodes[used, PARENT], table.nodes[used, LETTER] = node, letters[at]
            used += 1
        node = number(table.slots[slot])
        table.nodes[node, SEEN] += 1
    return node, used


@kernel
def _add_words(words: Words, first: int, used: int, most: int, table: Variety, is_first: Ints32) -> tuple[int, int]:
    """Add words from `first` on, while the slots have room. Returns the next word and the nodes in use."""
    letters, bounds = words
    beginning, anywhere = number(BEGINNING), number(ANYWHERE)
    for word in range(first, len(is_first)):
        start, stop = bounds[word], bounds[word + 1]
        if used > most:
            break
        if 2 * (used + _NODES_PER_LETTER * (stop - start)) > len(table.slots):
            return word, used
        if start == stop or table.nodes[walk(table, beginning, letters, start, stop), ENDS]:
            continue
        is_first[word] = True
        table.nodes[BEGINNING, SEEN] += 1
        node, used = _add_path(table, beginning, letters, start, stop, used)
        table.nodes[node, ENDS] += 1
        for at in range(start, stop):
            node, used = _add_path(table, anywhere, letters, at, min(stop, at + LONGEST_LOCAL + 1), used)
            table.nodes[node, ENDS] += stop - at <= LONGEST_LOCAL
    return len(is_first), used


@kernel
def _index(table: Variety, used: int) -> None:
    for node in range(ANYWHERE + 1, used):
        table.slots[_slot(table, number(table.nodes[node, PARENT]), number(table.nodes[node, LETTER]))] = node


@kernel
def _count_attached(words: Words, is_first: Ints32, table: Variety) -> None:
    letters, bounds = words
    for word in range(len(is_first)):
        if is_first[word]:
            node = beginning = number(BEGINNING)
            for at in range(bounds[word] + 1, bounds[word + 1] - SHORTEST_STEM + 1):
                node = child(table, node, number(letters[at - 1]))
                table.nodes[node, ATTACHED] += table.nodes[walk(table, beginning, letters, at, bounds[word + 1]), ENDS]


@kernel
def _summarise(table: Variety, x_log_x: Ints, places: Ints32, weights: Ints) -> None:
    """Fill in the varieties, the entropies and their means. `places` takes each node's root and length."""
    nodes, means = table.nodes, table.means
    places[BEGINNING, 0], places[ANYWHERE, 0] = BEGINNING, ANYWHERE
    for node in range(ANYWHERE + 1, len(nodes)):
        parent, seen = nodes[node, PARENT], number(nodes[node, SEEN])
        places[node, 0], places[node, 1] = places[parent, 0], places[parent, 1] + 1
        nodes[parent, VARIETY] += 1
        x_log_x[parent] += seen * log2(seen)
    for node in range(len(nodes)):
        seen, ends = number(nodes[node, SEEN]), number(nodes[node, ENDS])
        nodes[node, VARIETY] += ends > 0
        if seen > 1:
            nodes[node, ENTROPY] = log2(seen) - (x_log_x[node] + ends * log2(max(1, ends))) // seen
            means[places[node, 0], places[node, 1]] += seen * nodes[node, ENTROPY]
            weights[places[node, 0], places[node, 1]] += seen
    for root in range(len(means)):
        for length in range(means.shape[1]):
            means[root, length] //= max(1, weights[root, length])


@kernel
def _look_up_varieties(words: Words, table: Variety, out: Ints32) -> None:
    for word in range(len(words.bounds) - 1):
        node = number(BEGINNING)
        for at in range(words.bounds[word], words.bounds[word + 1]):
            node = child(table, node, number(words.letters[at]))
            out[at] = table.nodes[node, VARIETY]
