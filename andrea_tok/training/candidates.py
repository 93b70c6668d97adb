"""The strings that could become segments: the heaviest substrings of the chunks.

A substring that always has the same character on one side is left out, since the longer string
does all that it does. So a candidate has a variety above one, or a chunk's edge, at both ends.
"""

from typing import NamedTuple

import numpy as np

from ..counting.weights import MOST_WEIGHT
from ..native.arrays import Bytes, Flags, Ints, Ints32, as_text
from ..native.characters import INVALID, character
from ..native.jit import kernel, number, unsigned
from ..native.keys import MIX_1
from ..native.strings import Strings
from ..splitting.rules import SplitRule
from ..vocabulary.entries import BYTES, LONGEST_SEGMENT
from .assembly import are_legal_segments

_VARIOUS = -1  # in place of the character before a substring
_PLACE, _END, _CHUNK, _BEFORE, _NODE = range(5)  # the columns of an occurrence
_KEY, _WEIGHT, _EXAMPLE, _ALWAYS_BEFORE = range(4)  # the columns of a substring


class Candidates(NamedTuple):
    """In order of length and then of bytes, which settles every tie; so 0 to 255 are the bytes.

    The candidates that start at one place form a chain, longest first.
    """

    text: Bytes
    examples: Ints32  # where each one stands in the text
    lengths: Ints32
    weights: Ints  # of all the chunks that hold each one
    shorter: Ints32  # the longest candidate that each one starts with
    longest: Ints32  # for each byte of the chunks, the longest candidate that starts there

    @property
    def strings(self) -> Strings:
        return Strings.gather(self.text, self.examples.astype(np.int64), self.lengths.astype(np.int64))

    def only(self, kept: Flags) -> "Candidates":
        """Fewer candidates, numbered anew. The bytes must be kept."""
        rows = np.flatnonzero(kept)
        numbers = np.cumsum(kept, dtype=np.int32) - 1
        heirs = np.where(kept, np.arange(len(kept)), self.shorter)
        while not kept[heirs].all():
            heirs = heirs[heirs]
        renumbered = numbers[heirs]
        shorter, longest = renumbered[self.shorter[rows]], renumbered.take(self.longest)
        return Candidates(self.text, self.examples[rows], self.lengths[rows], self.weights[rows], shorter, longest)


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
        is_fixed[candidates.longest[everything.bounds[chunks.size : -1]]] = True
        if floor == 0 or (~is_fixed).sum() >= least:
            return candidates, is_fixed
        wanted *= 4


def _heaviest(
    chunks: Strings, chunk_weights: Ints, wanted: int, ordinary: int, rule: SplitRule
) -> tuple[Candidates, int]:
    """Grow all substrings a byte at a time, giving up those no heavier than a floor that keeps rising."""
    occurrences = np.empty((len(chunks.data), 5), np.int32)
    occurrences = occurrences[: _start_occurrences(chunks, occurrences)]
    if ordinary < chunks.size:  # only the whole of a given segment is to be heavy, not its inner parts
        occurrences = occurrences[(occurrences[:, _CHUNK] < ordinary) | (occurrences[:, _BEFORE] == _VARIOUS)]
    longest = chunks.data.astype(np.int32)
    text = as_text(np.append(chunks.data, np.arange(BYTES, dtype=np.uint8)))
    examples, weights = [len(chunks.data) + np.arange(BYTES, dtype=np.int32)], [np.zeros(BYTES, np.int64)]
    parents, legal = [np.arange(BYTES, dtype=np.int32)], [np.ones(BYTES, np.bool_)]
    heaviest, floor, total = np.empty(0, np.int64), 0, BYTES
    for length in range(2, LONGEST_SEGMENT + 1):
        if not len(occurrences):
            break
        room = min(len(occurrences), BYTES * len(weights[-1]))
        found = np.empty((room, 4), np.int64)
        slots = np.zeros(2 << room.bit_length(), np.int32)
        found = found[: _lengthen(chunks, chunk_weights, occurrences, length, slots, found)]
        rows = np.flatnonzero((found[:, _WEIGHT] > floor) & (found[:, _ALWAYS_BEFORE] == _VARIOUS))
        rows = rows[np.argsort(found[rows, _KEY])]
        level = Strings.gather(chunks.data, found[rows, _EXAMPLE], np.full(len(rows), length))
        is_legal = are_legal_segments(level, rule)
        heaviest = np.append(heaviest, found[rows[is_legal], _WEIGHT])
        if len(heaviest) > wanted:
            floor = int(np.partition(heaviest, -wanted)[-wanted])
            heaviest = heaviest[heaviest > floor]
        kept = np.flatnonzero(found[rows, _WEIGHT] > floor)
        rows = rows[kept]
        numbers = np.zeros(len(found), np.int32)
        numbers[rows] = total + np.arange(len(rows))
        total += len(rows)
        examples.append(found[rows, _EXAMPLE].astype(np.int32))
        weights.append(found[rows, _WEIGHT])
        parents.append((found[rows, _KEY] >> 8).astype(np.int32))
        legal.append(is_legal[kept])
        occurrences = occurrences[: _keep_growing(occurrences, numbers, length, longest)]

    lengths = np.repeat(np.arange(1, len(weights) + 1, dtype=np.int32), list(map(len, weights)))
    everything = Candidates(
        text, np.concatenate(examples), lengths, np.concatenate(weights), np.concatenate(parents), longest
    )
    del examples, weights, parents, occurrences
    is_byte = np.arange(total) < BYTES
    return everything.only(is_byte | (np.concatenate(legal) & (everything.weights > floor))), floor


