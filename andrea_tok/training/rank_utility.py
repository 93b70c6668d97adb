"""What each candidate saves under rank merging, at each rank that it could have.

Every chunk is merged once as it is. Then each join is tried the other way: without a join that was made, and with one
that was missed. The rank that would have turned the decision says at which ranks the difference holds.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.fixed_point import ONE
from ..native.intrinsics import count_bits, highest_bit, lowest_bit
from ..native.jit import helper, inline, kernel, number, unsigned
from ..vocabulary.entries import BYTES
from .lattice import Lattice

WAITING = 1 << 24  # the rank of a candidate that is not chosen
BANDS = 32  # of ranks
# The columns of the result: what is saved by a rank before each band, and by any rank, in fixed point; then the spreads
# of the chunks in which a token is saved, and of those in which the candidate is or would be emitted.
ANY_RANK, SPREAD, EMITTED = BANDS, BANDS + 1, BANDS + 2
_PLACES = 64  # the cuts in a part of a chunk are the bits of a word
_LONGEST_PART = 62
_POOLED = -1  # in place of the end of a range of chunks: try the pooled parts
_NO_JOIN = WAITING * _PLACES


class _Work(NamedTuple):
    token_ranks: Ints32
    bands: Ints32  # by rank
    tokens: Ints32  # by start * _PLACES + stop in the part at hand; 0 where there is none
    ranks: Ints32  # the same
    examples: Ints32  # where each token stands in some chunk
    pooled: Ints  # by token: the stake of all the parts that are just that token, which are tried as one
    savings: Ints


def measure_savings(lattice: Lattice, examples: Ints32, ranks: Ints32, bands: Ints32, threads: int) -> Ints:
    """A row for each candidate. The result does not depend on how the threads share the chunks."""

    def new_work() -> _Work:
        tokens = np.zeros(_PLACES**2, np.int32)
        span_ranks = np.full(_PLACES**2, WAITING, np.int32)
        pooled = np.zeros((len(ranks), 3), np.int64)
        return _Work(ranks, bands, tokens, span_ranks, examples, pooled, np.zeros((len(ranks), EMITTED + 1), np.int64))

    works = lattice.on_threads(partial(_add_savings, lattice), new_work, threads)
    total, *others = works
    for other in others:
        _merge_into(total.pooled, other.pooled, 2)
        _merge_into(total.savings, other.savings, SPREAD)
    _add_savings(lattice, len(lattice.starts), _POOLED, total)
    savings: Ints = total.savings
    return savings


@inline
def _next_join(cuts: int, ranks: Ints32) -> int:
    """Its rank * _PLACES + the cut that it removes."""
    start, cuts = 0, cuts - 1
    cut, cuts = lowest_bit(cuts), cuts & (cuts - 1)
    best = _NO_JOIN
    while cuts:
        stop, cuts = lowest_bit(cuts), cuts & (cuts - 1)
        best = min(best, ranks[unsigned(start * _PLACES + stop)] * _PLACES + cut)
        start, cut = cut, stop
    return best


@helper
def _merged(cuts: int, watched: int, ranks: Ints32) -> tuple[int, int]:
    """The cuts that merging leaves, and the highest rank that it joins until one of the `watched` cuts goes."""
    highest = 0
    while True:
        join = _next_join(cuts, ranks)
        highest = max(highest, join) if cuts & watched == watched else highest
        if join >= _NO_JOIN:
            return cuts, highest // _PLACES
        cuts ^= 1 << join % _PLACES


@inline
def _cut_before(cuts: int, place: int) -> int:
    return highest_bit(cuts & ((1 << place) - 1))


@inline
def _cut_after(cuts: int, place: int) -> int:
    return lowest_bit(cuts & (-2 << place))


@inline
def _penalty(cuts: int, penalties: Ints32) -> int:
    total = 0
    while cuts:
        total, cuts = total + penalties[unsigned(lowest_bit(cuts) - 1)], cuts & (cuts - 1)
    return total


@inline
def _credit(token: int, column: int, tokens: int, penalty: int, stake: tuple[int, int, int], work: _Work) -> None:
    weight, penalty_weight, spread = stake
    work.savings[token, column] += weight * tokens * ONE + penalty_weight * penalty
    work.savings[token, SPREAD] |= spread if tokens > 0 else 0


@helper
def _compare(
    token: int, rank: int, cuts: int, cuts_without: int, penalties: Ints32, stake: tuple[int, int, int], work: _Work
) -> None:
    """Credit a token, if it comes before `rank`, with the difference that it makes."""
    if cuts != cuts_without:
        penalty = _penalty(cuts_without & ~cuts, penalties) - _penalty(cuts & ~cuts_without, penalties)
        column = ANY_RANK if rank >= WAITING else number(work.bands[rank])
        _credit(token, column, count_bits(cuts_without) - count_bits(cuts), penalty, stake, work)


@helper
def _try_joins(length: int, final: int, penalties: Ints32, stake: tuple[int, int, int], work: _Work) -> None:
    tokens, ranks = work.tokens, work.ranks
    cuts = (2 << length) - 1
    while True:
        join = _next_join(cuts, ranks)
        rank, cut = join // _PLACES, join % _PLACES
        rivals = cuts  # of the last join: all that could still be made
        if join < _NO_JOIN:
            start, stop = _cut_before(cuts, cut), _cut_after(cuts, cut)
            span, rivals = start * _PLACES + stop, 1 << start | 1 << stop
            ranks[span] = WAITING
            without, passed = _merged(cuts, rivals, ranks)
            ranks[span] = rank
            _compare(number(tokens[span]), passed, final, without, penalties, stake, work)
        rivals &= (1 << length) - 2
        while rivals:
            other, rivals = lowest_bit(rivals), rivals & (rivals - 1)
            token = number(tokens[_cut_before(cuts, other) * _PLACES + _cut_after(cuts, other)])
            if token:
                _compare(token, rank, _merged(cuts ^ 1 << other, number(0), ranks)[0], final, penalties, stake, work)
        if join >= _NO_JOIN:
            return
        cuts ^= 1 << cut


@inline
def _part_end(lattice: Lattice, at: int, end: int) -> int:
    """The first place that no candidate spans, so that the two sides merge apart."""
    place, reach, end = at, at + 1, min(end, at + _LONGEST_PART)
    while place < reach:
        place, reach = (
            place + 1,
            min(end, max(reach, place + lattice.lengths[lattice.heirs[unsigned(lattice.longest[unsigned(place)])]])),
        )
    return reach


@inline
def _list_tokens(lattice: Lattice, at: int, length: int, whole: int, is_clearing: bool, work: _Work) -> None:
    for start in range(length):
        token = number(lattice.heirs[unsigned(lattice.longest[unsigned(at + start)])])
        while token >= BYTES:
            stop = start + lattice.lengths[unsigned(token)]
            if stop <= length and token != whole:
                work.tokens[unsigned(start * _PLACES + stop)] = 0 if is_clearing else token
                work.ranks[unsigned(start * _PLACES + stop)] = WAITING if is_clearing else work.token_ranks[token]
            token = number(lattice.shorter[unsigned(token)])


@helper
def _try_part(lattice: Lattice, at: int, length: int, whole: int, stake: tuple[int, int, int], work: _Work) -> int:
    """Merge a part without the token `whole`, try its joins if anything is at stake, and return its cuts."""
    _list_tokens(lattice, at, length, whole, False, work)
    final = _merged((2 << length) - 1, number(0), work.ranks)[0]
    if stake[0]:
        _try_joins(length, final, lattice.penalties[at:], stake, work)
        start = 0
        while start < length:
            stop = _cut_after(final, start)
            work.savings[work.tokens[start * _PLACES + stop], EMITTED] |= stake[2]
            start = stop
    _list_tokens(lattice, at, length, whole, True, work)
    return final


@inline
def _token_at(lattice: Lattice, at: int, length: int) -> int:
    """The candidate that is just these bytes, or 0."""
    token = number(lattice.heirs[lattice.longest[at]])
    return token if lattice.lengths[token] == length and token >= BYTES else 0


@kernel
def _add_savings(lattice: Lattice, first: int, stop: int, work: _Work) -> None:
    pooled, nothing = work.pooled, (number(0), number(0), number(0))
    for chunk in range(first, stop):
        at, end = lattice.starts[chunk], lattice.ends[chunk]
        stake = lattice.weights[chunk], lattice.penalty_weights[chunk], lattice.spreads[chunk]
        whole = _token_at(lattice, at, end - at)
        is_looked_up = work.token_ranks[whole] < WAITING  # then no join matters
        tokens, penalty = 0, 0
        while at < end:
            length = _part_end(lattice, at, end) - at
            token = _token_at(lattice, at, length)
            if token and not whole:
                pooled[token, 0] += stake[0]
                pooled[token, 1] += stake[1]
                pooled[token, 2] |= stake[2]
            elif length > 1 or whole:
                cuts = _try_part(lattice, at, length, whole, nothing if is_looked_up else stake, work)
                tokens, penalty = tokens + count_bits(cuts) - 1, penalty + _penalty(cuts - 1, lattice.penalties[at:])
            at += length
        if whole:
            _credit(whole, number(ANY_RANK), tokens - 1, penalty, stake, work)
            work.savings[whole, EMITTED] |= stake[2]
    for token in range(len(pooled) if stop == _POOLED else 0):
        if pooled[token, 0]:
            stake = pooled[token, 0], pooled[token, 1], pooled[token, 2]
            _try_part(lattice, number(work.examples[token]), number(lattice.lengths[token]), number(0), stake, work)


@kernel
def _merge_into(total: Ints, other: Ints, first_spread: int) -> None:
    """Add up the columns, and join those from `first_spread` on, which are bits."""
    for row in range(len(total)):
        for column in range(first_spread):
            total[row, column] += other[row, column]
        for column in range(first_spread, total.shape[1]):
            total[row, column] |= other[row, column]
