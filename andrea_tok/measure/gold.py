"""Scoring cuts against words whose morphemes are known."""

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..errors import Error
from ..files import PathLike
from ..native.arrays import Ids
from ..native.strings import Strings
from ..reading.forms.table_rows import rows
from ..reading.input_file import InputFile
from ..reading.notes import Notes
from ..reading.options import Parsing
from ..text.unicode import LETTER, classes, utf8
from .adapter import Adapter

_JOINT = re.compile(r"\s*@@\s*")  # between two morphemes, as in "cat @@s"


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
    parsed_rows = (morphemes_in(cells) for _, cells in table)
    words = list(filter(None, parsed_rows))
    notes.warn()
    if not any(len(morphemes) > 1 for morphemes in words):
        raise Error(f"{path} has no usable row: each needs a word, then its morphemes, as in 'cats<TAB>cat @@s'")
    return words


def score_cuts(gold: Sequence[list[str]], cuts: Iterable[set[int]]) -> BoundaryScore:
    """`cuts` holds, for each word, the offsets in its UTF-8 bytes at which it was cut."""
    right = 0
    made = 0
    wanted = 0
    for morphemes, found in zip(gold, cuts, strict=True):
        true = cuts_between(morphemes)
        right += len(found & true)
        made += len(found)
        wanted += len(true)
    return BoundaryScore(
        precision=100 * right / max(1, made),
        recall=100 * right / max(1, wanted),
        f1=100 * 2 * right / max(1, made + wanted),
    )


def cuts_between(pieces: Sequence[str]) -> set[int]:
    return set(itertools.accumulate(len(utf8(piece)) for piece in pieces[:-1]))


def score_tokenizer(adapter: Adapter, gold: Sequence[list[str]]) -> BoundaryScore:
    """The tokenizer gets each word after a space. A cut right after that space does not count."""
    texts = [utf8(" " + "".join(morphemes)) for morphemes in gold]
    ids, bounds = adapter.encode(Strings.of(texts))
    tokens_of_each = np.split(ids, bounds[1:-1])
    return score_cuts(gold, map(partial(_cuts_in_word, adapter), texts, tokens_of_each))


def _cuts_in_word(adapter: Adapter, text: bytes, tokens: Ids) -> set[int]:
    """Where the tokens of a space and a word meet, as offsets in the word."""
    lengths = adapter.lengths[tokens[~adapter.is_only_marks[tokens]]]
    ends = []
    end = 0
    for length in lengths.tolist():
        if not length:  # an unknown token among others stands for one character
            character = text[end:].decode("utf-8", "ignore")[:1]
            length = len(utf8(character))
        end += length
        ends.append(end - len(b" "))
    return set(ends[:-1]) - {0}
