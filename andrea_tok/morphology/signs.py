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
_SHORTEST_STEM = 3  # nearly every shorter string is some word
_ENOUGH = 8  # sights of a run of letters; with fewer, a shorter run speaks for it
_SMOOTHING = 3  # added to the divisor of a share, so that one sight does not make it 100%
_LONGEST_WORD = 10
_WORDS_AT_ONCE = 5000  # of those that are not the tables' own, which take much more memory


class Direction(NamedTuple):
    """One table, and what it takes the other to know."""

    table: Variety
    attached: Ints32  # for each beginning: how often the rest is itself a word


class Tables(NamedTuple):
    """Successor and predecessor variety of one set of words."""

    forward: Direction
    backward: Direction

    @staticmethod
    def of(words: Words, threads: int) -> "Tables":
        """The words must be distinct."""
        forward, backward = shared_map(successor_variety, [words, words.reversed()], min(2, threads))
        return Tables(*shared_map(_with_attached, [(forward, backward), (backward, forward)], min(2, threads)))

    def weigh(self, words: Words, weights: Ints, threads: int) -> tuple[Ints32, Ints32]:
        """For a cut before each letter: the weighted sums of its signs, and the nodes of the word's two parts.

        `weights` is [sum, direction, sign], in fixed point. Before a word's first letter, all is 0.
        """
        if words is self.forward.table.words or len(words.bounds) <= _WORDS_AT_ONCE:
            return self._weigh(words, weights, threads)
        blocks = (
            words.span(first, first + _WORDS_AT_ONCE) for first in range(0, len(words.bounds) - 1, _WORDS_AT_ONCE)
        )
        sums, parts = zip(*shared_map(lambda block: self._weigh(block, weights, 1), blocks, threads), strict=True)
        return np.concatenate(sums, axis=1), np.concatenate(parts, axis=1)

    def _weigh(self, words: Words, weights: Ints, threads: int) -> tuple[Ints32, Ints32]:
        backwards = self.backward.table.words if words is self.forward.table.words else words.reversed()

        def one_way(side: int) -> tuple[Ints32, Ints32]:
            beginnings = self[side].table.beginnings_of(backwards if side else words)
            sums = np.zeros((len(weights), len(beginnings.parents)), np.int32)
            for sign, values in _signs(self[side], beginnings):
                sums += weights[:, side, sign, None].astype(np.int32) * values
            is_cut = beginnings.lengths > 1
            parts = beginnings.nodes.take(beginnings.parents) * is_cut
            by_letter = np.append(beginnings.by_letter, UNSEEN)  # so that each word has a place at either end
            return (sums * is_cut).take(by_letter, axis=1), parts.take(by_letter)

        (forward, beginnings), (backward, endings) = shared_map(one_way, (0, 1), min(2, threads))
        return (forward + backward[:, ::-1])[:, :-1] // ONE, np.stack([beginnings[:-1], endings[:0:-1]])


def _with_attached(tables: tuple[Variety, Variety]) -> Direction:
    """The rest of a word is one of the other table's beginnings, so that table knows whether it is a word."""
    table, other = tables
    is_stem = (other.beginnings.ends > 0) & (other.own.lengths >= _SHORTEST_STEM)
    starts_a_stem = is_stem.take(other.own.by_letter)[::-1] & table.words.is_inside
    before_stems = table.own.by_letter[np.flatnonzero(starts_a_stem) - 1]
    return Direction(table, np.bincount(before_stems, minlength=table.beginnings.trie.size).astype(np.int32))


def _signs(direction: Direction, beginnings: Beginnings) -> Iterator[tuple[int, Ints32]]:
    """Each sign's number, and its value for a cut before the last letter of each beginning."""
    contexts = direction.table.beginnings
    parents = beginnings.parents.astype(np.int64)  # which numpy would else do for every `take`
    nodes = beginnings.nodes.take(parents).astype(np.int64)
    seen = contexts.seen.take(nodes)
    attached = direction.attached.take(nodes)
    entropy = contexts.entropy.take(nodes)
    is_edge = beginnings.lengths == 2

    yield _EXCESS, contexts.excess.take(nodes)
    yield _RISE, np.maximum(0, entropy - entropy.take(parents)) * ~is_edge
    yield _VARIETY, _log(np.maximum(1, contexts.variety.take(nodes)))
    yield _PRODUCTIVE, ONE * attached // (seen + _SMOOTHING)
    yield _ATTACHED, _log(1 + attached)
    yield _WORD, ONE * _longest_words(contexts, beginnings).take(parents)
    yield _EDGE, ONE * is_edge.astype(np.int32)
    yield _SURPRISE, _log(1 + seen) - _log(1 + contexts.seen.take(beginnings.nodes))
    yield from _local_signs(direction.table.runs, beginnings, parents)


def _local_signs(contexts: Contexts, beginnings: Beginnings, parents: Ints) -> Iterator[tuple[int, Ints32]]:
    """From the longest run before the cut that was seen often enough. With none, they are 0."""
    lengths = np.zeros(len(parents), np.int64)
    for runs in beginnings.runs[1 : LONGEST_RUN + 1]:
        lengths += contexts.seen.take(runs) >= _ENOUGH
    lengths = lengths.take(parents)
    runs = beginnings.runs.take(lengths * len(parents) + parents)
    longer = beginnings.runs.take((lengths + 1) * len(parents) + np.arange(len(parents)))
    seen = contexts.seen.take(runs)
    ends = contexts.ends.take(runs).astype(np.int64)

    yield _LOCAL_EXCESS, contexts.excess.take(runs)
    yield _LOCAL_END, np.sqrt(ONE * ONE * ends // (seen + _SMOOTHING)).astype(np.int32)
    yield _LOCAL_SURPRISE, (_log(1 + seen) - _log(1 + contexts.seen.take(longer))) * (lengths > 0)


def _longest_words(contexts: Contexts, beginnings: Beginnings) -> Ints32:
    """The length of the longest word that each beginning ends with, or 0. Past _LONGEST_WORD, it must be all of it."""
    whole = np.minimum(beginnings.lengths, _LONGEST_WORD) * contexts.ends.take(beginnings.nodes)
    longest: Ints32 = whole * (whole > _SHORTEST_STEM)
    for length, nodes in enumerate(beginnings.tails(contexts.trie.find, _LONGEST_WORD), 1):
        if length > _SHORTEST_STEM:
            np.maximum(longest, length * contexts.ends.take(nodes), out=longest)
    return longest


def _log(values: Ints32) -> Ints32:
    return log2_each(values.astype(np.int64)).astype(np.int32)
