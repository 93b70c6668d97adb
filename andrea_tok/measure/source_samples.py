"""A bounded sample of each source, parted into text to fit a vocabulary to and text to score it on."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..counting.corpus_counts import CorpusCounts, Pool
from ..counting.counter import Counter
from ..counting.counts import OCCURRENCES, PARTITIONS, PASSAGES, Counts
from ..counting.passages import Passages
from ..native.arrays import Ints, as_text
from ..native.strings import Strings
from ..splitting.rules import SplitRule

HELD_OUT_ONE_IN = 10
_FEWEST_PASSAGES = 20  # with fewer, the last tenth of each passage is held out in place of every tenth passage


class SourceSample(NamedTuple):
    name: str
    share: Fraction  # of all the text that the model will read
    training: Counts
    heldout: Counts
    heldout_texts: list[bytes]  # none, if the source is only counts


def source_samples(counted: CorpusCounts, limit: int, seed: int) -> list[SourceSample]:
    """A sample of each source that has text, of about `limit` bytes in all."""
    samples = []
    for name, pool in counted.pools.items():
        if not pool.extent.bytes:
            continue
        own_limit = counted.sample_bytes_for(limit, pool)
        if pool.sample is None:
            training, heldout = _split_counts(pool, own_limit, seed)
            heldout_texts = []
        else:
            training_passages, heldout_passages = _split_passages(pool.sample.lowest(own_limit), counted.rule)
            training = _count(training_passages, counted)
            heldout = _count(heldout_passages, counted)
            heldout_texts = [text for text in heldout_passages.texts.tolist() if text]
        samples.append(SourceSample(name, counted.share(pool), training, heldout, heldout_texts))
    return samples


def bytes_in(counts: Counts) -> int:
    return int(counts.chunks.lengths @ counts.sums[:, OCCURRENCES])


def _split_passages(passages: Passages, rule: SplitRule) -> tuple[Passages, Passages]:
    """The passages to train on, and those to hold out. They must come in a random order."""
    if passages.size < _FEWEST_PASSAGES:
        return _split_each_passage(passages, rule)
    is_held_out = np.arange(passages.size) % HELD_OUT_ONE_IN == 0
    return passages.take(np.flatnonzero(~is_held_out)), passages.take(np.flatnonzero(is_held_out))


def _split_each_passage(passages: Passages, rule: SplitRule) -> tuple[Passages, Passages]:
    """The first nine tenths of each passage, and the last tenth. A passage may be made of several texts."""
    passage_bounds = passages.texts.bounds[passages.bounds]
    last_tenth_starts = passage_bounds[1:] - np.diff(passage_bounds) // HELD_OUT_ONE_IN
    targets = last_tenth_starts[passages.owners] - passages.texts.bounds[:-1]  # counted from each text's start
    heads = []
    tails = []
    for text, target in zip(passages.texts.tolist(), targets.tolist(), strict=True):
        is_inside = 0 < target < len(text)
        cut = rule.capped.find_cut(as_text(text), 0, target) if is_inside else max(0, target)
        heads.append(text[:cut])
        tails.append(text[cut:])
    if not any(tails):  # a handful of words, which are better scored than learnt
        heads, tails = tails, heads
    return passages._replace(texts=Strings.of(heads)), passages._replace(texts=Strings.of(tails))


def _count(passages: Passages, counted: CorpusCounts) -> Counts:
    counter = Counter(counted.rule, counted.budget.working)
    counter.add(passages.as_batch())
    return counter.drain()


def _split_counts(pool: Pool, limit: int, seed: int) -> tuple[Counts, Counts]:
    """Counts to train on, and counts to hold out. They have no passages, so each occurrence picks a side at random."""
    random = np.random.default_rng(seed)
    sampled_share = min(1.0, limit / pool.extent.bytes)
    training = []
    heldout = []
    for partition in range(PARTITIONS):
        counts = pool.store.partitions(partition, partition + 1)
        sampled = random.binomial(counts.sums[:, OCCURRENCES], sampled_share)
        held_out = random.binomial(sampled, 1 / HELD_OUT_ONE_IN)
        training.append(_with_occurrences(counts, sampled - held_out))
        heldout.append(_with_occurrences(counts, held_out))
    if not any(counts.size for counts in heldout):  # a handful of words, which are better scored than learnt
        training, heldout = heldout, training
    return Counts.merge(training), Counts.merge(heldout)


def _with_occurrences(counts: Counts, occurrences: Ints) -> Counts:
    sums = counts.sums.copy()
    sums[:, OCCURRENCES] = occurrences
    sums[:, PASSAGES] = occurrences
    return counts._replace(sums=sums).select(occurrences > 0)
