"""The costs of the tokens, which settle how the encoder cuts a word that it can spell in several ways."""

from functools import partial

import numpy as np

from ..native.arrays import Ints
from ..native.fixed_point import ONE, log2_each
from ..native.jit import kernel, unsigned
from ..native.threads import thread_map
from ..vocabulary.entries import BASE_COST, BYTES
from .penalties import sureness
from .utility import Lattice

COST_PER_BIT = 8  # small beside BASE_COST: fewer tokens come first, and frequency settles the rest
FIT_ROUNDS = 5
FIT_STEP = 170
_SURE_ENOUGH = ONE * 3 // 10  # that a word has parts, for costs to be fitted on it
_PENALTY_COST = BASE_COST // 2
_FAR = 1 << 40


def frequency_costs(uses: Ints) -> Ints:
    """A constant, and a little for each halving of a token's use."""
    bits = log2_each(uses + 1)
    costs: Ints = BASE_COST + COST_PER_BIT * (bits.max() - bits) // ONE
    return costs


def count_uses(lattice: Lattice, weights: Ints, costs: Ints, penalty_cost: int = 0) -> Ints:
    """How often each token is on the cheapest paths, where a whole penalty costs `penalty_cost`."""
    uses = np.zeros(len(costs), np.int64)
    _add_uses(lattice, weights, costs, penalty_cost, np.empty((lattice.longest_chunk + 1, 2), np.int64), uses)
    return uses


def fit_costs(lattice: Lattice, costs: Ints, threads: int) -> Ints:
    """Move the encoder's cuts in rare words towards boundaries, which it cannot see.

    A token that the encoder uses more than one that knew the penalties would gets dearer, and one that
    it uses less gets cheaper. Each word counts once, so rare ones stand in for those that training never saw.
    """
    has_parts = (sureness(lattice.penalties, lattice.bounds) > _SURE_ENOUGH).astype(np.int64)
    for left in range(FIT_ROUNDS, 0, -1):
        blind, knowing = thread_map(partial(count_uses, lattice, has_parts, costs), (0, _PENALTY_COST), min(2, threads))
        step = FIT_STEP * (left + 2) // (FIT_ROUNDS + 2)
        costs = np.clip(costs + step * (blind - knowing) // (blind + knowing + 4), BASE_COST, 2 * BASE_COST - 1)
    return costs


@kernel
def _add_uses(lattice: Lattice, weights: Ints, costs: Ints, penalty_cost: int, best: Ints, uses: Ints) -> None:
    """best[i] is the least cost of reaching byte i, and the last token on the way."""
    for chunk in range(len(weights)):
        at = lattice.bounds[chunk]
        length = lattice.bounds[chunk + 1] - at if weights[chunk] else 0
        for place in range(length + 1):
            best[place, 0] = _FAR if place else 0
        for start in range(length):
            so_far = best[start, 0] + (penalty_cost * lattice.penalties[at + start - 1] // ONE if start else 0)
            token = unsigned(lattice.longest[at + start])
            while True:
                stop = unsigned(start + lattice.lengths[token])
                if so_far + costs[token] < best[stop, 0]:
                    best[stop, 0], best[stop, 1] = so_far + costs[token], token
                if token < BYTES:
                    break
                token = unsigned(lattice.shorter[token])
        while length:
            uses[best[length, 1]] += weights[chunk]
            length -= lattice.lengths[best[length, 1]]
