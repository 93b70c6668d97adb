"""How strong a morpheme boundary is at each place in a word, in the grain and at the threshold that suit the corpus.

Each grain scores every place (`looks`), and the description length of the corpus's words says how many of the best
places to cut (`thresholds`). It also says which grain's cuts describe them better.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.fixed_point import ONE
from ..native.threads import shared_map
from .grains import FINE, READER, Grain
from .looks import FirstLook, SecondLook
from .scripts import scripts_of
from .signs import Tables
from .thresholds import Cutting, best_cutting, samples_of
from .words import Words

# A finer grain is chosen only if it saves this much more, in thousandths of a bit for each letter.
# In English the two grains are within 30 of each other. In Czech the reader's is over 100 behind.
_CLEARLY_BETTER = 60
_FINE_PERCENT = 120  # the smallest morphs have this many cuts for every 100 that the finest grain would make
_FEWEST_FINE_PER_MILLE = 200  # and at least this share of the places, since a short list shows too few
NO_BOUNDARY = -20 * ONE  # the strength in a script that has no morphemes, or that the corpus lacks
_WORDS_AT_ONCE = 20_000


class _Rule(NamedTuple):
    """How one script is cut."""

    grain: int  # its index
    threshold: int  # the score above which a place is a boundary


class _Trial(NamedTuple):
    """What one grain makes of a corpus."""

    look: SecondLook
    cuttings: dict[int, Cutting]  # by script


class Boundaries:
    """Learns from a corpus's words, and then gives the strength of a boundary at each place in any word."""

    def __init__(
        self, words: Words, weights: Ints, most_letters: int, threads: int, grains: Sequence[Grain] = (READER, FINE)
    ) -> None:
        """Each word has a weight, and may come again. `grains` go from coarse to fine.

        The tables learn from at most `most_letters` letters, of a fair sample of the words.
        """
        corpus, places = words.distinct()
        self._grains = grains
        self._threads = threads
        self.tables = Tables.of(corpus.up_to(most_letters), threads)
        self.samples = samples_of(corpus, _distinct_weights(weights, words, corpus, places))
        self._firsts = self.first_looks(corpus, threads)
        self._places = places

        has_memory_for_two = 2 * len(corpus.letters) < most_letters
        grains_at_once = min(len(grains), threads) if has_memory_for_two else 1
        trials = shared_map(self._try_grain, range(len(grains)), grains_at_once)
        self._looks = [trial.look for trial in trials]
        self._usual: dict[int, _Rule] = {}  # by script
        self._fine: dict[int, _Rule] = {}
        for script in self.samples:
            self._choose_rules(script, [trial.cuttings[script] for trial in trials])

    @property
    def own(self) -> Ints32:
        """The strengths in the corpus's own words, as `strengths` would give them."""
        return self._strengths_by(self._usual, self._firsts, self._threads).take(self._places)

    @property
    def finds_morphemes(self) -> bool:
        return bool(self._usual)

    def _try_grain(self, index: int) -> _Trial:
        """Learn one grain's second look, and find the best way to cut each script's sample by it."""
        first = self._firsts[index]
        look = SecondLook(self._grains[index].second, self.tables, first, self.samples)
        cuttings = {}
        for script, rows in self.samples.items():
            sample, _ = first.take(rows)
            cuttings[script] = best_cutting(sample.words, look.scores(sample))
        return _Trial(look, cuttings)

    def _choose_rules(self, script: int, cuttings: list[Cutting]) -> None:
        """Choose the grain and the thresholds of one script, given each grain's best cutting."""
        chosen = 0
        for index, cutting in enumerate(cuttings):
            if cutting.saving > cuttings[chosen].saving + _CLEARLY_BETTER:
                chosen = index
        usual = cuttings[chosen]
        if usual.finds_morphemes:
            self._usual[script] = _Rule(chosen, usual.ranking.threshold(usual.per_mille))
        finest = cuttings[-1]
        per_mille = max(finest.per_mille * _FINE_PERCENT // 100, _FEWEST_FINE_PER_MILLE)
        self._fine[script] = _Rule(len(cuttings) - 1, finest.ranking.threshold(per_mille))

    def strengths(self, words: Words, fine: bool = False) -> Ints32:
        """Return the strength of a cut before each letter of any words: about the log of its odds, in fixed point.

        Above 0 is a boundary. The value for a word's first letter means nothing.
        `fine` adds the finest grain's cuts, and loses none.
        """
        distinct, places = words.distinct()
        firsts = self.first_looks(distinct, threads=1)
        strengths = self._strengths_by(self._usual, firsts, threads=1)
        if fine:
            strengths = np.maximum(strengths, self._strengths_by(self._fine, firsts, threads=1))
        return strengths.take(places)

    def first_looks(self, words: Words, threads: int) -> list[FirstLook]:
        """Return each grain's first look at some distinct words."""
        weights = np.array([grain.signs for grain in self._grains])
        sums, parts = self.tables.weigh(words, weights, threads)
        is_counted = self.tables.forward.table.has(words)
        scripts = np.repeat(scripts_of(words), words.lengths)
        return [FirstLook(words, scores, parts, scripts, is_counted) for scores in sums]

    def _strengths_by(self, rules: dict[int, _Rule], firsts: list[FirstLook], threads: int) -> Ints32:
        """Score each word with the grain of its script's rule, less that rule's threshold."""
        words = firsts[0].words
        scripts = scripts_of(words)
        strengths = np.full(len(words.letters), NO_BOUNDARY, np.int32)

        def jobs() -> Iterator[tuple[_Rule, Ints]]:
            for script, rule in rules.items():
                rows = np.flatnonzero(scripts == script)
                for at in range(0, len(rows), _WORDS_AT_ONCE):
                    yield rule, rows[at : at + _WORDS_AT_ONCE]

        def fill(job: tuple[_Rule, Ints]) -> None:
            rule, rows = job
            first, places = firsts[rule.grain].take(rows)
            strengths[places] = self._looks[rule.grain].scores(first) - rule.threshold

        shared_map(fill, jobs(), threads)
        return strengths


def _distinct_weights(weights: Ints, words: Words, distinct: Words, places: Ints32) -> Ints:
    """Return the weight of each distinct word, over all its forms. `places` is as `Words.distinct` gives it."""
    has_letters = words.lengths > 0
    first_letters = words.bounds[:-1][has_letters]
    by_first_letter = np.zeros(len(distinct.letters), np.int64)
    np.add.at(by_first_letter, places[first_letters], weights[has_letters])
    return by_first_letter[distinct.bounds[:-1]]
