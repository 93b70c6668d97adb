"""Successor variety (Harris, 1955): what follows each context, over the distinct words.

A context is the beginning of a word, or a *run* of up to three letters anywhere in one. Many
different letters follow `un` and few follow `unbel`, because a morpheme ends after `un`.
Predecessor variety is the same table for the words reversed.

Words share most of their beginnings. So the work is done once for each beginning, and not for each letter of each word.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import Flags, Ints, Ints32
from ..native.fixed_point import log2_each
from .trie import ROOT, UNSEEN, Step, Trie
from .words import Words

LONGEST_RUN = 3


class Beginnings(NamedTuple):
    """Those of some words, as a tree. Numbers 0 and 1 are UNSEEN and the ROOT, as in a trie."""

    parents: Ints32
    letters: Ints32  # the last of each
    lengths: Ints32
    by_letter: Ints32  # for each letter of the words, the beginning that it ends
    nodes: Ints32  # in a table's trie of beginnings
    runs: Ints32  # [k, beginning]: the node of its last k letters in the table's trie of runs

    def tails(self, step: Step, longest: int) -> Iterator[Ints32]:
        """The nodes in some trie of each one's last letter, its last two, and so on. UNSEEN where it has fewer."""
        nodes = np.full(len(self.parents), ROOT, np.int32)
        nodes[UNSEEN] = UNSEEN
        for _ in range(longest):
            nodes = step(nodes.take(self.parents), self.letters)
            yield nodes

    def with_runs(self, step: Step) -> "Beginnings":
        """They go one letter past the longest run, to show what follows it."""
        no_letters = np.full(len(self.parents), UNSEEN, np.int32)
        return self._replace(runs=np.stack([no_letters, *self.tails(step, LONGEST_RUN + 1)]))


class Contexts(NamedTuple):
    """Each array is by node of the trie. Logs and entropies are bits in fixed point."""

    trie: Trie
    seen: Ints32  # how often the context occurs
    ends: Ints32  # how often the word ends there
    variety: Ints32  # how many different things follow: letters, and the end of the word
    entropy: Ints32  # of what follows
    excess: Ints32  # that, less the mean for contexts of its length; 0 for one that was seen once

    @staticmethod
    def of(trie: Trie, lengths: Ints32, seen: Ints32, ends: Ints32) -> "Contexts":
        variety = _sums(trie.parents, None, trie.size) + (ends > 0)
        variety[UNSEEN] = 0
        x_log_x = _sums(trie.parents, _times_log(seen), trie.size)
        rows = np.flatnonzero(seen > 1)  # the others have no entropy
        sights = seen[rows].astype(np.int64)
        entropy, excess = np.zeros((2, trie.size), np.int32)
        entropy[rows] = log2_each(sights) - (x_log_x[rows] + _times_log(ends[rows])) // sights
        means = _sums(lengths[rows], sights * entropy[rows]) // np.maximum(1, _sums(lengths[rows], sights))
        excess[rows] = entropy[rows] - means[lengths[rows]]
        return Contexts(trie, seen, ends, variety.astype(np.int32), entropy, excess)


class Variety(NamedTuple):
    beginnings: Contexts
    runs: Contexts
    words: Words  # that it learnt from
    own: Beginnings  # of those words

    def beginnings_of(self, words: Words) -> Beginnings:
        """For any words. Other than the table's own, each letter gets a beginning to itself."""
        if words is self.words:
            return self.own
        by_letter = np.arange(len(words.letters), dtype=np.int32) + ROOT + 1
        parents = np.where(words.is_inside, by_letter - 1, ROOT)
        lengths = by_letter - ROOT - np.repeat(words.bounds[:-1], np.diff(words.bounds))
        nodes = self.beginnings.trie.walk(words)

        def after_the_root(values: Ints | Ints32, at_the_root: int) -> Ints32:
            return np.concatenate([[0, at_the_root], values], dtype=np.int32, casting="unsafe")

        return Beginnings(
            parents=after_the_root(parents, UNSEEN),
            letters=after_the_root(words.letters, 0),
            lengths=after_the_root(lengths, 0),
            by_letter=by_letter,
            nodes=after_the_root(nodes, ROOT),
            runs=np.empty(0, np.int32),
        ).with_runs(self.runs.trie.find)

    def has(self, words: Words) -> Flags:
        """Whether each word is one that it learnt from. None may be empty."""
        if words is self.words:
            return np.ones(len(words.bounds) - 1, np.bool_)
        return self.beginnings.ends.take(self.beginnings.trie.walk(words)[words.bounds[1:] - 1]) > 0

    def after_each_letter(self, words: Words) -> Ints32:
        """The variety after the beginning that it ends; 0 if that was never seen."""
        return self.beginnings.variety.take(self.beginnings.trie.walk(words))


def successor_variety(words: Words) -> Variety:
    """The table for some distinct words, none of them empty."""
    trie = Trie()
    by_letter = _add_words(words, trie)
    lengths = np.zeros(trie.size, np.int32)
    lengths[by_letter] = np.arange(1, len(by_letter) + 1) - np.repeat(words.bounds[:-1], np.diff(words.bounds))
    seen = _sums(by_letter, None, trie.size).astype(np.int32)
    seen[ROOT] = len(words.bounds) - 1
    ends = np.zeros(trie.size, np.int32)
    ends[by_letter[words.bounds[1:] - 1]] = 1

    run_trie = Trie()
    nodes = np.arange(trie.size, dtype=np.int32)
    own = Beginnings(trie.parents, trie.letters, lengths, by_letter, nodes, nodes[:0]).with_runs(run_trie.add)
    return Variety(Contexts.of(trie, lengths, seen, ends), _runs(run_trie, own, seen, ends), words, own)


def _runs(trie: Trie, own: Beginnings, seen: Ints32, ends: Ints32) -> Contexts:
    """A run occurs wherever a beginning that ends with it does."""
    run_lengths, run_seen, run_ends = np.zeros((3, trie.size), np.int32)
    whole_words = np.flatnonzero(ends)
    sights = seen.astype(np.float64)
    for length in range(1, LONGEST_RUN + 2):
        runs = own.runs[length].astype(np.int64)
        run_lengths[runs] = length
        run_seen += _sums(runs, sights, trie.size)
        run_ends += _sums(runs[whole_words], None, trie.size)
    run_seen[UNSEEN] = run_ends[UNSEEN] = 0
    return Contexts.of(trie, run_lengths, run_seen, run_ends)


def _add_words(words: Words, trie: Trie) -> Ints32:
    """For each letter, the node of its word up to and with it. All the words take each step together."""
    lengths = np.diff(words.bounds)
    longest_first = np.argsort(~lengths.astype(np.uint8), kind="stable")
    places = words.bounds[longest_first]
    nodes = np.full(len(places), ROOT, np.int32)
    by_letter = np.empty(len(words.letters), np.int32)
    for left in (len(lengths) - np.cumsum(np.bincount(lengths)))[:-1].tolist():
        places = places[:left]
        nodes = trie.add(nodes[:left], words.letters.take(places))
        by_letter[places] = nodes
        places += 1
    return by_letter


def _sums(groups: Ints | Ints32, values: NDArray[Any] | None, size: int = 0) -> Ints:
    """For each group: the sum of its values, or else how many it has. Floats hold such whole numbers exactly."""
    return np.bincount(groups, values, size).astype(np.int64, copy=False)


def _times_log(counts: Ints32) -> Ints:
    wide = counts.astype(np.int64)
    return wide * log2_each(np.maximum(1, wide))
