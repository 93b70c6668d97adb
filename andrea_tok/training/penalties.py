"""What a cut at each byte of the chunks costs in morphology."""

import numpy as np

from ..counting.weights import WeightedChunks
from ..morphology.boundaries import Boundaries, chances
from ..morphology.words import words_in
from ..native.arrays import Ints32
from ..native.fixed_point import ONE

# A cut helps when its chance of being a boundary is above this. For an F1 of 50, that is 25%.
BREAK_EVEN = ONE // 4
FINE_PERCENT = 30  # the say of the fine grain in that chance


def cut_penalties(weighted: WeightedChunks, threads: int) -> Ints32:
    """The penalty of a cut after each byte, in fixed point: 0 outside words, below 0 at a likely boundary."""
    chunks = weighted.chunks
    words, places = words_in(chunks)
    reader, fine = (
        chances(3 * own // 2) for own in Boundaries(words, weighted.most_contexts, threads).own
    )  # sharpened
    before = np.zeros(len(chunks.data) + 1, np.int32)
    before[:-1][chunks.data & 0xC0 == 0x80] = BREAK_EVEN  # inside a character
    before[places] = BREAK_EVEN - (reader * (100 - FINE_PERCENT) + fine * FINE_PERCENT) // 100
    before[places[words.bounds[:-1][np.diff(words.bounds) > 0]]] = 0  # before a word's first letter
    before[chunks.bounds] = 0
    return before[1:]
