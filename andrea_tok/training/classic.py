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
from .assembly import Assembly, SaturationError, are_legal_segments
from .costs import frequency_costs


def peaks(after: Ints32, bounds: Ints) -> Flags:
    """For each letter, whether its word is cut before it: the variety rose to there, and rises no further."""
    is_first = np.zeros(len(after) + 1, np.bool_)
    is_first[bounds] = True
    cuts = np.zeros(len(after), np.bool_)
    cuts[2:] = (after[1:-1] > after[:-2]) & (after[1:-1] >= after[2:]) & ~is_first[1:-2] & ~is_first[2:-1]
    return cuts


@dataclass
class Classic:
    """Assembles vocabularies of any size from one set of weighted chunks."""

    weighted: WeightedChunks

    @cached_property
    def _pieces(self) -> Counts:
        chunks = self.weighted.chunks
        with progress.stage("Finding boundaries"):
            words, places = words_in(chunks)
            table = successor_variety(words.distinct()[0].up_to(self.weighted.most_letters))
            cuts = peaks(table.after_each_letter(words), words.bounds)
        bounds = np.sort(np.concatenate([chunks.bounds, places[cuts]]))
        counts = self.weighted.counts[np.searchsorted(chunks.bounds, bounds[:-1], "right") - 1]
        pieces = Counts.of(Strings(chunks.data, bounds), np.stack([counts, np.zeros_like(counts)], axis=1))
        return pieces.select(are_legal_segments(pieces.chunks, self.weighted.rule))

    def assemble(self, size: int) -> Assembly:
        pieces, counts = self._pieces.chunks, self._pieces.sums[:, OCCURRENCES]
        if pieces.size < size:
            raise SaturationError(size, pieces.size)
        rows = np.flatnonzero(counts >= np.partition(counts, -size)[-size])
        best = sorted(zip((-counts[rows]).tolist(), pieces.take(rows).tolist(), strict=True))[:size]
        uses = np.array([0] * BYTES + [-count for count, _ in best])
        spellings = [bytes([value]) for value in range(BYTES)] + [piece for _, piece in best]
        return Assembly.ranked(spellings, uses, frequency_costs(uses))
