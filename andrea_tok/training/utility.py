"""The utility of each candidate: the loss if a chosen one went, or the gain if a waiting one came."""

import itertools
from threading import get_ident
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import BITS, ONE
from ..native.intrinsics import likely
from ..native.jit import inline, kernel, number, unsigned
from ..native.threads import shared_map
from ..vocabulary.entries import BYTES

# What each token saved in a chunk counts for, after the first. Of two segments that save alike, the one that saves
# less in more places is the surer to be needed again.
FURTHER_TOKEN = ONE * 5 // 8
_TOKEN_BITS = 20
_TOKEN_COST = 1 << _TOKEN_BITS  # one token outweighs the penalties of all the cuts in a chunk
_VALUE, _SPREAD = 0, 1  # the columns of the result
_FAR = 1 << 40
_PLACE_BITS = 16  # an edge is one word: its token, its start and its stop
_EDGE_BITS = 20  # enough to number the edges of a chunk
_AT_ONCE = 4  # edges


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


class _Chains(NamedTuple):
    """The edges from a place where candidate t is the longest, as if that were place 0.

    Those of chosen tokens are edges[bounds[2t] : bounds[2t + 1]], and those of the others follow.
    """

    edges: Ints
    bounds: Ints32


class _Scratch(NamedTuple):
    edges: Ints  # of one chunk, in order of start: those of chosen tokens
    waiting: Ints  # and those of the others
    through: Ints  # the least cost of a path through each of `edges`
    before: Ints  # the least cost of the bytes before each place, and in its low bits the last edge on the way
    after: Ints  # the least cost of those from it on
    gains: Ints32  # by token: its best in this chunk


