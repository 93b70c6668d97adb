"""An interpolated Kneser-Ney bigram. It holds only the pairs of ids that occur, so a large vocabulary costs little.

chance(b after a) = (max(count(a b) - DISCOUNT, 0) + DISCOUNT x followers(a) x chance(b)) / count(a)

`followers(a)` is the number of different ids after a. `chance(b)` has the same form, but it counts the different ids
before b, and falls back on an even chance for every id.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..native.arrays import Ids, Ints

DISCOUNT = 0.8
_IDS_AT_ONCE = 1 << 23  # one long sort is faster than merging the results of many short ones


class Pairs(NamedTuple):
    """Distinct pairs of neighbouring ids, in order."""

    keys: Ints  # first id x entries + second id
    counts: Ints


def bigram_bits(training: Iterable[Ids], heldout: Iterable[Ids], entries: int, scored: int) -> float:
    """Count the bits that the held-out ids take. Each text comes in blocks. Only the ids below `scored` count."""
    learnt = count_pairs(training, entries)
    asked = count_pairs(heldout, entries)
    bits = -np.log2(_chances(learnt, asked.keys, entries)) * asked.counts
    second_ids = asked.keys % entries
    return float(bits[second_ids < scored].sum())


def count_pairs(blocks: Iterable[Ids], entries: int) -> Pairs:
    key_type = np.min_scalar_type(entries**2)  # narrow numbers sort faster
    total = None
    for ids in _long_blocks(blocks):
        ids = ids.astype(key_type, copy=False)
        distinct, counts = np.unique(ids[:-1] * entries + ids[1:], return_counts=True)
        pairs = Pairs(distinct.astype(np.int64), counts)
        total = pairs if total is None else _merged([total, pairs])
    assert total is not None
    return total


def _long_blocks(blocks: Iterable[Ids]) -> Iterator[Ids]:
    """Join blocks into one or more long ones. Each starts with the last id before it, so that no pair is lost."""
    waiting: list[Ids] = [np.empty(0, np.uint32)]
    for block in blocks:
        if sum(map(len, waiting)) > _IDS_AT_ONCE:
            ids = np.concatenate(waiting)
            waiting = [ids[-1:]]
            yield ids
        waiting.append(block)
    yield np.concatenate(waiting)


def _merged(parts: list[Pairs]) -> Pairs:
    keys = np.concatenate([part.keys for part in parts])
    counts = np.concatenate([part.counts for part in parts])
    order = np.argsort(keys, kind="stable")  # this kind is quick on runs that are in order
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return Pairs(keys[firsts], np.add.reduceat(counts[order], firsts))


def _chances(learnt: Pairs, keys: Ints, entries: int) -> NDArray[np.float64]:
    """Give, for each pair in `keys`, the chance of its second id after its first."""
    firsts, seconds = np.divmod(learnt.keys, entries)
    uses = np.bincount(firsts, learnt.counts, entries)
    followers = np.bincount(firsts, minlength=entries)
    leaders = np.bincount(seconds, minlength=entries)
    alone = _interpolated(leaders, leaders.sum(), np.count_nonzero(leaders), 1 / entries)

    places = np.minimum(np.searchsorted(learnt.keys, keys), len(learnt.keys) - 1)
    counts = np.where(learnt.keys[places] == keys, learnt.counts[places], 0)
    before, after = np.divmod(keys, entries)
    return _interpolated(counts, uses[before], followers[before], alone[after])


def _interpolated(counts: Ints, total: ArrayLike, kinds: ArrayLike, fallback: ArrayLike) -> NDArray[np.float64]:
    """Smooth counts: each of the `kinds` seen gives DISCOUNT to the fallback, which has it all if none was seen."""
    shares = np.maximum(counts - DISCOUNT, 0) + DISCOUNT * np.multiply(kinds, fallback)
    return np.where(total, shares / np.maximum(total, 1), fallback)
