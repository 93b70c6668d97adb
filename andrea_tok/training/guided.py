"""The default assembler: keep the segments that save the most tokens and cut at the best boundaries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import progress
from ..counting.weights import WeightedChunks
from ..native.arrays import Flags, Ints, Ints32
from ..native.strings import Strings
from ..vocabulary.entries import BASE_COST
from .assembly import Assembly, SaturationError
from .candidates import Candidates, find_candidates
from .costs import count_uses, fit_costs, frequency_costs
from .penalties import cut_penalties
from .utility import Lattice, measure_utility

CANDIDATES_PER_SEGMENT = 8
FEWEST_CANDIDATES = 32_768  # with fewer, the common fragments of long words crowd out the words themselves
ROUNDS = 16
SHRINKING_ROUNDS = 12  # the rest only swap
# At morphology = 1, a whole penalty in a chunk counts as these shares of a token in the average chunk and
# in that chunk. The first is the same for every word, so it speaks for rare and unseen ones.
MEAN_PERCENT, OWN_PERCENT = 16, 30
BURST_DISCOUNT = 7  # a segment that helps in s stretches keeps (s / (s + BURST_DISCOUNT))^2 of its utility


@dataclass
class Guided:
    """Assembles vocabularies of any size from one set of weighted chunks."""

    weighted: WeightedChunks
    morphology: float
    threads: int

    @cached_property
    def _penalties(self) -> Ints32:
        if not self.morphology:
            return np.zeros(len(self.weighted.chunks.data), np.int32)
        with progress.stage("Finding boundaries"):
            return cut_penalties(self.weighted, self.threads)

    @cached_property
    def _penalty_weights(self) -> Ints:
        chunks, weights = self.weighted.chunks, self.weighted.weights
        mean = int(weights @ chunks.lengths) // len(chunks.data)
        return (mean * MEAN_PERCENT + weights * OWN_PERCENT) * round(100 * self.morphology) // 100**2

    def assemble(self, size: int) -> Assembly:
        candidates, _ = self._prune(size, Strings.of([]))
        lattice = self._lattice(candidates)
        uses = count_uses(lattice, self.weighted.counts, np.full(len(candidates.weights), BASE_COST))
        costs = frequency_costs(uses)
        if self.morphology:
            costs = fit_costs(lattice, costs, self.threads)
        return Assembly.ranked(candidates.strings.tolist(), uses, costs)

    def additions(self, size: int, given: Strings) -> list[bytes]:
        """The best `size` segments to add to the given ones, the most used first."""
        candidates, is_fixed = self._prune(size, given)
        uses = count_uses(self._lattice(candidates), self.weighted.counts, np.full(len(is_fixed), BASE_COST))
        return candidates.strings.take(_ranked(uses, ~is_fixed)).tolist()

    def _lattice(self, candidates: Candidates) -> Lattice:
        weighted = self.weighted
        return Lattice(
            weighted.chunks.bounds, weighted.weights, weighted.spreads, self._penalty_weights, self._penalties,
            candidates.longest, candidates.shorter, candidates.lengths, weighted.rule.longest_chunk,
        )  # fmt: skip

    def _prune(self, size: int, given: Strings) -> tuple[Candidates, Flags]:
        """Start with every candidate chosen. Each round drops the least valuable, and lets back in
        those that have become more useful; two that stand in for each other often go out together."""
        wanted = max(CANDIDATES_PER_SEGMENT * size, FEWEST_CANDIDATES)
        weighted = self.weighted
        candidates, is_fixed = find_candidates(weighted.chunks, weighted.weights, wanted, size, given, weighted.rule)
        if (available := int((~is_fixed).sum())) < size:
            raise SaturationError(size, available)
        chosen = np.ones(len(is_fixed), np.bool_)
        lattice = self._lattice(candidates)
        with progress.stage(f"Choosing {size} segments", ROUNDS, "round") as advance:
            for done in range(ROUNDS):
                values = self._values(lattice, chosen)
                inside, outside = _ranked(values, chosen & ~is_fixed), _ranked(values, ~chosen)
                # The chosen fall from 2.5 N to N, ever more gently; swaps start at N / 5 and die away.
                left = max(0, SHRINKING_ROUNDS - done)
                target = min(len(inside), size + 3 * size * left**3 // (2 * SHRINKING_ROUNDS**3))
                swaps = min(len(outside), target, 1 + size * (ROUNDS - done) ** 2 // (5 * ROUNDS**2))
                swaps = int((values[outside[:swaps]] > values[inside[target - swaps : target][::-1]]).sum())
                in_play = chosen.copy()
                chosen[inside[target - swaps :]] = False
                chosen[outside[:swaps]] = True
                if done >= 2:  # forget those that are far from coming back, so that later rounds are quick
                    in_play[outside[: 256 + size * (2 * SHRINKING_ROUNDS + 4 * left) // SHRINKING_ROUNDS]] = True
                    candidates, chosen, is_fixed = candidates.only(in_play), chosen[in_play], is_fixed[in_play]
                    lattice = self._lattice(candidates)
                advance(1)
        return candidates.only(chosen), is_fixed[chosen]

    def _values(self, lattice: Lattice, chosen: Flags) -> Ints:
        """What each candidate saves, discounted where that is in only a few stretches: new text may not need it."""
        values, spreads = measure_utility(lattice, chosen, self.threads)
        halves = 2 * np.bitwise_count(spreads).astype(np.int64) + 1
        return values * halves**2 // (halves + 2 * BURST_DISCOUNT) ** 2


def _ranked(values: Ints, among: Flags) -> Ints:
    rows = np.flatnonzero(among)
    return rows[np.argsort(-values[rows], kind="stable")]
