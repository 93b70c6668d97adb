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
from .words import MOST_LETTERS, Words

LONGEST_RUN = 3


class Beginnings(NamedTuple):
    """The beginnings of some words, as a tree. Numbers 0 and 1 are UNSEEN and the ROOT, as in a trie."""

    parents: Ints32
    letters: Ints32  # the last letter of each
    lengths: Ints32
    by_letter: Ints32  # for each letter of the words, the beginning that it ends
    nodes: Ints32  # in a table's trie of beginnings
    runs: Ints32  # [k, beginning]: the node of its last k letters in the table's trie of runs

    def tails(self, step: Step, longest: int) -> Iterator[Ints32]:
        """Yield the nodes in some trie of each beginning's last letter, its last two, and so on up to `longest`.

        `step` is that trie's `find` or `add`. A beginning with too few letters gets UNSEEN.
        """
        nodes = np.full(len(self.parents), ROOT, np.int32)
        nodes[UNSEEN] = UNSEEN
        for _ in range(longest):
            nodes = step(nodes.take(self.parents), self.letters)
            yield nodes

    def with_runs(self, step: Step) -> "Beginnings":
        """Return a copy with `runs` filled in. They go one letter past the longest run, to show what follows it."""
        no_letters = np.full(len(self.parents), UNSEEN, np.int32)
        return self._replace(runs=np.stack([no_letters, *self.tails(step, LONGEST_RUN + 1)]))


class Contexts(NamedTuple):
    """What follows each context in a trie. Each array is by node, and entropies are bits in fixed point."""

    trie: Trie
    seen: Ints32  # how often the context occurs
    ends: Ints32  # how often the word ends there
    variety: Ints32  # how many different things follow: letters, and the end of the word
    entropy: Ints32  # of what follows
    excess: Ints32  # that, less the mean for contexts of its length; 0 for one that was seen once

    @staticmethod
    def of(trie: Trie, lengths: Ints32, seen: Ints32, ends: Ints32) -> "Contexts":
        children = _counts(trie.parents, trie.size)
        variety = children + (ends > 0)
        variety[UNSEEN] = 0

        # Where things follow n1, n2, ... times, and N times in all, the entropy is log N - sum(n log n) / N.
        rows = np.flatnonzero(seen > 1)  # the others have no entropy
        totals = seen[rows].astype(np.int64)
        n_log_n = _sums(trie.parents, _times_log(seen), trie.size)[rows] + _times_log(ends[rows])
        entropy = np.zeros(trie.size, np.int32)
        entropy[rows] = log2_each(totals) - n_log_n // totals

        totals_by_length = _sums(lengths[rows], totals)
        mean_by_length = _sums(lengths[rows], totals * entropy[rows]) // np.maximum(1, totals_by_length)
        excess = np.zeros(trie.size, np.int32)
        excess[rows] = entropy[rows] - mean_by_length[lengths[rows]]
        return Contexts(trie, seen, ends, variety.astype(np.int32), entropy, excess)


class Variety(NamedTuple):
    """The table of what follows each beginning and each run in some words."""

    beginnings: Contexts
    runs: Contexts
    words: Words  # that it learnt from
    own: Beginnings  # of those words

    def beginnings_of(self, words: Words) -> Beginnings:
        """Return the beginnings of any words. Only the table's own words share theirs: others get one a letter."""
        if words is self.words:
            return self.own
        by_letter = np.arange(len(words.letters), dtype=np.int32) + ROOT + 1
        parents = np.where(words.is_inside, by_letter - 1, ROOT)
        lengths = _letters_so_far(words)
        nodes = self.beginnings.trie.walk(words)

        def after_the_root(values: Ints | Ints32, at_the_root: int) -> Ints32:
            at_unseen = 0
            return np.concatenate([[at_unseen, at_the_root], values], dtype=np.int32, casting="unsafe")

        return Beginnings(
            parents=after_the_root(parents, UNSEEN),
            letters=after_the_root(words.letters, 0),
            lengths=after_the_root(lengths, 0),
            by_letter=by_letter,
            nodes=after_the_root(nodes, ROOT),
            runs=np.empty(0, np.int32),
        ).with_runs(self.runs.trie.find)

    def has(self, words: Words) -> Flags:
        """Return whether each word is one that the table learnt from. None may be empty."""
        if words is self.words:
            return np.ones(words.size, np.bool_)
        last_letters = words.bounds[1:] - 1
        whole_words = self.beginnings.trie.walk(words)[last_letters]
        return self.beginnings.ends.take(whole_words) > 0

    def after_each_letter(self, words: Words) -> Ints32:
        """Return for each letter the variety after the beginning that it ends; 0 if that was never seen."""
        return self.beginnings.variety.take(self.beginnings.trie.walk(words))


