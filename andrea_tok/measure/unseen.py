"""How much unseen text would need a segment that the audited text leaves unused.

It is Good and Turing's estimate, by passage. If a segment has all its uses in one passage, then an audit without that
passage would have called it unused, and the passage would have needed it.
"""

from dataclasses import dataclass

import numpy as np

from ..counting.corpus_counts import CorpusCounts
from ..counting.passages import Passages
from ..native.arrays import Flags, Ints
from .adapter import Adapter
from .tally import Usage

UNSEEN_SAMPLE = 2_000_000  # bytes


@dataclass(frozen=True)
class Unseen:
    """The shares of new text, of the same kind, that would need a segment that is unused so far."""

    tokens: float
    passages: float | None  # a passage is a document, or 16 kB of a long one; None for counts, which have none


def unseen_text(adapter: Adapter, usage: Usage, counted: CorpusCounts, has_reachable_unused: bool) -> Unseen:
    """A token is lone if all the uses of its segment are in one passage."""
    uses = usage.unweighted_uses()
    can_be_lone = adapter.is_segment & has_reachable_unused
    lone_tokens = 0.0
    all_tokens = 0.0
    passages_with_lone = 0.0
    all_passages = 0.0
    for name, pool in counted.pools.items():
        share = float(counted.share(pool))
        if pool.sample is None:  # counts have no passages, so a token is lone if its segment has one use
            source_uses = usage.by_source[name].uses
            weight = share / max(1, pool.extent.bytes)
            lone_tokens += weight * source_uses[can_be_lone & (uses == 1)].sum()
            all_tokens += weight * source_uses.sum()
            continue
        passages = pool.sample.lowest(counted.sample_bytes_for(UNSEEN_SAMPLE, pool))
        lone_in_each, tokens = _lone_tokens(adapter, passages, uses, can_be_lone)
        weight = share / max(1, len(passages.texts.data))
        lone_tokens += weight * lone_in_each.sum()
        all_tokens += weight * tokens
        passages_with_lone += weight * (lone_in_each > 0).sum()
        all_passages += weight * passages.size
    has_passages = all(pool.sample is not None for pool in counted.pools.values())
    return Unseen(
        tokens=_share(lone_tokens, all_tokens),
        passages=_share(passages_with_lone, all_passages) if has_passages else None,
    )


def _share(part: float, whole: float) -> float:
    return round(float(part / whole), 6) if whole else 0.0


def _lone_tokens(adapter: Adapter, passages: Passages, uses: Ints, can_be_lone: Flags) -> tuple[Ints, int]:
    """The number of lone tokens in each passage, and the number of all the tokens."""
    ids, bounds = adapter.encode(passages.texts)
    passage_of_token = np.repeat(passages.owners, np.diff(bounds))
    pairs, times = np.unique(passage_of_token * len(uses) + ids, return_counts=True)  # of a passage and an id
    passage, token = np.divmod(pairs, len(uses))
    is_lone = can_be_lone[token] & (times >= uses[token])
    lone_in_each = np.bincount(passage[is_lone], times[is_lone], passages.size)
    return lone_in_each.astype(np.int64), len(ids)
