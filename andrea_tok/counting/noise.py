"""Keeping noise in a few documents, such as random letters, from taking the slots of language.

In a language, a few successors of each letter are common and many are rare. In noise, all that can follow are equally
likely, so the Shannon entropy of the successors is no higher than their collision entropy. That *gap* is measured for
each bit of the spreads, on what its text has beyond the usual. So where all is alike, as in DNA, nothing is noise.
"""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import Flags, Ints
from ..native.characters import character
from ..native.fixed_point import BITS, ONE, log2_each
from ..native.intrinsics import lowest_bit
from ..native.jit import kernel, unsigned
from ..native.strings import Strings
from .counts import SPREAD_BITS

_NOISY_GAP = 70  # in fixed point, so 0.27 bits: the languages tried have 93 or more
_LOCAL_SHARE = Fraction(2, 3)  # a chunk in more of the bits than this is everywhere, and says nothing of any one
_FEWEST_PAIRS = 2000  # of characters, for a bit to be judged
_FEWEST_BITS = 4  # that can be judged; with fewer, nothing counts as usual
_USUAL_QUANTILE = Fraction(1, 3)  # a pair's usual frequency is this quantile of its frequencies in the bits
_LEAST_OWN_PERCENT = 15  # a bit with fewer pairs than this beyond the usual is no noise

_ONE_OCCURRENCE = 16  # in the tables of pairs, so that an occurrence can be shared among several bits
_LARGEST_SHARE = 64 * _ONE_OCCURRENCE  # the most that one chunk adds to a pair in one bit
_FREQUENCY_BITS = 24  # of fixed point, for a pair's share of a table
_SYMBOL_BITS = 8  # a pair of characters is two symbols side by side
_ASCII = 128  # characters, each of which is its own symbol
_OTHER_SYMBOLS = 127  # that all other characters share

_GRANTED_PER_STRETCH = 2  # occurrences that a chunk of noise is granted for each stretch of language that has it
_LARGEST_CUT = 64  # a weight is divided by at most this


