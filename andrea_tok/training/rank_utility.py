"""What each candidate saves under rank merging, at each rank that it could have.

Say that `abcd` merges to `a|bc|d`, because `bc` ranks before `ab`. With `ab` first it would merge to `ab|cd`. So `ab`
would save a token at any rank before that of `bc`.

To find all such savings, every chunk is merged once as it is. Then each join is tried the other way: without a join
that was made, and with one that was missed. The ranks are grouped into BANDS *bands*, and a saving is noted under the
band of the rank that would have turned the decision.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.fixed_point import ONE
from ..native.intrinsics import count_bits, lowest_bit
from ..native.jit import helper, inline, kernel, number, unsigned
from ..vocabulary.entries import BYTES
from .lattice import Lattice
from .merging import (
    LONGEST_PART,
    NO_JOIN,
    PLACES,
    WAITING,
    all_cuts,
    cut_after,
    cut_before,
    inner_cuts,
    merge,
    next_join,
    penalty_of,
)

BANDS = 32
# The columns of the result. Each of the first BANDS has what a rank before that band saves, in fixed point.
ANY_RANK = BANDS  # what any rank saves
SPREAD = BANDS + 1  # of the chunks in which the candidate saves a token
EMITTED = BANDS + 2  # the spread of the chunks in which it is emitted, or would be
_COLUMNS = BANDS + 3
_NONE = 0  # in place of a segment, whose numbers start at BYTES

# A *stake* says what a chunk is worth: its weight, the weight of its penalties, and its spread.
_Stake = tuple[int, int, int]
_WEIGHT, _PENALTY_WEIGHT, _STAKE_SPREAD, _STAKE_SIZE = range(4)


class _Space(NamedTuple):
    """What one thread works in."""

    token_ranks: Ints32
    columns: Ints32  # by rank: the column for what is saved by coming before it
    span_tokens: Ints32  # by start * PLACES + stop in the part at hand: the candidate there, or _NONE
    span_ranks: Ints32  # by the same spans: that candidate's rank
    pooled: Ints  # by token: the total stake of the parts that are just that token, which are tried as one
    savings: Ints


def measure_savings(lattice: Lattice, examples: Ints32, ranks: Ints32, columns: Ints32, threads: int) -> Ints:
    """Return a row of savings for each candidate. They do not depend on how the threads share the chunks."""

    def new_space() -> _Space:
        return _Space(
            token_ranks=ranks,
            columns=columns,
            span_tokens=np.full(PLACES * PLACES, _NONE, np.int32),
            span_ranks=np.full(PLACES * PLACES, WAITING, np.int32),
            pooled=np.zeros((len(ranks), _STAKE_SIZE), np.int64),
            savings=np.zeros((len(ranks), _COLUMNS), np.int64),
        )

    total, *others = lattice.on_threads(partial(_add_savings, lattice), new_space, threads)
    for other in others:
        _add_into(total.pooled, other.pooled, first_spread=_STAKE_SPREAD)
        _add_into(total.savings, other.savings, first_spread=SPREAD)
    _add_pooled_savings(lattice, examples, total)
    savings: Ints = total.savings
    return savings


def _add_into(total: Ints, other: Ints, first_spread: int) -> None:
    """Add one table to another. The columns from `first_spread` on are sets of bits, and are joined instead."""
    spreads = total[:, first_spread:] | other[:, first_spread:]
    total += other
    total[:, first_spread:] = spreads


@kernel
def _add_savings(lattice: Lattice, first: int, stop: int, space: _Space) -> None:
    """Add up the savings in chunks first to stop - 1, but for the parts that are pooled."""
    no_stake = number(0), number(0), number(0)
    for chunk in range(first, stop):
        at = lattice.starts[chunk]
        end = lattice.ends[chunk]
        stake = lattice.weights[chunk], lattice.penalty_weights[chunk], lattice.spreads[chunk]
        whole = _segment_at(lattice, at, end - at)
        is_looked_up = space.token_ranks[whole] < WAITING  # a chunk that is a token is never merged
        stake_of_joins = no_stake if is_looked_up else stake
        tokens = 0  # these two are for the chunk when it is merged without `whole`
        penalty = 0
        while at < end:
            length = _part_end(lattice, at, end) - at
            segment = _segment_at(lattice, at, length)
            if segment and not whole:
                space.pooled[segment, _WEIGHT] += stake[_WEIGHT]
                space.pooled[segment, _PENALTY_WEIGHT] += stake[_PENALTY_WEIGHT]
                space.pooled[segment, _STAKE_SPREAD] |= stake[_STAKE_SPREAD]
            elif length > 1 or whole:
                token_ends = _try_part(lattice, at, length, whole, stake_of_joins, space) - 1  # less the first cut
                tokens += count_bits(token_ends)
                penalty += penalty_of(token_ends, lattice.penalties[at:])
            at += length
        if whole:
            _credit(whole, number(ANY_RANK), tokens - 1, penalty, stake, space)
            space.savings[whole, EMITTED] |= stake[_STAKE_SPREAD]


@kernel
def _add_pooled_savings(lattice: Lattice, examples: Ints32, space: _Space) -> None:
    """Try each pooled part once, at the place that `examples` has for its segment."""
    pooled = space.pooled
    for segment in range(len(pooled)):
        if pooled[segment, _WEIGHT]:
            stake = pooled[segment, _WEIGHT], pooled[segment, _PENALTY_WEIGHT], pooled[segment, _STAKE_SPREAD]
            length = number(lattice.lengths[segment])
            _try_part(lattice, number(examples[segment]), length, number(_NONE), stake, space)


@inline
def _longest_at(lattice: Lattice, place: int) -> int:
    """Return the longest candidate that starts at a place."""
    substring = lattice.substring_at[unsigned(place)]
    return number(lattice.candidate_of[unsigned(substring)])


@inline
def _segment_at(lattice: Lattice, at: int, length: int) -> int:
    """Return the candidate segment that is just these bytes, or _NONE."""
    token = _longest_at(lattice, at)
    return token if lattice.lengths[token] == length and token >= BYTES else _NONE


@inline
def _part_end(lattice: Lattice, at: int, end: int) -> int:
    """Return the first place after `at` that no candidate spans. The two sides of it merge apart."""
    end = min(end, at + LONGEST_PART)
    reach = at + 1
    while at < reach:
        longest_end = at + lattice.lengths[_longest_at(lattice, at)]
        reach = min(end, max(reach, longest_end))
        at += 1
    return reach


@helper
def _try_part(lattice: Lattice, at: int, length: int, whole: int, stake: _Stake, space: _Space) -> int:
    """Merge a part without the token `whole`, try its joins if anything is at stake, and return its cuts."""
    _set_spans(lattice, at, length, whole, space, is_clearing=False)
    final, _ = merge(all_cuts(length), number(0), space.span_ranks)
    if stake[_WEIGHT]:
        _try_joins(length, final, lattice.penalties[at:], stake, space)
        start = 0
        while start < length:
            stop = cut_after(final, start)
            space.savings[space.span_tokens[start * PLACES + stop], EMITTED] |= stake[_STAKE_SPREAD]
            start = stop
    _set_spans(lattice, at, length, whole, space, is_clearing=True)
    return final


@inline
def _set_spans(lattice: Lattice, at: int, length: int, whole: int, space: _Space, is_clearing: bool) -> None:
    """Enter a part's candidates, but for `whole`, in the tables of spans; or clear them away again."""
    for start in range(length):
        token = _longest_at(lattice, at + start)
        while token >= BYTES:
            stop = start + lattice.lengths[unsigned(token)]
            if stop <= length and token != whole:
                span = unsigned(start * PLACES + stop)
                space.span_tokens[span] = _NONE if is_clearing else token
                space.span_ranks[span] = WAITING if is_clearing else space.token_ranks[token]
            token = number(lattice.shorter[unsigned(token)])


