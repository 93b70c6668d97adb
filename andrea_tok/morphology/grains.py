"""The fitted constants. benchmarks/tune_boundaries.py prints them, from half of each language's gold words."""

from typing import NamedTuple


class Grain(NamedTuple):
    """Weights in fixed point, whose sums are logs of odds."""

    signs: tuple[tuple[int, ...], ...]  # forwards, then backwards
    bias: int
    second: tuple[int, ...]  # of the signs of the second look, and then its bias


# The morphemes that a reader sees: fitted on English.
READER = Grain(
    signs=((118, 146, -144, 513, 37, 122, 303, 71, -334, 59, 33), (116, 151, -243, 776, 148, -34, 446, 74, 7, -14, 61)),
    bias=-1640,
    second=(258, 36, -21, 192, 21, 310, -228, 187, 230, -527, -189, -601, -231, 29),
)
# The smallest morphs: fitted on Czech.
FINE = Grain(
    signs=((195, 211, -126, 295, 28, 52, -313, 20, 26, 41, 2), (112, 214, -74, -718, 85, -4, -161, 62, 218, 23, 51)),
    bias=-447,
    second=(277, 130, -323, 514, 314, -313, -369, 1354, 366, -83, -479, -509, -267, 212),
)
