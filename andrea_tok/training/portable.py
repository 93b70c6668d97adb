"""The assembler for rank merging: choose the segments, and their ranks too."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import progress
from ..counting.weights import MOST_WEIGHT
from ..native.arrays import Ints, Ints32
from ..native.fixed_point import BITS
from ..native.jit import kernel
from ..native.keys import MIX_1
from ..native.strings import Strings
from ..vocabulary.entries import BYTES, RANK_MERGE
from . import swapping
from .assembly import Assembly
from .candidates import Candidates
from .lattice import Lattice
from .pruning import Pruner, choose, discounted, half_stretches, ranked
from .rank_utility import BANDS, EMITTED, SPREAD, WAITING, measure_savings
from .swapping import Contest, Swapping

CANDIDATES_PER_SEGMENT = 10
ROUNDS = 14
SHRINKING_ROUNDS = 9  # the rest only swap and move
MORPHOLOGY = 0.6  # beside `guided`: merging pays more tokens for a better cut
STEP_DISCOUNT = 2  # like the burst discount, for a segment that is mostly a step to others, and seldom emitted


@dataclass
class Portable(Pruner):
    def __post_init__(self) -> None:
        self.morphology *= MORPHOLOGY

    def assemble(self, size: int) -> Assembly:
        return _by_rank(self.additions(size, Strings.of([])))

    def additions(self, size: int, given: Strings) -> list[bytes]:
        """The best `size` segments to follow the given ones, in the order of their ranks.

        Start with the heaviest, in order of weight. Each round drops and swaps as `guided` does, and moves some to
        the rank at which they save most.
        """
        candidates, is_fixed = self._candidates(size, CANDIDATES_PER_SEGMENT, given, with_steps=True)
        candidates = candidates._replace(weights=candidates.weights % MOST_WEIGHT)  # as in the text alone
        first = self._rows_of(given, candidates)
        order = ranked(candidates.weights, ~is_fixed)[: 5 * size // 2]
        lattice_of = self._lattices(size + given.size)
        with progress.stage(f"Choosing {size} segments", ROUNDS, "round") as advance:
            for done in range(ROUNDS):
                ranks = np.full(len(is_fixed), WAITING, np.int32)
                ranks[np.append(first, order)] = np.arange(len(first) + len(order))
                savings = self._savings(candidates, lattice_of(candidates), ranks, len(first), len(order))
                values, places = savings.at_best_ranks(done)
                left = max(0, SHRINKING_ROUNDS - done)
                most = size + 3 * size * left**3 // (2 * SHRINKING_ROUNDS**3)
                swaps = 1 + size * (ROUNDS - done) ** 2 // (3 * ROUNDS**2)
                reserves = 256 + size * (SHRINKING_ROUNDS + 4 * left) // SHRINKING_ROUNDS
                chosen, in_play = choose(values, is_fixed | (ranks < WAITING), is_fixed, most, swaps, reserves)
                order = np.flatnonzero(chosen & ~is_fixed)
                order = order[np.lexsort((-candidates.weights[order], places[order]))]
                if done >= 1:
                    numbers = np.cumsum(in_play) - 1
                    candidates, is_fixed = candidates.only(in_play), is_fixed[in_play]
                    first, order = numbers[first], numbers[order]
                advance(1)
        return candidates.strings.take(order).tolist()

    def swapped(self, old: Strings, plan: Swapping) -> Assembly:
        """The best segments that the plan allows. An old one that stays keeps its rank, and new ones fill the gaps."""
        candidates, is_given = self._candidates_up_to(plan.most_new, CANDIDATES_PER_SEGMENT, old, with_steps=True)
        candidates = candidates._replace(weights=candidates.weights % MOST_WEIGHT)  # as in the text alone
        contest = Contest.of(self._rows_of(old, candidates), is_given)
        contest.chosen[ranked(candidates.weights, ~is_given)[: 5 * plan.most_new // 2]] = True
        order = ranked(candidates.weights, contest.chosen & (contest.is_old | contest.is_new))
        order = _in_slots(order, contest, old.size)
        lattice_of = self._lattices(plan.size)
        with progress.stage(f"Choosing {plan.size} segments", swapping.ROUNDS, "round") as advance:
            for done in range(swapping.ROUNDS):
                ranks = np.full(len(contest.slots), WAITING, np.int32)
                ranks[order] = np.arange(len(order))
                savings = self._savings(candidates, lattice_of(candidates), ranks, 0, len(order))
                values, places = savings.at_best_ranks(done)
                own_ranks = contest.slots * len(order) // max(1, old.size)
                values = np.where(contest.is_old, savings.at(np.where(ranks < WAITING, ranks, own_ranks)), values)
                contest, in_play = plan.next_round(contest, values, done)
                candidates, contest, places = candidates.only(in_play), contest.only(in_play), places[in_play]
                order = np.flatnonzero(contest.chosen & (contest.is_old | contest.is_new))
                order = order[np.lexsort((-candidates.weights[order], places[order]))]
                order = _in_slots(order, contest, old.size)
                advance(1)
        return _by_rank(candidates.strings.take(order).tolist())

    def _savings(self, candidates: Candidates, lattice: Lattice, ranks: Ints32, fixed: int, free: int) -> "_Savings":
        # Band 0 has the fixed ranks. Most joins are among the first ranks, so the bands there are narrow.
        starts = fixed + free * np.arange(BANDS) ** 2 // (BANDS - 1) ** 2
        bands = np.searchsorted(starts, np.arange(fixed + free), "right").astype(np.int32)
        savings = measure_savings(lattice, candidates.examples, ranks, bands, self.threads)
        _add_up_bands(savings)
        return _Savings(ranks, starts, savings[:, 1 : BANDS + 1], savings[:, SPREAD].copy(), savings[:, EMITTED].copy())


class _Savings(NamedTuple):
    """What each candidate would save at each band of ranks."""

    ranks: Ints32  # that the candidates have now
    starts: Ints  # the first rank of each band
    by_start: Ints  # [candidate, i]: what a rank of starts[i] would save
    helps: Ints  # the spread of the chunks in which it saves a token
    emitted: Ints  # and of those in which it is emitted

    def at(self, ranks: Ints) -> Ints:
        """The value of each candidate at the rank that is given for it."""
        return self._values(self._bands(ranks))

    def at_best_ranks(self, turn: int) -> tuple[Ints, Ints]:
        """The value of each candidate at its best rank, and where to put it next, in half ranks."""
        ranks, by_start = self.ranks, self.by_start
        rows, own = np.arange(len(ranks)), self._bands(ranks)
        best = np.empty_like(own)
        _find_best_bands(by_start, own, best)
        # Each saving supposes that the others stay, so only half may move at once.
        has_turn = (rows * MIX_1 >> 40) % 2 == turn % 2
        moves = (ranks == WAITING) | (has_turn & (by_start[rows, best] > by_start[rows, own]))
        return self._values(best), np.where(moves, 2 * self.starts[best] - 1, 2 * ranks)

    def _bands(self, ranks: Ints | Ints32) -> Ints:
        return np.maximum(0, np.searchsorted(self.starts, ranks, "right") - 1)

    def _values(self, bands: Ints) -> Ints:
        values = discounted(self.by_start[np.arange(len(bands)), bands], self.helps)
        helps, emitted = half_stretches(self.helps), half_stretches(self.emitted)
        of_steps = values * emitted * (helps + 2 * STEP_DISCOUNT) // ((emitted + 2 * STEP_DISCOUNT) * helps)
        return np.where(self.ranks == WAITING, values, of_steps)


@kernel
def _add_up_bands(savings: Ints) -> None:
    """Add to each band's savings those of the later ones, since a rank that is before it is before them too."""
    for row in range(len(savings)):
        total = 0
        for band in range(BANDS, 0, -1):
            total += savings[row, band]
            savings[row, band] = total >> BITS


