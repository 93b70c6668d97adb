"""The chunks that a vocabulary learns from, with their weights. Its size is bounded, whatever the corpus."""

from typing import NamedTuple

import numpy as np

from ..counting.counts import OCCURRENCES, PASSAGES, SPREAD, Counts
from ..native.arrays import Ints
from ..native.fixed_point import ONE
from ..native.strings import Strings
from ..splitting.marking import Marking, text_bounds
from ..splitting.rules import SplitRule
from .corpus_counts import CorpusCounts, Pool
from .marked import marked_counts, marking_for
from .noise import widened, without_noise
from .ruled_lines import with_ruled_lines_levelled

MOST_WEIGHT = 1 << 40  # the weights of the chunks, times their lengths, add up to less
LARGEST = 12_000_000  # bytes of chunks, plus _CHUNK_OVERHEAD for each: more costs time and gains little
_CHUNK_OVERHEAD = 16
_MEMORY_PER_BYTE = 150  # what the later stages need at worst
_LOT_BITS = 20
_ENCODED_AS_JUNK, _ENCODED_AS_TEXT = 1 / 32, 1 / 2  # what an occurrence weighs
_RAW, _SCALED, _DAMPED = range(3)  # columns, before the spread


class WeightedChunks(NamedTuple):
    rule: SplitRule
    chunks: Strings  # the shortest first
    counts: Ints  # occurrences in fixed point, scaled by the weights of a mix
    weights: Ints  # the same, with bursts damped
    spreads: Ints
    occurrences: Ints  # as they were read
    distinct: int  # how many chunks the corpus has
    threshold: float  # the weight, in occurrences, under which chunks were thinned; 0 if none were
    most_letters: int  # that a table of varieties may learn from
    marking: Marking | None = None  # with one, the chunks are marked

    @property
    def text_lengths(self) -> Ints:
        """The bytes of text that each chunk stands for."""
        return np.diff(text_bounds(*self.chunks)) if self.marking else self.chunks.lengths

    def at_least(self, occurrences: int) -> "WeightedChunks":
        rows = np.flatnonzero(self.occurrences >= occurrences)
        if len(rows) == self.chunks.size:
            return self
        columns = {name: getattr(self, name)[rows] for name in ("counts", "weights", "spreads", "occurrences")}
        return self._replace(chunks=self.chunks.take(rows), **columns)


def weigh_chunks(counted: CorpusCounts, largest: int | None = None, marking: Marking | None = None) -> WeightedChunks:
    """Weigh the chunks, and thin the rarest if there are too many: more bytes than `largest`, or than memory allows.

    Thinning is priority sampling (Duffield, Lund and Thorup): a chunk under the threshold stays with
    a chance of weight / threshold, drawn from its hash, and then weighs as much as the threshold. So
    every substring keeps its expected weight, even in unspaced text, where most chunks occur once.

    If the split rule has marks, the chunks get them: by an existing vocabulary's `marking`, or else by the text's own.
    """
    room = min(LARGEST, counted.budget.working // _MEMORY_PER_BYTE)
    limit = min(largest or room, room)
    unit = min(float(ONE), MOST_WEIGHT / 4 / counted.extent.bytes)
    kept: list[Counts] = []
    distinct = threshold = 0

    def weigh(pools: list[tuple[Pool, Counts]]) -> Counts:
        return Counts.merge(
            [_weighed(counts, pool, unit * counted.scale(pool)) for pool, counts in pools if counts.size]
        )

    for part in counted.map_parts(weigh):
        if part.size:
            distinct += part.size
            kept.append(part.select(_priorities(part) > threshold) if threshold else part)
            if sum(map(_size, kept)) > 2 * limit:
                kept, threshold = _thinned(kept, limit, threshold)
    (weighted,), threshold = _thinned(kept, limit, threshold)
    weights = np.maximum(weighted.sums[:, _DAMPED], threshold)
    counts = (weighted.sums[:, _SCALED] * (weights / weighted.sums[:, _DAMPED])).astype(np.int64)
    weighted.sums[:, _SCALED] = counts
    weighted.sums[:, _DAMPED] = weights
    if marking := marking or marking_for(counted):
        weighted = marked_counts(weighted, marking)
    order = _by_length(weighted.chunks)
    chunks = weighted.chunks.take(order)
    occurrences, counts, weights, spreads = weighted.sums.take(order, axis=0).T.copy()
    weights, spreads = without_noise(chunks, weights, spreads, unit)
    weights = with_ruled_lines_levelled(chunks, weights)
    return WeightedChunks(
        counted.rule,
        chunks,
        counts,
        weights,
        spreads,
        occurrences,
        distinct,
        round(threshold / unit, 3),
        room // 3,
        marking,
    )


def _by_length(chunks: Strings) -> Ints:
    """The order in which kernels are quickest: neighbours have one length, and mostly one script too."""
    ends_in_ascii = chunks.data[chunks.bounds[1:] - 1] < 0x80
    return np.argsort((2 * chunks.lengths + ends_in_ascii).astype(np.uint16), kind="stable")


def _weighed(counts: Counts, pool: Pool, scale: float) -> Counts:
    """Damp repeats within a passage: the weight is occurrences^(1/4) * passages^(3/4).

    IEEE 754 fixes every bit of a product or a square root, so this is the same on all machines.
    """
    raw, passages = counts.sums[:, OCCURRENCES], counts.sums[:, PASSAGES].astype(np.float64)
    weights = np.maximum(np.sqrt(passages * np.sqrt(passages * raw)), raw * _least_weight(pool))
    scaled = np.ceil(scale * raw).astype(np.int64)
    damped = np.ceil(scale * weights).astype(np.int64)
    spreads = counts.sums[:, SPREAD]
    if pool.share and pool.share < 1:
        spreads = widened(spreads, pool.store.spread)  # a short source with a weight of its own is no burst
    return counts._replace(sums=np.stack([raw, scaled, damped, spreads], axis=1))


def _least_weight(pool: Pool) -> float:
    """Of one occurrence. Encoded data has no passages, so this is all that it weighs.

    Up to an eighth of a text, it is taken for junk. From a half, it is what the model is meant to learn.
    """
    share = pool.extent.encoded / pool.extent.bytes
    return min(max(2 * share * share, _ENCODED_AS_JUNK), _ENCODED_AS_TEXT)


def _size(counts: Counts) -> int:
    return len(counts.chunks.data) + _CHUNK_OVERHEAD * counts.size


def _priorities(counts: Counts) -> Ints:
    lots = 1 + (counts.hashes >> 16) % (1 << _LOT_BITS)
    priorities: Ints = (counts.sums[:, _DAMPED] << _LOT_BITS) // lots
    return priorities


def _thinned(parts: list[Counts], limit: int, threshold: int) -> tuple[list[Counts], int]:
    """The parts as one, under the lowest threshold that fits the limit."""
    counts = Counts.join(parts)
    if _size(counts) <= limit:
        return [counts], threshold
    priorities = _priorities(counts)
    order = np.argsort(-priorities)
    sizes = np.cumsum(counts.chunks.lengths[order] + _CHUNK_OVERHEAD)
    threshold = int(priorities[order[np.searchsorted(sizes, limit, "right")]])
    return [counts.select(priorities > threshold)], threshold