@helper
def _try_joins(length: int, final: int, penalties: Ints32, stake: _Stake, space: _Space) -> None:
    """Merge a part again, towards its `final` cuts. At each step, try without that join, and with each rival first.

    The *rivals* of a join are those that it rules out. Once merging is over, they are all that could still be made.
    """
    tokens = space.span_tokens
    ranks = space.span_ranks
    cuts = all_cuts(length)
    while True:
        join = next_join(cuts, ranks)
        rank = join // PLACES
        cut = join % PLACES
        rivals = cuts
        if join < NO_JOIN:
            start = cut_before(cuts, cut)
            stop = cut_after(cuts, cut)
            span = start * PLACES + stop
            rivals = (1 << start) | (1 << stop)
            ranks[span] = WAITING
            without, rival_rank = merge(cuts, rivals, ranks)
            ranks[span] = rank
            _compare(number(tokens[span]), rival_rank, final, without, penalties, stake, space)
        rivals &= inner_cuts(length)
        while rivals:
            rival = lowest_bit(rivals)
            rivals &= rivals - 1
            token = number(tokens[cut_before(cuts, rival) * PLACES + cut_after(cuts, rival)])
            if token:
                with_rival, _ = merge(cuts ^ (1 << rival), number(0), ranks)
                _compare(token, rank, with_rival, final, penalties, stake, space)
        if join >= NO_JOIN:
            return
        cuts ^= 1 << cut


@helper
def _compare(
    token: int, rank: int, cuts: int, cuts_without: int, penalties: Ints32, stake: _Stake, space: _Space
) -> None:
    """Credit a token with the difference that it makes to the cuts, provided that it comes before `rank`."""
    if cuts != cuts_without:
        removed = penalty_of(cuts_without & ~cuts, penalties)
        added = penalty_of(cuts & ~cuts_without, penalties)
        column = ANY_RANK if rank >= WAITING else number(space.columns[rank])
        _credit(token, column, count_bits(cuts_without) - count_bits(cuts), removed - added, stake, space)


@inline
def _credit(token: int, column: int, tokens: int, penalty: int, stake: _Stake, space: _Space) -> None:
    """Add what it is worth to save so many `tokens` and so much `penalty`."""
    weight, penalty_weight, spread = stake
    space.savings[token, column] += weight * tokens * ONE + penalty_weight * penalty
    space.savings[token, SPREAD] |= spread if tokens > 0 else 0
