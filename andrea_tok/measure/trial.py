"""A bounded sample of each source, parted into text to fit a vocabulary to and text to score it on."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..counting.corpus_counts import CorpusCounts, Pool
from ..counting.counter import Counter
from ..counting.counts import OCCURRENCES, PARTITIONS, PASSAGES, Counts
from ..counting.passages import Passages
from ..native.arrays import as_text
from ..native.strings import Strings
from ..splitting.rules import SplitRule

HELD_OUT_ONE_IN = 10
_FEWEST_PASSAGES = 20  # with fewer, the last tenth of each is held out in place of one in ten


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
        training, heldout = _parted(pool.sample.lowest(own_limit), counted.rule)
        counts = _counted(training, counted), _counted(heldout, counted)
        found.append(Trial(name, counted.share(pool), *counts, list(filter(None, heldout.texts.tolist()))))
    return found


def bytes_in(counts: Counts) -> int:
    return int(counts.chunks.lengths @ counts.sums[:, OCCURRENCES])


def _parted(passages: Passages, rule: SplitRule) -> tuple[Passages, Passages]:
    """Those to train on, and those to hold out. They come in a random order."""
    if passages.size >= _FEWEST_PASSAGES:
        is_held = np.arange(passages.size) % HELD_OUT_ONE_IN == 0
        return passages.take(np.flatnonzero(~is_held)), passages.take(np.flatnonzero(is_held))
    ends = passages.texts.bounds[passages.bounds]
    marks = ends[1:] - np.diff(ends) // HELD_OUT_ONE_IN  # where the last tenth of each passage starts
    targets = marks[passages.owners] - passages.texts.bounds[:-1]
    heads, tails = [], []
    for text, target in zip(passages.texts.tolist(), targets.tolist(), strict=True):
        cut = rule.capped.find_cut(as_text(text), 0, target) if 0 < target < len(text) else max(0, target)
        heads.append(text[:cut])
        tails.append(text[cut:])
    if not any(tails):  # a handful of words, which are better scored than learnt
        heads, tails = tails, heads
    return passages._replace(texts=Strings.of(heads)), passages._replace(texts=Strings.of(tails))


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
