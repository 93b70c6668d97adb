"""The utility of each candidate: the loss if a chosen one went, or the gain if a waiting one came.

The best way to spell a chunk has the fewest tokens and, among those, the least penalty. Each step below is taken for
all the chunks of a sheet at once.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import BITS, ONE
from ..native.intrinsics import lowest_bit, prefetch
from ..native.jit import inline, kernel, number, unsigned
from ..native.lanes import LANES, Lanes, get, in_all_lanes, lane_table, lanes_with, lesser, put, where
from .lattice import CHOSEN, NO_TOKEN, WAITING, Lattice, Sheet, lay_out

# Each token saved in a chunk after the first counts for this much. Of two segments that save alike, the one that
# saves less in more places is the surer to be needed again.
FURTHER_TOKEN = ONE * 5 // 8
_TOKEN_BITS = 20
_TOKEN_COST = 1 << _TOKEN_BITS  # one token outweighs the penalties of all the cuts in a chunk
_INFINITY = 1 << 30  # more than any cost, and than any candidate's number
_SHORTEST_EDGE = 2  # single bytes need no edges, since each is a token
# The columns of the result. _CREDITED has the sheet that last credited a token, and a bit for each such lane.
_VALUE, _SPREAD, _CREDITED, _COLUMNS = range(4)
# The words of one saving that was found on a sheet.
_TOKEN, _SAVING, _LANE, _WORDS_PER_SAVING = range(4)


class _Space(NamedTuple):
    """What one thread works in. The tables are by place and lane."""

    sheet: Sheet
    onward: Ints32  # the least cost of a cut here and all that follows
    before: Ints32  # the least cost of all that comes before a cut here
    path: Ints32  # the segment that starts here on one best path, or _INFINITY
    lanes: Ints32  # the rows _TOKEN and _SAVING, through which lanes pass to plain code
    found: Ints32  # _WORDS_PER_SAVING words for each saving on the sheet
    utility: Ints  # _COLUMNS words for each candidate


def measure_utility(lattice: Lattice, chosen: Flags, threads: int) -> tuple[Ints, Ints]:
    """Return the value of each candidate, and the spread of the chunks in which it saves a token."""
    places = lattice.longest_chunk + 1

    def new_space() -> _Space:
        sheet = Sheet.empty(lattice, chosen)
        return _Space(
            sheet=sheet,
            onward=lane_table(places),
            before=lane_table(places),
            path=lane_table(places),
            lanes=lane_table(2),
            found=np.empty(_WORDS_PER_SAVING * sheet.tokens.size, np.int32),
            utility=np.zeros(_COLUMNS * len(chosen), np.int64),
        )

    spaces = lattice.on_threads(partial(_add_utility, lattice), new_space, threads)
    values = np.sum([space.utility[_VALUE::_COLUMNS] for space in spaces], axis=0)
    spreads = np.bitwise_or.reduce([space.utility[_SPREAD::_COLUMNS] for space in spaces])
    return values, spreads


@kernel
def _add_utility(lattice: Lattice, first: int, stop: int, space: _Space) -> None:
    for end in range(stop, first, -LANES):
        chunk = max(first, end - LANES)
        length = lay_out(lattice, chunk, end, number(_SHORTEST_EDGE), space.sheet)
        best = _least_cost(length, in_all_lanes(NO_TOKEN), space)
        found = _find_gains(length, best, space)
        _find_path(length, space)
        found = _find_losses(length, best, found, space)
        _credit(lattice, chunk, found, space)


@inline
def _cut_cost(sheet: Sheet, place: int) -> Lanes:
    """Return the cost of a cut: one more token, and its penalty.

    A lane whose chunk has ended goes on with single bytes, which cost every path the same.
    """
    return get(sheet.penalties, place) + _TOKEN_COST


@inline
def _least_cost(length: int, banned: Lanes, space: _Space) -> Lanes:
    """Return the least cost of spelling each chunk without its `banned` token, and fill `space.onward`."""
    sheet = space.sheet
    cost = _cut_cost(sheet, length)
    put(space.onward, length, cost)
    for start in range(length - 1, -1, -1):  # `cost` is first that of taking a single byte
        for edge in range(sheet.firsts[CHOSEN, unsigned(start)], sheet.firsts[CHOSEN, unsigned(start + 1)]):
            tokens = get(sheet.tokens, edge)
            rest = get(space.onward, sheet.stops[unsigned(edge)])
            cost = where((tokens != NO_TOKEN) & (tokens != banned), lesser(cost, rest), cost)
        cost = cost + _cut_cost(sheet, start)
        put(space.onward, start, cost)
    return cost


@inline
def _find_gains(length: int, best: Lanes, space: _Space) -> int:
    """Note how much less each chunk would cost on a path through each waiting token. Return the words noted."""
    sheet = space.sheet
    found = number(0)
    for place in range(length + 1):
        put(space.before, place, _INFINITY if place else 0)
    for start in range(length):
        so_far = get(space.before, start) + _cut_cost(sheet, start)
        put(space.before, start + 1, lesser(get(space.before, start + 1), so_far))
        for edge in range(sheet.firsts[CHOSEN, start], sheet.firsts[CHOSEN, start + 1]):
            tokens = get(sheet.tokens, edge)
            stop = sheet.stops[unsigned(edge)]
            by_this_edge = where(tokens != NO_TOKEN, so_far, _INFINITY)
            put(space.before, stop, lesser(get(space.before, stop), by_this_edge))

        for edge in range(sheet.firsts[WAITING, start], sheet.firsts[WAITING, start + 1]):
            tokens = get(sheet.tokens, edge)
            gains = best - so_far - get(space.onward, sheet.stops[unsigned(edge)])
            found = _note(tokens, where(tokens != NO_TOKEN, gains, 0), found, space)
    return found


@inline
def _find_path(length: int, space: _Space) -> None:
    """Fill `space.path`. Any best path will do, since a token that another best path avoids is worth nothing here."""
    sheet = space.sheet
    place = in_all_lanes(0)
    for start in range(length):
        is_here = place == start
        rest = get(space.onward, start) - _cut_cost(sheet, start)
        taken = in_all_lanes(_INFINITY)
        place = where(is_here, start + 1, place)
        for edge in range(sheet.firsts[CHOSEN, start], sheet.firsts[CHOSEN, start + 1]):
            tokens = get(sheet.tokens, edge)
            stop = sheet.stops[unsigned(edge)]
            is_taken = is_here & (tokens != NO_TOKEN) & (get(space.onward, stop) == rest)
            taken = where(is_taken, tokens, taken)
            place = where(is_taken, stop, place)
        put(space.path, start, taken)


@inline
def _find_losses(length: int, best: Lanes, found: int, space: _Space) -> int:
    """Ban each segment of the path in turn, from the lowest up, and see how much more the chunk then costs."""
    banned = in_all_lanes(NO_TOKEN)
    while True:
        last = banned
        banned = in_all_lanes(_INFINITY)
        for start in range(length):
            tokens = get(space.path, start)
            banned = where(tokens > last, lesser(banned, tokens), banned)
        if not lanes_with(banned < _INFINITY):
            return found
        losses = _least_cost(length, banned, space) - best
        found = _note(banned, losses, found, space)


@inline
def _note(tokens: Lanes, savings: Lanes, found: int, space: _Space) -> int:
    """Append the positive savings to `space.found`, which has `found` words in use. Return how many it then has."""
    put(space.lanes, _TOKEN, tokens)
    put(space.lanes, _SAVING, savings)
    lanes = lanes_with(savings > 0)
    while lanes:
        lane = unsigned(lowest_bit(lanes))
        lanes &= lanes - 1
        token = number(space.lanes[_TOKEN, lane])
        prefetch(space.utility, _COLUMNS * token)
        space.found[unsigned(found + _TOKEN)] = token
        space.found[unsigned(found + _SAVING)] = space.lanes[_SAVING, lane]
        space.found[unsigned(found + _LANE)] = lane
        found += _WORDS_PER_SAVING
    return found


@inline
def _credit(lattice: Lattice, first: int, found: int, space: _Space) -> None:
    """Turn savings, in tokens and in penalties of cuts, into value.

    A waiting token that could stand at several places in a chunk gains only at the first one that helps.
    """
    utility = space.utility
    sheet_mark = (len(lattice.starts) - first) << LANES  # it rises, since a thread takes the sheets from last to first
    for at in range(0, found, _WORDS_PER_SAVING):
        row = _COLUMNS * number(space.found[unsigned(at + _TOKEN)])
        saving = number(space.found[unsigned(at + _SAVING)])
        lane = number(space.found[unsigned(at + _LANE)])
        credited = max(utility[unsigned(row + _CREDITED)], sheet_mark)
        if credited >> lane & 1:
            continue
        utility[unsigned(row + _CREDITED)] = credited | 1 << lane
        chunk = unsigned(first + lane)
        tokens = (saving + _TOKEN_COST // 2) >> _TOKEN_BITS  # to the nearest, since a penalty may be negative
        penalty = saving - tokens * _TOKEN_COST
        saves = number(tokens > 0)
        worth = FURTHER_TOKEN * tokens + (ONE - FURTHER_TOKEN) * saves
        value = lattice.weights[chunk] * worth + lattice.penalty_weights[chunk] * penalty
        utility[unsigned(row + _VALUE)] += value >> BITS
        utility[unsigned(row + _SPREAD)] |= lattice.spreads[chunk] & -saves  # -1 has all bits set
