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
_EVEN_ODDS = BREAK_EVEN - ONE // 2  # the penalty of a cut that is as likely to be a boundary as not
_SHARPNESS = 2  # the strengths are multiplied by this before they become chances
# At morphology = 1, a whole penalty in a chunk is worth the sum of these two shares of a token.
MEAN_PERCENT = 26  # of a token in the mean chunk
OWN_PERCENT = 5  # of a token in that chunk
_FULL_MARGIN = 5  # penalties count in full if the last chunk with a slot has this many times the mean weight
_LEAST_PERCENT = 25  # of their full weight, which they keep however light that chunk is
_ENOUGH_CHUNKS = 1000  # fewer say little of unseen words, and the mean share shrinks with them
_TOP_TWO_BITS = 0xC0
_CONTINUATION = 0x80  # those bits, in a byte of UTF-8 that starts no character


def cut_penalties(weighted: WeightedChunks, threads: int) -> Ints32:
    """Return the penalty of a cut after each byte, in fixed point: 0 outside words, below 0 at a likely boundary."""
    chunks = weighted.chunks
    words, letter_places = words_in(chunks)
    strengths = own_strengths(words, weighted.weights, weighted.most_letters, threads)
    first_letters = words.bounds[:-1][np.diff(words.bounds) > 0]
    is_inside_character = (chunks.data & _TOP_TWO_BITS) == _CONTINUATION

    before = np.zeros(len(chunks.data) + 1, np.int32)  # the penalty of a cut before each byte, and at the very end
    before[:-1][is_inside_character] = BREAK_EVEN
    before[letter_places] = BREAK_EVEN - chances(_SHARPNESS * strengths)
    before[letter_places[first_letters]] = 0
    before[chunks.bounds] = 0
    return before[1:]


def sureness(penalties: Ints32, bounds: Ints) -> Ints:
    """Return how sure it is that each chunk has a boundary at all, from 0 to ONE.

    Names and simple words have none, and say little about morphemes.
    """
    lowest = np.minimum.reduceat(penalties, bounds[:-1])
    best_gain: Ints = np.maximum(0, -lowest).astype(np.int64)
    return best_gain * ONE // (ONE - BREAK_EVEN)


def penalty_weights(weighted: WeightedChunks, penalties: Ints32, sureness: Ints, size: int, morphology: float) -> Ints:
    """Return what a whole penalty is worth in each chunk, when `size` segments are chosen."""
    weights = weighted.weights
    mean_weight = int(weights @ weighted.chunks.lengths) // len(weighted.chunks.data)
    for_unseen_words = mean_weight * _shares_of_unseen_words(weights, sureness) // ONE
    worth = for_unseen_words * MEAN_PERCENT + weights * OWN_PERCENT
    percent = _strength_percent(weights, mean_weight, penalties, size, morphology)
    return worth * percent // (100 * 100)


def _shares_of_unseen_words(weights: Ints, sureness: Ints) -> Ints:
    """Return how far each chunk speaks for the words that training never saw, in fixed point.

    Rare words that surely have parts speak most.
    """
    chunks = len(weights)
    rarity = 1 + (ONE * np.sqrt(weights.min() / weights)).astype(np.int64)
    shares: Ints = rarity * sureness * chunks // rarity.sum()
    return shares * min(chunks, _ENOUGH_CHUNKS) // _ENOUGH_CHUNKS


def _strength_percent(weights: Ints, mean_weight: int, penalties: Ints32, size: int, morphology: float) -> int:
    """Return how much of their worth all the penalties keep.

    It falls with the weight of the last chunk that could have a slot: a large vocabulary has few tokens to gain, and
    would give them all up. It falls too in a language with several boundaries in a word, where more penalties pull
    against each token saved.
    """
    last = max(0, len(weights) - size)
    last_weight = int(np.partition(weights, last)[last])
    margin = min(1.0, last_weight / (_FULL_MARGIN * mean_weight))
    percent = _LEAST_PERCENT + (100 - _LEAST_PERCENT) * math.sqrt(margin)
    boundaries_per_word = np.count_nonzero(penalties < _EVEN_ODDS) / len(weights)
    return round(morphology * percent / math.sqrt(max(1, boundaries_per_word)))
