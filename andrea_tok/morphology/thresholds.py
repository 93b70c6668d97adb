"""How many of a corpus's places to cut: the share that gives its words the shortest description."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32, stable_order
from ..native.fixed_point import ONE
from .description import description_length, scored_letters
from .scripts import scripts_of
from .words import Words

# More words move the best share very little, and each is sent once for every share that is tried.
_SAMPLE_WORDS, SAMPLE_LETTERS = 10_000, 100_000
# The sample is drawn from this many of the commonest words. Among all those of a large corpus, names and misprints
# would fill it, and so few would share a stem that no cut would pay.
_COMMON_WORDS = 80_000
_PER_MILLES = (50, 80, 110, 140, 170, 200, 240, 280, 330, 380, 440)  # the shares that are tried
# These are in thousandths of a bit for each letter.
_NEARLY_BEST = 30  # the curve is flat near its top, so all the shares this near to the best have a say
_PAST_THE_TOP = 45  # once it has fallen this far, the higher shares are not tried
_NO_MORPHEMES = -100  # in a list of 500 words even true cuts save nothing, but they lose less than this


def samples_of(corpus: Words, weights: Ints) -> dict[int, Ints]:
    """For each script, the rows of a sample of its words. They must be in a random order, and each has a weight."""
    scripts = scripts_of(corpus)
    present = np.flatnonzero(np.bincount(scripts)).tolist()
    return {script: sample_of(corpus, weights, np.flatnonzero(scripts == script)) for script in present}


def sample_of(corpus: Words, weights: Ints, rows: Ints) -> Ints:
    """The first few of those `rows` that are common."""
    common = stable_order(-weights[rows])[:_COMMON_WORDS]
    drawn = rows[np.sort(common)[:_SAMPLE_WORDS]]
    return drawn[np.cumsum(corpus.bounds[drawn + 1] - corpus.bounds[drawn]) <= SAMPLE_LETTERS]


class Ranking(NamedTuple):
    """The scores of the places within some words, the highest first."""

    scores: Ints32

    @staticmethod
    def of(words: Words, scores: Ints32) -> "Ranking":
        return Ranking(np.sort(scores[words.is_inside])[::-1])

    def threshold(self, per_mille: int) -> int:
        """The score that this share of the places is above."""
        return int(self.scores[len(self.scores) * per_mille // 1000]) if len(self.scores) else 0


class Cutting(NamedTuple):
    """The best way to cut a sample by some scores."""

    ranking: Ranking
    per_mille: int  # of the places
    saving: int  # thousandths of a bit for each letter, beside no cuts at all

    @property
    def finds_morphemes(self) -> bool:
        return self.saving > _NO_MORPHEMES and len(self.ranking.scores) > 0


def best_cutting(sample: Words, scores: Ints32) -> Cutting:
    ranking = Ranking.of(sample, scores)
    is_inside = sample.is_inside
    uncut = description_length(sample, np.zeros_like(is_inside))
    savings: list[int] = []
    for per_mille in _PER_MILLES:
        saved = uncut - description_length(sample, is_inside & (scores > ranking.threshold(per_mille)))
        savings.append(1000 * saved // ONE // scored_letters(sample))
        if savings[-1] < max(savings) - _PAST_THE_TOP:
            break
    says = np.maximum(0, np.array(savings) - max(savings) + _NEARLY_BEST)
    return Cutting(ranking, int(says @ _PER_MILLES[: len(says)] // says.sum()), max(savings))
