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
_FEWEST_FINE = 200  # and at least this many in 1,000 places, since a short list shows too few
NO_BOUNDARY = -20 * ONE  # the strength in a script that has no morphemes, or that the corpus lacks
_WORDS_AT_ONCE = 20_000


class _Rule(NamedTuple):
    """How one script is cut."""

    grain: int
    threshold: int


class Boundaries:
    """What a corpus's words show."""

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
        self.samples = samples_of(corpus, _pooled(weights, words, corpus, places))
        firsts = self.first_looks(corpus, threads)

        def learn(index: int) -> tuple[SecondLook, dict[int, Cutting]]:
            first = firsts[index]
            look = SecondLook(grains[index].second, self.tables, first, self.samples)
            sampled = {script: first.take(rows)[0] for script, rows in self.samples.items()}
            return look, {script: best_cutting(own.words, look.scores(own)) for script, own in sampled.items()}

        has_room = 2 * len(corpus.letters) < most_letters
        learnt = shared_map(learn, range(len(grains)), min(len(grains), threads if has_room else 1))
        self._looks = [look for look, _ in learnt]
        self._usual: dict[int, _Rule] = {}  # by script
        self._fine: dict[int, _Rule] = {}
        for script in self.samples:
            self._settle(script, [cuttings[script] for _, cuttings in learnt])
        self._firsts = firsts
        self._places = places

    @property
    def own(self) -> Ints32:
        """The strengths in the corpus's own words, as `strengths` would give them."""
        return self._by_rules(self._usual, self._firsts, self._threads).take(self._places)

    @property
    def finds_morphemes(self) -> bool:
        return bool(self._usual)

    def _settle(self, script: int, cuttings: list[Cutting]) -> None:
        """Choose the grain and the thresholds of one script."""
        chosen = 0
        for index, cutting in enumerate(cuttings):
            if cutting.saving > cuttings[chosen].saving + _CLEARLY_BETTER:
                chosen = index
        usual = cuttings[chosen]
        if usual.finds_morphemes:
            self._usual[script] = _Rule(chosen, usual.ranking.threshold(usual.per_mille))
        finest = cuttings[-1]
        per_mille = max(finest.per_mille * _FINE_PERCENT // 100, _FEWEST_FINE)
        self._fine[script] = _Rule(len(cuttings) - 1, finest.ranking.threshold(per_mille))

    def strengths(self, words: Words, fine: bool = False) -> Ints32:
        """For a cut before each letter of any words: about the log of its odds, in fixed point. Above 0 is a boundary.

        The value for a word's first letter means nothing. `fine` adds the finest grain's cuts, and loses none.
        """
        distinct, places = words.distinct()
        firsts = self.first_looks(distinct, 1)
        strengths = self._by_rules(self._usual, firsts, 1)
        if fine:
            strengths = np.maximum(strengths, self._by_rules(self._fine, firsts, 1))
        return strengths.take(places)

    def first_looks(self, words: Words, threads: int) -> list[FirstLook]:
        """One for each grain, at distinct words."""
        sums, parts = self.tables.weigh(words, np.array([grain.signs for grain in self._grains]), threads)
        is_counted = self.tables.forward.table.has(words)
        scripts = np.repeat(scripts_of(words), np.diff(words.bounds))
        return [FirstLook(words, scores, parts, scripts, is_counted) for scores in sums]

    def _by_rules(self, rules: dict[int, _Rule], firsts: list[FirstLook], threads: int) -> Ints32:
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


def _pooled(weights: Ints, words: Words, distinct: Words, places: Ints32) -> Ints:
    """The weight of each distinct word, over all its forms. `places` is as `Words.distinct` gives it."""
    has_letters = np.diff(words.bounds) > 0
    by_first_letter = np.zeros(len(distinct.letters), np.int64)
    np.add.at(by_first_letter, places[words.bounds[:-1][has_letters]], weights[has_letters])
    return by_first_letter[distinct.bounds[:-1]]
