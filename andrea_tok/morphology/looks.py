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
# A table of the logistic function. Each step of an eighth in strength multiplies the odds by about 9/8.
_STEP = ONE // 8
_ODDS_PER_STEP = Fraction(9, 8)
_STEPS = 48  # on either side of a strength of 0
_CHANCES = np.array([int(ONE / (1 + _ODDS_PER_STEP**-step)) for step in range(-_STEPS, _STEPS + 1)], np.int32)

_SMOOTHING = 2  # added to the divisor of a mean, so that one word does not decide it
_PART_SIGNS = 8  # the first so many of the second look's weights are for `_part_signs`, the rest for `_place_signs`
_BEGINNINGS, _ENDINGS = range(2)  # the sides of a cut
_NEIGHBOURS = 2  # places on either side of one, whose chances are signs
_SIDE_LETTERS = 2  # on either side of a place, that make its surroundings
# Surroundings are told apart by some bits of their hash.
_SURROUNDINGS = 1 << 18
_SKIPPED_HASH_BITS = 8


class FirstLook(NamedTuple):
    """One grain's first scores for some words, with all else that its second look needs to know of them."""

    words: Words
    scores: Ints32  # for a cut before each letter
    parts: Ints32  # [side, letter]: the node of the word's beginning up to that cut, and of its ending
    scripts: Bytes  # of each letter's word
    is_counted: Flags  # for each word: whether it is among those that the tables learnt from

    def take(self, rows: Ints) -> tuple["FirstLook", Ints]:
        """Return the look at some of the words, and where their letters are among the old ones."""
        words, places = self.words.take(rows)
        parts = self.parts.take(places, axis=1)
        return FirstLook(words, self.scores[places], parts, self.scripts[places], self.is_counted[rows]), places


class _Summary(NamedTuple):
    """Some values, summed up for each group of places."""

    means: Ints32
    log_sums: Ints32


