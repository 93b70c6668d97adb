"""The utility of each candidate: the loss if a chosen one went, or the gain if a waiting one came."""

import itertools
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import ONE
from ..native.jit import helper, inline, kernel, number, unsigned
from ..native.threads import thread_map
from ..vocabulary.entries import BYTES

# What each token saved in a chunk counts for, after the first. Of two segments that save alike, the one that saves
# less in more places is the surer to be needed again.
FURTHER_TOKEN = ONE * 5 // 8
_TOKEN_COST = 1 << 20  # one token outweighs the penalties of all the cuts in a chunk
_VALUE, _SPREAD = 0, 1  # the columns of the result
_FAR = 1 << 40
_START, _STOP, _TOKEN = range(3)  # the columns of an edge


class Lattice(NamedTuple):
    """Every way to spell every chunk. The best has the fewest tokens and, among those, the least penalty."""

    bounds: Ints
    weights: Ints  # of a token saved in each chunk
    spreads: Ints
    penalty_weights: Ints  # of a whole penalty saved
    penalties: Ints32  # of a cut after each byte, in fixed point; below zero at a likely boundary
    longest: Ints32
    shorter: Ints32
    lengths: Ints32
    longest_chunk: int


class _Scratch(NamedTuple):
    edges: Ints32  # of one chunk, in order of start: those of chosen tokens
    waiting: Ints32  # and those of the others
    before: Ints  # the least cost of the bytes before each place
    after: Ints  # and of those from it on
    last_edge: Ints32  # on the cheapest path to each place
    detours: Ints  # by the place where a token of the cheapest path starts: the least cost without it
    next_start: Ints32  # the first such place at or after each one
    marks: Ints32  # by token: how many edges it has in this chunk, or its best gain