def without_noise(chunks: Strings, weights: Ints, spreads: Ints, unit: float) -> tuple[Ints, Ints]:
    """Return the weights, cut to what the stretches of language can explain, and the spreads over those stretches.

    `unit` is the weight of one occurrence.
    """
    noisy = _noisy_bits(chunks, weights, spreads, unit)
    clean = _all_bits(spreads) & ~noisy
    if not noisy or not clean:  # where all is noise, there is no language to protect
        return weights, spreads
    stretches = _expected_stretches(clean.bit_count())[np.bitwise_count(spreads & clean)]
    granted = unit * _GRANTED_PER_STRETCH * stretches
    cut_weights = np.clip(granted, 1 + weights // _LARGEST_CUT, weights).astype(np.int64)
    return np.where(spreads & noisy, cut_weights, weights), widened(spreads, clean)


def widened(spreads: Ints, whole: int) -> Ints:
    """Stretch the bits of `whole` over all SPREAD_BITS: a chunk that has half of its bits gets half of them all."""
    bits = [bit for bit in range(SPREAD_BITS) if whole >> bit & 1]
    wide = np.zeros_like(spreads)
    for new_bit in range(SPREAD_BITS):
        old_bit = bits[new_bit * len(bits) // SPREAD_BITS]
        wide |= (spreads >> old_bit & 1) << new_bit
    return wide


def _all_bits(spreads: Ints) -> int:
    return int(np.bitwise_or.reduce(spreads))


def _expected_stretches(bits: int) -> NDArray[np.float64]:
    """Return how many stretches it takes, on average, to set 0, 1, 2 and so on of so many bits.

    This is the coupon collector's sum. A chunk that has all the bits may be in any number of stretches.
    """
    stretches = [0.0]
    for unset in range(bits, 1, -1):
        stretches.append(stretches[-1] + bits / unset)
    return np.array([*stretches, np.inf])


def _noisy_bits(chunks: Strings, weights: Ints, spreads: Ints, unit: float) -> int:
    """Return the bits of the spreads whose text is noise."""
    pairs, tables = _pairs_by_bit(chunks, weights, spreads, unit)
    if len(tables) < _FEWEST_BITS:
        return 0
    frequencies = [(table << _FREQUENCY_BITS) // table.sum() for table in tables.values()]
    usual = np.sort(frequencies, axis=0)[int(len(tables) * _USUAL_QUANTILE)]
    if not usual.any():
        return 0
    noisy = 0
    for bit, table in tables.items():
        own = _beyond_the_usual(table, usual)
        has_enough = 100 * own.sum() >= _LEAST_OWN_PERCENT * table.sum()
        if has_enough and _gap(pairs >> _SYMBOL_BITS, own) < _NOISY_GAP:
            noisy |= 1 << bit
    return noisy


def _pairs_by_bit(chunks: Strings, weights: Ints, spreads: Ints, unit: float) -> tuple[Ints, dict[int, Ints]]:
    """Return the pairs of characters that occur, and a table of their counts for each bit that has enough of them.

    Each chunk's weight is shared evenly among its bits.
    """
    bit_counts = np.bitwise_count(spreads).astype(np.int64)
    most_bits = max(1, int(_all_bits(spreads).bit_count() * _LOCAL_SHARE))
    shares = _ONE_OCCURRENCE * weights // (np.maximum(1, bit_counts) * max(1, int(unit)))
    shares = np.minimum(shares, _LARGEST_SHARE)
    shares[bit_counts > most_bits] = 0

    counts = np.zeros((1 << 2 * _SYMBOL_BITS, SPREAD_BITS), np.int64)
    is_seen = np.zeros(len(counts), np.bool_)
    _add_pairs(chunks, shares, spreads, counts.ravel(), is_seen)
    pairs = np.flatnonzero(is_seen)
    tables = counts[pairs].T.copy()
    return pairs, {bit: table for bit, table in enumerate(tables) if table.sum() >= _FEWEST_PAIRS * _ONE_OCCURRENCE}


def _beyond_the_usual(table: Ints, usual: Ints) -> Ints:
    """Take as much usual text from a bit's table as it seems to hold, and return what is left.

    Each usual pair gives an estimate of that amount. A low one is taken, with the pairs weighed by their frequency.
    """
    common = np.flatnonzero(usual)
    estimates = (table[common] << _FREQUENCY_BITS) // usual[common]
    order = np.argsort(estimates, kind="stable")
    running = np.cumsum(usual[common][order])
    low = np.searchsorted(running, int(int(running[-1]) * _USUAL_QUANTILE))
    amount = estimates[order[low]]
    own: Ints = np.maximum(0, table - (usual * amount >> _FREQUENCY_BITS))
    return own


def _gap(firsts: Ints, counts: Ints) -> int:
    """Return the Shannon entropy of a character after another, less its collision entropy, in fixed point.

    For each pair of characters, `firsts` has the first of them and `counts` how often the pair occurs.
    """
    _, groups = np.unique(firsts[counts > 0], return_inverse=True)
    counts = counts[counts > 0]
    totals = _sums(groups, counts)
    chances = ONE * counts // totals[groups] + 1
    squares = _sums(groups, counts * chances)  # ONE * sum(count^2) / total
    log_squares = log2_each(squares) - BITS * ONE  # less the log of that ONE
    return int(totals @ log_squares - counts @ log2_each(counts)) // int(totals.sum())


def _sums(groups: Ints, values: Ints) -> Ints:
    """Add up the values of each group."""
    sums = np.zeros(groups.max() + 1, np.int64)
    np.add.at(sums, groups, values)
    return sums


@kernel
def _add_pairs(chunks: Strings, shares: Ints, spreads: Ints, counts: Ints, is_seen: Flags) -> None:
    """Add each chunk's share to counts[pair, bit], for each pair of neighbouring characters and each of its bits.

    Pairs of bytes would hide a language in another script, since the first bytes of its letters are mostly the same.
    """
    for chunk in range(len(shares)):
        at = chunks.bounds[chunk]
        end = chunks.bounds[chunk + 1]
        before = -1  # no character yet
        while shares[chunk] and at < end:
            code, width = character(chunks.data, at, end)
            symbol = code if code < _ASCII else _ASCII + code % _OTHER_SYMBOLS
            pair = before << _SYMBOL_BITS | symbol
            bits = spreads[chunk] if before >= 0 else 0
            while bits:
                is_seen[unsigned(pair)] = True
                counts[unsigned(pair * SPREAD_BITS + lowest_bit(bits))] += shares[chunk]
                bits &= bits - 1
            before = symbol
            at += width
