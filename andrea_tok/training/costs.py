"""The costs of the tokens, which settle how the encoder cuts a word that it can spell in several ways."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.fixed_point import ONE, log2_each
from ..native.intrinsics import lowest_bit
from ..native.jit import inline, kernel, number, unsigned
from ..native.lanes import LANES, gather, get, lane_table, lanes_with, lesser, put, where
from ..vocabulary.entries import BASE_COST
from .lattice import CHOSEN, FIRST_BYTE, LAST_BYTE, NO_TOKEN, Lattice, Sheet, lay_out

COST_PER_BIT = 8  # small beside BASE_COST: fewer tokens come first, and frequency settles the rest
FIT_ROUNDS = 5
FIT_STEP = 170
_SURE_ENOUGH = ONE * 3 // 10  # that a word has parts, for costs to be fitted on it
_PENALTY_COST = BASE_COST // 2 // ONE  # a whole penalty costs half a token
_FAR = 1 << 28


def frequency_costs(uses: Ints) -> Ints:
    """A constant, and a little for each halving of a token's use."""
    bits = log2_each(uses + 1)
    costs: Ints = BASE_COST + COST_PER_BIT * (bits.max() - bits) // ONE
    return costs


class _Space(NamedTuple):
    """What one thread works in."""

    sheet: Sheet
    costs: Ints32  # [edge, lane]
    best: Ints32  # [place, lane]: the least cost of reaching it
    last: Ints32  # [place, lane]: the last token on the way
    last_start: Ints32  # and where that starts
    uses: Ints  # [penalty cost, token]


def count_uses(lattice: Lattice, costs: Ints, threads: int, penalty_costs: Sequence[int] = (0,)) -> Ints:
    """How often each token is on the cheapest paths, by the chunks' weights.

    There is a row for each of the `penalty_costs`, which say what 1 / ONE of a whole penalty costs.
    """
    places = lattice.longest_chunk + 1

    def new_space() -> _Space:
        sheet = Sheet.empty(lattice, np.ones(len(costs), np.bool_))
        best, last, last_start = (lane_table(places) for _ in range(3))
        uses = np.zeros((len(penalty_costs), len(costs)), np.int64)
        return _Space(sheet, lane_table(len(sheet.tokens)), best, last, last_start, uses)

    from_no_token = np.append(_FAR, costs).astype(np.int32)
    work = partial(_add_uses, lattice, from_no_token, np.array(penalty_costs))
    uses: Ints = np.sum([space.uses for space in lattice.on_threads(work, new_space, threads)], axis=0)
    return uses


def fit_costs(lattice: Lattice, costs: Ints, sureness: Ints, threads: int) -> Ints:
    """Move the encoder's cuts in rare words towards boundaries, which it cannot see.

    A token that the encoder uses more than one that knew the penalties would gets dearer, and one that
    it uses less gets cheaper. Each word counts once, so rare ones stand in for those that training never saw.
    """
    with_parts = lattice.only(np.flatnonzero(sureness > _SURE_ENOUGH))
    with_parts.weights[:] = 1
    for left in range(FIT_ROUNDS, 0, -1):
        blind, knowing = count_uses(with_parts, costs, threads, (0, _PENALTY_COST))
        step = FIT_STEP * (left + 2) // (FIT_ROUNDS + 2)
        costs = np.clip(costs + step * (blind - knowing) // (blind + knowing + 4), BASE_COST, 2 * BASE_COST - 1)
    return costs


@kernel
def _add_uses(lattice: Lattice, costs: Ints32, penalty_costs: Ints, first: int, stop: int, space: _Space) -> None:
    sheet = space.sheet
    for chunk in range(first, stop, LANES):
        length = lay_out(lattice, chunk, min(stop, chunk + LANES), number(1), sheet)
        for edge in range(sheet.firsts[CHOSEN, length]):
            put(space.costs, edge, gather(costs, get(sheet.tokens, edge) - NO_TOKEN))
        for way in range(len(penalty_costs)):
            _find_cheapest(length, penalty_costs[way], space)
            _add_paths(length, lattice.weights[chunk:], space.uses[way], space)


@inline
def _find_cheapest(length: int, penalty_cost: int, space: _Space) -> None:
    """On a tie the earliest start stays, which is the longest last token, as in the encoder."""
    sheet = space.sheet
    for place in range(length + 1):
        put(space.best, place, _FAR if place else 0)
    for start in range(length):
        so_far = get(space.best, start) + get(sheet.penalties, start) * penalty_cost
        for edge in range(sheet.firsts[CHOSEN, start], sheet.firsts[CHOSEN, start + 1]):
            stop = sheet.stops[unsigned(edge)]
            cost = so_far + get(space.costs, edge)
            is_better = cost < get(space.best, stop)
            put(space.best, stop, lesser(cost, get(space.best, stop)))
            put(space.last, stop, where(is_better, get(sheet.tokens, edge), get(space.last, stop)))
            put(space.last_start, stop, where(is_better, start, get(space.last_start, stop)))


@inline
def _add_paths(length: int, weights: Ints, uses: Ints, space: _Space) -> None:
    """Follow each lane's cheapest path back from the end of its chunk."""
    place = get(space.sheet.spans, LAST_BYTE) - get(space.sheet.spans, FIRST_BYTE) + 1
    for stop in range(length, 0, -1):
        is_here = place == stop
        place = where(is_here, get(space.last_start, stop), place)
        lanes = lanes_with(is_here)
        while lanes:
            lane = unsigned(lowest_bit(lanes))
            lanes &= lanes - 1
            uses[unsigned(space.last[unsigned(stop), lane])] += weights[lane]
