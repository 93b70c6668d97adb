"""Sampled segmentation: spelling some tokens in smaller ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import Ids, Ints, running_total
from ..native.jit import helper, inline, kernel, unsigned
from ..native.strings import Strings
from ..vocabulary.joints import Joint
from .encoder import Encoder

Reals = NDArray[np.float64]
_PER_EXTRA_TOKEN = 0.25  # of the weight, for each token past two that a spelling needs
_BLOCK = 1 << 16  # tokens that share one budget
_SPARE_DRAWS = 16  # for the end of a budget, where a spelling can be too long for what is left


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
        ids, bounds = encoder.spell(Strings.of(halves))
        bounds, tokens = bounds[::2].copy(), np.array([joint.token for joint in joints], np.int64)
        own = np.array([joint.weight for joint in joints]) * _PER_EXTRA_TOKEN ** np.minimum(8, np.diff(bounds) - 2)
        weights, running = np.bincount(tokens, own, len(pieces)), np.append(0, np.cumsum(own))
        firsts = running_total(np.bincount(tokens, minlength=len(pieces)))
        shares = (running[1:] - running[firsts[tokens]]) / weights[tokens]
        return Spellings(firsts, shares, weights.astype(np.float64), ids.astype(np.int64), bounds)

    def for_any_token(self) -> "Spellings":
        """With the same chance for every token that has another spelling, however long it is."""
        return self._replace(weights=np.sign(self.weights))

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

    def recut_quickly(self, ids: Ids | Ints, extra: int, draw: np.random.Generator) -> tuple[Ints, Ints]:
        """As `recut`, with the same odds, but it draws only the tokens that it needs and does not sort them all.

        A seed gives other cuts here, so `recut` stays for the calls that were released with it.
        """
        old = ids.astype(np.int64)
        lots = draw.random((extra + _SPARE_DRAWS, 2))  # one for a token, and one for its spelling
        reals = np.empty(3 * len(old))
        ints = np.empty(len(old) + len(lots), np.int64)
        sizes = np.empty(len(old), np.int64)
        new = np.empty(len(old) + extra, np.int64)
        length = _draw_and_recut(self, old, lots, reals, ints, sizes, new) if len(old) else 0
        return new[:length], sizes


@kernel
def _draw_and_recut(
    spellings: Spellings, old: Ints, lots: Reals, reals: Reals, ints: Ints, sizes: Ints, new: Ints
) -> int:
    """`reals` and `ints` are room to work in: on one window, each further array would cost a noticeable time."""
    count = len(old)
    sums = reals[: 2 * count]  # a binary tree: the leaves are the weights, and node n adds up 2n and 2n + 1
    spelling_lots = reals[2 * count :]
    chosen = ints[:count]
    order = ints[count:]
    for place in range(count):
        sums[unsigned(count + place)] = spellings.weights[unsigned(old[place])]
        chosen[place] = -1
        sizes[place] = 1
    for node in range(count - 1, 0, -1):
        sums[unsigned(node)] = sums[unsigned(2 * node)] + sums[unsigned(2 * node + 1)]
    drawn = 0
    while drawn < len(lots) and sums[1] > 0:
        place = _take_leaf(sums, lots[drawn, 0] * sums[1])
        order[drawn] = place
        spelling_lots[place] = lots[drawn, 1]
        drawn += 1
    return _spell_in_order(spellings, old, order[:drawn], spelling_lots, len(new) - count, chosen, sizes, new)


@inline
def _take_leaf(sums: Reals, lot: float) -> int:
    """The leaf that a lot falls on. Its weight becomes 0, so that it is not drawn again."""
    leaves = len(sums) // 2
    node = 1
    while node < leaves:
        left = sums[unsigned(2 * node)]
        goes_right = (lot >= left) & (sums[unsigned(2 * node + 1)] > 0)  # rounding must not lead to an empty branch
        lot -= left * goes_right
        node = 2 * node + goes_right
    leaf = node - leaves
    total = 0.0
    sums[unsigned(node)] = total
    while node > 1:
        total += sums[unsigned(node ^ 1)]  # its sibling
        node >>= 1
        sums[unsigned(node)] = total
    return leaf


@kernel
def _recut(
    spellings: Spellings, old: Ints, order: Ints, lots: Reals, extra: int, chosen: Ints, sizes: Ints, new: Ints
) -> int:
    return _spell_in_order(spellings, old, order, lots, extra, chosen, sizes, new)


@helper
def _spell_in_order(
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
