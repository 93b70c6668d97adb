"""The fitted constants. benchmarks/tune_boundaries.py prints them, from half of each language's gold words."""

from typing import NamedTuple


class Grain(NamedTuple):
    """Weights in fixed point, whose sums are logs of odds."""

    signs: tuple[tuple[int, ...], ...]  # forwards, then backwards
    bias: int
    second: tuple[int, ...]  # of the signs of the second look, and then its bias


# The morphemes that a reader sees: fitted on English.
READER = Grain(
    signs=((113, 168, -136, 483, 8, 129, 317, 68, -325, 61, 32), (136, 146, -255, 766, 130, -26, 486, 73, 29, -7, 61)),
    bias=-1542,
    second=(261, 35, -1, 141, -3, 307, -215, 217, 210, -490, -184, -588, -205, 55),
)
# The smallest morphs: fitted on Czech.
FINE = Grain(
    signs=((195, 211, -126, 295, 28, 52, -313, 20, 26, 41, 2), (112, 214, -74, -718, 85, -4, -161, 62, 218, 23, 51)),
    bias=-447,
    second=(277, 130, -323, 514, 314, -313, -369, 1354, 366, -83, -479, -509, -267, 212),
)