def successor_variety(words: Words) -> Variety:
    """Build the table for some distinct words, none of them empty."""
    trie = Trie()
    by_letter = _add_words(words, trie)
    lengths = np.zeros(trie.size, np.int32)
    lengths[by_letter] = _letters_so_far(words)
    seen = _counts(by_letter, trie.size).astype(np.int32)
    seen[ROOT] = words.size
    ends = np.zeros(trie.size, np.int32)
    last_letters = words.bounds[1:] - 1
    ends[by_letter[last_letters]] = 1

    run_trie = Trie()
    nodes = np.arange(trie.size, dtype=np.int32)
    own = Beginnings(trie.parents, trie.letters, lengths, by_letter, nodes, runs=np.empty(0, np.int32))
    own = own.with_runs(run_trie.add)
    beginnings = Contexts.of(trie, lengths, seen, ends)
    runs = _run_contexts(run_trie, own, seen, ends)
    return Variety(beginnings, runs, words, own)


def _letters_so_far(words: Words) -> Ints:
    """Return for each letter the length of its word up to and with it."""
    word_starts = np.repeat(words.bounds[:-1], words.lengths)
    return np.arange(1, len(words.letters) + 1) - word_starts


def _run_contexts(trie: Trie, own: Beginnings, seen: Ints32, ends: Ints32) -> Contexts:
    """Count the runs from the counts of the beginnings: a run occurs wherever a beginning that ends with it does."""
    run_lengths, run_seen, run_ends = np.zeros((3, trie.size), np.int32)
    whole_words = np.flatnonzero(ends)
    seen_as_floats = seen.astype(np.float64)  # which `_sums` would otherwise do each time
    for length in range(1, LONGEST_RUN + 2):
        runs = own.runs[length].astype(np.int64)
        run_lengths[runs] = length
        run_seen += _sums(runs, seen_as_floats, trie.size)
        run_ends += _counts(runs[whole_words], trie.size)
    run_seen[UNSEEN] = 0
    run_ends[UNSEEN] = 0
    return Contexts.of(trie, run_lengths, run_seen, run_ends)


def _add_words(words: Words, trie: Trie) -> Ints32:
    """Add words to a trie, and return for each letter the node of its word up to and with it.

    All the words take each step together. The longest come first, so those that have ended are dropped from the back.
    """
    lengths = words.lengths
    longest_first = np.argsort((MOST_LETTERS - lengths).astype(np.uint8), kind="stable")  # numpy sorts bytes by radix
    longer_than = words.size - np.cumsum(np.bincount(lengths))  # for each length, how many words are longer
    places = words.bounds[longest_first]
    nodes = np.full(len(places), ROOT, np.int32)
    by_letter = np.empty(len(words.letters), np.int32)
    for unfinished in longer_than[:-1].tolist():
        places = places[:unfinished]
        nodes = trie.add(nodes[:unfinished], words.letters.take(places))
        by_letter[places] = nodes
        places += 1
    return by_letter


def _counts(groups: Ints | Ints32, size: int) -> Ints:
    """Return how many members each of `size` groups has."""
    return np.bincount(groups, minlength=size).astype(np.int64, copy=False)


def _sums(groups: Ints | Ints32, values: NDArray[Any], size: int = 0) -> Ints:
    """Return the sum of each group's values. Numpy adds them as floats, which hold such whole numbers exactly."""
    return np.bincount(groups, weights=values, minlength=size).astype(np.int64)


def _times_log(counts: Ints32) -> Ints:
    """Return n log n for each count n."""
    wide = counts.astype(np.int64)
    return wide * log2_each(np.maximum(1, wide))
