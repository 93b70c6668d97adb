"""A bounded sample of each source, parted into text to fit a vocabulary to and text to score it on."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..counting.corpus_counts import CorpusCounts, Pool
from ..counting.counter import Counter
from ..counting.counts import OCCURRENCES, PARTITIONS, PASSAGES, Counts
from ..counting.passages import Passages
from ..native.arrays import as_text
from ..splitting.rules import SplitRule

HELD_OUT_ONE_IN = 10
_FEWEST_PASSAGES = 20  # a source with fewer is cut into shorter ones


class Trial(NamedTuple):
    name: str
    share: Fraction  # of all the text that the model will read
    training: Counts
    heldout: Counts
    heldout_texts: list[bytes]  # none, if the source is only counts


def trials(counted: CorpusCounts, limit: int, seed: int) -> list[Trial]:
    """One for each source that has text, from about `limit` bytes in all."""
    found = []
    for name, pool in counted.pools.items():
        if not pool.extent.bytes:
            continue
        own_limit = counted.part_of(limit, pool)
        if pool.sample is None:
            found.append(Trial(name, counted.share(pool), *_drawn(pool, own_limit, seed), []))
            continue
        passages = _enough(pool.sample.lowest(own_limit), counted.rule)
        is_held = np.arange(passages.size) % HELD_OUT_ONE_IN == 0
        training, heldout = passages.take(np.flatnonzero(~is_held)), passages.take(np.flatnonzero(is_held))
        counts = _counted(training, counted), _counted(heldout, counted)
        found.append(Trial(name, counted.share(pool), *counts, heldout.texts.tolist()))
    return found


def bytes_in(counts: Counts) -> int:
    return int(counts.chunks.lengths @ counts.sums[:, OCCURRENCES])


def _enough(passages: Passages, rule: SplitRule) -> Passages:
    if passages.size >= _FEWEST_PASSAGES:
        return passages
    step = 1 + len(passages.texts.data) // _FEWEST_PASSAGES
    parts = []
    for text in passages.texts.tolist():
        start = 0
        while start < len(text):
            stop = rule.capped.find_cut(as_text(text), start, start + step) if start + step < len(text) else len(text)
            parts.append(text[start:stop])
            start = stop
    return Passages.apart(parts)


def _counted(passages: Passages, counted: CorpusCounts) -> Counts:
    counter = Counter(counted.rule, counted.budget.working)
    counter.add(passages.as_batch())
    return counter.drain()


def _drawn(pool: Pool, limit: int, seed: int) -> tuple[Counts, Counts]:
    """Counts have no passages, so each occurrence goes to one side by lot."""
    draw = np.random.default_rng(seed)
    rate = min(1.0, limit / pool.extent.bytes)
    training: list[Counts] = []
    heldout: list[Counts] = []
    for partition in range(PARTITIONS):
        counts = pool.store.partitions(partition, partition + 1)
        sampled = draw.binomial(counts.sums[:, OCCURRENCES], rate)
        held = draw.binomial(sampled, 1 / HELD_OUT_ONE_IN)
        for side, occurrences in ((training, sampled - held), (heldout, held)):
            sums = counts.sums.copy()
            sums[:, OCCURRENCES] = sums[:, PASSAGES] = occurrences
            side.append(counts._replace(sums=sums).select(occurrences > 0))
    if not any(counts.size for counts in heldout):  # a handful of words, which are better scored than learnt
        training, heldout = heldout, training
    return Counts.merge(training), Counts.merge(heldout)
