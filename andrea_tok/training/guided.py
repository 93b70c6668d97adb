"""The default assembler: keep the segments that save the most tokens and cut at the best boundaries."""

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
from .pruning import Pruner, choose, discounted, ranked
from .swapping import Contest, Swapping
from .utility import measure_utility

CANDIDATES_PER_SEGMENT = 8
ROUNDS = 16
SHRINKING_ROUNDS = 12  # the rest only swap


class Guided(Pruner):
    def assemble(self, size: int) -> Assembly:
        candidates, _, lattice = self._prune(size, Strings.of([]))
        return self._with_costs(candidates, lattice)

    def _with_costs(self, candidates: Candidates, lattice: Lattice) -> Assembly:
        uses = self._uses(lattice)
        costs = frequency_costs(uses)
        if self.morphology:
            costs = fit_costs(lattice, costs, self._sureness, self.threads)
        return Assembly.ranked(candidates.strings.tolist(), uses, costs)

    def additions(self, size: int, given: Strings) -> list[bytes]:
        """The best `size` segments to add to the given ones, the most used first."""
        candidates, is_fixed, lattice = self._prune(size, given)
        return candidates.strings.take(ranked(self._uses(lattice), ~is_fixed)).tolist()

    def _uses(self, lattice: Lattice) -> Ints:
        """How often each token occurs in the text, if all cost the same."""
        costs = np.full(len(lattice.lengths), BASE_COST)
        uses: Ints = count_uses(lattice._replace(weights=self.weighted.counts), costs, self.threads)[0]
        return uses

    def swapped(self, old: Strings, plan: Swapping) -> Assembly:
        """The best segments that the plan allows, among the old ones and the text's own."""
        candidates, is_given = self._candidates_up_to(plan.most_new, CANDIDATES_PER_SEGMENT, old)
        if not plan.most_new:
            candidates = candidates.only(is_given)
        contest = Contest.of(self._rows_of(old, candidates), np.ones(len(candidates.weights), np.bool_))
        lattice_of = self._lattices(plan.size)
        with progress.stage(f"Choosing {plan.size} segments", swapping.ROUNDS, "round") as advance:
            for done in range(swapping.ROUNDS):
                values = discounted(*measure_utility(lattice_of(candidates), contest.chosen, self.threads))
                contest, in_play = plan.next_round(contest, values, done)
                candidates, contest = candidates.only(in_play), contest.only(in_play)
                advance(1)
        candidates = candidates.only(contest.chosen)
        return self._with_costs(candidates, lattice_of(candidates))

    def _prune(self, size: int, given: Strings) -> tuple[Candidates, Flags, Lattice]:
        """Start with every candidate chosen. Each round drops the least valuable, and lets back in
        those that have become more useful; two that stand in for each other often go out together."""
        candidates, is_fixed = self._candidates(size, CANDIDATES_PER_SEGMENT, given)
        chosen = np.ones(len(is_fixed), np.bool_)
        lattice_of = self._lattices(size + given.size)
        with progress.stage(f"Choosing {size} segments", ROUNDS, "round") as advance:
            for done in range(ROUNDS):
                values = discounted(*measure_utility(lattice_of(candidates), chosen, self.threads))
                # The chosen fall from 2.5 N to N, ever more gently; swaps start at N / 5 and die away.
                left = max(0, SHRINKING_ROUNDS - done)
                most = size + 3 * size * left**3 // (2 * SHRINKING_ROUNDS**3)
                swaps = 1 + size * (ROUNDS - done) ** 2 // (5 * ROUNDS**2)
                reserves = 256 + size * (2 * SHRINKING_ROUNDS + 4 * left) // SHRINKING_ROUNDS
                chosen, in_play = choose(values, chosen, is_fixed, most, swaps, reserves)
                if done >= 2:  # forget those that are far from coming back, so that later rounds are quick
                    candidates, chosen, is_fixed = candidates.only(in_play), chosen[in_play], is_fixed[in_play]
                advance(1)
        candidates = candidates.only(chosen)
        return candidates, is_fixed[chosen], lattice_of(candidates)
