"""How strong a morpheme boundary is at each place in a word, in the grain and at the threshold that suit the corpus.

Each grain scores every place (`looks`), and the description length of the corpus's words says how many of the best
places to cut (`thresholds`). It also says which grain's cuts describe them better.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.fixed_point import ONE
from ..native.threads import shared_map
from .grains import FINE, READER, Grain
from .looks import FirstLook, SecondLook
from .scripts import SCRIPTS, scripts_of
from .signs import Tables
from .thresholds import Cutting, Sample, best_cutting
from .variety import BEGINNING, SEEN
from .words import Words

# A finer grain is chosen only if it saves this much more, in thousandths of a bit for each letter.
# In English the two grains are within 30 of each other. In Czech the reader's is over 100 behind.
_CLEARLY_BETTER = 60
_FINE_PERCENT = 120  # the smallest morphs have this many cuts for every 100 that the finest grain would make
_FEWEST_FINE = 200  # and at least this many in 1,000 places, since a short list shows too few
_OUT_OF_REACH = 2 * ONE  # above the highest score, where words have no parts
_NEVER = 20 * ONE  # the threshold for a script that the corpus lacks


class Strengths(NamedTuple):
    """For a cut before each letter, about the log of its odds, in fixed point. Above 0 is a boundary.

    The value for a word's first letter means nothing.
    """

    usual: Ints32
    fine: Ints32  # by the finest grain, with more cuts


class Boundaries:
    """What a corpus's words show. `own` has their strengths, as `strengths` would give them."""

    def __init__(
        self, words: Words, weights: Ints, most_nodes: int, threads: int, grains: Sequence[Grain] = (READER, FINE)
    ) -> None:
        """Each word has a weight, and may come again. `grains` go from coarse to fine."""
        corpus, places = words.distinct()
        self._grains = grains
        self.tables = Tables.of(corpus, most_nodes, threads)
        self._counted = corpus.first(self.tables.forward.nodes[BEGINNING, SEEN]).hashes
        firsts = self.first_looks(corpus, threads)
        self.samples = samples = Sample.each(corpus, _pooled(weights, words, corpus, places))

        def learn(index: int) -> tuple[SecondLook, Ints32, dict[int, Cutting]]:
            look = SecondLook(grains[index].second, self.tables, firsts[index], samples)
            scores = look.scores(firsts[index])
            return look, scores, {script: best_cutting(sample, scores) for script, sample in samples.items()}

        has_room = 2 * len(corpus.letters) < most_nodes
        learnt = shared_map(learn, range(len(grains)), min(len(grains), threads if has_room else 1))
        self._looks, scores, cuttings = zip(*learnt, strict=True)

        self._chosen = np.zeros(SCRIPTS, np.uint8)  # by script: which grain
        self._usual_threshold = np.full(SCRIPTS, _NEVER, np.int32)
        self._fine_threshold = np.full(SCRIPTS, _NEVER, np.int32)
        for script, sample in samples.items():
            self._settle(script, sample, scores, [each[script] for each in cuttings])
        self.own = self._from_scores(firsts[0], scores, places)

    def _settle(self, script: int, sample: Sample, scores: Sequence[Ints32], cuttings: list[Cutting]) -> None:
        """Choose the grain and the thresholds of one script."""
        chosen = 0
        for index, cutting in enumerate(cuttings):
            if cutting.saving > cuttings[chosen].saving + _CLEARLY_BETTER:
                chosen = index
        self._chosen[script] = chosen
        if cuttings[chosen].finds_morphemes:
            (self._usual_threshold[script],) = sample.thresholds(scores[chosen], cuttings[chosen].per_mille)
        else:
            (highest,) = sample.thresholds(scores[chosen], 0)
            self._usual_threshold[script] = highest + _OUT_OF_REACH
        fine = max(cuttings[-1].per_mille * _FINE_PERCENT // 100, _FEWEST_FINE)
        (self._fine_threshold[script],) = sample.thresholds(scores[-1], fine)

    def strengths(self, words: Words) -> Strengths:
        """For any words, seen before or not."""
        distinct, places = words.distinct()
        firsts = self.first_looks(distinct, 1)
        scores = [look.scores(first) for look, first in zip(self._looks, firsts, strict=True)]
        return self._from_scores(firsts[0], scores, places)

    def first_looks(self, words: Words, threads: int) -> list[FirstLook]:
        """One for each grain, at distinct words."""
        sums, parts = self.tables.weigh(words, np.array([grain.signs for grain in self._grains]), threads)
        hashes = words.hashes
        is_counted = np.searchsorted(self._counted, hashes, "right") > np.searchsorted(self._counted, hashes)
        scripts = np.repeat(scripts_of(words), np.diff(words.bounds))
        return [FirstLook(words, scores, parts, scripts, is_counted) for scores in sums]

    def _from_scores(self, first: FirstLook, scores: Sequence[Ints32], places: Ints32) -> Strengths:
        usual = np.choose(self._chosen.take(first.scripts), scores) - self._usual_threshold.take(first.scripts)
        fine = scores[-1] - self._fine_threshold.take(first.scripts)
        return Strengths(usual.take(places), fine.take(places))


def _pooled(weights: Ints, words: Words, distinct: Words, places: Ints32) -> Ints:
    """The weight of each distinct word, over all its forms. `places` is as `Words.distinct` gives it."""
    has_letters = np.diff(words.bounds) > 0
    by_first_letter = np.zeros(len(distinct.letters), np.int64)
    np.add.at(by_first_letter, places[words.bounds[:-1][has_letters]], weights[has_letters])
    return by_first_letter[distinct.bounds[:-1]]
