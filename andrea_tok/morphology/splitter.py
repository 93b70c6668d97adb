"""Splitting words into morphemes, with no vocabulary."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple, Unpack

from .. import progress
from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_inputs
from ..counting.weights import weigh_chunks
from ..errors import Error
from ..native.arrays import as_text
from ..native.fixed_point import ONE
from ..reading.forms.memory import Texts
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..text.unicode import utf8
from .boundaries import Boundaries
from .words import words_in


class Letter(NamedTuple):
    """The evidence at one letter of a word."""

    letter: str
    position: int  # in the text
    successors: int  # the variety after the word up to and with this letter
    predecessors: int  # the variety before the word from this letter on
    strength: float | None  # of a cut before this letter, as a log of odds; None where a word starts

    @property
    def starts_morph(self) -> bool:
        return self.strength is not None and self.strength > 0


class MorphSplitter:
    """Finds the morphemes of any word from the words of a corpus.

    >>> MorphSplitter.fit(["books/"]).split("unkindness")
    ['un', 'kind', 'ness']
    """

    def __init__(self, counted: CorpusCounts) -> None:
        self._rule, weighted = counted.rule, weigh_chunks(counted)
        with progress.stage("Finding boundaries"):
            words, _ = words_in(weighted.chunks)
            self._boundaries = Boundaries(words, weighted.weights, weighted.most_letters, counted.budget.threads)

    @classmethod
    @progress.reported
    def fit(cls, inputs: Inputs, **options: Unpack[ReadOptions]) -> "MorphSplitter":
        """Learn from the same inputs as `train` takes."""
        return cls(count_inputs(inputs, options))

    @classmethod
    def fit_from_iterator(cls, texts: Iterable[str | bytes]) -> "MorphSplitter":
        """Learn from documents in memory."""
        return cls.fit(Texts(texts))

    def split(self, word: str, *, fine: bool = False) -> list[str]:
        """The morphs of a word, which join to give it back. What is not a letter stands apart.

        The corpus has set how much is cut. `fine` adds more cuts, for the smallest morphs.
        """
        letters = self.profile(word, fine=fine)
        places = {letter.position for letter in letters}
        cuts = {0, len(word)}
        cuts.update(letter.position for letter in letters if letter.starts_morph)
        cuts.update(at for at in range(1, len(word)) if (at in places) != (at - 1 in places))
        return [word[start:end] for start, end in itertools.pairwise(sorted(cuts))]

    def profile(self, word: str, *, fine: bool = False) -> list[Letter]:
        """The varieties and the strength of a cut at each letter."""
        if not isinstance(word, str):
            raise Error(f"a word must be a str, not {type(word).__name__}")
        words, places = words_in(self._rule.split(as_text(utf8(word))))
        after = self._boundaries.tables.forward.table.after_each_letter(words).tolist()
        before = self._boundaries.tables.backward.table.after_each_letter(words.reversed())[::-1].tolist()
        strengths = self._boundaries.strengths(words, fine).tolist()
        firsts = set(words.bounds.tolist())
        index_of = {at: i for i, at in enumerate(itertools.accumulate((len(utf8(c)) for c in word), initial=0))}
        return [
            Letter(word[index_of[at]], index_of[at], after[i], before[i], None if i in firsts else strengths[i] / ONE)
            for i, at in enumerate(places.tolist())
        ]
