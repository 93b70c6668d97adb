"""How many candidates each round of an assembler keeps, swaps and remembers."""

from dataclasses import dataclass
from fractions import Fraction

SURPLUS = Fraction(3, 2)  # the first round chooses this many candidates too many, for each slot
FEWEST_RESERVES = 256
_EXTRA_RESERVES = 4  # for each slot, in the first round; they fall evenly to none


@dataclass(frozen=True)
class Schedule:
    """The limits of each round, counted from 0, on the way to `size` segments.

    The first `shrinking_rounds` take the number of chosen candidates from 2.5 times the size down to the size. The
    other rounds only swap.
    """

    size: int
    rounds: int
    shrinking_rounds: int
    first_swaps: Fraction  # for each slot, in the first round
    last_reserves: int  # for each slot, once the shrinking is over

    def most_chosen(self, round: int) -> int:
        """Return how many candidates a round may choose. The number falls steeply at first, and then gently."""
        return self.size + int(self.size * SURPLUS * self._shrinking_left(round) ** 3)

    def swaps(self, round: int) -> int:
        """Return how many chosen candidates a round may exchange for waiting ones. The number dies away."""
        rounds_left = Fraction(self.rounds - round, self.rounds)
        return 1 + int(self.size * self.first_swaps * rounds_left**2)

    def reserves(self, round: int) -> int:
        """Return how many waiting candidates a round remembers. Forgetting the others makes later rounds quick."""
        per_slot = self.last_reserves + _EXTRA_RESERVES * self._shrinking_left(round)
        return FEWEST_RESERVES + int(self.size * per_slot)

    def _shrinking_left(self, round: int) -> Fraction:
        return Fraction(max(0, self.shrinking_rounds - round), self.shrinking_rounds)
