"""The strings that could become segments: the heaviest substrings of the chunks.

If `uick` always follows `q`, then `quick` does all that `uick` does, and `uick` is left out. So a candidate has more
than one neighbour, or a chunk's edge, at each of its ends.
"""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Flags, Ints, Ints32, as_text, stable_order
from ..native.strings import Strings
from ..splitting.rules import SplitRule
from ..vocabulary.entries import BYTES, LONGEST_SEGMENT
from .assembly import SHORTEST_SEGMENT, are_legal_segments
from .substrings import ALWAYS_BEFORE, EXAMPLE, KEY, VARIOUS, WEIGHT, Growth, parents_of

_WIDENING = 4  # if a search finds too few candidates, the next one asks for this many times more


class Candidates(NamedTuple):
    """The candidates in order of length and then of bytes, which settles every tie. So 0 to 255 are the bytes.

    Those that start at one place form a chain: `longest_at` gives the first, and `shorter` each next one.
    """

    text: Bytes  # the chunks, then the given segments, then the 256 bytes
    examples: Ints32  # where each one stands in the text
    lengths: Ints32
    weights: Ints  # of all the chunks that hold each one
    is_given: Flags  # whether it is a byte, or one of the segments that the search was given
    shorter: Ints32  # the longest candidate that each one starts with
    # The longest candidate at a place takes two look-ups, so that dropping candidates changes only the small table.
    substring_at: Ints32  # by place in the text: the longest substring that the search found there
    candidate_of: Ints32  # by substring: the longest candidate that it starts with

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def strings(self) -> Strings:
        return Strings.gather(self.text, self.examples.astype(np.int64), self.lengths.astype(np.int64))

    def longest_at(self, places: Ints) -> Ints:
        """Return the longest candidate that starts at each of some places in the text."""
        return self.candidate_of[self.substring_at[places]].astype(np.int64)

    def only(self, is_kept: Flags) -> "Candidates":
        """Return some of the candidates, numbered anew. The bytes must be kept."""
        rows = np.flatnonzero(is_kept)
        # A candidate that goes is replaced by the longest kept one that it starts with.
        replacements = np.where(is_kept, np.arange(self.size), self.shorter)
        while not is_kept[replacements].all():
            replacements = replacements[replacements]
        new_numbers = np.cumsum(is_kept, dtype=np.int32) - 1
        renumbered = new_numbers[replacements]
        return self._replace(
            examples=self.examples[rows],
            lengths=self.lengths[rows],
            weights=self.weights[rows],
            is_given=self.is_given[rows],
            shorter=renumbered[self.shorter[rows]],
            candidate_of=renumbered[self.candidate_of],
        )


class _Level(NamedTuple):
    """The substrings of one length that a search has kept."""

    examples: Ints32
    weights: Ints
    given_counts: Ints  # how many of the given segments start with each
    parents: Ints32
    is_legal: Flags


class _Search(NamedTuple):
    candidates: Candidates
    given_counts: Ints
    floor: int  # the weight up to which substrings were given up; 0 if none were


def find_candidates(
    chunks: Strings,
    weights: Ints,
    wanted: int,
    least: int,
    given: Strings,
    rule: SplitRule,
    *,
    with_prefixes: bool = False,
) -> Candidates:
    """Find about `wanted` candidates, of which at least `least` are not given, if the chunks hold so many.

    The `given` segments are always among them. `with_prefixes` keeps a substring even if the same character always
    follows it, since merging may reach the longer one only through it.
    """
    everything = Strings.join([chunks, given])
    weights = np.append(weights, np.zeros(given.size, np.int64))
    while True:
        search = _heaviest(everything, weights, wanted + len(given.data), chunks.size, rule)
        candidates = search.candidates if with_prefixes else _without_mere_prefixes(search)
        candidates.is_given[candidates.longest_at(everything.bounds[chunks.size : -1])] = True
        if search.floor == 0 or np.count_nonzero(~candidates.is_given) >= least:
            return _with_short_table(candidates)
        wanted *= _WIDENING


def _without_mere_prefixes(search: _Search) -> Candidates:
    """Drop each candidate that occurs only as the beginning of one longer candidate."""
    candidates = search.candidates
    shorter = candidates.shorter
    has_same_weight = candidates.weights[shorter] == candidates.weights
    starts_same_given = search.given_counts[shorter] == search.given_counts
    is_needed = np.ones(candidates.size, np.bool_)
    is_needed[shorter[has_same_weight & starts_same_given]] = False
    is_needed[:BYTES] = True
    return candidates.only(is_needed)