def measure_utility(lattice: Lattice, chosen: Flags, threads: int) -> tuple[Ints, Ints]:
    """The value of each candidate, and the spread of the chunks in which it saves a token."""
    shares = np.searchsorted(lattice.bounds, lattice.bounds[-1] * np.arange(threads + 1) // threads).tolist()
    parts = list(thread_map(lambda span: _measure(lattice, chosen, *span), itertools.pairwise(shares), threads))
    return np.add.reduce([w[:, _VALUE] for w in parts]), np.bitwise_or.reduce([w[:, _SPREAD] for w in parts])


def _measure(lattice: Lattice, chosen: Flags, first: int, stop: int) -> Ints:
    places = lattice.longest_chunk + 2
    edges = places * places // 2
    scratch = _Scratch(
        np.empty((edges, 3), np.int32), np.empty((edges, 3), np.int32),
        np.empty(places, np.int64), np.empty(places, np.int64), np.empty(places, np.int32),
        np.empty(places, np.int64), np.empty(places, np.int32), np.zeros(len(chosen), np.int32),
    )  # fmt: skip
    utility = np.zeros((len(chosen), 2), np.int64)
    _add_utility(lattice, chosen, first, stop, scratch, utility)
    return utility


@inline
def _list_edges(lattice: Lattice, chosen: Flags, at: int, length: int, scratch: _Scratch) -> tuple[int, int]:
    edges, waiting = scratch.edges, scratch.waiting
    live, idle = unsigned(0), unsigned(0)
    for start in range(length):
        token = unsigned(lattice.longest[unsigned(at + start)])
        while True:  # write to both lists and advance one: no branch to mispredict
            stop = start + lattice.lengths[token]
            edges[live, _START], edges[live, _STOP], edges[live, _TOKEN] = start, stop, token
            waiting[idle, _START], waiting[idle, _STOP], waiting[idle, _TOKEN] = start, stop, token
            live, idle = live + unsigned(chosen[token]), idle + unsigned(not chosen[token])
            if token < BYTES:
                break
            token = unsigned(lattice.shorter[token])
    return number(live), number(idle)


@inline
def _cost_after(edges: Ints32, penalties: Ints32, banned: int, after: Ints) -> None:
    for place in range(len(penalties)):
        after[place] = _FAR
    after[len(penalties)] = 0
    for i in range(len(edges) - 1, -1, -1):
        start, stop = unsigned(edges[unsigned(i), _START]), unsigned(edges[unsigned(i), _STOP])
        cost = after[stop] + _TOKEN_COST + penalties[stop - unsigned(1)]
        after[start] = min(after[start], cost if edges[unsigned(i), _TOKEN] != banned else _FAR)


@inline
def _cost_before(edges: Ints32, penalties: Ints32, before: Ints, last_edge: Ints32) -> None:
    before[0] = 0
    for place in range(len(penalties)):
        before[place + 1] = _FAR
    for i in range(len(edges)):
        stop = unsigned(edges[i, _STOP])
        cost = before[unsigned(edges[i, _START])] + _TOKEN_COST + penalties[stop - unsigned(1)]
        last_edge[stop] = i if cost < before[stop] else last_edge[stop]
        before[stop] = min(before[stop], cost)


@inline
def _through(edges: Ints32, i: int, penalties: Ints32, scratch: _Scratch) -> int:
    """The least cost of a path through an edge."""
    stop = unsigned(edges[i, _STOP])
    return number(
        scratch.before[unsigned(edges[i, _START])] + _TOKEN_COST + penalties[stop - unsigned(1)] + scratch.after[stop]
    )


@inline
def _credit(token: int, saving: int, stake: tuple[int, int, int], utility: Ints) -> None:
    """Turn what a token saves on one path, in tokens and in penalties of cuts, into value."""
    weight, penalty_weight, spread = stake
    tokens = (saving + _TOKEN_COST // 2) // _TOKEN_COST
    worth = FURTHER_TOKEN * tokens + (ONE - FURTHER_TOKEN) * (tokens > 0)
    utility[token, _VALUE] += (weight * worth + penalty_weight * (saving - tokens * _TOKEN_COST)) // ONE
    utility[token, _SPREAD] |= spread if tokens else 0


@inline
def _add_gains(
    waiting: Ints32, penalties: Ints32, stake: tuple[int, int, int], scratch: _Scratch, utility: Ints
) -> None:
    """A token that could stand at several places in the chunk gains only what the best one saves."""
    for i in range(len(waiting)):
        token = unsigned(waiting[i, _TOKEN])
        scratch.marks[token] = max(scratch.marks[token], scratch.after[0] - _through(waiting, i, penalties, scratch))
    for i in range(len(waiting)):
        token = unsigned(waiting[i, _TOKEN])
        _credit(token, number(scratch.marks[token]), stake, utility)
        scratch.marks[token] = 0


@helper
def _add_losses(
    edges: Ints32, penalties: Ints32, stake: tuple[int, int, int], scratch: _Scratch, utility: Ints
) -> None:
    """A path that avoids an edge takes another one over the edge's first byte, so one sweep finds
    the best detour around every token. Only a token with several edges needs a search of its own."""
    _, _, _, after, last_edge, detours, next_start, marks = scratch
    length, best = len(penalties), after[0]
    next_start[length] = stop = length
    while stop:
        start = edges[last_edge[stop], _START]
        detours[start], next_start[start] = _FAR, start
        for place in range(start + 1, stop):
            next_start[place] = stop
        stop = start
    for i in range(len(edges)):
        marks[unsigned(edges[i, _TOKEN])] += 1
        start, stop = edges[i, _START], edges[i, _STOP]
        place = next_start[unsigned(start)]
        if place != start or next_start[unsigned(start + 1)] != stop:
            while place < stop:
                detours[unsigned(place)] = min(detours[unsigned(place)], _through(edges, i, penalties, scratch))
                place = next_start[unsigned(place + 1)]
    stop = length
    while stop:
        start, token = edges[last_edge[stop], _START], number(edges[last_edge[stop], _TOKEN])
        if token >= BYTES and marks[token]:
            if marks[token] > 1:
                _cost_after(edges, penalties, token, after)
                detours[start] = after[0]
            _credit(unsigned(token), detours[start] - best, stake, utility)
            marks[token] = 0
        stop = start
    for i in range(len(edges)):
        marks[unsigned(edges[i, _TOKEN])] = 0


@kernel
def _add_utility(lattice: Lattice, chosen: Flags, first: int, stop: int, scratch: _Scratch, utility: Ints) -> None:
    for chunk in range(first, stop):
        at, end = lattice.bounds[chunk], lattice.bounds[chunk + 1]
        live, idle = _list_edges(lattice, chosen, at, end - at, scratch)
        edges, penalties = scratch.edges[:live], lattice.penalties[at:end]
        _cost_before(edges, penalties, scratch.before, scratch.last_edge)
        _cost_after(edges, penalties, number(-1), scratch.after)
        stake = lattice.weights[chunk], lattice.penalty_weights[chunk], lattice.spreads[chunk]
        _add_gains(scratch.waiting[:idle], penalties, stake, scratch, utility)
        _add_losses(edges, penalties, stake, scratch, utility)