def measure_utility(lattice: Lattice, chosen: Flags, threads: int) -> tuple[Ints, Ints]:
    """The value of each candidate, and the spread of the chunks in which it saves a token."""
    chains = _Chains(np.empty(lattice.lengths.sum() + _AT_ONCE, np.int64), np.zeros(2 * len(chosen) + 1, np.int32))
    _fill_chains(lattice.shorter, lattice.lengths, chosen, chains)
    places, edges = lattice.longest_chunk + 1, lattice.longest_chunk * int(lattice.lengths.max()) + _AT_ONCE
    spaces: dict[int, tuple[_Scratch, Ints]] = {}

    def measure(span: tuple[int, int]) -> None:
        if get_ident() not in spaces:
            arrays = *np.empty((3, edges), np.int64), *np.empty((2, places), np.int64), np.zeros(len(chosen), np.int32)
            spaces[get_ident()] = _Scratch._make(arrays), np.zeros((len(chosen), 2), np.int64)
        _add_utility(lattice, chains, *span, *spaces[get_ident()])

    shares = np.searchsorted(lattice.bounds, lattice.bounds[-1] * np.arange(8 * threads + 1) // (8 * threads))
    shared_map(measure, itertools.pairwise(shares.tolist()), threads)
    parts = np.stack([utility for _, utility in spaces.values()])
    return parts[:, :, _VALUE].sum(axis=0), np.bitwise_or.reduce(parts[:, :, _SPREAD])


@kernel
def _fill_chains(shorter: Ints32, lengths: Ints32, chosen: Flags, chains: _Chains) -> None:
    edges, bounds = chains
    to = 0
    for row in range(2 * len(chosen)):
        token, is_waiting = row >> 1, row & 1
        if token >= BYTES:
            for at in range(bounds[2 * shorter[token] + is_waiting], bounds[2 * shorter[token] + is_waiting + 1]):
                edges[to], to = edges[at], to + 1
        if chosen[token] != is_waiting:
            edges[to], to = token << 2 * _PLACE_BITS | lengths[token], to + 1
        bounds[row + 1] = to


@inline
def _parts(edge: int) -> tuple[int, int, int]:
    """Its token, start and stop."""
    mask = (1 << _PLACE_BITS) - 1
    return unsigned(edge >> 2 * _PLACE_BITS), unsigned(edge >> _PLACE_BITS & mask), unsigned(edge & mask)


@inline
def _append(chains: _Chains, row: int, start: int, edges: Ints, to: int) -> int:
    """Copy a chain to edges[to:], several at once, needed or not: junk is cheaper than a mispredicted branch."""
    at, stop = number(chains.bounds[unsigned(row)]), chains.bounds[unsigned(row + 1)]
    end = to + stop - at
    while True:
        for i in range(_AT_ONCE):
            edges[unsigned(to + i)] = chains.edges[unsigned(at + i)] + (start << _PLACE_BITS | start)
        at, to = at + _AT_ONCE, to + _AT_ONCE
        if likely(to >= end):
            return number(end)


@inline
def _cost(penalties: Ints32, stop: int) -> int:
    return _TOKEN_COST + number(penalties[stop - unsigned(1)])


@inline
def _cost_after(edges: Ints, penalties: Ints32, banned: int, after: Ints) -> None:
    for place in range(len(penalties)):
        after[place] = _FAR
    after[len(penalties)] = 0
    for i in range(len(edges) - 1, -1, -1):
        token, start, stop = _parts(edges[unsigned(i)])
        after[start] = min(after[start], after[stop] + _cost(penalties, stop) if token != unsigned(banned) else _FAR)


@inline
def _cost_before(edges: Ints, penalties: Ints32, before: Ints) -> None:
    for place in range(len(penalties) + 1):
        before[place] = _FAR << _EDGE_BITS
    before[0] = 0
    for i in range(len(edges)):
        _, start, stop = _parts(edges[i])
        before[stop] = min(before[stop], (before[start] >> _EDGE_BITS) + _cost(penalties, stop) << _EDGE_BITS | i)


@inline
def _through(edge: int, penalties: Ints32, before: Ints, after: Ints) -> int:
    _, start, stop = _parts(edge)
    return number((before[start] >> _EDGE_BITS) + _cost(penalties, stop) + after[stop])


@inline
def _credit(token: int, saving: int, stake: tuple[int, int, int], utility: Ints) -> None:
    """Turn what a token saves on one path, in tokens and in penalties of cuts, into value."""
    weight, penalty_weight, spread = stake
    tokens = (saving + _TOKEN_COST // 2) >> _TOKEN_BITS
    worth = FURTHER_TOKEN * tokens + (ONE - FURTHER_TOKEN) * (tokens > 0)
    utility[token, _VALUE] += (weight * worth + penalty_weight * (saving - tokens * _TOKEN_COST)) >> BITS
    utility[token, _SPREAD] |= spread if tokens else 0


@kernel
def _add_utility(lattice: Lattice, chains: _Chains, first: int, last: int, scratch: _Scratch, utility: Ints) -> None:
    _, waiting, through, before, after, gains = scratch
    for chunk in range(first, last):
        at, end, live, idle = lattice.bounds[chunk], lattice.bounds[chunk + 1], number(0), number(0)
        for start in range(end - at):
            row = 2 * lattice.longest[unsigned(at + start)]
            live, idle = (
                _append(chains, row, start, scratch.edges, live),
                _append(chains, row + 1, start, waiting, idle),
            )
        edges, penalties = scratch.edges[:live], lattice.penalties[at:end]
        _cost_before(edges, penalties, before)
        _cost_after(edges, penalties, number(-1), after)
        stake, best = (lattice.weights[chunk], lattice.penalty_weights[chunk], lattice.spreads[chunk]), after[0]

        # A waiting token that could stand at several places gains only what the best one saves.
        useful = 0
        for i in range(idle):
            edge = waiting[unsigned(useful)] = waiting[i]
            through[unsigned(useful)] = gain = best - _through(edge, penalties, before, after)
            useful += gain > 0
        for i in range(useful):
            token = _parts(waiting[i])[0]
            gains[token] = max(gains[token], through[i])
        for i in range(useful):
            token = _parts(waiting[i])[0]
            _credit(token, number(gains[token]), stake, utility)
            gains[token] = 0

        # A path that avoids a chosen token takes another over its first byte, unless it has several edges.
        for i in range(live):
            through[i] = _through(edges[i], penalties, before, after)
        place, repeated = unsigned(end - at), 0
        while place:
            own, place, _ = _parts(edges[unsigned(before[place] & ((1 << _EDGE_BITS) - 1))])
            if own < BYTES or gains[own]:
                continue
            detour, own_edges = _FAR, 0
            for i in range(live):
                token, start, stop = _parts(edges[i])
                detour = min(detour, through[i] if (start <= place) & (place < stop) & (token != own) else _FAR)
                own_edges += token == own
            if not likely(own_edges == 1):
                _cost_after(edges, penalties, number(own), after)
                detour, gains[own], waiting[repeated], repeated = after[0], 1, own, repeated + 1
            _credit(own, detour - best, stake, utility)
        for i in range(repeated):
            gains[waiting[i]] = 0