@kernel
def _start_occurrences(chunks: Strings, occurrences: Ints32) -> int:
    """One for each character that has another byte after its first."""
    found = 0
    for chunk in range(len(chunks.bounds) - 1):
        at, end, before = chunks.bounds[chunk], chunks.bounds[chunk + 1], _VARIOUS
        while at + 1 < end:
            row = occurrences[found]
            row[_PLACE], row[_END], row[_CHUNK], row[_BEFORE], row[_NODE] = at, end, chunk, before, chunks.data[at]
            code, width = character(chunks.data, at, end)
            before = code + number(chunks.data[at]) * (code == INVALID)
            found, at = found + 1, at + width
    return found


@kernel
def _lengthen(chunks: Strings, weights: Ints, occurrences: Ints32, length: int, slots: Ints32, found: Ints) -> int:
    """Add a byte to each occurrence, and fill a row of `found` for each substring that results."""
    rows = 0
    for i in range(len(occurrences)):
        place, before = occurrences[i, _PLACE], occurrences[i, _BEFORE]
        key = number(occurrences[i, _NODE]) << 8 | number(chunks.data[unsigned(place + length - 1)])
        slot = (key * MIX_1 >> 32) & (len(slots) - 1)
        while slots[unsigned(slot)] and found[unsigned(slots[unsigned(slot)] - 1), _KEY] != key:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[unsigned(slot)]:
            found[rows, _KEY], found[rows, _WEIGHT], found[rows, _EXAMPLE], found[rows, _ALWAYS_BEFORE] = (
                key,
                0,
                place,
                before,
            )
            rows += 1
            slots[slot] = rows
        row = unsigned(slots[unsigned(slot)] - 1)
        found[row, _WEIGHT] += weights[unsigned(occurrences[i, _CHUNK])]
        found[row, _ALWAYS_BEFORE] = before if found[row, _ALWAYS_BEFORE] == before else _VARIOUS
        occurrences[i, _NODE] = row
    return rows


@kernel
def _keep_growing(occurrences: Ints32, numbers: Ints32, length: int, longest: Ints32) -> int:
    """Note the occurrences of the substrings that were kept, and move those that can grow to the front."""
    kept = 0
    for i in range(len(occurrences)):
        node, place = numbers[unsigned(occurrences[i, _NODE])], unsigned(occurrences[i, _PLACE])
        longest[place] = node if node else longest[place]
        grows = (node > 0) & (occurrences[i, _PLACE] + length < occurrences[i, _END])
        for column in range(_NODE):
            occurrences[kept, column] = occurrences[i, column]
        occurrences[kept, _NODE] = node
        kept += grows
    return kept
