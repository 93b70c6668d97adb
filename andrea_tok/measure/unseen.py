"""How much unseen text would need a segment that the audited text leaves unused.

It is Good and Turing's estimate, by passage. If a segment has all its uses in one passage, then an audit without that
passage would have called it unused, and the passage would have needed it.
"""

from dataclasses import dataclass

import numpy as np

from ..counting.corpus_counts import CorpusCounts
from ..counting.passages import Passages
from ..native.arrays import Ints
from .adapter import Adapter
from .tally import Usage

UNSEEN_SAMPLE = 2_000_000  # bytes


@dataclass(frozen=True)
class Unseen:
    """The shares of new text, of the same kind, that would need a segment that is unused so far."""

    tokens: float
    passages: float | None  # a passage is a document, or 16 kB of a long one; None for counts, which have none


def unseen_text(adapter: Adapter, usage: Usage, counted: CorpusCounts, can_be_needed: bool) -> Unseen:
    """`can_be_needed` says whether any unused segment is reachable at all."""
    uses = np.sum([own.uses for own in usage.by_source.values()], axis=0)
    is_counted = can_be_needed & (adapter.lengths > 1)
    sums = np.zeros(4)  # tokens that need one, all tokens, passages that need one, all passages
    for name, pool in counted.pools.items():
        if pool.sample is None:
            own = usage.by_source[name].uses
            found, size = (own[is_counted & (uses == 1)].sum(), own.sum(), 0, 0), pool.extent.bytes
        else:
            passages = pool.sample.lowest(counted.part_of(UNSEEN_SAMPLE, pool))
            lone, tokens = _lone_tokens(adapter, passages, np.where(is_counted, uses, np.iinfo(np.int64).max))
            found, size = (lone.sum(), tokens, (lone > 0).sum(), passages.size), len(passages.texts.data)
        sums += np.array(found) * float(counted.share(pool)) / max(1, size)
    has_passages = all(pool.sample is not None for pool in counted.pools.values())
    return Unseen(_share(*sums[:2]), _share(*sums[2:]) if has_passages else None)


def _share(part: float, whole: float) -> float:
    return round(float(part / whole), 6) if whole else 0.0


def _lone_tokens(adapter: Adapter, passages: Passages, uses: Ints) -> tuple[Ints, int]:
    """For each passage, how many of its tokens have all their `uses` in it; and the number of all the tokens."""
    ids, bounds = adapter.encode(passages.texts)
    owners = np.repeat(passages.owners, np.diff(bounds))
    pairs, times = np.unique(owners * len(uses) + ids, return_counts=True)
    passage, token = np.divmod(pairs, len(uses))
    is_lone = times >= uses[token]
    return np.bincount(passage[is_lone], times[is_lone], passages.size).astype(np.int64), len(ids)
