"""Seeded choices of passages: samples, held-out text and validation splits."""

import hashlib
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags

_DRAW_BYTES = 8  # of a hash, which make one random number


class Selection(NamedTuple):
    """A share of the passages, spread evenly: one at random from each run of 1 / rate of them."""

    rate: Fraction
    seed: int
    inverted: bool = False  # then it takes all the other passages

    def __invert__(self) -> "Selection":
        return self._replace(inverted=not self.inverted)

    def chosen(self, first: int, count: int) -> Flags:
        """Return a flag for each of the `count` passages from number `first` on: whether it is taken."""
        picks = np.zeros(count, np.bool_)
        if self.rate:
            for run in range(self._run_of(first), self._run_of(first + count - 1) + 1):
                pick = self._pick_in(run) - first
                if 0 <= pick < count:
                    picks[pick] = True
        return ~picks if self.inverted else picks

    def _run_of(self, passage: int) -> int:
        return passage * self.rate.numerator // self.rate.denominator

    def _pick_in(self, run: int) -> int:
        """Return the passage that is taken from a run. It depends on nothing but the selection and the run."""
        runs, passages = self.rate.as_integer_ratio()  # so many passages make so many runs
        start = (run * passages + runs - 1) // runs  # both are rounded up
        stop = ((run + 1) * passages + runs - 1) // runs
        digest = hashlib.sha256(b"%d %d" % (self.seed, run)).digest()
        return start + int.from_bytes(digest[:_DRAW_BYTES]) % (stop - start)