def _with_short_table(candidates: Candidates) -> Candidates:
    """Forget the substrings that are no candidates, so that each round has fewer to renumber."""
    return candidates._replace(
        substring_at=candidates.candidate_of.take(candidates.substring_at),
        candidate_of=np.arange(candidates.size, dtype=np.int32),
    )


class _Floor:
    """The weight that a substring must be above, to be among the `wanted` heaviest so far. It only rises."""

    def __init__(self, wanted: int) -> None:
        self.weight = 0
        self._room = wanted
        self._heaviest = np.empty(0, np.int64)

    def add(self, weights: Ints, always_stays: Flags) -> None:
        """Take more substrings into account. Those that always stay leave less room for the others."""
        self._room -= int(always_stays.sum())
        self._heaviest = np.append(self._heaviest, weights[~always_stays])
        if len(self._heaviest) > self._room:
            self.weight = int(np.partition(self._heaviest, -self._room)[-self._room])
            self._heaviest = self._heaviest[self._heaviest > self.weight]


def _heaviest(chunks: Strings, weights: Ints, wanted: int, first_given: int, rule: SplitRule) -> _Search:
    """Grow all substrings a byte at a time, and give up those that are no heavier than a rising floor.

    The chunks from `first_given` on are the given segments. Their beginnings stay whatever they weigh.
    """
    growth = Growth(chunks, weights, first_given)
    floor = _Floor(wanted)
    levels = [_level_of_bytes(len(chunks.data))]
    total = BYTES
    for length in range(SHORTEST_SEGMENT, LONGEST_SEGMENT + 1):
        found = growth.lengthen()
        if not len(found):
            break
        given_counts = growth.count_given(found)
        starts_given = given_counts > 0
        is_heavy = (found[:, WEIGHT] > floor.weight) | starts_given
        rows = np.flatnonzero(is_heavy & (found[:, ALWAYS_BEFORE] == VARIOUS))
        rows = rows[stable_order(found[rows, KEY])]
        strings = Strings.gather(chunks.data, found[rows, EXAMPLE], np.full(len(rows), length))
        is_legal = are_legal_segments(strings, rule)
        floor.add(found[rows[is_legal], WEIGHT], starts_given[rows[is_legal]])

        is_still_heavy = (found[rows, WEIGHT] > floor.weight) | starts_given[rows]
        rows = rows[is_still_heavy]
        level = _Level(
            examples=found[rows, EXAMPLE].astype(np.int32),
            weights=found[rows, WEIGHT],
            given_counts=given_counts[rows],
            parents=parents_of(found[rows]),
            is_legal=is_legal[is_still_heavy],
        )
        levels.append(level)
        growth.keep(found, rows, total + np.arange(len(rows)))
        total += len(rows)

    text = as_text(np.append(chunks.data, np.arange(BYTES, dtype=np.uint8)))
    return _above_the_floor(levels, floor.weight, text, growth.substring_at)


def _level_of_bytes(first_place: int) -> _Level:
    values = np.arange(BYTES, dtype=np.int32)
    zeros = np.zeros(BYTES, np.int64)
    return _Level(first_place + values, zeros, zeros, parents=values, is_legal=np.ones(BYTES, np.bool_))


def _above_the_floor(levels: list[_Level], floor: int, text: Bytes, substring_at: Ints32) -> _Search:
    """Make candidates of the bytes, and of the legal substrings that are above the final floor."""
    sizes = [len(level.weights) for level in levels]
    numbers = np.arange(sum(sizes), dtype=np.int32)
    is_byte = numbers < BYTES
    substrings = Candidates(
        text=text,
        examples=np.concatenate([level.examples for level in levels]),
        lengths=np.repeat(np.arange(1, len(levels) + 1, dtype=np.int32), sizes),
        weights=np.concatenate([level.weights for level in levels]),
        is_given=is_byte,
        shorter=np.concatenate([level.parents for level in levels]),
        substring_at=substring_at,
        candidate_of=numbers,
    )
    given_counts = np.concatenate([level.given_counts for level in levels])
    is_legal = np.concatenate([level.is_legal for level in levels])
    is_heavy = (substrings.weights > floor) | (given_counts > 0)
    is_kept = is_byte | (is_legal & is_heavy)
    return _Search(substrings.only(is_kept), given_counts[is_kept], floor)
