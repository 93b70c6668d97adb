"""How each token comes about when its own bytes are merged, as far as its neighbours can tell.

If `abc` is merged as `a b c`, `a bc`, `abc`, then at its start stand `a` and then `abc`. At its end stand `c`, `bc` and
`abc`. Only those could be joined to a neighbour, and each only until it is replaced.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..vocabulary.merges import NO_RANK, joins


class Edge(NamedTuple):
    """What stands at one end of a token, in turn. The last is the token itself."""

    tokens: list[int]
    until: list[int]  # for each: the highest rank that is joined while it stands, up to and with its replacement

    def note_join(self, rank: int, is_replaced: bool) -> None:
        self.until[-1] = max(self.until[-1], rank)
        if is_replaced:
            self.tokens.append(rank)
            self.until.append(0)


class History(NamedTuple):
    start: Edge
    end: Edge


class Merge(NamedTuple):
    """The last join in a token's history. No other pair ever makes that token."""

    left: int
    right: int
    rank: int


def history_of(piece: bytes, ranks: Mapping[bytes, int]) -> History | None:
    """Return the history of a token, or None if merging its bytes never gives it."""
    steps = list(joins(piece, ranks))
    if len(steps) != len(piece) - 1:
        return None
    history = History(start=Edge([piece[0]], [0]), end=Edge([piece[-1]], [0]))
    for rank, start, stop in steps:
        history.start.note_join(rank, is_replaced=start == 0)
        history.end.note_join(rank, is_replaced=stop == len(piece))
    history.start.until[-1] = NO_RANK
    history.end.until[-1] = NO_RANK
    return history


def last_merges(histories: Iterable[History]) -> list[Merge]:
    """Return the merge that makes each token of more than one byte."""
    return [
        Merge(left=start.tokens[-2], right=end.tokens[-2], rank=start.tokens[-1])
        for start, end in histories
        if len(start.tokens) > 1
    ]


def edge_sieves(edges: Iterable[Edge], parts: Sequence[tuple[int, int]], vocab_size: int, bits: int) -> list[int]:
    """Return for one side of each token a *sieve*: bit `rank % bits` is set for each rank that could join across it.

    `parts` has, in the order of the ranks, each merge's token on this side of the joint, and its rank.
    """
    ranks_of: list[list[int]] = [[] for _ in range(vocab_size)]
    sieves_so_far = [[0] for _ in range(vocab_size)]  # for each token: of none of its ranks, of the first, and so on
    for token, rank in parts:
        ranks_of[token].append(rank)
        sieves_so_far[token].append(sieves_so_far[token][-1] | (1 << rank % bits))

    sieves = [0] * vocab_size
    for edge in edges:
        owner = edge.tokens[-1]
        for token, until in zip(edge.tokens, edge.until, strict=True):
            in_time = bisect_right(ranks_of[token], until)
            sieves[owner] |= sieves_so_far[token][in_time]
    return sieves
