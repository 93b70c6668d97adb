"""Finding, from a few fits, how many segments it takes to reach some number of tokens per byte."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_MOST_TRIES = 3
_NEAR = 1.1  # a size within this ratio of one that was tried need not be
_SIZE_OFFSET, _RATE_OFFSET = 32, 1e-4  # these put a size of 0, and the floor itself, on a log scale


class Point(NamedTuple):
    size: int  # in segments
    rate: float  # in tokens per byte


class Curve(NamedTuple):
    """The `floor` is one token a chunk. What a vocabulary needs above that falls about as a power of its size."""

    rate_at: Callable[[int], float]
    floor: float

    def size_that_reaches(self, target: float, largest: Point) -> int:
        """The `largest` has a rate under the target."""
        short, enough = Point(0, 1.0), largest
        if target >= short.rate:
            return 0
        for _ in range(_MOST_TRIES):
            guess = min(self._between(short, enough, target), largest.size // 2)  # more is slow, and adds little
            if not short.size * _NEAR < guess < enough.size / _NEAR:
                break
            tried = Point(guess, self.rate_at(guess))
            if tried.rate <= target:
                enough = tried
            else:
                short = tried
        return self._between(short, enough, target)

    def _between(self, short: Point, enough: Point, target: float) -> int:
        log_rates = self._log_rate(enough.rate), self._log_rate(short.rate)
        log_sizes = math.log(_SIZE_OFFSET + enough.size), math.log(_SIZE_OFFSET + short.size)
        return round(math.exp(np.interp(self._log_rate(target), log_rates, log_sizes))) - _SIZE_OFFSET

    def _log_rate(self, rate: float) -> float:
        return math.log(_RATE_OFFSET + rate - self.floor)
