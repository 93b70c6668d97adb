"""Choosing round by round when a vocabulary's own segments compete with new candidates for its slots."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints
from ..vocabulary.entries import BYTES
from .pruning import best_first
from .schedule import FEWEST_RESERVES, SURPLUS

ROUNDS = 16
SHRINKING_ROUNDS = 11  # the rest only swap
NEW = -1  # in place of a slot, for a candidate that the vocabulary does not have
_ENTERING = Fraction(1, 5)  # waiting candidates that get a chance in the first round, for each slot at stake
_RESERVES = 2  # new candidates that are remembered, for each that a round may take
_FIRST_ROUND_THAT_FORGETS = 2  # the first values say too little to forget any candidate by
_OLD_PERCENT = 110  # an old segment counts for this much of its value, since a model has already learnt its row


class Contest(NamedTuple):
    """Where each candidate stands. The bytes come first, and are always chosen."""

    slots: Ints  # its place among the vocabulary's segments, or NEW
    chosen: Flags

    @staticmethod
    def of(old_rows: Ints, chosen: Flags) -> "Contest":
        """Start a contest in which candidate old_rows[i] has slot i."""
        slots = np.full(len(chosen), NEW)
        slots[old_rows] = np.arange(len(old_rows))
        return Contest(slots, chosen)

    @property
    def is_old(self) -> Flags:
        return np.not_equal(self.slots, NEW)

    @property
    def is_new(self) -> Flags:
        return ~self.is_old & (np.arange(len(self.slots)) >= BYTES)

    @property
    def is_segment(self) -> Flags:
        return self.is_old | self.is_new

    def only(self, is_kept: Flags) -> "Contest":
        return Contest(self.slots[is_kept], self.chosen[is_kept])


@dataclass(frozen=True)
class Swapping:
    """A plan that goes from `old` segments to `size`, of which at most `most_new` are new."""

    old: int
    size: int
    most_new: int

    def next_round(self, contest: Contest, values: Ints, round: int) -> tuple[Contest, Flags]:
        """Return the choice that a round makes, and the candidates that are still worth remembering."""
        is_new = contest.is_new
        values = np.where(contest.is_old, values * _OLD_PERCENT // 100, values)
        most_new = self._most_new_in(round)

        # On a tie an old segment beats a new one, and an earlier slot a later one: it was the commoner.
        rows = np.flatnonzero(self._contenders(contest, values, round))
        rows = rows[np.lexsort((contest.slots[rows], is_new[rows], -values[rows]))]
        is_over_the_limit = is_new[rows] & (np.cumsum(is_new[rows]) > most_new)
        winners = rows[~is_over_the_limit][: self._most_chosen_in(round)]
        chosen = ~contest.is_segment
        chosen[winners] = True

        if round < _FIRST_ROUND_THAT_FORGETS:
            return Contest(contest.slots, chosen), np.ones_like(chosen)
        in_play = chosen | contest.is_old
        waiting = best_first(values, among=is_new & ~chosen)
        in_play[waiting[: FEWEST_RESERVES + _RESERVES * most_new]] = True
        return Contest(contest.slots, chosen), in_play

    def _contenders(self, contest: Contest, values: Ints, round: int) -> Flags:
        """Say which segments a round chooses among: the chosen, and the best few of the old and the new that wait."""
        contends = contest.chosen & contest.is_segment
        for is_of_kind in (contest.is_old, contest.is_new):
            waiting = best_first(values, among=is_of_kind & ~contest.chosen)
            contends[waiting[: self._entering_in(round)]] = True
        # A new segment that saves nothing takes no slot, so each of those lets one more old segment contend.
        saves_nothing = contends & contest.is_new & (values <= 0)
        other_old = best_first(values, among=contest.is_old & ~contends)
        contends[other_old[: saves_nothing.sum()]] = True
        return contends & ~saves_nothing

    def _most_chosen_in(self, round: int) -> int:
        at_first = self.old + self._most_new_in(0)
        return _falling(at_first, self.size, round)

    def _most_new_in(self, round: int) -> int:
        at_first = self.most_new + int(SURPLUS * self.most_new)
        return _falling(at_first, self.most_new, round)

    def _entering_in(self, round: int) -> int:
        at_stake = self.most_new + self.old - self.size
        at_first = int(_ENTERING * at_stake)
        return 1 + at_first * (ROUNDS - round) ** 2 // ROUNDS**2


def _falling(first: int, last: int, round: int) -> int:
    """Return a limit that falls from `first` to `last` in the shrinking rounds, steeply at first and then gently."""
    rounds_left = max(0, SHRINKING_ROUNDS - round)
    return last + (first - last) * rounds_left**3 // SHRINKING_ROUNDS**3
