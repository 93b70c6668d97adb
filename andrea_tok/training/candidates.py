"""The strings that could become segments: the heaviest substrings of the chunks.

A substring that always has the same character on one side is left out, since the longer string
does all that it does. So a candidate has a variety above one, or a chunk's edge, at both ends.
"""

from typing import NamedTuple

import numpy as np

from ..counting.weights import MOST_WEIGHT
from ..native.arrays import Bytes, Flags, Ints, Ints32, as_text, stable_order
from ..native.strings import Strings
from ..splitting.rules import SplitRule
from ..vocabulary.entries import BYTES, LONGEST_SEGMENT
from .assembly import are_legal_segments
from .substrings import ALWAYS_BEFORE, EXAMPLE, KEY, VARIOUS, WEIGHT, Growth


class Candidates(NamedTuple):
    """In order of length and then of bytes, which settles every tie; so 0 to 255 are the bytes.

    The candidates that start at one place form a chain, longest first.
    """

    text: Bytes
    examples: Ints32  # where each one stands in the text
    lengths: Ints32
    weights: Ints  # of all the chunks that hold each one
    shorter: Ints32  # the longest candidate that each one starts with
    longest: Ints32  # for each byte of the chunks, the longest substring that was found there
    heirs: Ints32  # for each of those, the longest candidate that it starts with: so `longest` need never change

    @property
    def strings(self) -> Strings:
        return Strings.gather(self.text, self.examples.astype(np.int64), self.lengths.astype(np.int64))

    def longest_at(self, places: Ints) -> Ints:
        """The longest candidate that starts at each of some places in the text."""
        return self.heirs[self.longest[places]].astype(np.int64)

    def only(self, kept: Flags) -> "Candidates":
        """Fewer candidates, numbered anew. The bytes must be kept."""
        rows = np.flatnonzero(kept)
        numbers = np.cumsum(kept, dtype=np.int32) - 1
        heirs = np.where(kept, np.arange(len(kept)), self.shorter)
        while not kept[heirs].all():
            heirs = heirs[heirs]
        renumbered = numbers[heirs]
        return self._replace(
            examples=self.examples[rows],
            lengths=self.lengths[rows],
            weights=self.weights[rows],
            shorter=renumbered[self.shorter[rows]],
            heirs=renumbered[self.heirs],
        )


def find_candidates(
    chunks: Strings, weights: Ints, wanted: int, least: int, given: Strings, rule: SplitRule, with_steps: bool = False
) -> tuple[Candidates, Flags]:
    """About `wanted` candidates, and at least `least` new segments if the chunks hold so many.

    The `given` segments are always among them. The flags mark those and the bytes. `with_steps` keeps the
    beginnings of candidates too, through which merging reaches them.
    """
    everything = Strings.join([chunks, given])
    weights = np.append(weights, np.full(given.size, MOST_WEIGHT))
    while True:
        candidates, floor = _heaviest(everything, weights, wanted + len(given.data), chunks.size, rule)
        if not with_steps:
            needed = np.ones(len(candidates.weights), np.bool_)
            needed[candidates.shorter[candidates.weights[candidates.shorter] == candidates.weights]] = False
            needed[:BYTES] = True
            candidates = candidates.only(needed)
        is_fixed = np.arange(len(candidates.weights)) < BYTES
        is_fixed[candidates.longest_at(everything.bounds[chunks.size : -1])] = True
        if floor == 0 or (~is_fixed).sum() >= least:
            longest = candidates.heirs.take(candidates.longest)  # so that each round has fewer heirs to renumber
            return candidates._replace(longest=longest, heirs=np.arange(len(is_fixed), dtype=np.int32)), is_fixed
        wanted *= 4


def _heaviest(
    chunks: Strings, chunk_weights: Ints, wanted: int, ordinary: int, rule: SplitRule
) -> tuple[Candidates, int]:
    """Grow all substrings a byte at a time, giving up those no heavier than a floor that keeps rising."""
    growth = Growth(chunks, chunk_weights, ordinary)
    text = as_text(np.append(chunks.data, np.arange(BYTES, dtype=np.uint8)))
    examples = [len(chunks.data) + np.arange(BYTES, dtype=np.int32)]
    weights = [np.zeros(BYTES, np.int64)]
    parents = [np.arange(BYTES, dtype=np.int32)]
    legal = [np.ones(BYTES, np.bool_)]
    heaviest = np.empty(0, np.int64)
    floor = 0
    total = BYTES
    for length in range(2, LONGEST_SEGMENT + 1):
        found = growth.lengthen()
        if not len(found):
            break
        rows = np.flatnonzero((found[:, WEIGHT] > floor) & (found[:, ALWAYS_BEFORE] == VARIOUS))
        rows = rows[stable_order(found[rows, KEY])]
        level = Strings.gather(chunks.data, found[rows, EXAMPLE], np.full(len(rows), length))
        is_legal = are_legal_segments(level, rule)
        heaviest = np.append(heaviest, found[rows[is_legal], WEIGHT])
        if len(heaviest) > wanted:
            floor = int(np.partition(heaviest, -wanted)[-wanted])
            heaviest = heaviest[heaviest > floor]
        kept = np.flatnonzero(found[rows, WEIGHT] > floor)
        rows = rows[kept]
        examples.append(found[rows, EXAMPLE].astype(np.int32))
        weights.append(found[rows, WEIGHT])
        parents.append((found[rows, KEY] >> 8).astype(np.int32))
        legal.append(is_legal[kept])
        growth.keep(found, rows, total + np.arange(len(rows)))
        total += len(rows)

    lengths = np.repeat(np.arange(1, len(weights) + 1, dtype=np.int32), list(map(len, weights)))
    everything = Candidates(
        text=text,
        examples=np.concatenate(examples),
        lengths=lengths,
        weights=np.concatenate(weights),
        shorter=np.concatenate(parents),
        longest=growth.longest,
        heirs=np.arange(total, dtype=np.int32),
    )
    is_byte = np.arange(total) < BYTES
    return everything.only(is_byte | (np.concatenate(legal) & (everything.weights > floor))), floor
