"""Sampled segmentation: spelling some tokens in smaller ones, mostly at their morpheme boundaries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import Ids, Ints, running_total
from ..native.jit import kernel
from ..native.strings import Strings
from ..vocabulary.joints import Joint
from .encoder import Encoder

Reals = NDArray[np.float64]
_PER_EXTRA_TOKEN = 0.25  # of the weight, for each token past two that a spelling needs
_BLOCK = 1 << 16  # tokens that share one budget


class Spellings(NamedTuple):
    """The other ways to spell each token. Those of token t are firsts[t] to firsts[t + 1] - 1."""

    firsts: Ints
    shares: Reals  # running, within a token, up to 1
    weights: Reals  # of each token: the sum of its spellings' weights
    ids: Ints
    bounds: Ints  # of each spelling's ids

    @staticmethod
    def of(pieces: Sequence[bytes], joints: Sequence[Joint], encoder: Encoder) -> "Spellings":
        halves = [half for token, cut, _ in joints for half in (pieces[token][:cut], pieces[token][cut:])]
        ids, bounds = encoder.encode_chunks(Strings.of(halves))
        bounds, tokens = bounds[::2].copy(), np.array([joint.token for joint in joints], np.int64)
        own = np.array([joint.weight for joint in joints]) * _PER_EXTRA_TOKEN ** np.minimum(8, np.diff(bounds) - 2)
        weights, running = np.bincount(tokens, own, len(pieces)), np.append(0, np.cumsum(own))
        firsts = running_total(np.bincount(tokens, minlength=len(pieces)))
        shares = (running[1:] - running[firsts[tokens]]) / weights[tokens]
        return Spellings(firsts, shares, weights.astype(np.float64), ids.astype(np.int64), bounds)

    def lengthened(self, ids: Ids, dropout: float, draw: np.random.Generator) -> Ids:
        """The same text in about `dropout` more tokens for each one."""
        parts = [ids[:0]]
        for at in range(0, len(ids), _BLOCK):
            block = ids[at : at + _BLOCK]
            parts.append(self.recut(block, int(dropout * len(block) + draw.random()), draw)[0].astype(ids.dtype))
        return np.concatenate(parts)

    def recut(self, ids: Ids | Ints, extra: int, draw: np.random.Generator) -> tuple[Ints, Ints]:
        """The same text in `extra` more tokens, or as near as can be; and how many each old token became."""
        old = ids.astype(np.int64)
        order = np.argsort(-self.weights[old] / draw.standard_exponential(len(old)))  # weighted, without replacement
        chosen, sizes, new = np.full(len(old), -1), np.ones(len(old), np.int64), np.empty(len(old) + extra, np.int64)
        return new[: _recut(self, old, order, draw.random(len(old)), extra, chosen, sizes, new)], sizes


@kernel
def _recut(
    spellings: Spellings, old: Ints, order: Ints, lots: Reals, extra: int, chosen: Ints, sizes: Ints, new: Ints
) -> int:
    firsts, shares, _, ids, bounds = spellings
    for place in order:
        spelling, stop = firsts[old[place]], firsts[old[place] + 1]
        if spelling < stop and extra:
            while spelling + 1 < stop and shares[spelling] < lots[place]:
                spelling += 1
            size = bounds[spelling + 1] - bounds[spelling]
            if size - 1 <= extra:
                chosen[place], sizes[place] = spelling, size
                extra -= size - 1
    to = 0
    for place in range(len(old)):
        for i in range(sizes[place]):
            new[to + i] = old[place] if chosen[place] < 0 else ids[bounds[chosen[place]] + i]
        to += sizes[place]
    return to
