"""Rank merging within one part of a chunk, for kernels. The cuts of a part are the bits of one word.

Bit i is set if there is a cut before byte i, and the two ends count as cuts. So `ab|c` is 0b1101. A *join* removes one
cut. `ranks` has the rank of each span of the part at start * PLACES + stop, or WAITING if it is no chosen token.
"""

from ..native.arrays import Ints32
from ..native.intrinsics import highest_bit, lowest_bit
from ..native.jit import helper, inline, unsigned

WAITING = 1 << 24  # the rank of a candidate that is not chosen
PLACES = 64  # the bits of a word
LONGEST_PART = 62  # bytes, so that the cut at the end stays clear of the sign bit
NO_JOIN = WAITING * PLACES  # `next_join` gives this or more when merging is over


@inline
def all_cuts(length: int) -> int:
    """Return the cuts of a part that is all single bytes."""
    return (2 << length) - 1


@inline
def inner_cuts(length: int) -> int:
    """Return all the cuts of a part but its two ends."""
    return (1 << length) - 2


@inline
def cut_before(cuts: int, place: int) -> int:
    return highest_bit(cuts & ((1 << place) - 1))


@inline
def cut_after(cuts: int, place: int) -> int:
    return lowest_bit(cuts & (-2 << place))


@inline
def next_join(cuts: int, ranks: Ints32) -> int:
    """Return the join that merging makes next, as its rank * PLACES + the cut that it removes."""
    start = 0
    cuts -= 1  # the cut at the start
    cut = lowest_bit(cuts)
    cuts &= cuts - 1
    best = NO_JOIN
    while cuts:
        stop = lowest_bit(cuts)
        cuts &= cuts - 1
        best = min(best, ranks[unsigned(start * PLACES + stop)] * PLACES + cut)
        start = cut
        cut = stop
    return best


@helper
def merge(cuts: int, watched: int, ranks: Ints32) -> tuple[int, int]:
    """Return the cuts that merging leaves, and the highest rank that it joins until one of the `watched` cuts goes."""
    highest = 0
    while True:
        join = next_join(cuts, ranks)
        if cuts & watched == watched:
            highest = max(highest, join)
        if join >= NO_JOIN:
            return cuts, highest // PLACES
        cuts ^= 1 << (join % PLACES)


@inline
def penalty_of(cuts: int, penalties: Ints32) -> int:
    """Add up the penalties of some cuts, of which none is the start of the part."""
    total = 0
    while cuts:
        total += penalties[unsigned(lowest_bit(cuts) - 1)]
        cuts &= cuts - 1
    return total
