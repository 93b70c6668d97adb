"""The assembler for rank merging: choose the segments, and their ranks too."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from .. import progress
from ..native.arrays import Flags, Ints
from ..native.strings import Strings
from ..vocabulary.entries import RANK_MERGE
from . import swapping
from .assembly import SINGLE_BYTES, Assembly
from .candidates import Candidates
from .pruning import Pruner, best_first, check_enough, choose
from .rank_values import RankValues
from .schedule import SURPLUS, Schedule
from .swapping import Contest, Swapping

CANDIDATES_PER_SEGMENT = 10
MORPHOLOGY = 0.6  # the weight of the penalties, beside `guided`: merging pays more tokens for a better cut


def _schedule(size: int) -> Schedule:
    return Schedule(size, rounds=14, shrinking_rounds=9, first_swaps=Fraction(1, 3), last_reserves=1)


@dataclass
class Portable(Pruner):
    """Chooses segments for the encoder that merges by rank."""

    def __post_init__(self) -> None:
        self.morphology *= MORPHOLOGY

    def assemble(self, size: int) -> Assembly:
        return _by_rank(self.additions(size, given=Strings.of([])))

    def additions(self, size: int, given: Strings) -> list[bytes]:
        """Return the best `size` segments to follow the given ones, in the order of their ranks.

        It starts with the heaviest candidates, in order of weight. Each round drops and swaps as `guided` does, and
        moves some segments to the rank at which they save most.
        """
        candidates = self._candidates(size, CANDIDATES_PER_SEGMENT, given, with_prefixes=True)
        check_enough(candidates, size)
        given_order = self._rows_of(given, candidates)
        heaviest = best_first(candidates.weights, among=~candidates.is_given)
        order = heaviest[: size + int(SURPLUS * size)]
        penalty_weights = self._penalty_weights(size + given.size)
        schedule = _schedule(size)
        with progress.stage(f"Choosing {size} segments", schedule.rounds, "round") as advance:
            for round in range(schedule.rounds):
                measured = self._measure(candidates, penalty_weights, np.append(given_order, order), fixed=given.size)
                best_bands = measured.best_bands()
                chosen = candidates.is_given | ~measured.is_waiting
                chosen, in_play = choose(measured.values_in(best_bands), chosen, candidates.is_given, schedule, round)
                places = measured.next_places(best_bands, round)
                order = _renumbered(_in_order(places, among=chosen & ~candidates.is_given), in_play)
                given_order = _renumbered(given_order, in_play)
                candidates = candidates.only(in_play)
                advance(1)
        return candidates.strings.take(order).tolist()

    def swapped(self, old: Strings, plan: Swapping) -> Assembly:
        """Return the best segments that the plan allows. Old ones keep their ranks, and new ones fill the gaps."""
        candidates = self._candidates(plan.most_new, CANDIDATES_PER_SEGMENT, old, with_prefixes=True)
        contest = Contest.of(self._rows_of(old, candidates), chosen=np.ones(candidates.size, np.bool_))
        wanted = best_first(candidates.weights, among=contest.is_segment)
        order = _in_slots(wanted, contest, old.size)
        penalty_weights = self._penalty_weights(plan.size)
        with progress.stage(f"Choosing {plan.size} segments", swapping.ROUNDS, "round") as advance:
            for round in range(swapping.ROUNDS):
                measured = self._measure(candidates, penalty_weights, order, fixed=0)
                best_bands = measured.best_bands()
                bands = np.where(contest.is_old, measured.own_bands, best_bands)  # an old segment cannot move
                values = measured.values_in(bands)
                contest, in_play = plan.next_round(contest, values, round)
                places = measured.next_places(best_bands, round)
                wanted = _in_order(places, among=contest.chosen & contest.is_segment)
                order = _renumbered(_in_slots(wanted, contest, old.size), in_play)
                candidates = candidates.only(in_play)
                contest = contest.only(in_play)
                advance(1)
        return _by_rank(candidates.strings.take(order).tolist())

    def _measure(self, candidates: Candidates, penalty_weights: Ints, order: Ints, fixed: int) -> RankValues:
        lattice = self._lattice(candidates, penalty_weights)
        return RankValues.measure(lattice, candidates.examples, order, fixed, self.threads)


def _by_rank(segments: list[bytes]) -> Assembly:
    pieces = [*SINGLE_BYTES, *segments]
    return Assembly(pieces, costs=[0] * len(pieces), encoder=RANK_MERGE)


def _in_order(places: Ints, among: Flags) -> Ints:
    """Return the rows that `among` marks, in the order of their places."""
    return best_first(-places, among)


def _renumbered(rows: Ints, is_kept: Flags) -> Ints:
    """Return the numbers that some kept rows have once the others have gone."""
    return np.cumsum(is_kept)[rows] - 1


def _in_slots(wanted: Ints, contest: Contest, size: int) -> Ints:
    """Return an order in which each old segment has its own slot, and the new ones come in the `wanted` order.

    The new ones are spread evenly over the free slots. While none is free, they follow the old ones.
    """
    old = wanted[contest.is_old[wanted]]
    new = wanted[contest.is_new[wanted]]
    free = np.setdiff1d(np.arange(size), contest.slots[old])
    evenly = np.arange(len(new)) * len(free) // max(1, len(new))
    new_slots = np.append(free, size)[evenly]
    slots = np.append(contest.slots[old], new_slots)
    return np.append(old, new)[np.argsort(slots, kind="stable")]
