"""Where each training window lies in a split's tokens, and in which order they are visited."""

import hashlib

import numpy as np

from ..native.arrays import Ints


def whole_windows(starts: Ints, tokens: int, context: int) -> tuple[Ints, int]:
    """The start and stop of windows that hold as many whole documents as fit; and how many documents are too long.

    A document that fits no window fills as many as it needs. Those overlap by a token, so that no target is lost.
    """
    bounds, spans, at = np.append(starts, tokens), [], 0
    while at < tokens - 1:
        stop = int(bounds[np.searchsorted(bounds, at + context + 1, "right") - 1])
        spans.append((at, stop) if stop > at else (at, at + context + 1))
        at = stop if stop > at else at + context
    return np.array(spans, np.int64).reshape(-1, 2), int((np.diff(bounds) > context + 1).sum())


def shuffled(place: int, count: int, seed: int, epoch: int) -> int:
    """A seeded permutation that takes no memory: a Feistel network, repeated until it lands in range."""
    half = 1 << (count.bit_length() + 1) // 2
    while True:
        left, right = divmod(place, half)
        for step in range(4):
            digest = hashlib.sha256(b"%d %d %d %d" % (seed, epoch, step, right)).digest()
            left, right = right, (left + int.from_bytes(digest[:8])) % half
        place = left * half + right
        if place < count:
            return place
