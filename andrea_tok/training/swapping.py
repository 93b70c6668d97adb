"""Choosing round by round when a vocabulary's own segments compete with new candidates for its slots."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints
from ..vocabulary.entries import BYTES
from .pruning import ranked

ROUNDS = 16
SHRINKING_ROUNDS = 11  # the rest only swap
NEW = -1  # in place of a slot, for a candidate that the vocabulary does not have
_SURPLUS = 1.5  # new candidates that the first round takes beyond those that may stay, for each that may
_ENTERING = 0.2  # waiting candidates that get a chance in the first round, for each slot at stake
_IN_RESERVE = 2  # new candidates that are remembered, for each that a round may take
_FEWEST_IN_RESERVE = 256
_OLD_PERCENT = 110  # an old segment counts for this much of its value, since a model has already learnt its row
_VALUE_OF_NOTHING = 0


class Contest(NamedTuple):
    """Where each candidate stands. The bytes come first, and are always chosen."""

    slots: Ints  # its place among the vocabulary's segments, or NEW
    chosen: Flags

    @staticmethod
    def of(old_rows: Ints, chosen: Flags) -> "Contest":
        """`old_rows` says which candidate has each slot."""
        slots = np.full(len(chosen), NEW)
        slots[old_rows] = np.arange(len(old_rows))
        return Contest(slots, chosen)

    @property
    def is_old(self) -> Flags:
        return np.not_equal(self.slots, NEW)

    @property
    def is_new(self) -> Flags:
        return ~self.is_old & (np.arange(len(self.slots)) >= BYTES)

    def only(self, kept: Flags) -> "Contest":
        return Contest(self.slots[kept], self.chosen[kept])


@dataclass(frozen=True)
class Swapping:
    """Ends with `size` segments, of which at most `most_new` are not among the `old`."""

    old: int
    size: int
    most_new: int

    def next_round(self, contest: Contest, values: Ints, done: int) -> tuple[Contest, Flags]:
        """The choice after `done` earlier rounds, and the candidates that are still worth remembering."""
        is_old, is_new = contest.is_old, contest.is_new
        values = np.where(is_old, values * _OLD_PERCENT // 100, values)
        most, most_new = self._limits(done)

        contenders = contest.chosen & (is_old | is_new)
        for kind in (is_old, is_new):
            contenders[ranked(values, kind & ~contest.chosen)[: self._entering(done)]] = True
        # A new segment that saves nothing takes no slot, so each of those lets one more old segment contend.
        is_idle = contenders & is_new & (values <= _VALUE_OF_NOTHING)
        contenders[ranked(values, is_old & ~contenders)[: is_idle.sum()]] = True
        contenders &= ~is_idle

        # On a tie an old segment beats a new one, and an earlier slot a later one: it was the commoner.
        rows = np.flatnonzero(contenders)
        rows = rows[np.lexsort((contest.slots[rows], is_new[rows], -values[rows]))]
        is_over_the_limit = is_new[rows] & (np.cumsum(is_new[rows]) > most_new)
        chosen = ~(is_old | is_new)
        chosen[rows[~is_over_the_limit][:most]] = True

        in_play = chosen | is_old | (done < 2)  # the first values say too little to forget any by
        in_play[ranked(values, is_new & ~chosen)[: _FEWEST_IN_RESERVE + _IN_RESERVE * most_new]] = True
        return Contest(contest.slots, chosen), in_play

    def _limits(self, done: int) -> tuple[int, int]:
        """How many segments a round may choose, and how many new ones. Both fall ever more gently to their ends."""
        left = max(0, SHRINKING_ROUNDS - done) ** 3
        whole = SHRINKING_ROUNDS**3
        surplus = int(_SURPLUS * self.most_new)
        at_first = self.old + self.most_new + surplus
        return self.size + (at_first - self.size) * left // whole, self.most_new + surplus * left // whole

    def _entering(self, done: int) -> int:
        at_stake = self.most_new + self.old - self.size
        return 1 + int(_ENTERING * at_stake) * (ROUNDS - done) ** 2 // ROUNDS**2
