"""How many of a corpus's places to cut: the share that gives its words the shortest description."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import ONE
from .description import description_length, scored_letters
from .scripts import scripts_of
from .words import Words

# More words move the best share very little, and each is sent once for every share that is tried.
_SAMPLE_WORDS, _SAMPLE_LETTERS = 10_000, 100_000
# The sample is drawn from this many of the commonest words. Among all those of a large corpus, names and misprints
# would fill it, and so few would share a stem that no cut would pay.
_COMMON_WORDS = 80_000
_PER_MILLES = (50, 80, 110, 140, 170, 200, 240, 280, 330, 380, 440)  # the shares that are tried
# These are in thousandths of a bit for each letter.
_NEARLY_BEST = 30  # the curve is flat near its top, so all the shares this near to the best have a say
_NO_MORPHEMES = -100  # in a list of 500 words even true cuts save nothing, but they lose less than this


class Sample(NamedTuple):
    """A sample of the distinct words of one script."""

    words: Words
    places: Ints  # where its letters are among the corpus's
    is_inside: Flags

    @staticmethod
    def each(corpus: Words, weights: Ints) -> dict[int, "Sample"]:
        """By script. The corpus's words must be in a random order, and each has a weight."""
        scripts = scripts_of(corpus)
        samples = {}
        for script in np.flatnonzero(np.bincount(scripts)).tolist():
            rows = np.flatnonzero(scripts == script)
            rows = np.sort(rows[np.argsort(-weights[rows], kind="stable")[:_COMMON_WORDS]])[:_SAMPLE_WORDS]
            lengths = corpus.bounds[rows + 1] - corpus.bounds[rows]
            words, places = corpus.take(rows[np.cumsum(lengths) <= _SAMPLE_LETTERS])
            samples[script] = Sample(words, places, words.is_inside)
        return samples

    def thresholds(self, scores: Ints32, *per_milles: int) -> list[int]:
        """For each share of the places, the score that so many are above. `scores` are the whole corpus's."""
        ranked = np.sort(scores[self.places[self.is_inside]])[::-1]
        if not len(ranked):
            return [0] * len(per_milles)
        return [int(ranked[len(ranked) * per_mille // 1000]) for per_mille in per_milles]


class Cutting(NamedTuple):
    """The best way to cut a sample by some scores."""

    per_mille: int  # of the places
    saving: int  # thousandths of a bit for each letter, beside no cuts at all

    @property
    def finds_morphemes(self) -> bool:
        return self.saving > _NO_MORPHEMES


def best_cutting(sample: Sample, scores: Ints32) -> Cutting:
    own = scores[sample.places]
    uncut = description_length(sample.words, np.zeros(len(own), np.bool_))
    savings: list[int] = []
    for threshold in sample.thresholds(scores, *_PER_MILLES):
        saved = uncut - description_length(sample.words, (own > threshold) & sample.is_inside)
        savings.append(1000 * saved // ONE // scored_letters(sample.words))
    says = np.maximum(0, np.array(savings) - max(savings) + _NEARLY_BEST)
    return Cutting(int(says @ _PER_MILLES // says.sum()), max(savings))
