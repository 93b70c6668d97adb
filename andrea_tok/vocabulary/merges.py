"""Rank merging, the encoder of tiktoken and llama.cpp, in plain Python. An id is a rank.

A chunk that is a token is that token. Any other starts as bytes, and the two neighbours whose joined bytes have the
lowest rank are joined, the leftmost on a tie, until no two make a token.
"""

import heapq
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
    """The steps that merging takes from the bytes of a text."""
    size = len(data)
    before, after = (
        list(range(-1, size)),
        list(range(1, size + 2)),
    )  # the cuts on either side of each; -1 once it is gone
    waiting = [(ranks[data[i : i + 2]], i, i + 2) for i in range(size - 1) if data[i : i + 2] in ranks]
    heapq.heapify(waiting)
    while waiting:
        rank, start, stop = heapq.heappop(waiting)
        if not start < (middle := after[start]) == before[stop] or after[stop] < 0:
            continue
        after[start], before[stop], after[middle] = stop, start, -1
        yield Join(rank, start, stop)
        for first, last in ((before[start], stop), (start, after[stop])):
            if first >= 0 and last <= size and data[first:last] in ranks:
                heapq.heappush(waiting, (ranks[data[first:last]], first, last))


def merged(data: bytes, ranks: Mapping[bytes, int]) -> list[int]:
    """The ids that merging ends with."""
    stops, ids, at = {start: stop for _, start, stop in joins(data, ranks)}, [], 0
    while at < len(data):
        start, at = at, stops.get(at, at + 1)
        ids.append(ranks[data[start:at]])
    return ids