@kernel
def _find_best_bands(by_start: Ints, own: Ints, best: Ints) -> None:
    """Of those that save most, the nearest to a candidate's own, and then the first."""
    for row in range(len(own)):
        highest = by_start[row, own[row]] * BANDS
        best[row] = own[row]
        for band in range(BANDS):
            score = by_start[row, band] * BANDS - abs(band - own[row])
            if score > highest:
                highest = score
                best[row] = band


def _by_rank(segments: list[bytes]) -> Assembly:
    pieces = [*(bytes([value]) for value in range(BYTES)), *segments]
    return Assembly(pieces, [0] * len(pieces), RANK_MERGE)


def _in_slots(wanted: Ints, contest: Contest, size: int) -> Ints:
    """The order nearest to the wanted one in which each old segment has its own slot, and new ones have the others.

    While more are chosen than there are slots, the new ones stand where they want to.
    """
    old, new = wanted[contest.is_old[wanted]], wanted[contest.is_new[wanted]]
    free = np.setdiff1d(np.arange(size), contest.slots[old])
    if len(new) > 2 * len(free):
        places = np.flatnonzero(contest.is_new[wanted]) * size // len(wanted)
    else:
        places = free[np.arange(len(new)) * len(free) // max(1, len(new))]
    return np.append(old, new)[np.argsort(np.append(contest.slots[old], places), kind="stable")]
