"""The chunks that a vocabulary learns from, with their weights. Their size is bounded, whatever the corpus.

The floats here are only multiplied, divided, compared and given square roots. IEEE 754 fixes every bit of those
results, so the weights are the same on all machines.
"""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints
from ..native.fixed_point import ONE
from ..native.strings import Strings
from ..splitting.marking import Marking, text_bounds
from ..splitting.rules import SplitRule
from .corpus_counts import CorpusCounts, Pool
from .counts import OCCURRENCES, PASSAGES, SPREAD, Counts
from .marked import marked_counts, marking_for
from .noise import widened, without_noise
from .ruled_lines import with_ruled_lines_levelled

LARGEST = 12_000_000  # bytes of chunks, plus _CHUNK_OVERHEAD for each: more costs time and gains little
_CHUNK_OVERHEAD = 16
_MEMORY_PER_BYTE = 150  # what the later stages need at worst
_BYTES_PER_LETTER = 3  # the tables of variety may learn from one letter for so many bytes that the chunks may take
_TOTAL_WEIGHT = 1 << 38  # about the most that weights times lengths add up to, which leaves room in an int64
_LOT_BITS = 20  # of the number that is drawn for each chunk in thinning
_THRESHOLD_DIGITS = 3  # decimals
_FIRST_NON_ASCII = 0x80
# An occurrence weighs at least this much. That is all that one in encoded data weighs, since it adds no passage.
_ENCODED_AS_JUNK = 1 / 32
_ENCODED_AS_TEXT = 1 / 2
# The columns of weighed counts, between OCCURRENCES and SPREAD.
_SCALED = 1
_DAMPED = 2


class WeightedChunks(NamedTuple):
    rule: SplitRule
    chunks: Strings  # the shortest first
    counts: Ints  # occurrences in fixed point, scaled by the weights of a mix
    weights: Ints  # those counts, with repeats within a passage damped and noise weighed down
    spreads: Ints
    occurrences: Ints  # as they were read
    distinct: int  # how many chunks the corpus has
    threshold: float  # the weight, in occurrences, under which chunks were thinned; 0 if none were
    most_letters: int  # that a table of varieties may learn from
    marking: Marking | None = None  # if the split rule has marks; the chunks are then marked

    @property
    def text_lengths(self) -> Ints:
        """The bytes of text that each chunk stands for."""
        return np.diff(text_bounds(*self.chunks)) if self.marking else self.chunks.lengths

    def at_least(self, occurrences: int) -> "WeightedChunks":
        """Return the chunks that occur at least so many times."""
        rows = np.flatnonzero(self.occurrences >= occurrences)
        if len(rows) == self.chunks.size:
            return self
        return self._replace(
            chunks=self.chunks.take(rows),
            counts=self.counts[rows],
            weights=self.weights[rows],
            spreads=self.spreads[rows],
            occurrences=self.occurrences[rows],
        )


class _Sample(NamedTuple):
    """The weighed chunks that thinning has left."""

    counts: Counts
    threshold: int  # in the unit of the weights
    distinct: int  # chunks before thinning


