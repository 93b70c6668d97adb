"""Whether two tokenizers differ in compression by more than the choice of text would explain: a paired bootstrap."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Ints

_RESAMPLES = 1000
_PERCENTILES = (2.5, 97.5)  # a 95% interval
_FEWEST_STRETCHES = 20  # with fewer, single passages are drawn
_MOST_BLOCKS = 2000  # neighbours are joined beyond this, which bounds the memory


@dataclass(frozen=True)
class Difference:
    """Bytes per token of the first tokenizer less those of another, with a 95% bootstrap interval."""

    value: float
    low: float
    high: float


class PassageSizes(NamedTuple):
    """One number for each passage of a text that a tokenizer has encoded."""

    text_bytes: Ints
    tokens: Ints
    stretches: Ints  # the number of the stretch that the passage is in


def difference(first: PassageSizes, other: PassageSizes, seed: int) -> Difference:
    blocks = _blocks(first.stretches)
    columns = (first.text_bytes, first.tokens, other.text_bytes, other.tokens)
    block_sums = np.array([np.bincount(blocks, column) for column in columns])
    block_count = block_sums.shape[1]

    draws = np.random.default_rng(seed).integers(block_count, size=(_RESAMPLES, block_count))
    resampled_gaps = _gap(*block_sums[:, draws].sum(axis=2))
    low, high = np.percentile(resampled_gaps, _PERCENTILES).tolist()
    return Difference(float(_gap(*block_sums.sum(axis=1))), low, high)


def _blocks(stretches: Ints) -> Ints:
    """For each passage, the block that is drawn as one. Neighbouring passages are alike, so it is a whole stretch."""
    _, blocks = np.unique(stretches, return_inverse=True)
    if blocks[-1] + 1 < _FEWEST_STRETCHES:
        blocks = np.arange(len(blocks))
    joined_in_one = 1 + blocks[-1] // _MOST_BLOCKS
    joined: Ints = blocks // joined_in_one
    return joined


def _gap(first_bytes: Any, first_tokens: Any, other_bytes: Any, other_tokens: Any) -> Any:
    return first_bytes / first_tokens - other_bytes / np.maximum(1, other_tokens)
