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
_PER_EXTRA_TOKEN = 0.25  # what a spelling's weight is multiplied by for each token past two that it needs
_MOST_EXTRA_TOKENS = 8  # that lower its weight
_BLOCK = 1 << 16  # tokens that share one budget
_SPARE_DRAWS = 16  # for the end of a budget, where a spelling can be too long for what is left
_UNCUT = -1  # in place of a spelling, for a token that stays as it is
_FOR_TOKEN, _FOR_SPELLING = range(2)  # the two random numbers of a draw
_TREE_ROOT = 1


class Spellings(NamedTuple):
    """The other ways to spell each token. Those of token t are firsts[t] to firsts[t + 1] - 1."""

    firsts: Ints
    shares: Reals  # for each spelling: the share of its token's weight that it and those before it have
    weights: Reals  # of each token: the sum of its spellings' weights
    ids: Ints
    bounds: Ints  # of each spelling's ids

    @staticmethod
    def of(pieces: Sequence[bytes], joints: Sequence[Joint], encoder: Encoder) -> "Spellings":
        """Make a spelling of each joint, by encoding the token's two halves alone. Joints are in order of token."""
        halves = []
        for token, cut, _ in joints:
            halves += [pieces[token][:cut], pieces[token][cut:]]
        ids, half_bounds = encoder.spell(Strings.of(halves))
        bounds = half_bounds[::2].copy()

        extra_tokens = np.minimum(_MOST_EXTRA_TOKENS, np.diff(bounds) - 2)
        spelling_weights = np.array([joint.weight for joint in joints]) * _PER_EXTRA_TOKEN**extra_tokens
        tokens = np.array([joint.token for joint in joints], np.int64)
        token_weights = np.bincount(tokens, weights=spelling_weights, minlength=len(pieces))
        firsts = running_total(np.bincount(tokens, minlength=len(pieces)))
        weight_so_far = np.append(0, np.cumsum(spelling_weights))
        shares = (weight_so_far[1:] - weight_so_far[firsts[tokens]]) / token_weights[tokens]
        return Spellings(firsts, shares, token_weights.astype(np.float64), ids.astype(np.int64), bounds)

    def for_any_token(self) -> "Spellings":
        """Return a copy in which every token that has another spelling is as likely to be cut, however long it is."""
        return self._replace(weights=np.sign(self.weights))

    def lengthened(self, ids: Ids, dropout: float, draw: np.random.Generator) -> Ids:
        """Return the same text in about `dropout` more tokens for each one."""
        parts = [np.empty(0, ids.dtype)]
        for at in range(0, len(ids), _BLOCK):
            block = ids[at : at + _BLOCK]
            extra = int(dropout * len(block) + draw.random())  # rounded at random, so that it is right on average
            new, _ = self.recut(block, extra, draw)
            parts.append(new.astype(ids.dtype))
        return np.concatenate(parts)

    def recut(self, ids: Ids | Ints, extra: int, draw: np.random.Generator) -> tuple[Ints, Ints]:
        """Return the same text in `extra` more tokens, or as near as can be; and how many each old token became."""
        old = ids.astype(np.int64)
        # Sorting by weight over an exponential number draws all the tokens by weight, without replacement.
        order = np.argsort(-self.weights[old] / draw.standard_exponential(len(old)))
        randoms = draw.random(len(old))
        chosen = np.full(len(old), _UNCUT)
        sizes = np.ones(len(old), np.int64)
        new = np.empty(len(old) + extra, np.int64)
        length = _recut(self, old, order, randoms, extra, chosen, sizes, new)
        return new[:length], sizes

    def recut_quickly(self, ids: Ids | Ints, extra: int, draw: np.random.Generator) -> tuple[Ints, Ints]:
        """Do what `recut` does, with the same odds, but draw only the tokens that are needed and do not sort them all.

        A seed gives other cuts here, so `recut` stays for the calls that were released with it.
        """
        old = ids.astype(np.int64)
        draws = draw.random((extra + _SPARE_DRAWS, 2))
        reals = np.empty(3 * len(old))  # two for each token in the tree, and its random number
        ints = np.empty(len(old) + len(draws), np.int64)
        sizes = np.empty(len(old), np.int64)
        new = np.empty(len(old) + extra, np.int64)
        length = _draw_and_recut(self, old, draws, reals, ints, sizes, new) if len(old) else 0
        return new[:length], sizes


