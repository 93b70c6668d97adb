"""Scoring cuts against words whose morphemes are known."""

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import Error
from ..files import PathLike
from ..native.strings import Strings
from ..reading.forms.word_counts import rows
from ..reading.input_file import InputFile
from ..reading.notes import Notes
from ..reading.options import Parsing
from ..text.unicode import LETTER, classes, utf8
from .adapter import Adapter

_JOINT = re.compile(r"\s*@@\s*")


class BoundaryScore(NamedTuple):
    """From 0 to 100, with the cuts summed over all words."""

    precision: float
    recall: float
    f1: float


def read_gold(path: PathLike, encoding: str | None = None) -> list[list[str]]:
    """The morphemes of each usable word: one that is all letters, and that its morphemes spell exactly."""
    class_of = classes().tobytes()

    def morphemes_in(cells: list[str]) -> list[str]:
        for word, parts in itertools.pairwise(filter(None, cells)):
            if _JOINT.sub("", parts) == word and all(class_of[ord(letter)] == LETTER for letter in word):
                return list(filter(None, _JOINT.split(parts)))
        return []

    notes = Notes()
    file = InputFile(os.fspath(path), os.fspath(path), "table", Parsing(encoding=encoding), None)
    table = rows(file, lambda cells: bool(morphemes_in(cells)), notes)
    words = [morphemes for _, cells in table if (morphemes := morphemes_in(cells))]
    notes.warn()
    if not any(len(morphemes) > 1 for morphemes in words):
        raise Error(f"{path} has no usable row: each needs a word, then its morphemes, as in 'cats<TAB>cat @@s'")
    return words


def score_cuts(gold: Sequence[list[str]], cuts: Iterable[set[int]]) -> BoundaryScore:
    """`cuts` holds, for each word, the offsets in its UTF-8 bytes at which it was cut."""
    right = made = wanted = 0
    for morphemes, found in zip(gold, cuts, strict=True):
        true = cuts_between(morphemes)
        right, made, wanted = right + len(found & true), made + len(found), wanted + len(true)
    return BoundaryScore(100 * right / max(1, made), 100 * right / max(1, wanted), 200 * right / max(1, made + wanted))


def cuts_between(pieces: Sequence[str]) -> set[int]:
    return set(itertools.accumulate(len(utf8(piece)) for piece in pieces[:-1]))


def score_tokenizer(adapter: Adapter, gold: Sequence[list[str]]) -> BoundaryScore:
    """The tokenizer gets each word after a space. A cut right after that space does not count."""
    words = Strings.of([utf8(" " + "".join(morphemes)) for morphemes in gold])
    ids, bounds = adapter.encode(words)
    cuts = []
    for word, tokens in zip(words.tolist(), np.split(ids, bounds[1:-1]), strict=True):
        ends = [-1]
        lengths = adapter.lengths[tokens[~adapter.is_only_marks[tokens]]]
        for length in lengths.tolist():  # an unknown token among others stands for one character
            ends.append(ends[-1] + (length or len(utf8(word[ends[-1] + 1 :].decode("utf-8", "ignore")[:1]))))
        cuts.append(set(ends[1:-1]) - {0})
    return score_cuts(gold, cuts)
