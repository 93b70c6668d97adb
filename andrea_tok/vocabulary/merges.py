"""Rank merging, the encoder of tiktoken and llama.cpp, in plain Python. An id is a rank.

A chunk that is a token is that token. Any other starts as bytes, and the two neighbours whose joined bytes have the
lowest rank are joined, the leftmost on a tie, until no two make a token.
"""

import heapq
from collections.abc import Iterator, Mapping
from typing import NamedTuple

NO_RANK = 1 << 30  # above every rank
_GONE = -1  # in place of the next cut, at a cut that a join has removed


class Join(NamedTuple):
    """One step of merging: data[start:stop] becomes the token `rank`."""

    rank: int
    start: int
    stop: int


def merges(ranks: Mapping[bytes, int]) -> Iterator[tuple[bytes, bytes]]:
    """Yield every way to cut a token into two tokens, in the order of `ranks`."""
    for piece in ranks:
        for cut in range(1, len(piece)):
            if piece[:cut] in ranks and piece[cut:] in ranks:
                yield piece[:cut], piece[cut:]


def joins(data: bytes, ranks: Mapping[bytes, int]) -> Iterator[Join]:
    """Yield the steps that merging takes from the bytes of a text."""
    size = len(data)
    # The cuts between the tokens are a linked list. At first there is one at every byte.
    previous_cut = list(range(-1, size))
    next_cut = list(range(1, size + 2))
    waiting = [(ranks[data[i : i + 2]], i, i + 2) for i in range(size - 1) if data[i : i + 2] in ranks]
    heapq.heapify(waiting)
    while waiting:
        rank, start, stop = heapq.heappop(waiting)
        middle = next_cut[start]
        if middle == _GONE or next_cut[stop] == _GONE or previous_cut[stop] != middle:
            continue  # an earlier join has taken one of the two tokens
        next_cut[start] = stop
        previous_cut[stop] = start
        next_cut[middle] = _GONE
        yield Join(rank, start, stop)
        with_the_token_before = previous_cut[start], stop
        with_the_token_after = start, next_cut[stop]
        for first, last in (with_the_token_before, with_the_token_after):
            if first >= 0 and last <= size and data[first:last] in ranks:
                heapq.heappush(waiting, (ranks[data[first:last]], first, last))


def merged(data: bytes, ranks: Mapping[bytes, int]) -> list[int]:
    """Give the ids that merging ends with."""
    stops = {join.start: join.stop for join in joins(data, ranks)}  # the last join at a start is the longest
    ids = []
    start = 0
    while start < len(data):
        stop = stops.get(start, start + 1)
        ids.append(ranks[data[start:stop]])
        start = stop
    return ids
