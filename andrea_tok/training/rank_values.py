"""From what candidates save under rank merging to their values, and to the ranks that they should move to."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import BITS
from ..native.jit import kernel
from ..native.keys import MIX_1
from .lattice import Lattice
from .merging import WAITING
from .pruning import discounted, half_stretches
from .rank_utility import ANY_RANK, BANDS, EMITTED, SPREAD, measure_savings

STEP_DISCOUNT = 2  # like the burst discount, for a segment that is mostly a step to others, and seldom emitted
_TURN_BIT = 40  # of a hash of a candidate's number: it says whether the candidate may move in odd or in even rounds


class RankValues(NamedTuple):
    """What each candidate would save in each band of ranks."""

    ranks: Ints32  # that the candidates have now, or WAITING
    band_starts: Ints  # the first rank of each band
    by_band: Ints  # [candidate, band]
    helps: Ints  # the spread of the chunks in which each saves a token
    emitted: Ints  # the spread of the chunks in which each is emitted

    @staticmethod
    def measure(lattice: Lattice, examples: Ints32, order: Ints, fixed: int, threads: int) -> "RankValues":
        """Measure the savings when candidate order[i] has rank i. The first `fixed` ranks are in no band."""
        ranks = np.full(len(examples), WAITING, np.int32)
        ranks[order] = np.arange(len(order))
        band_starts = fixed + _band_starts(len(order) - fixed)
        # A saving is noted under the first band that starts too late for it.
        columns = np.searchsorted(band_starts, np.arange(len(order)), "right").astype(np.int32)
        savings = measure_savings(lattice, examples, ranks, columns, threads)

        _add_up_bands(savings)
        by_band = savings[:, 1 : ANY_RANK + 1]
        return RankValues(ranks, band_starts, by_band, savings[:, SPREAD].copy(), savings[:, EMITTED].copy())

    @property
    def is_waiting(self) -> Flags:
        return np.equal(self.ranks, WAITING)

    @property
    def own_bands(self) -> Ints:
        """The band that each candidate is in now. One that waits counts as in the last."""
        return np.maximum(0, np.searchsorted(self.band_starts, self.ranks, "right") - 1)

    def best_bands(self) -> Ints:
        """Return the band in which each candidate saves most. On a tie it is the nearest to its own, then the first."""
        best = np.empty(len(self.ranks), np.int64)
        _find_best_bands(self.by_band, self.own_bands, best)
        return best

    def values_in(self, bands: Ints) -> Ints:
        """Return the value of each candidate in the band that is given for it."""
        values = discounted(self._savings_in(bands), self.helps)
        helps = half_stretches(self.helps)
        emitted = half_stretches(self.emitted)
        of_steps = values * emitted * (helps + 2 * STEP_DISCOUNT) // ((emitted + 2 * STEP_DISCOUNT) * helps)
        return np.where(self.is_waiting, values, of_steps)

    def next_places(self, best_bands: Ints, round: int) -> Ints:
        """Return a key that sorts the candidates into their next order.

        One that stays has twice its rank, and one that moves goes just before the first rank of its best band.
        """
        gains = self._savings_in(best_bands) > self._savings_in(self.own_bands)
        moves = self.is_waiting | (gains & _has_turn(len(self.ranks), round))
        return np.where(moves, 2 * self.band_starts[best_bands] - 1, 2 * self.ranks)

    def _savings_in(self, bands: Ints) -> Ints:
        return self.by_band[np.arange(len(bands)), bands]


def _band_starts(ranks: int) -> Ints:
    """Divide so many ranks into bands. Most joins are among the first ranks, so the bands there are narrow."""
    return ranks * np.arange(BANDS) ** 2 // (BANDS - 1) ** 2


def _has_turn(candidates: int, round: int) -> Flags:
    """Say which candidates may move in a round. Each saving supposes that the others stay, so only half may."""
    hashes = np.arange(candidates) * MIX_1
    return np.equal((hashes >> _TURN_BIT) % 2, round % 2)


# numpy could do the work of these two kernels, but `portable` would then take 6% longer.


@kernel
def _add_up_bands(savings: Ints) -> None:
    """Give each band all the savings that are noted under the later ones, and leave fixed point."""
    for candidate in range(len(savings)):
        total = 0
        for column in range(ANY_RANK, 0, -1):
            total += savings[candidate, column]
            savings[candidate, column] = total >> BITS


@kernel
def _find_best_bands(by_band: Ints, own: Ints, best: Ints) -> None:
    """A distance is less than BANDS, so in the score it only breaks ties."""
    for candidate in range(len(own)):
        best[candidate] = own[candidate]
        highest = by_band[candidate, own[candidate]] * BANDS
        for band in range(BANDS):
            score = by_band[candidate, band] * BANDS - abs(band - own[candidate])
            if score > highest:
                highest = score
                best[candidate] = band
