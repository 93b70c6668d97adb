"""How strong a morpheme boundary is at each place in a word, after two looks.

The first weighs the signs of variety. The second learns from what the first made of the corpus's own words: how often
it cut after this beginning and before this ending, and whether the stem takes other good endings, as in a paradigm.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from ..native.arrays import Ints32
from ..native.fixed_point import ONE, log2_each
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
        sizes = [np.bincount(part, minlength=len(table.nodes)) for part, table in zip(parts, self.tables, strict=True)]

        def summed(side: int, values: Ints32) -> list[Ints32]:
            """For each beginning or ending, the mean of some values over its words, and the log of their sum."""
            sums = np.bincount(parts[side], values, len(sizes[side])).astype(np.int64)
            sums[UNSEEN] = 0
            return [
                column.astype(np.int32)
                for column in (sums // (sizes[side] + _SMOOTHING), log2_each(ONE + sums) - 8 * ONE)
            ]

        self._learnt = []  # [grain][side]: the signs of each node, [node, sign]
        for first in firsts:
            cuts = [summed(side, chances(first)) for side in (0, 1)]
            paradigms = [summed(side, cuts[1 - side][0].take(parts[1 - side])) for side in (0, 1)]
            self._learnt.append([np.column_stack(cuts[side] + paradigms[side]) for side in (0, 1)])
        self._weighed = [
            [
                signs @ weights
                for signs, weights in zip(
                    learnt, np.array(grain.second[_OF_NODES], np.int32).reshape(2, -1), strict=True
                )
            ]
            for grain, learnt in zip(grains, self._learnt, strict=True)
        ]
        self.own = self._second_look(words, firsts, parts)

    def strengths(self, words: Words) -> list[Ints32]:
        """For each grain and letter, the strength of a cut before it, in fixed point; above 0 is a boundary.

        The value for a word's first letter means nothing.
        """
        return self._second_look(words, *self._first_look(words, 1))

    def second_signs(self, words: Words, grain: int) -> Iterator[Ints32]:
        """Those that `Grain.second` weighs, for fitting it."""
        firsts, parts = self._first_look(words, 1)
        yield firsts[grain]
        yield from (sign.take(part) for part, signs in zip(parts, self._learnt[grain], strict=True) for sign in signs.T)
        yield from _neighbours(words, firsts[grain])

    def _first_look(self, words: Words, threads: int) -> tuple[Ints32, Ints32]:
        sums, parts = self.tables.weigh(words, np.array([grain.signs for grain in self._grains]), threads)
        sums += np.array([[grain.bias] for grain in self._grains], np.int32)
        return sums, parts

    def _second_look(self, words: Words, firsts: Ints32, parts: Ints32) -> list[Ints32]:
        strengths = []
        for grain, first, (beginnings, endings) in zip(self._grains, firsts, self._weighed, strict=True):
            total = grain.second[_OF_FIRST] * first + beginnings.take(parts[0]) + endings.take(parts[1])
            for weight, neighbour in zip(grain.second[_OF_NEIGHBOURS], _neighbours(words, first), strict=True):
                total += weight * neighbour
            strengths.append(total // ONE + grain.second[_BIAS])
        return strengths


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
