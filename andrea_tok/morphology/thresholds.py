"""How many of a corpus's places to cut: the share that gives its words the shortest description."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32, stable_order
from ..native.fixed_point import ONE
from .description import description_length, scored_letters
from .scripts import scripts_of
from .words import Words

# More words move the best share very little, and each is sent once for every share that is tried.
_SAMPLE_WORDS = 10_000
SAMPLE_LETTERS = 100_000
# The sample is drawn from this many of the commonest words. Among all those of a large corpus, names and misprints
# would fill it, and so few would share a stem that no cut would pay.
_COMMON_WORDS = 80_000
_PER_MILLES = (50, 80, 110, 140, 170, 200, 240, 280, 330, 380, 440)  # the shares that are tried
# These are in thousandths of a bit for each letter.
_NEARLY_BEST = 30  # the curve is flat near its top, so all the shares this near to the best are averaged
_PAST_THE_TOP = 45  # once it has fallen this far, the higher shares are not tried
_NO_MORPHEMES = -100  # in a list of 500 words even true cuts save nothing, but they lose less than this


def samples_of(corpus: Words, weights: Ints) -> dict[int, Ints]:
    """Return the rows of a sample of each script's words. The words must be in a random order."""
    scripts = scripts_of(corpus)
    present = np.flatnonzero(np.bincount(scripts)).tolist()
    return {script: sample_of(corpus, weights, np.flatnonzero(scripts == script)) for script in present}


def sample_of(corpus: Words, weights: Ints, rows: Ints) -> Ints:
    """Return the first few of those `rows` that are common, by their weights."""
    common = stable_order(-weights[rows])[:_COMMON_WORDS]
    drawn = rows[np.sort(common)[:_SAMPLE_WORDS]]
    lengths = corpus.bounds[drawn + 1] - corpus.bounds[drawn]
    return drawn[np.cumsum(lengths) <= SAMPLE_LETTERS]


class Ranking(NamedTuple):
    """The scores of the places within some words, the highest first."""

    scores: Ints32

    @staticmethod
    def of(words: Words, scores: Ints32) -> "Ranking":
        return Ranking(np.sort(scores[words.is_inside])[::-1])

    def threshold(self, per_mille: int) -> int:
        """Return the score that this share of the places is above."""
        if not len(self.scores):
            return 0
        return int(self.scores[len(self.scores) * per_mille // 1000])


class Cutting(NamedTuple):
    """The best way to cut a sample by some scores."""

    ranking: Ranking
    per_mille: int  # of the places
    saving: int  # thousandths of a bit for each letter, compared with no cuts at all

    @property
    def finds_morphemes(self) -> bool:
        return self.saving > _NO_MORPHEMES and len(self.ranking.scores) > 0


def best_cutting(sample: Words, scores: Ints32) -> Cutting:
    """Try cutting a growing share of the places, those that score highest, and find the share that saves most bits."""
    ranking = Ranking.of(sample, scores)
    is_inside = sample.is_inside
    uncut = description_length(sample, np.zeros_like(is_inside))
    savings: list[int] = []
    for per_mille in _PER_MILLES:
        is_cut = is_inside & (scores > ranking.threshold(per_mille))
        saved_bits = uncut - description_length(sample, is_cut)
        saving = 1000 * saved_bits // ONE // scored_letters(sample)
        savings.append(saving)
        if saving < max(savings) - _PAST_THE_TOP:
            break
    return Cutting(ranking, _mean_of_the_best_shares(savings), max(savings))


def _mean_of_the_best_shares(savings: list[int]) -> int:
    """Return a mean of the shares that were tried. The nearer one's saving is to the best, the more it weighs."""
    shortfalls = max(savings) - np.array(savings)
    weights = np.maximum(0, _NEARLY_BEST - shortfalls)
    tried = np.array(_PER_MILLES[: len(savings)])
    return int((weights * tried).sum() // weights.sum())
