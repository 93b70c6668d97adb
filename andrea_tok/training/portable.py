"""The assembler for rank merging: choose the segments, and their ranks too."""

from dataclasses import dataclass

import numpy as np

from .. import progress
from ..counting.weights import MOST_WEIGHT
from ..native.arrays import Ints, Ints32
from ..native.keys import MIX_1
from ..native.strings import Strings
from ..vocabulary.entries import BYTES, RANK_MERGE
from .assembly import Assembly
from .candidates import Candidates
from .pruning import Pruner, choose, discounted, half_stretches, ranked
from .rank_utility import ANY_RANK, BANDS, EMITTED, SPREAD, WAITING, measure_savings
from .utility import Lattice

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
        pieces = [*(bytes([value]) for value in range(BYTES)), *self.additions(size, Strings.of([]))]
        return Assembly(pieces, [0] * len(pieces), RANK_MERGE)

    def additions(self, size: int, given: Strings) -> list[bytes]:
        """The best `size` segments to follow the given ones, in the order of their ranks.

        Start with the heaviest, in order of weight. Each round drops and swaps as `guided` does, and moves some to
        the rank at which they save most.
        """
        candidates, is_fixed = self._candidates(size, CANDIDATES_PER_SEGMENT, given, with_steps=True)
        candidates = candidates._replace(weights=candidates.weights % MOST_WEIGHT)  # as in the text alone
        first = candidates.longest[len(self.weighted.chunks.data) + given.bounds[:-1]].astype(np.int64)
        order = ranked(candidates.weights, ~is_fixed)[: 5 * size // 2]
        lattice_of = self._lattices(size + given.size)
        with progress.stage(f"Choosing {size} segments", ROUNDS, "round") as advance:
            for done in range(ROUNDS):
                ranks = np.full(len(is_fixed), WAITING, np.int32)
                ranks[np.append(first, order)] = np.arange(len(first) + len(order))
                values, places = self._best_places(
                    candidates, lattice_of(candidates), ranks, len(first), len(order), done
                )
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

    def _best_places(
        self, candidates: Candidates, lattice: Lattice, ranks: Ints32, fixed: int, free: int, turn: int
    ) -> tuple[Ints, Ints]:
        """The value of each candidate at its best rank, and where to put it next, in half ranks."""
        # Band 0 has the fixed ranks. Most joins are among the first ranks, so the bands there are narrow.
        starts = fixed + free * np.arange(BANDS) ** 2 // (BANDS - 1) ** 2
        bands = np.searchsorted(starts, np.arange(fixed + free), "right").astype(np.int32)
        savings = measure_savings(lattice, candidates.examples, ranks, bands, self.threads)
        by_start = np.cumsum(savings[:, ANY_RANK:0:-1], axis=1)[:, ::-1]  # what a rank of starts[i] would save
        rows, own = np.arange(len(ranks)), np.maximum(0, np.searchsorted(starts, ranks, "right") - 1)
        best = np.argmax(by_start * BANDS - np.abs(np.arange(BANDS) - own[:, None]), axis=1)  # the nearest on a tie
        # Each saving supposes that the others stay, so only half may move at once.
        has_turn = (rows * MIX_1 >> 40) % 2 == turn % 2
        moves = (ranks == WAITING) | (has_turn & (by_start[rows, best] > by_start[rows, own]))
        values = discounted(by_start[rows, best], savings[:, SPREAD])
        helps, emitted = half_stretches(savings[:, SPREAD]), half_stretches(savings[:, EMITTED])
        of_steps = values * emitted * (helps + 2 * STEP_DISCOUNT) // ((emitted + 2 * STEP_DISCOUNT) * helps)
        return np.where(ranks == WAITING, values, of_steps), np.where(moves, 2 * starts[best] - 1, 2 * ranks)
