"""How strong a morpheme boundary is at each place in a word, after two looks.

The first weighs the signs of variety. The second learns from what the first made of the corpus's own words: how often
it cut after this beginning and before this ending, and whether the stem takes other good endings, as in a paradigm.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from ..native.arrays import Ints32
from ..native.fixed_point import ONE, log2
from ..native.jit import kernel, number, unsigned
from ..native.threads import shared_map
from .grains import FINE, READER, Grain
from .signs import Tables
from .variety import UNSEEN
from .words import Words

_STEPS = 48  # of an eighth, on either side of a strength of 0
# Each step multiplies the odds by about 9/8.
_CHANCES = np.array([int(ONE / (1 + Fraction(8, 9) ** step)) for step in range(-_STEPS, _STEPS + 1)], np.int32)
_SMOOTHING = 2
_OF_FIRST, _OF_NODES, _OF_NEIGHBOURS, _BIAS = 0, slice(1, 9), slice(9, 13), 13  # places in `Grain.second`


def chances(strengths: Ints32) -> Ints32:
    """That a place is a boundary, in fixed point."""
    return _CHANCES.take(strengths // (ONE // 8) + _STEPS, mode="clip")


class Boundaries:
    """What a corpus's words show. `own` has their strengths, as `strengths` would give them."""

    def __init__(self, words: Words, most_nodes: int, threads: int, grains: Sequence[Grain] = (READER, FINE)) -> None:
        self.tables, self._grains = Tables.of(words, most_nodes, threads), grains
        firsts, parts = self._first_look(words, threads)

        def learn(index: int) -> tuple[list[Ints32], Ints32]:
            grain, sums = grains[index], [np.zeros(len(table.nodes), np.int32) for table in self.tables]
            signs = self._node_signs(firsts[index], parts)
            for weight, (side, sign) in zip(grain.second[_OF_NODES], signs, strict=True):
                sums[side] += weight * sign
            return sums, _second_look(grain, sums, words, firsts[index], parts)

        has_room = 2 * len(words.letters) < most_nodes
        learnt = shared_map(learn, range(len(grains)), min(len(grains), threads if has_room else 1))
        self._weighed = [sums for sums, _ in learnt]  # [grain][side]: for each node, the weighted sum of its signs
        self.own = [strengths for _, strengths in learnt]

    def _node_signs(self, first: Ints32, parts: Ints32) -> Iterator[tuple[int, Ints32]]:
        """For the beginnings and then the endings: the mean over their words, and the log of the sum, of two things.

        One is the chance of a cut there. The other is the mean of that chance for the rest of the word.
        """
        sizes = [len(table.nodes) for table in self.tables]
        cuts = [_summed(parts[side], chances(first), sizes[side]) for side in (0, 1)]
        for side, other in ((0, 1), (1, 0)):
            paradigms = _summed(parts[side], cuts[other][0].take(parts[other]), sizes[side])
            yield from ((side, sign) for sign in (*cuts[side], *paradigms))

    def strengths(self, words: Words) -> list[Ints32]:
        """For each grain and letter, the strength of a cut before it, in fixed point; above 0 is a boundary.

        The value for a word's first letter means nothing.
        """
        firsts, parts = self._first_look(words, 1)
        each = zip(self._grains, self._weighed, firsts, strict=True)
        return [_second_look(grain, weighed, words, first, parts) for grain, weighed, first in each]

    def second_signs(self, corpus: Words, words: Words) -> Iterator[Ints32]:
        """Those that `second` weighs in the first grain, for fitting it. `corpus` is what was learnt from."""
        (own, *_), own_parts = self._first_look(corpus, 1)
        (first, *_), parts = self._first_look(words, 1)
        yield first
        yield from (sign.take(parts[side]) for side, sign in self._node_signs(own, own_parts))
        yield from _neighbours(words, first)

    def _first_look(self, words: Words, threads: int) -> tuple[Ints32, Ints32]:
        sums, parts = self.tables.weigh(words, np.array([grain.signs for grain in self._grains]), threads)
        sums += np.array([[grain.bias] for grain in self._grains], np.int32)
        return sums, parts


def _second_look(grain: Grain, weighed: list[Ints32], words: Words, first: Ints32, parts: Ints32) -> Ints32:
    total: Ints32 = grain.second[_OF_FIRST] * first + weighed[0].take(parts[0]) + weighed[1].take(parts[1])
    for weight, neighbour in zip(grain.second[_OF_NEIGHBOURS], _neighbours(words, first), strict=True):
        total += weight * neighbour
    return total // ONE + grain.second[_BIAS]


def _summed(nodes: Ints32, values: Ints32, size: int) -> Ints32:
    """For each node, the mean of its values and the log of their sum."""
    sums = np.zeros((2, size), np.int32)
    _add_and_finish(nodes, values, sums[0], sums[1])
    return sums


@kernel
def _add_and_finish(nodes: Ints32, values: Ints32, means: Ints32, logs: Ints32) -> None:
    """`means` first holds the counts, and `logs` the sums."""
    for at in range(len(nodes)):
        if nodes[at] != UNSEEN:
            means[unsigned(nodes[at])] += 1
            logs[unsigned(nodes[at])] += values[at]
    for node in range(len(means)):
        total = number(logs[node])
        means[node], logs[node] = total // (means[node] + _SMOOTHING), log2(ONE + total) - log2(number(ONE))


def _neighbours(words: Words, strengths: Ints32) -> Iterator[Ints32]:
    """The chances of a cut one and two letters to either side, within the word."""
    is_inside = np.ones(len(strengths) + 1, np.bool_)
    is_inside[words.bounds] = False
    own, is_inside = chances(strengths), is_inside[:-1]
    for source, target in ((slice(-1), slice(1, None)), (slice(1, None), slice(-1))):
        near = own
        for _ in range(2):
            moved = np.zeros_like(own)
            np.multiply(near[source], is_inside[source], out=moved[target])
            yield (near := moved)
