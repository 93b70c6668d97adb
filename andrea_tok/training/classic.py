"""The textbook assembler: cut words at peaks of successor variety, and keep the commonest pieces."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import progress
from ..counting.counts import OCCURRENCES, Counts
from ..counting.weights import WeightedChunks
from ..morphology.variety import successor_variety
from ..morphology.words import words_in
from ..native.arrays import Flags, Ints, Ints32
from ..native.strings import Strings
from ..vocabulary.entries import BYTES
from .assembly import SINGLE_BYTES, Assembly, SaturationError, are_legal_segments
from .costs import frequency_costs


def peaks(after: Ints32, bounds: Ints) -> Flags:
    """Say for each letter whether its word is cut before it. `after` has the variety after each letter.

    In `walked`, the variety rises from `wal` to `walk` and rises no further at `walke`. So the cut is before the `e`.
    """
    is_first = np.zeros(len(after) + 1, np.bool_)
    is_first[bounds] = True
    at_cut = after[1:-1]
    is_peak = (at_cut > after[:-2]) & (at_cut >= after[2:])
    is_in_one_word = ~is_first[1:-2] & ~is_first[2:-1]  # the two letters before the cut, and the one after it
    cuts = np.zeros(len(after), np.bool_)
    cuts[2:] = is_peak & is_in_one_word
    return cuts


@dataclass
class Classic:
    """Assembles vocabularies of any size from one set of weighted chunks."""

    weighted: WeightedChunks

    @cached_property
    def _pieces(self) -> Counts:
        """The pieces between peaks that could be segments, with their occurrences."""
        chunks = self.weighted.chunks
        with progress.stage("Finding boundaries"):
            words, places = words_in(chunks)
            distinct, _ = words.distinct()
            table = successor_variety(distinct.up_to(self.weighted.most_letters))
            cuts = peaks(table.after_each_letter(words), words.bounds)
        bounds = np.sort(np.concatenate([chunks.bounds, places[cuts]]))
        chunk_of_piece = np.searchsorted(chunks.bounds, bounds[:-1], "right") - 1
        counts = self.weighted.counts[chunk_of_piece]
        no_spreads = np.zeros_like(counts)
        pieces = Counts.of(Strings(chunks.data, bounds), np.stack([counts, no_spreads], axis=1))
        return pieces.select(are_legal_segments(pieces.chunks, self.weighted.rule))

    def assemble(self, size: int) -> Assembly:
        pieces = self._pieces.chunks
        counts = self._pieces.sums[:, OCCURRENCES]
        if pieces.size < size:
            raise SaturationError(size, pieces.size)
        least_count = np.partition(counts, -size)[-size]
        rows = np.flatnonzero(counts >= least_count)
        count_of = dict(zip(pieces.take(rows).tolist(), counts[rows].tolist(), strict=True))
        best = sorted(count_of, key=lambda piece: (-count_of[piece], piece))[:size]
        uses = np.array([0] * BYTES + [count_of[piece] for piece in best])
        return Assembly.ranked([*SINGLE_BYTES, *best], uses, frequency_costs(uses))
