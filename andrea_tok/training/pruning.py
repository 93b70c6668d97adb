"""What `guided` and `portable` share: the lattice with its penalties, and choosing candidates round by round.

A candidate is *chosen* or *waiting*. Each round values them all, drops the least valuable of the chosen, and swaps
some more for waiting ones that have become better.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import progress
from ..counting.weights import WeightedChunks
from ..native.arrays import Flags, Ints, Ints32, stable_order
from ..native.strings import Strings
from ..native.threads import started
from .assembly import SaturationError
from .candidates import Candidates, find_candidates
from .lattice import Lattice
from .penalties import cut_penalties, penalty_weights, sureness
from .schedule import Schedule

FEWEST_CANDIDATES = 32_768  # with fewer, the common fragments of long words crowd out the words themselves
BURST_DISCOUNT = 7  # a segment that helps in s stretches keeps (s / (s + BURST_DISCOUNT))^2 of its utility


@dataclass
class Pruner:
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
    def _sureness(self) -> Ints:
        return sureness(self._penalties, self.weighted.chunks.bounds)

    def _penalty_weights(self, size: int) -> Ints:
        """Return what a whole penalty is worth in each chunk, for a vocabulary of `size` segments."""
        return penalty_weights(self.weighted, self._penalties, self._sureness, size, self.morphology)

    def _candidates(self, size: int, per_segment: int, given: Strings, *, with_prefixes: bool = False) -> Candidates:
        """Find candidates for `size` new segments. The boundaries are found meanwhile, if there is memory for both."""
        weighted = self.weighted
        wanted = max(per_segment * size, FEWEST_CANDIDATES)

        def find() -> Candidates:
            return find_candidates(
                weighted.chunks, weighted.weights, wanted, size, given, weighted.rule, with_prefixes=with_prefixes
            )

        has_memory_for_both = len(weighted.chunks.data) < weighted.most_letters
        if self.threads == 1 or not has_memory_for_both:
            return find()
        finding = started(find)
        _ = self._penalties  # they are cached
        return finding.result()

    def _rows_of(self, given: Strings, candidates: Candidates) -> Ints:
        """Return which candidate each of the given segments is. They stand after the chunks in the candidates' text."""
        return candidates.longest_at(len(self.weighted.chunks.data) + given.bounds[:-1])

    def _lattice(self, candidates: Candidates, penalty_weights: Ints) -> Lattice:
        return Lattice(
            starts=self.weighted.chunks.bounds[:-1],
            ends=self.weighted.chunks.bounds[1:],
            weights=self.weighted.weights,
            spreads=self.weighted.spreads,
            penalty_weights=penalty_weights,
            penalties=self._penalties,
            substring_at=candidates.substring_at,
            candidate_of=candidates.candidate_of,
            shorter=candidates.shorter,
            lengths=candidates.lengths,
        )


def check_enough(candidates: Candidates, size: int) -> None:
    """Raise a SaturationError if there are too few candidates for `size` new segments."""
    available = int(np.count_nonzero(~candidates.is_given))
    if available < size:
        raise SaturationError(size, available)


def discounted(values: Ints, spreads: Ints) -> Ints:
    """Lower the values of the candidates that help in only a few stretches, since new text may not need them."""
    halves = half_stretches(spreads)
    return values * halves**2 // (halves + 2 * BURST_DISCOUNT) ** 2


def half_stretches(spreads: Ints) -> Ints:
    """Count the bits of each spread in halves, and add one half so that none has 0."""
    return 2 * np.bitwise_count(spreads).astype(np.int64) + 1


def best_first(values: Ints, among: Flags) -> Ints:
    """Return the rows that `among` marks, the most valuable first. On a tie, the earlier row comes first."""
    rows = np.flatnonzero(among)
    return rows[stable_order(-values[rows])]


class Choice(NamedTuple):
    chosen: Flags
    in_play: Flags  # the candidates that are worth remembering: those chosen before or now, and the best that wait


def choose(values: Ints, chosen: Flags, is_given: Flags, schedule: Schedule, round: int) -> Choice:
    """Keep as many of the chosen as the round allows, and swap the worst of those for better ones that wait."""
    inside = best_first(values, chosen & ~is_given)
    waiting = best_first(values, ~chosen)
    most = min(len(inside), schedule.most_chosen(round))
    most_swaps = min(len(waiting), most, schedule.swaps(round))
    # The best that waits meets the worst that would stay, the second best meets the second worst, and so on.
    challengers = waiting[:most_swaps]
    defenders = inside[most - most_swaps : most][::-1]
    swaps = np.count_nonzero(values[challengers] > values[defenders])

    now_chosen = chosen.copy()
    now_chosen[inside[most - swaps :]] = False
    now_chosen[waiting[:swaps]] = True
    in_play = chosen.copy()
    in_play[waiting[: schedule.reserves(round)]] = True
    return Choice(now_chosen, in_play)
