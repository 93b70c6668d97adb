"""Seeded orders of many things, which take no memory: any place of one can be computed alone."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import Ints

_Words = NDArray[np.uint64]
_ROUNDS = 6  # of the Feistel network; with fewer, the orders of a few things are visibly alike
GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_KEY_BYTES = 8


def key_of(seed: int, purpose: str) -> np.uint64:
    """Derive a key from a seed, so that each purpose gets an order of its own."""
    digest = hashlib.sha256(ascii((seed, purpose)).encode()).digest()
    return np.uint64(int.from_bytes(digest[:_KEY_BYTES]))


def endless_order(places: Ints, count: int, key: np.uint64) -> Ints:
    """Say which of `count` things stands at each place, if they come in a new order in each epoch.

    With a count of 3, places 0 to 8 might give 2 0 1, 1 2 0, 0 2 1.
    """
    epochs, things = np.divmod(places.astype(np.uint64), np.uint64(count))
    keys = _splitmix64(key + epochs * GOLDEN_STEP)
    half_bits = np.uint64((count.bit_length() + 1) // 2)
    pending = np.arange(len(places))
    while len(pending):  # the network permutes a larger range, so it is repeated until it lands in ours
        things[pending] = _feistel(things[pending], keys[pending], half_bits)
        pending = pending[things[pending] >= count]
    return things.astype(np.int64)


def _feistel(values: _Words, keys: _Words, half_bits: np.uint64) -> _Words:
    half_mask = (np.uint64(1) << half_bits) - np.uint64(1)
    left = values >> half_bits
    right = values & half_mask
    for _ in range(_ROUNDS):
        keys = keys + GOLDEN_STEP
        left, right = right, (left + _splitmix64(right ^ keys)) & half_mask
    permuted: _Words = (left << half_bits) | right
    return permuted


def _splitmix64(values: _Words) -> _Words:
    """Scramble the bits of each value. The shifts and the multipliers are those of SplitMix64's last step."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
