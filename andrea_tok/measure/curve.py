"""Finding, from a few fits, how many segments it takes to reach some number of tokens per byte."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_MOST_FITS = 3
_NEAR = 1.1  # a size within this ratio of one that was fitted is not worth a fit of its own
_SIZE_OFFSET = 32  # added to a size, so that 0 has a logarithm
_RATE_OFFSET = 1e-4  # added to a rate's height above the floor, for the same reason


class Point(NamedTuple):
    size: int  # in segments
    rate: float  # in tokens per byte


class Curve(NamedTuple):
    """Tokens per byte, by the vocabulary's size. The rate's height above the floor falls as a power of the size."""

    rate_at: Callable[[int], float]  # fits a vocabulary of that size
    floor: float  # the rate at one token for each chunk

    def size_that_reaches(self, target: float, largest: Point) -> int:
        """Interpolate the size that has the target rate. The `largest` fit must have a lower rate."""
        too_small = Point(size=0, rate=1.0)  # plain bytes
        large_enough = largest
        if target >= too_small.rate:
            return 0
        for _ in range(_MOST_FITS):
            guess = self._between(too_small, large_enough, target)
            guess = min(guess, largest.size // 2)  # a larger fit is slow, and adds little
            if not too_small.size * _NEAR < guess < large_enough.size / _NEAR:
                break
            fitted = Point(guess, self.rate_at(guess))
            if fitted.rate <= target:
                large_enough = fitted
            else:
                too_small = fitted
        return self._between(too_small, large_enough, target)

    def _between(self, too_small: Point, large_enough: Point, target: float) -> int:
        points = (large_enough, too_small)  # in the order of their rates
        log_rates = [self._log_rate(point.rate) for point in points]
        log_sizes = [math.log(_SIZE_OFFSET + point.size) for point in points]
        log_size = np.interp(self._log_rate(target), log_rates, log_sizes)
        return round(math.exp(log_size)) - _SIZE_OFFSET

    def _log_rate(self, rate: float) -> float:
        return math.log(_RATE_OFFSET + rate - self.floor)
