"""Marked text, in which every word has one form: after a space, and with a small first letter.

    The cat (the Big one)    is written    ⌫⇧ the cat (⌫ the⇧ big one)

⇧ says that the next word has a capital, and ⌫ that its space is not in the text. Only a word that starts with one of
the vocabulary's folded letters is marked, so a script without capitals is left as it is.

This is the definition, in plain Python. `marker.py` does the same in kernels.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import Error
from ..native.arrays import Bytes, Ints
from ..text.unicode import LETTER, capitals, folds, visible
from .pattern import as_ascii

# Three control characters that text hardly ever holds. Where it does, each is written as ESCAPE and a sign.
ESCAPE = "\x10"
CAPITAL = "\x11"
NO_SPACE = "\x12"
ESCAPED = {ESCAPE: ESCAPE + "\\", CAPITAL: ESCAPE + "^", NO_SPACE: ESCAPE + "~"}
WORD_MARKS = (CAPITAL + NO_SPACE).encode()
ALL_MARKS = ESCAPE.encode() + WORD_MARKS
SPACE_TO_DROP = f"{NO_SPACE}{CAPITAL}* |[{CAPITAL}{NO_SPACE}]"  # also any mark that stands before no word
LEGEND = "⇧ gives the next word a capital, and ⌫ takes away the space before it"

_DRAWN = str.maketrans({ESCAPE: "␛", CAPITAL: "⇧", NO_SPACE: "⌫"})
_ESCAPING = str.maketrans(ESCAPED)
_SPACE_TO_DROP = re.compile(SPACE_TO_DROP.encode())
_WORD = re.compile("[A-Za-z]+")  # in what `as_ascii` gives
_BYTE_VALUES = 256

# How many of the text's bytes each marked byte stands for. NO_SPACE takes back the space of the word after it.
TEXT_BYTES = np.ones(_BYTE_VALUES, np.int8)
TEXT_BYTES[ord(ESCAPE)] = 0
TEXT_BYTES[ord(CAPITAL)] = 0
TEXT_BYTES[ord(NO_SPACE)] = -1


@dataclass(frozen=True)
class Marking:
    """The letters that a vocabulary folds, and the writing and removal of marks for them."""

    folds: tuple[str, ...]  # each is a capital and its small letter, as in "Aa"

    def __post_init__(self) -> None:
        for fold in self.folds:
            if not is_fold(fold):
                raise Error(f"the fold {fold!r} is not a capital and its small letter, of equally many bytes")
        if len(set(self.letters)) < len(self.letters):
            raise Error("a letter stands twice among the folds")

    @cached_property
    def letters(self) -> str:
        return "".join(self.folds)

    @cached_property
    def small_of(self) -> dict[str, str]:
        """The small letter of each folded capital."""
        return {fold[0]: fold[1] for fold in self.folds}

    def marked(self, data: bytes) -> bytes:
        """Return a text with its marks written."""
        text = data.decode("utf-8", "surrogateescape")
        parts: list[str] = []
        done = 0
        for word in _WORD.finditer(as_ascii(data, LETTER)):
            start = word.start()
            first = text[start]
            if first not in self.letters:
                continue
            before = text[done:start]
            second = text[start + 1 : start + 2]
            marks = "" if before.endswith(" ") else NO_SPACE
            if first in self.small_of and second not in self.small_of:
                marks += CAPITAL
                first = self.small_of[first]
            parts += [before.removesuffix(" ").translate(_ESCAPING), marks, " ", first]
            done = start + 1
        parts.append(text[done:].translate(_ESCAPING))
        return "".join(parts).encode("utf-8", "surrogateescape")

    def unmarked(self, data: bytes) -> bytes:
        """Return the text that marked bytes stand for. It takes any bytes, since a model can write anything."""
        if self.folds:
            data = self._folded_start.sub(lambda match: self._unfolded[match[0]], data)
        return unescaped(_SPACE_TO_DROP.sub(b"", data))

    @cached_property
    def _unfolded(self) -> dict[bytes, bytes]:
        """What each match of `_folded_start` becomes: `⇧ a` gives ` A`."""
        return {f"{CAPITAL} {small}".encode(): f" {capital}".encode() for capital, small in self.small_of.items()}

    @cached_property
    def _folded_start(self) -> re.Pattern[bytes]:
        small_letters = "|".join(self.small_of.values())
        return re.compile(f"{CAPITAL} (?:{small_letters})".encode())


def is_fold(fold: object) -> bool:
    """Return whether something is a capital and its small letter, as "Aa" is."""
    if not isinstance(fold, str) or len(fold) != 2:
        return False
    capital = fold[0]
    small = fold[1]
    if not capitals()[ord(capital)] or folds()[ord(capital)] != ord(small):
        return False
    return len(capital.encode()) == len(small.encode())  # so a token always stands for the same number of bytes


def unescaped(data: bytes) -> bytes:
    """Turn each escape and its sign back into the byte that the text had."""
    if ESCAPE.encode() in data:
        for mark in (CAPITAL, NO_SPACE, ESCAPE):  # ESCAPE comes last, or it would escape what follows it
            data = data.replace(ESCAPED[mark].encode(), mark.encode())
    return data


def text_length(piece: bytes) -> int:
    """Return how many bytes of text some marked bytes stand for. It is -1 for NO_SPACE alone."""
    return int(TEXT_BYTES[list(piece)].sum())


def text_bounds(data: Bytes, bounds: Ints) -> Ints:
    """Convert offsets in marked bytes to offsets in their text. These step back by one at each NO_SPACE."""
    ends: Ints = np.append(0, np.cumsum(TEXT_BYTES[data], dtype=np.int64))
    return ends[bounds]


def drawn(piece: bytes) -> str:
    """Return a piece of marked text that is safe to show, with its marks drawn as ⇧, ⌫ and ␛."""
    return visible(piece.decode("utf-8", "backslashreplace").translate(_DRAWN))
