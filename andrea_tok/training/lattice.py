"""Every way to spell every chunk with some candidates, laid out so that a kernel can spell many chunks at once.

Spelling one chunk at a time is mostly mispredicted branches. So LANES chunks of about one length share a *sheet*, with
a lane each. An *edge* of the sheet is a span, such as bytes 2 to 5, that is a token in at least one of its chunks.
"""

import itertools
import threading
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from ..native.arrays import Flags, Ints, Ints32
from ..native.jit import helper, inline, number, unsigned
from ..native.lanes import LANES, Lanes, gather, get, greatest, lane_table, lanes_with, lesser, put, where
from ..native.threads import shared_map

NO_TOKEN = -1
# The two kinds of edge.
CHOSEN = 0
WAITING = 1
# The rows of `spans`.
FIRST_BYTE = 0
LAST_BYTE = 1
_RANGES_PER_THREAD = 6  # so that no thread waits long for another
_Space = TypeVar("_Space")


class Lattice(NamedTuple):
    """The chunks, with what each is worth and the candidates that start at each byte.

    Chunk i is bytes starts[i] to ends[i] of the candidates' text. Kernels are quickest with chunks in order of length.
    """

    starts: Ints
    ends: Ints
    weights: Ints  # of a token saved in each chunk
    spreads: Ints
    penalty_weights: Ints  # of a whole penalty saved
    penalties: Ints32  # of a cut after each byte, in fixed point; below zero at a likely boundary
    substring_at: Ints32  # these four are as in `Candidates`
    candidate_of: Ints32
    shorter: Ints32
    lengths: Ints32

    def only(self, rows: Ints) -> "Lattice":
        """Return the lattice of some of the chunks."""
        return self._replace(
            starts=self.starts[rows],
            ends=self.ends[rows],
            weights=self.weights[rows],
            spreads=self.spreads[rows],
            penalty_weights=self.penalty_weights[rows],
        )

    @property
    def longest_chunk(self) -> int:
        return int((self.ends - self.starts).max(initial=0))

    def on_threads(
        self, work: Callable[[int, int, _Space], object], new_space: Callable[[], _Space], threads: int
    ) -> list[_Space]:
        """Call `work(first, stop, space)` on ranges that cover the chunks. Return the spaces, one for each thread."""
        spaces: list[_Space] = []
        this_thread = threading.local()

        def work_on(chunks: range) -> None:
            if not hasattr(this_thread, "space"):
                this_thread.space = new_space()
                spaces.append(this_thread.space)
            work(chunks.start, chunks.stop, this_thread.space)

        ranges = self._ranges(_RANGES_PER_THREAD * threads)
        shared_map(work_on, reversed(ranges), threads)  # the longest chunks are the slowest, so they go first
        return spaces

    def _ranges(self, count: int) -> list[range]:
        """Divide the chunks into `count` ranges that have about the same number of bytes."""
        sizes = self.ends - self.starts
        bytes_before = sizes.sum() * np.arange(1, count) // count
        firsts = np.searchsorted(np.cumsum(sizes), bytes_before).tolist()
        return [range(first, stop) for first, stop in itertools.pairwise([0, *firsts, len(sizes)])]


class Sheet(NamedTuple):
    """The edges of up to LANES chunks.

    A *link* is twice a candidate's number, plus its kind: CHOSEN or WAITING. So one look-up tells both.
    """

    link_of: Ints32  # by substring: the link of its longest candidate
    shorter: Ints32  # by link: the link of the next shorter candidate
    last_of_length: Ints  # the last candidate of each length or less
    spans: Ints32  # where each lane's chunk is in the text
    penalties: Ints32  # [place, lane]: of a cut there
    tokens: Ints32  # [edge, lane]
    stops: Ints32  # of each edge
    firsts: Ints32  # [kind, start]: the first edge of that kind from there. The edges of a kind are in order of start

    @staticmethod
    def empty(lattice: Lattice, chosen: Flags) -> "Sheet":
        places = lattice.longest_chunk + 1
        most_edges = places * min(places, int(lattice.lengths.max()))
        kinds = np.where(chosen, CHOSEN, WAITING)
        links = (2 * np.arange(len(chosen)) + kinds).astype(np.int32)
        firsts = np.zeros((2, places), np.int32)
        firsts[WAITING] = most_edges  # the waiting edges have the second half of the tables
        return Sheet(
            link_of=links[lattice.candidate_of],
            shorter=np.repeat(links[lattice.shorter], 2),
            last_of_length=np.cumsum(np.bincount(lattice.lengths)) - 1,
            spans=lane_table(2),
            penalties=lane_table(places),
            tokens=lane_table(2 * most_edges),
            stops=np.empty(2 * most_edges, np.int32),
            firsts=firsts,
        )


@helper
def lay_out(lattice: Lattice, first: int, stop: int, shortest: int, sheet: Sheet) -> int:
    """Put chunks first to stop - 1 on the sheet, with their tokens of `shortest` bytes or more. Return its length."""
    length = number(0)
    for lane in range(LANES):
        chunk = min(first + lane, stop - 1)
        sheet.spans[FIRST_BYTE, lane] = lattice.starts[chunk] if first + lane < stop else lattice.ends[chunk]
        sheet.spans[LAST_BYTE, lane] = lattice.ends[chunk] - 1
        length = max(length, lattice.ends[chunk] - lattice.starts[chunk])

    chosen = number(sheet.firsts[CHOSEN, 0])
    waiting = number(sheet.firsts[WAITING, 0])
    for start in range(length):
        # A lane whose chunk has ended stays at its last byte, where no segment starts.
        places = lesser(get(sheet.spans, FIRST_BYTE) + start, get(sheet.spans, LAST_BYTE))
        put(sheet.penalties, start + 1, gather(lattice.penalties, places))
        links = gather(sheet.link_of, gather(lattice.substring_at, places))
        size = number(lattice.lengths[greatest(links) >> 1])  # candidates are numbered in order of length
        while size >= shortest:
            is_this_size = (links >> 1) > sheet.last_of_length[size - 1]
            chosen = _add_edge(links, is_this_size & ((links & 1) == CHOSEN), start + size, chosen, sheet)
            waiting = _add_edge(links, is_this_size & ((links & 1) == WAITING), start + size, waiting, sheet)
            if size == shortest:
                break
            links = where(is_this_size, gather(sheet.shorter, links), links)
            size = number(lattice.lengths[greatest(links) >> 1])
        sheet.firsts[CHOSEN, start + 1] = chosen
        sheet.firsts[WAITING, start + 1] = waiting
    return length


@inline
def _add_edge(links: Lanes, has_it: Lanes, stop: int, edge: int, sheet: Sheet) -> int:
    """Write an edge for the lanes that have it. Return the next free edge, which is the same if no lane has it."""
    put(sheet.tokens, edge, where(has_it, links >> 1, NO_TOKEN))
    sheet.stops[unsigned(edge)] = stop
    return edge + number(lanes_with(has_it) != 0)
