"""The default assembler: keep the segments that save the most tokens and cut at the best boundaries."""

from fractions import Fraction

import numpy as np

from .. import progress
from ..native.arrays import Flags, Ints
from ..native.strings import Strings
from ..vocabulary.entries import BASE_COST
from . import swapping
from .assembly import Assembly
from .candidates import Candidates
from .costs import count_uses, fit_costs, frequency_costs
from .lattice import Lattice
from .pruning import Pruner, best_first, check_enough, choose, discounted
from .schedule import Schedule
from .swapping import Contest, Swapping
from .utility import measure_utility

CANDIDATES_PER_SEGMENT = 8
_FIRST_ROUND_THAT_FORGETS = 2  # the first values say too little to forget any candidate by


def _schedule(size: int) -> Schedule:
    return Schedule(size, rounds=16, shrinking_rounds=12, first_swaps=Fraction(1, 5), last_reserves=2)


class Guided(Pruner):
    """Chooses segments for the encoder that takes the cheapest path."""

    def assemble(self, size: int) -> Assembly:
        candidates, lattice = self._prune(size, given=Strings.of([]))
        return self._with_costs(candidates, lattice)

    def additions(self, size: int, given: Strings) -> list[bytes]:
        """Return the best `size` segments to add to the given ones, the most used first."""
        candidates, lattice = self._prune(size, given)
        rows = best_first(self._uses(lattice), among=~candidates.is_given)
        return candidates.strings.take(rows).tolist()

    def swapped(self, old: Strings, plan: Swapping) -> Assembly:
        """Return the best segments that the plan allows, among the old ones and the text's own."""
        candidates = self._candidates(plan.most_new, CANDIDATES_PER_SEGMENT, old)
        if not plan.most_new:
            candidates = candidates.only(candidates.is_given)
        contest = Contest.of(self._rows_of(old, candidates), chosen=np.ones(candidates.size, np.bool_))
        penalty_weights = self._penalty_weights(plan.size)
        with progress.stage(f"Choosing {plan.size} segments", swapping.ROUNDS, "round") as advance:
            for round in range(swapping.ROUNDS):
                values = self._values(self._lattice(candidates, penalty_weights), contest.chosen)
                contest, in_play = plan.next_round(contest, values, round)
                candidates = candidates.only(in_play)
                contest = contest.only(in_play)
                advance(1)
        candidates = candidates.only(contest.chosen)
        return self._with_costs(candidates, self._lattice(candidates, penalty_weights))

    def _prune(self, size: int, given: Strings) -> tuple[Candidates, Lattice]:
        """Choose `size` segments beside the given ones, and return all those with their lattice.

        At first every candidate is chosen. Two that stand in for each other then seem worthless, and often go out
        together. So each round also lets back in those that have become more useful.
        """
        candidates = self._candidates(size, CANDIDATES_PER_SEGMENT, given)
        check_enough(candidates, size)
        chosen = np.ones(candidates.size, np.bool_)
        penalty_weights = self._penalty_weights(size + given.size)
        schedule = _schedule(size)
        with progress.stage(f"Choosing {size} segments", schedule.rounds, "round") as advance:
            for round in range(schedule.rounds):
                values = self._values(self._lattice(candidates, penalty_weights), chosen)
                chosen, in_play = choose(values, chosen, candidates.is_given, schedule, round)
                if round >= _FIRST_ROUND_THAT_FORGETS:
                    candidates = candidates.only(in_play)
                    chosen = chosen[in_play]
                advance(1)
        candidates = candidates.only(chosen)
        return candidates, self._lattice(candidates, penalty_weights)

    def _values(self, lattice: Lattice, chosen: Flags) -> Ints:
        utilities, spreads = measure_utility(lattice, chosen, self.threads)
        return discounted(utilities, spreads)

    def _with_costs(self, candidates: Candidates, lattice: Lattice) -> Assembly:
        uses = self._uses(lattice)
        costs = frequency_costs(uses)
        if self.morphology:
            costs = fit_costs(lattice, costs, self._sureness, self.threads)
        return Assembly.ranked(candidates.strings.tolist(), uses, costs)

    def _uses(self, lattice: Lattice) -> Ints:
        """Count how often each token occurs in the text, if all cost the same."""
        costs = np.full(len(lattice.lengths), BASE_COST)
        undamped = lattice._replace(weights=self.weighted.counts)
        return count_uses(undamped, costs, self.threads).ravel()
