"""One grain's score for a cut at each place in a word, after two looks.

The first weighs the signs of variety. The second learns from what the first made of the corpus's own words: how often
it cut after this beginning and before this ending, whether the stem takes other good endings, as in a paradigm, and
whether the parts are morphs of other words. A score only ranks the places: `thresholds` decides how many are cuts.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Flags, Ints, Ints32
from ..native.fixed_point import ONE, log2
from ..native.jit import kernel, number, unsigned
from .lexicon import Lexicon
from .numbering import joined
from .scripts import SCRIPTS
from .signs import Tables
from .thresholds import Ranking
from .trie import UNSEEN
from .words import Words

# The first look cuts this share of the places in any corpus. Its scores rise and fall with the size of the corpus and
# with the language, and the second look's weights would else fit only the one that they were fitted on.
_FIRST_PER_MILLE = 120
_STEPS = 48  # of an eighth, on either side of a strength of 0
# Each step multiplies the odds by about 9/8.
_CHANCES = np.array([int(ONE / (1 + Fraction(8, 9) ** step)) for step in range(-_STEPS, _STEPS + 1)], np.int32)
_SMOOTHING = 2
_PART_SIGNS = 8  # the first so many of the second look's weights
_SIDE_LETTERS = 2  # on either side of a place, that make its surroundings
_SURROUNDING_BITS = 18


class FirstLook(NamedTuple):
    words: Words
    scores: Ints32  # for a cut before each letter
    parts: Ints32  # [side, letter]: the node of the word's beginning up to that cut, and of its ending
    scripts: Bytes  # of each letter's word
    is_counted: Flags  # for each word: whether it is among those that the tables learnt from

    def take(self, rows: Ints) -> tuple["FirstLook", Ints]:
        """At some of the words; and where their letters are among the old ones."""
        words, places = self.words.take(rows)
        parts = self.parts.take(places, axis=1)
        return FirstLook(words, self.scores[places], parts, self.scripts[places], self.is_counted[rows]), places


def chances(strengths: Ints32) -> Ints32:
    """That a place is a boundary, in fixed point."""
    return _CHANCES.take(strengths // (ONE // 8) + _STEPS, mode="clip")


class SecondLook:
    """What the first look at a corpus teaches, weighed by one grain."""

    def __init__(self, weights: tuple[int, ...], tables: Tables, corpus: FirstLook, samples: dict[int, Ints]) -> None:
        self._weights = weights
        self._tables = tables
        self._centres = np.zeros(SCRIPTS, np.int32)
        for script, rows in samples.items():
            sample, places = corpus.words.take(rows)
            self._centres[script] = Ranking.of(sample, corpus.scores[places]).threshold(_FIRST_PER_MILLE)
        scores = self._centred(corpus)
        cut_chances = chances(scores)

        counted = corpus.words.span(0, int(np.count_nonzero(corpus.is_counted)))
        self._lexicon = Lexicon.of(counted, scores > 0)
        self._by_surroundings = _summed(_surroundings(corpus.words), cut_chances, 1 << _SURROUNDING_BITS)[0]
        self._by_part = [np.zeros(len(side.attached), np.int32) for side in tables]  # summed at once, to save memory
        for weight, (side, sign) in zip(weights[:_PART_SIGNS], self._part_signs(corpus, cut_chances), strict=True):
            self._by_part[side] += weight * sign

    def scores(self, first: FirstLook) -> Ints32:
        """For a cut before each letter, in fixed point. The value for a word's first letter means nothing."""
        total: Ints32 = self._by_part[0].take(first.parts[0]) + self._by_part[1].take(first.parts[1])
        for weight, sign in zip(self._weights[_PART_SIGNS:], self._place_signs(first), strict=True):
            total += weight * sign
        return total // ONE

    def signs(self, corpus: FirstLook, first: FirstLook) -> Iterator[Ints32]:
        """Those that `scores` weighs, for fitting the weights."""
        cut_chances = chances(self._centred(corpus))
        yield from (sign.take(first.parts[side]) for side, sign in self._part_signs(corpus, cut_chances))
        yield from self._place_signs(first)

    def _centred(self, first: FirstLook) -> Ints32:
        """Above 0 where the first look cuts."""
        centred: Ints32 = first.scores - self._centres.take(first.scripts)
        return centred

    def _part_signs(self, corpus: FirstLook, cut_chances: Ints32) -> Iterator[tuple[int, Ints32]]:
        """For the beginnings and then the endings: the mean over their words, and the log of the sum, of two things.

        One is the chance of a cut there. The other is the mean of that chance for the rest of the word.
        """
        sizes = [len(by_part) for by_part in self._by_part]
        cuts = [_summed(corpus.parts[side], cut_chances, sizes[side]) for side in (0, 1)]
        for side, other in ((0, 1), (1, 0)):
            paradigms = _summed(corpus.parts[side], cuts[other][0].take(corpus.parts[other]), sizes[side])
            yield from ((side, sign) for sign in (*cuts[side], *paradigms))

    def _place_signs(self, first: FirstLook) -> Iterator[Ints32]:
        scores = self._centred(first)
        cut_chances = chances(scores)
        yield scores
        yield cut_chances
        yield from _neighbours(first.words, cut_chances)
        yield self._by_surroundings.take(_surroundings(first.words))
        yield self._lexicon.signs(first.words, scores > 0, first.is_counted)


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
        if means[node]:
            means[node] = total // (means[node] + _SMOOTHING)
            logs[node] = log2(ONE + total) - log2(number(ONE))


def _neighbours(words: Words, own: Ints32) -> Iterator[Ints32]:
    """The chances of a cut one and two letters to either side, within the word."""
    is_inside = words.is_inside
    for source, target in ((slice(-1), slice(1, None)), (slice(1, None), slice(-1))):
        near = own
        for _ in range(2):
            moved = np.zeros_like(own)
            np.multiply(near[source], is_inside[source], out=moved[target])
            yield (near := moved)


def _surroundings(words: Words) -> Ints32:
    """For each place within a word, a hash of the letters on either side of it."""
    hashes = np.zeros(len(words.letters), np.int32)
    _hash_surroundings(words, hashes)
    return hashes


@kernel
def _hash_surroundings(words: Words, hashes: Ints32) -> None:
    for word in range(len(words.bounds) - 1):
        start = words.bounds[word]
        stop = words.bounds[word + 1]
        for place in range(start + 1, stop):
            key = 0
            for at in range(place - _SIDE_LETTERS, place + _SIDE_LETTERS):
                key = joined(key, number(words.letters[unsigned(at)]) if start <= at < stop else 0)
            hashes[place] = key >> 8 & ((1 << _SURROUNDING_BITS) - 1)
