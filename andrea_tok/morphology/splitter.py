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
from ..reading.decorator import reads_corpus
from ..reading.forms.memory import Texts
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..text.unicode import utf8
from .boundaries import Boundaries
from .words import words_in


class Letter(NamedTuple):
    """The evidence for a morpheme boundary at one letter of a word, as `MorphSplitter.profile` gives it.

    >>> [letter.position for letter in splitter.profile("unkindness") if letter.starts_morph]
    [2, 6]

    Args:
        letter: The letter, as it was given.
        position: Its index in the text.
        successors: How many different things follow the word up to and with this letter, in the corpus.
        predecessors: How many different things come before the word from this letter on.
        strength: The log of the odds of a cut before this letter; None where a word starts.
    """

    letter: str
    position: int
    successors: int
    predecessors: int
    strength: float | None

    @property
    def starts_morph(self) -> bool:
        """Whether the word is cut before this letter."""
        return self.strength is not None and self.strength > 0


class MorphSplitter:
    """Finds the morphemes of any word from the words of a corpus. Get one from `fit` or `fit_from_iterator`.

    >>> MorphSplitter.fit(["books/"]).split("unkindness")
    ['un', 'kind', 'ness']
    """

    def __init__(self, counted: CorpusCounts) -> None:
        self._rule = counted.rule
        weighted = weigh_chunks(counted)
        with progress.stage("Finding boundaries"):
            words, _ = words_in(weighted.chunks)
            self._boundaries = Boundaries(words, weighted.weights, weighted.most_letters, counted.budget.threads)

    @classmethod
    @reads_corpus
    def fit(cls, inputs: Inputs, **options: Unpack[ReadOptions]) -> "MorphSplitter":
        """Learn the morphemes of a corpus.

        >>> splitter = MorphSplitter.fit(["books/"])

        Args:
            inputs: The text to learn from, in any form that `train` takes.
        """
        return cls(count_inputs(inputs, options))

    @classmethod
    def fit_from_iterator(cls, texts: Iterable[str | bytes]) -> "MorphSplitter":
        """Learn the morphemes of documents in memory.

        >>> splitter = MorphSplitter.fit_from_iterator(row["text"] for row in rows)

        Args:
            texts: The documents. A bare list of words will do.
        """
        return cls.fit(Texts(texts))

    def split(self, word: str, *, fine: bool = False) -> list[str]:
        """Return the morphs of a word, which join to give it back.

        >>> splitter.split("Unlocked, 12")
        ['Un', 'lock', 'ed', ', 12']

        Args:
            word: A word, or any text. What is not a letter stands apart.
            fine: Add more cuts, for the smallest morphs. Otherwise the corpus has set how much is cut.
        """
        letters = self.profile(word, fine=fine)
        positions = {letter.position for letter in letters}
        is_letter = [at in positions for at in range(len(word))]
        cuts = {0, len(word)}
        cuts.update(letter.position for letter in letters if letter.starts_morph)
        cuts.update(at for at in range(1, len(word)) if is_letter[at] != is_letter[at - 1])
        return [word[start:end] for start, end in itertools.pairwise(sorted(cuts))]

    def profile(self, word: str, *, fine: bool = False) -> list[Letter]:
        """Return the varieties and the strength of a cut at each letter of a word.

        >>> [letter.letter for letter in splitter.profile("unkindness") if letter.starts_morph]
        ['k', 'n']

        Args:
            word: A word, or any text. What is not a letter is left out.
            fine: Give the strengths by which `split` cuts with `fine`.
        """
        if not isinstance(word, str):
            raise Error(f"a word must be a str, not {type(word).__name__}")
        words, byte_offsets = words_in(self._rule.split(as_text(utf8(word))))
        tables = self._boundaries.tables
        successors = tables.forward.table.after_each_letter(words).tolist()
        predecessors = tables.backward.table.after_each_letter(words.reversed())[::-1].tolist()
        strengths = self._boundaries.strengths(words, fine).tolist()
        is_inside = words.is_inside.tolist()
        position_of = _positions_by_byte_offset(word)

        letters = []
        for i, byte_offset in enumerate(byte_offsets.tolist()):
            position = position_of[byte_offset]
            strength = strengths[i] / ONE if is_inside[i] else None
            letters.append(Letter(word[position], position, successors[i], predecessors[i], strength))
        return letters


def _positions_by_byte_offset(text: str) -> dict[int, int]:
    """Return the index of each character, by where it starts in the text's UTF-8."""
    widths = (len(utf8(character)) for character in text)
    offsets = itertools.accumulate(widths, initial=0)
    return {offset: position for position, offset in enumerate(offsets)}
