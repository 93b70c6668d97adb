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


class SaturationError(Error):
    """The text does not hold as many segments as were asked for."""

    def __init__(self, wanted: int, available: int) -> None:
        super().__init__(wanted, available)
        self.wanted, self.available = wanted, available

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
        """Put the most used segments first."""
        use, cost = uses.tolist(), costs.tolist()
        order = [*range(BYTES), *sorted(range(BYTES, len(pieces)), key=lambda i: (-use[i], pieces[i]))]
        return Assembly([pieces[i] for i in order], [cost[i] for i in order])


class Assembler(Protocol):
    def assemble(self, size: int) -> Assembly:
        """The best `size` segments, or a SaturationError."""


def are_legal_segments(strings: Strings, rule: SplitRule) -> Flags:
    """`is_legal_segment` for many strings."""
    lengths = strings.lengths
    has_legal_length = (lengths >= 2) & (lengths <= LONGEST_SEGMENT)
    if not rule.is_marked:
        return has_legal_length & rule.are_single_chunks(strings)
    is_kept = ~np.isin(strings.data, list(WORD_MARKS))  # these stand only at the end of a chunk
    before_marks = Strings(as_text(strings.data[is_kept]), running_total(is_kept.astype(np.int64))[strings.bounds])
    is_legal: Flags = before_marks.lengths == 0
    rows = np.flatnonzero(~is_legal)
    is_legal[rows] = rule.unmarked.are_single_chunks(before_marks.take(rows))
    return has_legal_length & is_legal
