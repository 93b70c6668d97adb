"""What `guided` and `portable` share: the lattice with its penalties, and choosing candidates round by round."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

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

    def _candidates(
        self, size: int, per_segment: int, given: Strings, with_steps: bool = False
    ) -> tuple[Candidates, Flags]:
        """Enough candidates for `size` new segments, or a SaturationError."""
        candidates, is_fixed = self._candidates_up_to(size, per_segment, given, with_steps)
        if (available := int((~is_fixed).sum())) < size:
            raise SaturationError(size, available)
        return candidates, is_fixed

    def _candidates_up_to(
        self, size: int, per_segment: int, given: Strings, with_steps: bool = False
    ) -> tuple[Candidates, Flags]:
        """As `find_candidates` gives them. The boundaries are found meanwhile, if there is memory for both."""
        weighted, wanted = self.weighted, max(per_segment * size, FEWEST_CANDIDATES)
        find: Callable[[], tuple[Candidates, Flags]] = partial(
            find_candidates, weighted.chunks, weighted.weights, wanted, size, given, weighted.rule, with_steps
        )
        if self.threads > 1 and len(weighted.chunks.data) < weighted.most_letters:
            find = started(find).result
            self._penalties  # noqa: B018
        return find()

    def _rows_of(self, given: Strings, candidates: Candidates) -> Ints:
        """Which candidate each of the given segments is. They stand after the chunks in the candidates' text."""
        return candidates.longest_at(len(self.weighted.chunks.data) + given.bounds[:-1])

    def _lattices(self, size: int) -> Callable[[Candidates], Lattice]:
        """What gives the lattice of any candidates, for a vocabulary of `size` segments."""
        weighted, penalties = self.weighted, self._penalties
        worth = penalty_weights(weighted, penalties, self._sureness, size, self.morphology)
        return lambda candidates: Lattice(
            starts=weighted.chunks.bounds[:-1],
            ends=weighted.chunks.bounds[1:],
            weights=weighted.weights,
            spreads=weighted.spreads,
            penalty_weights=worth,
            penalties=penalties,
            longest=candidates.longest,
            heirs=candidates.heirs,
            shorter=candidates.shorter,
            lengths=candidates.lengths,
        )


def discounted(values: Ints, spreads: Ints) -> Ints:
    """What candidates save, less where that is in only a few stretches: new text may not need it."""
    halves = half_stretches(spreads)
    return values * halves**2 // (halves + 2 * BURST_DISCOUNT) ** 2


def half_stretches(spreads: Ints) -> Ints:
    """Twice the bits of each spread, and one more."""
    return 2 * np.bitwise_count(spreads).astype(np.int64) + 1


def ranked(values: Ints, among: Flags) -> Ints:
    rows = np.flatnonzero(among)
    return rows[stable_order(-values[rows])]


def choose(values: Ints, chosen: Flags, is_fixed: Flags, most: int, swaps: int, reserves: int) -> tuple[Flags, Flags]:
    """Keep the `most` best, and swap up to `swaps` of them for better ones that wait.

    Gives the chosen, and those still in play: any that were chosen, and the `reserves` best of the others.
    """
    inside, outside = ranked(values, chosen & ~is_fixed), ranked(values, ~chosen)
    most = min(len(inside), most)
    swaps = min(len(outside), most, swaps)
    swaps = int((values[outside[:swaps]] > values[inside[most - swaps : most][::-1]]).sum())
    chosen, in_play = chosen.copy(), chosen.copy()
    chosen[inside[most - swaps :]] = False
    chosen[outside[:swaps]] = in_play[outside[:reserves]] = True
    return chosen, in_play
