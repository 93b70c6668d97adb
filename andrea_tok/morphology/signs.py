"""The signs of a morpheme boundary that the varieties give at each place in a word, seen before or not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.fixed_point import ONE, log2_each
from ..native.threads import shared_map
from .trie import UNSEEN
from .variety import LONGEST_RUN, Beginnings, Contexts, Variety, successor_variety
from .words import Words

# Each direction gives these signs of a boundary after the letters read so far.
SIGNS = (
    _EXCESS,  # the entropy of what follows this beginning, less the mean at its length
    _RISE,  # in that entropy since the last letter
    _VARIETY,  # its log
    _PRODUCTIVE,  # the share of the words with this beginning whose rest is a word
    _ATTACHED,  # the log of their number
    _LOCAL_EXCESS,  # the entropy after the last few letters, wherever they stand, less its mean
    _LOCAL_END,  # the root of how often those letters end a word
    _WORD,  # the length of the longest word that ends here
    _EDGE,  # only one letter was read
    _SURPRISE,  # at the next letter, after this beginning
    _LOCAL_SURPRISE,  # and after the last few letters
) = range(11)
_SHORTEST_STEM = 3  # letters: nearly every shorter string is some word
_ENOUGH = 8  # occurrences of a run of letters; with fewer, a shorter run speaks for it
_SMOOTHING = 3  # added to the divisor of a share, so that one occurrence does not make it 100%
_LONGEST_WORD = 10  # letters: in the sign _WORD, a longer one counts as this long
_WORDS_AT_ONCE = 5000  # of those that are not the tables' own, which take much more memory
_FORWARD, _BACKWARD = range(2)


class Direction(NamedTuple):
    """The table for one direction of reading, and the one count that needs the other direction's table too."""

    table: Variety
    attached: Ints32  # for each beginning: how often the rest is itself a word


class Weighed(NamedTuple):
    """What the tables say of a cut before each letter of some words."""

    sums: Ints32  # [sum, letter]: the weighted sums of its signs
    parts: Ints32  # [side, letter]: the node of the word's beginning up to the cut, and of its ending


class Tables(NamedTuple):
    """Successor and predecessor variety of one set of words."""

    forward: Direction
    backward: Direction

    @staticmethod
    def of(words: Words, threads: int) -> "Tables":
        """Build both tables, side by side. The words must be distinct."""
        threads = min(2, threads)
        forward, backward = shared_map(successor_variety, [words, words.reversed()], threads)
        return Tables(*shared_map(_with_attached, [(forward, backward), (backward, forward)], threads))

    def weigh(self, words: Words, weights: Ints, threads: int) -> Weighed:
        """Weigh the signs of a cut before each letter. Before a word's first letter, all is 0.

        `weights` is [sum, direction, sign], in fixed point.
        """
        if words is self.forward.table.words or words.size < _WORDS_AT_ONCE:
            return self._weigh_block(words, weights, threads)

        def weigh_from(first: int) -> Weighed:
            return self._weigh_block(words.span(first, first + _WORDS_AT_ONCE), weights, threads=1)

        blocks = shared_map(weigh_from, range(0, words.size, _WORDS_AT_ONCE), threads)
        sums = np.concatenate([block.sums for block in blocks], axis=1)
        parts = np.concatenate([block.parts for block in blocks], axis=1)
        return Weighed(sums, parts)

    def _weigh_block(self, words: Words, weights: Ints, threads: int) -> Weighed:
        is_own = words is self.forward.table.words
        reversed_words = self.backward.table.words if is_own else words.reversed()

        def weigh_one_way(way: int) -> tuple[Ints32, Ints32]:
            return _weigh_direction(self[way], words if way == _FORWARD else reversed_words, weights[:, way])

        both_ways = shared_map(weigh_one_way, (_FORWARD, _BACKWARD), min(2, threads))
        forward_sums, beginnings = both_ways[_FORWARD]
        backward_sums, endings = both_ways[_BACKWARD]
        # Turn the backward results round, and drop the place after the last letter.
        sums = (forward_sums + backward_sums[:, ::-1])[:, :-1] // ONE
        parts = np.stack([beginnings[:-1], endings[::-1][:-1]])
        return Weighed(sums, parts)


def _weigh_direction(direction: Direction, words: Words, weights: Ints) -> tuple[Ints32, Ints32]:
    """Return the weighted sums of one direction's signs, and the node of the beginning, for each place.

    There is a place before each letter and one after the last, so that the places are the same when read backwards.
    """
    beginnings = direction.table.beginnings_of(words)
    sums = np.zeros((len(weights), len(beginnings.parents)), np.int32)
    for sign, values in _signs(direction, beginnings):
        sums += weights[:, sign, None].astype(np.int32) * values
    can_be_cut = beginnings.lengths > 1
    sums *= can_be_cut
    parts = beginnings.nodes.take(beginnings.parents) * can_be_cut
    by_place = np.append(beginnings.by_letter, UNSEEN)
    return sums.take(by_place, axis=1), parts.take(by_place)


