"""Seeded choices of passages: samples, held-out text and validation splits."""

import hashlib
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags


class Selection(NamedTuple):
    """A share of the passages, spread evenly: one at random from each run of 1 / rate of them."""

    rate: Fraction
    seed: int
    inverted: bool = False

    def __invert__(self) -> "Selection":
        return self._replace(inverted=not self.inverted)

    def chosen(self, first: int, count: int) -> Flags:
        """Which of the passages numbered first, first + 1, ... are in."""
        picks = np.zeros(count, np.bool_)
        if self.rate:
            top, bottom = self.rate.numerator, self.rate.denominator
            for run in range(first * top // bottom, (first + count - 1) * top // bottom + 1):
                start, stop = -(-run * bottom // top), -(-(run + 1) * bottom // top)
                draw = int.from_bytes(hashlib.sha256(b"%d %d" % (self.seed, run)).digest()[:8])
                pick = start + draw % (stop - start) - first
                if 0 <= pick < count:
                    picks[pick] = True
        return ~picks if self.inverted else picks
