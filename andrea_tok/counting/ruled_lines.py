"""Keeping ruled lines of every length, such as -------, from taking a slot for each.

Code rules its lines to a few lengths, which are far commoner than the rest and earn their slots. Where all lengths are
about as common, a few short segments spell any of them nearly as well.
"""

from collections import defaultdict

import numpy as np

from ..native.arrays import Ints
from ..native.strings import Strings
from ..vocabulary.ruled import are_ruled_lines

_SHORTEST = 10  # bytes
_PERIOD = 6  # bytes: a line of one sign or two, of up to three bytes each, mostly repeats after so many
_TESTED_OFFSETS = (1, 2, 3)  # of the bytes that must repeat; the first may be a space
_MANY_LENGTHS = 16  # a kind of line with fewer lengths keeps its weights
_ORDINARY = 2  # times the median: chance alone seldom makes a length commoner than this
_CUT = 32  # an ordinary weight is divided by this


def with_ruled_lines_levelled(chunks: Strings, weights: Ints) -> Ints:
    """Return the weights, where a ruled line keeps little but what it has beyond the other lengths of its kind."""
    weights = weights.copy()
    for rows in _kinds(chunks):
        if len(rows) >= _MANY_LENGTHS:
            median = np.sort(weights[rows])[len(rows) // 2]
            ordinary = np.minimum(weights[rows], _ORDINARY * median)
            weights[rows] -= ordinary * (_CUT - 1) // _CUT
    return weights


def _kinds(chunks: Strings) -> list[list[int]]:
    """Return the rows of the ruled chunks, grouped by the bytes that they are made of."""
    rows = np.flatnonzero(chunks.lengths >= _SHORTEST)
    for offset in _TESTED_OFFSETS:  # a quick test that leaves few
        places = chunks.bounds[rows] + offset
        rows = rows[chunks.data[places] == chunks.data[places + _PERIOD]]
    suspects = chunks.take(rows).tolist()
    kinds = defaultdict(list)
    for row, chunk, is_ruled in zip(rows.tolist(), suspects, are_ruled_lines(suspects), strict=True):
        if is_ruled:
            kinds[frozenset(chunk)].append(row)
    return list(kinds.values())
