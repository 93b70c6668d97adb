"""What the two assemblers have in common."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import Error
from ..jit import Ints
from ..vocabulary import BYTES


class SaturationError(Error):
    """The text does not hold as many segments as were asked for."""

    def __init__(self, wanted: int, available: int) -> None:
        super().__init__(wanted, available)
        self.wanted, self.available = wanted, available

    def __str__(self) -> str:
        advice = "ask for no more than that, or give more text" if self.available else "give more text"
        return f"this text supports at most {self.available} segments, not {self.wanted}: {advice}"


class Assembly(NamedTuple):
    """The 256 bytes and the segments in the order of their ids, with their costs."""

    pieces: list[bytes]
    costs: list[int]

    @staticmethod
    def ranked(pieces: Sequence[bytes], uses: Ints, costs: Ints) -> "Assembly":
        """Put the most used segments first."""
        use, cost = uses.tolist(), costs.tolist()
        order = [*range(BYTES), *sorted(range(BYTES, len(pieces)), key=lambda i: (-use[i], pieces[i]))]
        return Assembly([pieces[i] for i in order], [cost[i] for i in order])
