"""What a cut at each byte of the chunks costs in morphology."""

import math

import numpy as np

from ..counting.weights import WeightedChunks
from ..morphology.looks import chances
from ..morphology.pilot import own_strengths
from ..morphology.words import words_in
from ..native.arrays import Ints, Ints32
from ..native.fixed_point import ONE

# A cut helps when its chance of being a boundary is above this. For an F1 of 50, that is 25%.
BREAK_EVEN = ONE // 4
_SHARPNESS = 2  # the strengths are multiplied by this before they become chances
# At morphology = 1, a whole penalty in a chunk counts as these shares of a token in the mean chunk and in that chunk.
MEAN_PERCENT, OWN_PERCENT = 26, 5
_FULL_MARGIN = 5  # times the mean weight
_ENOUGH_CHUNKS = 1000  # fewer say little of unseen words, and the mean share shrinks with them


def cut_penalties(weighted: WeightedChunks, threads: int) -> Ints32:
    """The penalty of a cut after each byte, in fixed point: 0 outside words, below 0 at a likely boundary."""
    chunks = weighted.chunks
    words, places = words_in(chunks)
    strengths = own_strengths(words, weighted.weights, weighted.most_letters, threads)
    before = np.zeros(len(chunks.data) + 1, np.int32)
    before[:-1][chunks.data & 0xC0 == 0x80] = BREAK_EVEN  # inside a character
    before[places] = BREAK_EVEN - chances(_SHARPNESS * strengths)
    before[places[words.bounds[:-1][np.diff(words.bounds) > 0]]] = 0  # before a word's first letter
    before[chunks.bounds] = 0
    return before[1:]


def sureness(penalties: Ints32, bounds: Ints) -> Ints:
    """That each chunk has a boundary at all, in fixed point. Names and simple words say little about morphemes."""
    best: Ints = np.maximum(0, -np.minimum.reduceat(penalties, bounds[:-1])).astype(np.int64)
    return best * ONE // (ONE - BREAK_EVEN)


def penalty_weights(weighted: WeightedChunks, penalties: Ints32, sureness: Ints, size: int, morphology: float) -> Ints:
    """What a whole penalty is worth in each chunk, when `size` segments are chosen.

    The mean share speaks for unseen words, so it goes to rare ones that surely have parts. All fall with the weight of
    the last chunk that could have a slot: a large vocabulary has few tokens to gain, and would give them all up.
    They fall too in a language with several boundaries in a word, where more penalties pull against each token saved.
    """
    chunks, weights = weighted.chunks, weighted.weights
    mean, last = int(weights @ chunks.lengths) // len(chunks.data), max(0, chunks.size - size)
    margin = min(1.0, int(np.partition(weights, last)[last]) / (_FULL_MARGIN * mean))
    rarity = 1 + (ONE * np.sqrt(weights.min() / weights)).astype(np.int64)
    shares = rarity * sureness * chunks.size // rarity.sum()
    shares = shares * min(chunks.size, _ENOUGH_CHUNKS) // _ENOUGH_CHUNKS
    boundaries_in_a_word = np.count_nonzero(penalties < BREAK_EVEN - ONE // 2) / chunks.size
    percent = round(morphology * (25 + 75 * math.sqrt(margin)) / math.sqrt(max(1, boundaries_in_a_word)))
    worth: Ints = (mean * shares // ONE * MEAN_PERCENT + weights * OWN_PERCENT) * percent // 100**2
    return worth
