"""What the assemblers have in common."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..errors import Error
from ..native.arrays import Flags, Ints, as_text, running_total
from ..native.strings import Strings
from ..splitting.marking import WORD_MARKS
from ..splitting.rules import SplitRule
from ..vocabulary.entries import BYTES, CHEAPEST_PATH, LONGEST_SEGMENT

SINGLE_BYTES = tuple(bytes([value]) for value in range(BYTES))
SHORTEST_SEGMENT = 2  # bytes


class SaturationError(Error):
    """The text does not hold as many segments as were asked for."""

    def __init__(self, wanted: int, available: int) -> None:
        super().__init__(wanted, available)
        self.wanted = wanted
        self.available = available

    def __str__(self) -> str:
        advice = "ask for no more than that, or give more text" if self.available else "give more text"
        return f"this text supports at most {self.available} segments, not {self.wanted}: {advice}"


class Assembly(NamedTuple):
    """The 256 bytes and the segments in the order of their ids, with their costs if the encoder needs any."""

    pieces: list[bytes]
    costs: list[int]
    encoder: str = CHEAPEST_PATH

    @staticmethod
    def ranked(pieces: Sequence[bytes], uses: Ints, costs: Ints) -> "Assembly":
        """Return the pieces with the most used segments first. On a tie, the lower bytes come first."""
        uses_of = uses.tolist()
        segments = sorted(range(BYTES, len(pieces)), key=lambda row: (-uses_of[row], pieces[row]))
        order = [*range(BYTES), *segments]
        return Assembly([pieces[row] for row in order], costs[order].tolist())


class Assembler(Protocol):
    def assemble(self, size: int) -> Assembly:
        """Return the best `size` segments, or raise a SaturationError."""


def are_legal_segments(strings: Strings, rule: SplitRule) -> Flags:
    """Say which strings could be segments: those of a legal length that the rule leaves as one chunk."""
    lengths = strings.lengths
    has_legal_length = (lengths >= SHORTEST_SEGMENT) & (lengths <= LONGEST_SEGMENT)
    if not rule.is_marked:
        return has_legal_length & rule.are_single_chunks(strings)
    before_marks = _without_word_marks(strings)  # such marks stand only at the end of a chunk
    is_legal: Flags = before_marks.lengths == 0
    rows = np.flatnonzero(~is_legal)
    is_legal[rows] = rule.unmarked.are_single_chunks(before_marks.take(rows))
    return has_legal_length & is_legal


def _without_word_marks(strings: Strings) -> Strings:
    is_kept = ~np.isin(strings.data, list(WORD_MARKS))
    kept_before = running_total(is_kept.astype(np.int64))
    return Strings(as_text(strings.data[is_kept]), kept_before[strings.bounds])
