"""The fitted constants. benchmarks/tune_boundaries.py prints them, from half of each language's gold words."""

from typing import NamedTuple


class Grain(NamedTuple):
    """One set of weights for the signs of a boundary, in fixed point.

    A weighted sum, less a threshold that each corpus sets, is about the log of the odds of a boundary.
    """

    signs: tuple[tuple[int, ...], ...]  # of the first look, in the order of `signs.SIGNS`: forwards, then backwards
    second: tuple[int, ...]  # of the second look, in the order of `SecondLook.signs`


# The morphemes that a reader sees: fitted on English.
READER = Grain(
    signs=(
        (159, 226, -155, 352, 67, 144, 519, 68, -462, 54, 41),
        (131, 223, -57, 471, 101, -26, 633, 89, 149, -27, 72),
    ),
    second=(119, -123, 262, 120, 248, -207, 107, 216, 146, -24, -288, -53, -460, -215, 321, 41),
)
# The smallest morphs: fitted on Czech.
FINE = Grain(
    signs=(
        (237, 230, -143, 216, 47, 62, -280, 27, 36, 61, 1),
        (93, 154, 28, -539, 42, 31, -154, 70, 290, 30, 51),
    ),
    second=(277, -241, 652, 260, -104, -205, 822, 244, 260, -862, -128, -554, -433, -220, 535, 25),
)