def chances(strengths: Ints32) -> Ints32:
    """Return the chance that each place is a boundary, in fixed point."""
    return _CHANCES.take(strengths // _STEP + _STEPS, mode="clip")


class SecondLook:
    """What the first look at a corpus teaches, weighed by one grain."""

    def __init__(self, weights: tuple[int, ...], tables: Tables, corpus: FirstLook, samples: dict[int, Ints]) -> None:
        self._weights = weights
        self._tables = tables
        self._centres = np.zeros(SCRIPTS, np.int32)  # for each script, the first score above which a place is cut
        for script, rows in samples.items():
            sample, places = corpus.words.take(rows)
            self._centres[script] = Ranking.of(sample, corpus.scores[places]).threshold(_FIRST_PER_MILLE)
        scores = self._centred(corpus)
        cut_chances = chances(scores)

        counted = corpus.words.span(0, int(np.count_nonzero(corpus.is_counted)))  # they come first
        self._lexicon = Lexicon.of(counted, scores > 0)
        self._by_surroundings = _summarise(_surroundings(corpus.words), cut_chances, _SURROUNDINGS).means
        # For each beginning and each ending, only the weighted sum of its signs is kept, to save memory.
        self._by_part = [np.zeros(len(side.attached), np.int32) for side in tables]
        for weight, (side, sign) in zip(weights[:_PART_SIGNS], self._part_signs(corpus, cut_chances), strict=True):
            self._by_part[side] += weight * sign

    def scores(self, first: FirstLook) -> Ints32:
        """Return the score of a cut before each letter, in fixed point. For a word's first letter it means nothing."""
        total: Ints32 = self._by_part[_BEGINNINGS].take(first.parts[_BEGINNINGS])
        total += self._by_part[_ENDINGS].take(first.parts[_ENDINGS])
        for weight, sign in zip(self._weights[_PART_SIGNS:], self._place_signs(first), strict=True):
            total += weight * sign
        return total // ONE

    def signs(self, corpus: FirstLook, first: FirstLook) -> Iterator[Ints32]:
        """Yield the signs that `scores` weighs, one by one, so that the weights can be fitted."""
        cut_chances = chances(self._centred(corpus))
        for side, sign in self._part_signs(corpus, cut_chances):
            yield sign.take(first.parts[side])
        yield from self._place_signs(first)

    def _centred(self, first: FirstLook) -> Ints32:
        """Return the first scores, moved so that they are above 0 where the first look cuts."""
        centred: Ints32 = first.scores - self._centres.take(first.scripts)
        return centred

    def _part_signs(self, corpus: FirstLook, cut_chances: Ints32) -> Iterator[tuple[int, Ints32]]:
        """Yield four signs of each beginning, and then four of each ending, each with its side.

        For `walk`, two say how often the first look cut after it. The other two say how often it cut, in any word,
        before the endings that `walk` takes, such as `ed` and `ing`: that is high for the stem of a paradigm.
        """
        parts = corpus.parts
        sizes = [len(by_part) for by_part in self._by_part]
        cuts = [_summarise(parts[side], cut_chances, sizes[side]) for side in (_BEGINNINGS, _ENDINGS)]
        for side, other in ((_BEGINNINGS, _ENDINGS), (_ENDINGS, _BEGINNINGS)):
            paradigms = _summarise(parts[side], cuts[other].means.take(parts[other]), sizes[side])
            yield side, cuts[side].means
            yield side, cuts[side].log_sums
            yield side, paradigms.means
            yield side, paradigms.log_sums

    def _place_signs(self, first: FirstLook) -> Iterator[Ints32]:
        """Yield the signs that depend on the whole word, for a cut before each letter."""
        scores = self._centred(first)
        cut_chances = chances(scores)
        yield scores
        yield cut_chances
        yield from _neighbours(first.words, cut_chances)
        yield self._by_surroundings.take(_surroundings(first.words))
        yield self._lexicon.signs(first.words, scores > 0, first.is_counted)


def _summarise(groups: Ints32, values: Ints32, size: int) -> _Summary:
    """Sum up the values in each of `size` groups. Those in the group UNSEEN are left out."""
    summary = _Summary(np.zeros(size, np.int32), np.zeros(size, np.int32))
    _fill_summary(groups, values, summary.means, summary.log_sums)
    return summary


@kernel
def _fill_summary(groups: Ints32, values: Ints32, means: Ints32, log_sums: Ints32) -> None:
    counts = means  # the results take the place of these two, to save memory
    sums = log_sums
    for at in range(len(groups)):
        group = groups[at]
        if group != UNSEEN:
            counts[unsigned(group)] += 1
            sums[unsigned(group)] += values[at]
    for i in range(len(counts)):
        total = number(sums[i])
        if counts[i]:
            means[i] = total // (counts[i] + _SMOOTHING)
            log_sums[i] = log2(ONE + total) - log2(number(ONE))


def _neighbours(words: Words, cut_chances: Ints32) -> Iterator[Ints32]:
    """Yield the chances of a cut one and two letters earlier, then one and two later. Outside the word they are 0."""
    is_inside = words.is_inside
    all_but_last = slice(None, -1)
    all_but_first = slice(1, None)
    for source, target in ((all_but_last, all_but_first), (all_but_first, all_but_last)):
        nearer = cut_chances
        for _ in range(_NEIGHBOURS):
            shifted = np.zeros_like(nearer)
            np.multiply(nearer[source], is_inside[source], out=shifted[target])
            yield shifted
            nearer = shifted


def _surroundings(words: Words) -> Ints32:
    """Return for each place within a word a hash of the letters on either side of it."""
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
                letter = number(words.letters[unsigned(at)]) if start <= at < stop else 0
                key = joined(key, letter)
            hashes[place] = (key >> _SKIPPED_HASH_BITS) & (_SURROUNDINGS - 1)