def weigh_chunks(counted: CorpusCounts, largest: int | None = None, marking: Marking | None = None) -> WeightedChunks:
    """Weigh the chunks, and thin the rarest if there are too many: more bytes than `largest`, or than memory allows.

    If the split rule has marks, the chunks get them: by an existing vocabulary's `marking`, or else by the text's own.
    """
    room = min(LARGEST, counted.budget.working // _MEMORY_PER_BYTE)
    unit = min(float(ONE), _TOTAL_WEIGHT / counted.extent.bytes)  # the weight of one occurrence
    sample = _weighed_sample(counted, unit, limit=min(largest or room, room))
    marking = marking or marking_for(counted)
    weighed = marked_counts(sample.counts, marking) if marking else sample.counts

    order = _by_length(weighed.chunks)
    chunks = weighed.chunks.take(order)
    columns = weighed.sums.take(order, axis=0).T.copy()
    weights, spreads = without_noise(chunks, columns[_DAMPED], columns[SPREAD], unit)
    return WeightedChunks(
        rule=counted.rule,
        chunks=chunks,
        counts=columns[_SCALED],
        weights=with_ruled_lines_levelled(chunks, weights),
        spreads=spreads,
        occurrences=columns[OCCURRENCES],
        distinct=sample.distinct,
        threshold=round(sample.threshold / unit, _THRESHOLD_DIGITS),
        most_letters=room // _BYTES_PER_LETTER,
        marking=marking,
    )


def _weighed_sample(counted: CorpusCounts, unit: float, limit: int) -> _Sample:
    """Weigh all the chunks, a part at a time, and thin them to `limit` bytes.

    Thinning is priority sampling (Duffield, Lund and Thorup): a chunk under the threshold stays with a chance of
    weight / threshold, drawn from its hash, and then weighs as much as the threshold. So every substring keeps its
    expected weight, even in unspaced text, where most chunks occur once.
    """

    def weigh(pools: list[tuple[Pool, Counts]]) -> Counts:
        weighed = [_weighed(counts, pool, unit * counted.scale(pool)) for pool, counts in pools if counts.size]
        return Counts.merge(weighed)

    kept: list[Counts] = []
    distinct = 0
    threshold = 0
    for part in counted.map_parts(weigh):
        if not part.size:
            continue
        distinct += part.size
        kept.append(part.select(_priorities(part) > threshold) if threshold else part)
        if sum(map(_size, kept)) > 2 * limit:
            kept, threshold = _thinned(kept, limit, threshold)
    kept, threshold = _thinned(kept, limit, threshold)
    _raise_weights_to(threshold, kept[0].sums)
    return _Sample(kept[0], threshold, distinct)


def _weighed(counts: Counts, pool: Pool, scale: float) -> Counts:
    """Add the columns _SCALED and _DAMPED. The damped weight is occurrences^(1/4) * passages^(3/4)."""
    occurrences = counts.sums[:, OCCURRENCES]
    passages = counts.sums[:, PASSAGES].astype(np.float64)
    weights = np.sqrt(passages * np.sqrt(passages * occurrences))
    weights = np.maximum(weights, occurrences * _least_weight(pool))
    scaled = np.ceil(scale * occurrences).astype(np.int64)
    damped = np.ceil(scale * weights).astype(np.int64)
    spreads = counts.sums[:, SPREAD]
    if pool.share and pool.share < 1:
        spreads = widened(spreads, pool.store.spread)  # a short source with a weight of its own is no burst
    return counts._replace(sums=np.stack([occurrences, scaled, damped, spreads], axis=1))


def _least_weight(pool: Pool) -> float:
    """Return the least that one occurrence weighs, which rises with the pool's share of encoded data.

    Up to an eighth of a text, encoded data is taken for junk. From a half, it is what the model is meant to learn.
    """
    share = pool.extent.encoded / pool.extent.bytes
    weight = 2 * share * share  # 1/32 at an eighth, and 1/2 at a half
    return min(max(weight, _ENCODED_AS_JUNK), _ENCODED_AS_TEXT)


def _size(counts: Counts) -> int:
    return len(counts.chunks.data) + _CHUNK_OVERHEAD * counts.size


def _priorities(counts: Counts) -> Ints:
    """Return each chunk's weight, divided by a number that is drawn evenly from (0, 1]."""
    lots = 1 + counts.lots(1 << _LOT_BITS)
    priorities: Ints = (counts.sums[:, _DAMPED] << _LOT_BITS) // lots
    return priorities


def _thinned(parts: list[Counts], limit: int, threshold: int) -> tuple[list[Counts], int]:
    """Join the parts into one, and raise the threshold until they fit the limit. Return both."""
    counts = Counts.join(parts)
    if _size(counts) <= limit:
        return [counts], threshold
    priorities = _priorities(counts)
    order = np.argsort(-priorities)  # the order of a tie does not matter: its chunks all stay or all go
    sizes = np.cumsum(counts.chunks.lengths[order] + _CHUNK_OVERHEAD)
    first_too_many = order[np.searchsorted(sizes, limit, "right")]
    threshold = int(priorities[first_too_many])
    return [counts.select(priorities > threshold)], threshold


def _raise_weights_to(threshold: int, sums: Ints) -> None:
    """Let the light chunks that survived thinning stand for those that went. Their counts rise in proportion."""
    weights = np.maximum(sums[:, _DAMPED], threshold)
    growth = weights / sums[:, _DAMPED]
    sums[:, _SCALED] = (sums[:, _SCALED] * growth).astype(np.int64)
    sums[:, _DAMPED] = weights


def _by_length(chunks: Strings) -> Ints:
    """Return the order in which kernels are quickest: neighbours have one length, and mostly one script too."""
    ends_in_ascii = chunks.data[chunks.bounds[1:] - 1] < _FIRST_NON_ASCII
    keys = 2 * chunks.lengths + ends_in_ascii
    return np.argsort(keys.astype(np.uint16), kind="stable")
