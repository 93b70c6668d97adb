"""One rank's way through the windows of one source, epoch after epoch."""

import numpy as np

from ..native.arrays import Ints
from .permutation import endless_order, key_of
from .windows import Recut, Windows

_PLACES_AHEAD = 512  # places of the order that are computed at a time


class Lane:
    """All ranks follow one endless order of the windows. Of 3 ranks, rank 1 takes its places 1, 4, 7 and so on."""

    def __init__(self, windows: Windows, seed: int, rank: int, world_size: int) -> None:
        self.windows = windows
        self._rank = rank
        self._world_size = world_size
        self.bytes_per_window = 0.0
        if windows.number:
            source = windows.tokens.source
            self.bytes_per_window = windows.mean_length * max(1, source["bytes"]) / source["tokens"]
        self.move_to(seed, 0)

    def move_to(self, seed: int, drawn: int) -> None:
        """Go on from a place in the order that a seed gives."""
        self.drawn = drawn  # the places that all the ranks together have passed
        self._key = key_of(seed, f"windows of {self.windows.tokens.source['name']}")
        self._coming: list[int] = []  # this rank's next windows, the last first

    @property
    def epochs(self) -> float:
        return self.drawn / max(1, self.windows.number)

    def fill_next(self, inputs: Ints, targets: Ints, recut: Recut | None) -> None:
        """Write this rank's next window in two arrays."""
        if not self._coming:
            places = self.drawn + self._rank + self._world_size * np.arange(_PLACES_AHEAD)
            self._coming = endless_order(places, self.windows.number, self._key)[::-1].tolist()
        window = self._coming.pop()
        self.drawn += self._world_size
        self.windows.fill(window, inputs, targets, recut)
