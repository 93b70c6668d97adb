"""What a cut at each byte of the chunks costs in morphology."""

from fractions import Fraction

import numpy as np

from ..counting.weights import WeightedChunks
from ..morphology.boundaries import Boundaries
from ..morphology.words import words_in
from ..native.arrays import Ints32
from ..native.fixed_point import ONE

# A cut helps when its chance of being a boundary is above this. For an F1 of 50, that is 25%.
BREAK_EVEN = ONE // 4
_STEPS = 48  # of an eighth, on either side of a strength of 0
# A strength is a log of odds, and each step multiplies the odds by about 9/8.
_CHANCES = np.array([int(ONE / (1 + Fraction(8, 9) ** step)) for step in range(-_STEPS, _STEPS + 1)], np.int32)


def cut_penalties(weighted: WeightedChunks, threads: int) -> Ints32:
    """The penalty of a cut after each byte, in fixed point: 0 outside words, below 0 at a likely boundary."""
    chunks = weighted.chunks
    words, places = words_in(chunks)
    strengths = Boundaries.of(words, weighted.most_contexts, threads).strengths(words, threads)
    before = np.zeros(len(chunks.data) + 1, np.int32)
    before[:-1][chunks.data & 0xC0 == 0x80] = BREAK_EVEN  # inside a character
    before[places] = BREAK_EVEN - _CHANCES[np.clip(strengths * 8 // ONE, -_STEPS, _STEPS) + _STEPS]
    before[places[words.bounds[:-1][np.diff(words.bounds) > 0]]] = 0  # before a word's first letter
    before[chunks.bounds] = 0
    return before[1:]
