"""Rank merging, the encoder of tiktoken and llama.cpp, in plain Python. An id is a rank.

A chunk that is a token is that token. Any other starts as bytes, and the two neighbours whose joined bytes have the
lowest rank are joined, the leftmost on a tie, until no two make a token.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

NEVER = 1 << 30  # above every rank


class Join(NamedTuple):
    rank: int
    start: int
    stop: int


def merges(ranks: Mapping[bytes, int]) -> Iterator[tuple[bytes, bytes]]:
    """Every way to cut a token into two tokens, in the order of `ranks`."""
    for piece in ranks:
        for cut in range(1, len(piece)):
            if piece[:cut] in ranks and piece[cut:] in ranks:
                yield piece[:cut], piece[cut:]


def joins(data: bytes, ranks: Mapping[bytes, int]) -> Iterator[Join]:
    """The steps that merging takes from the bytes of a short text."""
    cuts = list(range(len(data) + 1))
    pairs = [ranks.get(data[i : i + 2], NEVER) for i in range(len(data) - 1)]
    while (rank := min(pairs, default=NEVER)) < NEVER:
        i = pairs.index(rank)
        del cuts[i + 1], pairs[i]
        yield Join(rank, cuts[i], cuts[i + 1])
        for j in range(max(0, i - 1), min(i + 1, len(pairs))):
            pairs[j] = ranks.get(data[cuts[j] : cuts[j + 2]], NEVER)