def _with_attached(tables: tuple[Variety, Variety]) -> Direction:
    """Count for each beginning in the first table how often the rest of its word is itself a word.

    That rest is one of the other table's beginnings, so that table knows.
    """
    table, other = tables
    is_stem = (other.beginnings.ends > 0) & (other.own.lengths >= _SHORTEST_STEM)
    starts_a_stem = is_stem.take(other.own.by_letter)[::-1] & table.words.is_inside
    before_stems = table.own.by_letter[np.flatnonzero(starts_a_stem) - 1]
    attached = np.bincount(before_stems, minlength=table.beginnings.trie.size)
    return Direction(table, attached.astype(np.int32))


def _signs(direction: Direction, beginnings: Beginnings) -> Iterator[tuple[int, Ints32]]:
    """Yield each sign's number, and its value for a cut before the last letter of each beginning."""
    contexts = direction.table.beginnings
    parents = beginnings.parents.astype(np.int64)  # which numpy would otherwise do for every `take`
    before_cut = beginnings.nodes.take(parents).astype(np.int64)
    seen = contexts.seen.take(before_cut)
    attached = direction.attached.take(before_cut)
    entropy = contexts.entropy.take(before_cut)
    is_edge = beginnings.lengths == 2  # the cut is after the first letter

    yield _EXCESS, contexts.excess.take(before_cut)
    yield _RISE, np.maximum(0, entropy - entropy.take(parents)) * ~is_edge
    yield _VARIETY, _log(np.maximum(1, contexts.variety.take(before_cut)))
    yield _PRODUCTIVE, ONE * attached // (seen + _SMOOTHING)
    yield _ATTACHED, _log(1 + attached)
    yield _WORD, ONE * _longest_words(contexts, beginnings).take(parents)
    yield _EDGE, ONE * is_edge.astype(np.int32)
    yield _SURPRISE, _surprise(seen, contexts.seen.take(beginnings.nodes))
    yield from _local_signs(direction.table.runs, beginnings, parents)


def _local_signs(contexts: Contexts, beginnings: Beginnings, parents: Ints) -> Iterator[tuple[int, Ints32]]:
    """Yield the signs of the longest run before the cut that was seen often enough. With no such run, they are 0."""
    count = len(parents)
    lengths = np.zeros(count, np.int64)
    for length in range(1, LONGEST_RUN + 1):
        lengths += contexts.seen.take(beginnings.runs[length]) >= _ENOUGH
    lengths = lengths.take(parents)
    # `take` with row * count + column is a quicker runs[row, column].
    before_cut = beginnings.runs.take(lengths * count + parents)
    with_next_letter = beginnings.runs.take((lengths + 1) * count + np.arange(count))
    seen = contexts.seen.take(before_cut)
    ends = contexts.ends.take(before_cut).astype(np.int64)

    yield _LOCAL_EXCESS, contexts.excess.take(before_cut)
    yield _LOCAL_END, np.sqrt(ONE * ONE * ends // (seen + _SMOOTHING)).astype(np.int32)
    yield _LOCAL_SURPRISE, _surprise(seen, contexts.seen.take(with_next_letter)) * (lengths > 0)


def _longest_words(contexts: Contexts, beginnings: Beginnings) -> Ints32:
    """Return the length of the longest word that each beginning ends with, or 0.

    A word of over _LONGEST_WORD letters is noticed only if it is the whole beginning.
    """
    is_word = contexts.ends.take(beginnings.nodes)  # 0 or 1, since the table's words are distinct
    as_a_whole = np.minimum(beginnings.lengths, _LONGEST_WORD) * is_word
    longest: Ints32 = as_a_whole * (as_a_whole > _SHORTEST_STEM)
    for length, nodes in enumerate(beginnings.tails(contexts.trie.find, _LONGEST_WORD), 1):
        if length > _SHORTEST_STEM:
            np.maximum(longest, length * contexts.ends.take(nodes), out=longest)
    return longest


def _surprise(seen: Ints32, seen_with_letter: Ints32) -> Ints32:
    """Return the bits of surprise at a letter, given how often its context occurs, and how often the letter follows."""
    return _log(1 + seen) - _log(1 + seen_with_letter)


def _log(values: Ints32) -> Ints32:
    return log2_each(values.astype(np.int64)).astype(np.int32)
