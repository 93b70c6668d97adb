"""How many segments a short text leaves unused or rare by chance, even if the vocabulary suits it.

The entries are taken to follow Zipf's law, with the segments in the last ranks.
"""

import numpy as np
from numpy.typing import NDArray


def unused_by_chance(entries: int, segments: int, tokens: int) -> int:
    chance_of_no_use = np.exp(-_expected_uses(entries, segments, tokens))
    return round(float(chance_of_no_use.sum()))


def rare_by_chance(entries: int, segments: int, tokens: int, rare_below: int) -> int:
    """The segments that are used, but seldom. Words come in bursts, so a count is taken to be geometric."""
    expected = _expected_uses(entries, segments, tokens)
    chance_of_enough_uses = (expected / (1 + expected)) ** rare_below
    rare_or_unused = segments - chance_of_enough_uses.sum()
    return max(0, round(float(rare_or_unused)) - unused_by_chance(entries, segments, tokens))


def _expected_uses(entries: int, segments: int, tokens: int) -> NDArray[np.float64]:
    frequencies = 1 / np.arange(1, entries + 1)
    uses: NDArray[np.float64] = tokens * frequencies / frequencies.sum()
    return uses[entries - segments :]
