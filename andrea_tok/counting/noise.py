"""Keeping noise in a few documents, such as base64, hex or ruled lines, from taking the slots of language.

In a language, a few successors of each letter are common and many are rare. In noise, all that can follow are equally
likely, so the Shannon entropy of the successors is no higher than their collision entropy. That gap is measured for
each bit of the spreads, on what its text has beyond the usual: where all is alike, as in DNA, nothing is noise.
"""

import numpy as np

from ..native.arrays import Flags, Ints
from ..native.characters import character
from ..native.fixed_point import ONE, log2_each
from ..native.intrinsics import lowest_bit
from ..native.jit import kernel, unsigned
from ..native.strings import Strings
from .counts import SPREAD_BITS

_NOISY_GAP = 70  # in fixed point: the languages tried have 93 or more
_OWN_PERCENT, _FEWEST_BITS = 15, 4
_FEWEST_PAIRS = 2000  # for a bit to be judged
_PER_STRETCH = 2  # occurrences that a chunk is granted in each stretch of language
_MOST_CUT = 64


def without_noise(chunks: Strings, weights: Ints, spreads: Ints, unit: float) -> tuple[Ints, Ints]:
    """The weights, cut to what the stretches of language can explain; and the spreads over those stretches alone."""
    whole = int(np.bitwise_or.reduce(spreads))
    clean = whole & ~noisy_bits(chunks, weights, spreads, unit)
    if clean == whole:
        return weights, spreads
    bits = clean.bit_count()
    stretches = np.append(np.cumsum([0, *(bits / left for left in range(bits, 1, -1))]), np.inf)  # for so many bits
    granted = unit * _PER_STRETCH * stretches[np.bitwise_count(spreads & clean)]
    cut = np.clip(granted, 1 + weights // _MOST_CUT, weights).astype(np.int64)
    return np.where(spreads & ~clean, cut, weights), widened(spreads, clean)


def noisy_bits(chunks: Strings, weights: Ints, spreads: Ints, unit: float) -> int:
    """From the pairs of characters in the chunks that are not everywhere, each shared among its bits."""
    sizes = np.bitwise_count(spreads).astype(np.int64)
    is_local = sizes <= max(1, int(np.bitwise_or.reduce(spreads)).bit_count() * 2 // 3)
    shares = np.minimum(16 * weights // (np.maximum(1, sizes) * max(1, int(unit))), 1 << 10) * is_local
    pairs = np.zeros((256 * 256, SPREAD_BITS), np.int64)
    is_seen = np.zeros(len(pairs), np.bool_)
    _add_pairs(chunks, shares, spreads, pairs.ravel(), is_seen)
    seen = np.flatnonzero(is_seen)
    tables = {bit: table for bit, table in enumerate(pairs[seen].T.copy()) if table.sum() >= 16 * _FEWEST_PAIRS}
    if len(tables) < _FEWEST_BITS:
        return 0
    usual = np.sort([(table << 24) // table.sum() for table in tables.values()], axis=0)[len(tables) // 3]
    common, noisy = np.flatnonzero(usual), 0

    for bit, table in tables.items() if len(common) else ():
        # Take away as much of the usual pairs as this bit has, which leaves its own.
        ratios = (table[common] << 24) // usual[common]
        order = np.argsort(ratios, kind="stable")
        running = np.cumsum(usual[common][order])
        own = np.maximum(0, table - (usual * ratios[order[np.searchsorted(running, running[-1] // 3)]] >> 24))
        if 100 * own.sum() >= _OWN_PERCENT * table.sum() and _gap(seen >> 8, own) < _NOISY_GAP:
            noisy |= 1 << bit
    return noisy


def widened(spreads: Ints, whole: int) -> Ints:
    """Spreads as parts of the bits of `whole`, stretched to all the bits."""
    bits = [bit for bit in range(SPREAD_BITS) if whole >> bit & 1]
    found = np.zeros_like(spreads)
    for place in range(SPREAD_BITS):
        found |= (spreads >> bits[place * len(bits) // SPREAD_BITS] & 1) << place
    return found


def _gap(firsts: Ints, counts: Ints) -> int:
    """The Shannon entropy of a character after another, less its collision entropy, in fixed point.

    For each pair of characters, it takes the first of them and their count.
    """
    rows = np.unique(firsts[counts > 0], return_inverse=True)[1]
    counts = counts[counts > 0]
    totals = np.bincount(rows, counts).astype(np.int64)
    squares = np.bincount(rows, counts * (ONE * counts // totals[rows] + 1)).astype(np.int64)  # ONE * sum(n^2) / total
    return int(totals @ (log2_each(squares) - 8 * ONE) - counts @ log2_each(counts)) // int(totals.sum())


@kernel
def _add_pairs(chunks: Strings, shares: Ints, spreads: Ints, pairs: Ints, is_seen: Flags) -> None:
    """Characters past ASCII share 127 places. Their bytes would hide the language, being mostly the same."""
    for chunk in range(len(shares)):
        at, end, before = chunks.bounds[chunk], chunks.bounds[chunk + 1], -1
        while shares[chunk] and at < end:
            code, width = character(chunks.data, at, end)
            place, bits = code if code < 128 else 128 + code % 127, spreads[chunk] if before >= 0 else 0
            while bits:
                is_seen[unsigned(before << 8 | place)] = True
                pairs[unsigned((before << 8 | place) * SPREAD_BITS + lowest_bit(bits))] += shares[chunk]
                bits &= bits - 1
            before, at = place, at + width