@kernel
def _draw_and_recut(
    spellings: Spellings, old: Ints, draws: Reals, reals: Reals, ints: Ints, sizes: Ints, new: Ints
) -> int:
    """Draw tokens by weight, cut them, and return the length of `new`.

    `reals` and `ints` are room to work in: on one window, each further array would cost a noticeable time.
    """
    count = len(old)
    sums = reals[: 2 * count]  # a binary tree: the leaves are the weights, and node n adds up 2n and 2n + 1
    randoms = reals[2 * count :]
    chosen = ints[:count]
    order = ints[count:]
    for place in range(count):
        sums[unsigned(count + place)] = spellings.weights[unsigned(old[place])]
        chosen[place] = _UNCUT
        sizes[place] = 1
    for node in range(count - 1, 0, -1):
        sums[unsigned(node)] = sums[unsigned(2 * node)] + sums[unsigned(2 * node + 1)]
    drawn = 0
    while drawn < len(draws) and sums[_TREE_ROOT] > 0:
        place = _take_leaf(sums, draws[drawn, _FOR_TOKEN] * sums[_TREE_ROOT])
        order[drawn] = place
        randoms[place] = draws[drawn, _FOR_SPELLING]
        drawn += 1
    _choose_spellings(spellings, old, order[:drawn], randoms, len(new) - count, chosen, sizes)
    return _write_spellings(spellings, old, chosen, sizes, new)


@inline
def _take_leaf(sums: Reals, target: float) -> int:
    """Return the leaf at which the running total of the weights passes `target`, and make its weight 0."""
    leaves = len(sums) // 2
    node = _TREE_ROOT
    while node < leaves:
        left = sums[unsigned(2 * node)]
        right = sums[unsigned(2 * node + 1)]
        goes_right = (target >= left) & (right > 0)  # rounding must not lead to an empty branch
        target -= left * goes_right
        node = 2 * node + goes_right
    leaf = node - leaves
    total = 0.0
    sums[unsigned(node)] = total
    while node > _TREE_ROOT:
        total += sums[unsigned(node ^ 1)]  # its sibling
        node >>= 1
        sums[unsigned(node)] = total
    return leaf


@kernel
def _recut(
    spellings: Spellings, old: Ints, order: Ints, randoms: Reals, extra: int, chosen: Ints, sizes: Ints, new: Ints
) -> int:
    _choose_spellings(spellings, old, order, randoms, extra, chosen, sizes)
    return _write_spellings(spellings, old, chosen, sizes, new)


@helper
def _choose_spellings(
    spellings: Spellings, old: Ints, order: Ints, randoms: Reals, extra: int, chosen: Ints, sizes: Ints
) -> None:
    """Go through the places in `order`, and choose a spelling for each while the budget of `extra` tokens lasts."""
    for place in order:
        spelling = spellings.firsts[old[place]]
        stop = spellings.firsts[old[place] + 1]
        if spelling < stop and extra:
            while spelling + 1 < stop and spellings.shares[spelling] < randoms[place]:
                spelling += 1
            size = spellings.bounds[spelling + 1] - spellings.bounds[spelling]
            if size - 1 <= extra:
                chosen[place] = spelling
                sizes[place] = size
                extra -= size - 1


@helper
def _write_spellings(spellings: Spellings, old: Ints, chosen: Ints, sizes: Ints, new: Ints) -> int:
    """Write each token, or its chosen spelling, to `new`. Returns how many ids that is."""
    to = 0
    for place in range(len(old)):
        spelling = chosen[place]
        if spelling == _UNCUT:
            new[to] = old[place]
        else:
            for i in range(sizes[place]):
                new[to + i] = spellings.ids[spellings.bounds[spelling] + i]
        to += sizes[place]
    return to
