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
FIT_STEP = 170  # the most that the first round moves a cost
_STEP_SLOWING = 2  # the steps shrink as if there were this many more rounds, so that the last still counts
_SMOOTHING = 4  # added to a token's uses, so that one word does not move its cost by a whole step
_SURE_ENOUGH = ONE * 3 // 10  # costs are fitted on the words that are at least this sure to have parts
_PENALTY_COST = BASE_COST // 2 // ONE  # a whole penalty costs half a token
_INFINITY = 1 << 28  # more than the cost of any path
_SHORTEST_EDGE = 1  # single bytes need edges here, since their costs differ


def frequency_costs(uses: Ints) -> Ints:
    """Return the cost of each token: a constant, and a little more for each halving of a token's use."""
    bits = log2_each(uses + 1)
    costs: Ints = BASE_COST + COST_PER_BIT * (bits.max() - bits) // ONE
    return costs


class _Space(NamedTuple):
    """What one thread works in."""

    sheet: Sheet
    costs: Ints32  # [edge, lane]
    best: Ints32  # [place, lane]: the least cost of reaching it
    last: Ints32  # [place, lane]: the last token on the way
    last_start: Ints32  # [place, lane]: where that token starts
    uses: Ints  # [penalty cost, token]


def count_uses(lattice: Lattice, costs: Ints, threads: int, penalty_costs: Sequence[int] = (0,)) -> Ints:
    """Count how often each token is on the cheapest paths, with each chunk counted by its weight.

    The result has a row for each of the `penalty_costs`, which say what 1 / ONE of a whole penalty costs.
    """
    places = lattice.longest_chunk + 1

    def new_space() -> _Space:
        sheet = Sheet.empty(lattice, np.ones(len(costs), np.bool_))
        return _Space(
            sheet=sheet,
            costs=lane_table(len(sheet.tokens)),
            best=lane_table(places),
            last=lane_table(places),
            last_start=lane_table(places),
            uses=np.zeros((len(penalty_costs), len(costs)), np.int64),
        )

    shifted_costs = np.append(_INFINITY, costs).astype(
        np.int32
    )  # by token - NO_TOKEN, so that the first is that of NO_TOKEN
    work = partial(_add_uses, lattice, shifted_costs, np.array(penalty_costs))
    spaces = lattice.on_threads(work, new_space, threads)
    uses: Ints = np.sum([space.uses for space in spaces], axis=0)
    return uses


def fit_costs(lattice: Lattice, costs: Ints, sureness: Ints, threads: int) -> Ints:
    """Return costs that move the encoder's cuts in rare words towards boundaries, which it cannot see.

    A token that the encoder uses more than one that knew the penalties would gets dearer, and one that
    it uses less gets cheaper. Each word counts once, so rare ones stand in for those that training never saw.
    """
    with_parts = lattice.only(np.flatnonzero(sureness > _SURE_ENOUGH))
    with_parts.weights[:] = 1
    for rounds_left in range(FIT_ROUNDS, 0, -1):
        uses, wanted_uses = count_uses(with_parts, costs, threads, penalty_costs=(0, _PENALTY_COST))
        step = FIT_STEP * (rounds_left + _STEP_SLOWING) // (FIT_ROUNDS + _STEP_SLOWING)
        changes = step * (uses - wanted_uses) // (uses + wanted_uses + _SMOOTHING)
        costs = np.clip(costs + changes, BASE_COST, 2 * BASE_COST - 1)  # so one token always beats two
    return costs


@kernel
def _add_uses(lattice: Lattice, costs: Ints32, penalty_costs: Ints, first: int, stop: int, space: _Space) -> None:
    sheet = space.sheet
    for chunk in range(first, stop, LANES):
        length = lay_out(lattice, chunk, min(stop, chunk + LANES), number(_SHORTEST_EDGE), sheet)
        for edge in range(sheet.firsts[CHOSEN, length]):
            put(space.costs, edge, gather(costs, get(sheet.tokens, edge) - NO_TOKEN))
        for row in range(len(penalty_costs)):
            _find_cheapest(length, penalty_costs[row], space)
            _add_paths(length, lattice.weights[chunk:], space.uses[row], space)


@inline
def _find_cheapest(length: int, penalty_cost: int, space: _Space) -> None:
    """Find the cheapest path to each place. On a tie the longest last token wins, as in the encoder."""
    sheet = space.sheet
    for place in range(length + 1):
        put(space.best, place, _INFINITY if place else 0)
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
    """Follow each lane's cheapest path back from the end of its chunk, and add its tokens to `uses`."""
    place = get(space.sheet.spans, LAST_BYTE) - get(space.sheet.spans, FIRST_BYTE) + 1
    for stop in range(length, 0, -1):
        is_here = place == stop
        place = where(is_here, get(space.last_start, stop), place)
        lanes = lanes_with(is_here)
        while lanes:
            lane = unsigned(lowest_bit(lanes))
            lanes &= lanes - 1
            uses[unsigned(space.last[unsigned(stop), lane])] += weights[lane]
