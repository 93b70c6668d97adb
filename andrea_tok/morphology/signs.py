"""The signs of a morpheme boundary that the varieties give at each place in a word, seen before or not."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..native.arrays import Ints, Ints32
from ..native.fixed_point import ONE, log2
from ..native.jit import helper, kernel, number
from ..native.threads import thread_map
from .variety import (
    ANYWHERE,
    ATTACHED,
    BEGINNING,
    ENDS,
    ENTROPY,
    LONGEST_LOCAL,
    SEEN,
    SHORTEST_STEM,
    UNSEEN,
    VARIETY,
    Variety,
    child,
    successor_variety,
)
from .words import MOST_LETTERS, Words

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
_SIGNS = len(SIGNS)
_WORD_LENGTH, _RUN, _RUN_LENGTH = range(3)  # the rows that `_find_contexts` fills
_ENOUGH = 8  # sights of a run of letters; with fewer, a shorter run speaks for it
_SMOOTHING = 3  # added to the divisor of a share, so that one sight does not make it 100%
_LONGEST_WORD = 10


class _Scratch(NamedTuple):
    found: Ints  # as `_find_contexts` fills it
    signs: Ints


class Tables(NamedTuple):
    """Successor and predecessor variety of one set of words."""

    forward: Variety
    backward: Variety

    @staticmethod
    def of(words: Words, most_nodes: int, threads: int) -> "Tables":
        build = partial(successor_variety, most_nodes=most_nodes)
        return Tables(*thread_map(build, [words, words.reversed()], min(2, threads)))

    def weigh(self, words: Words, weights: Ints, threads: int) -> tuple[Ints32, Ints32]:
        """For a cut before each letter: the weighted sums of its signs, and the nodes of the word's two parts.

        `weights` is [sum, direction, sign], in fixed point. Before a word's first letter, all is 0.
        """

        def one_way(side: int) -> tuple[Ints32, Ints32]:
            sums, parts = (
                np.zeros((len(weights), len(words.letters) + 1), np.int32),
                np.zeros(len(words.letters) + 1, np.int32),
            )
            scratch = _Scratch(np.empty((3, MOST_LETTERS), np.int64), np.empty(len(SIGNS), np.int64))
            _weigh_signs(words.reversed() if side else words, self[side], weights[:, side].copy(), scratch, sums, parts)
            return sums, parts

        (forward, beginnings), (backward, endings) = thread_map(one_way, (0, 1), min(2, threads))
        return (forward + backward[:, ::-1])[:, :-1] // ONE, np.stack([beginnings[:-1], endings[:0:-1]])


@helper
def _find_contexts(letters: Ints32, table: Variety, found: Ints) -> None:
    """For each cut in one word: the longest word that ends there, and its local context with its length."""
    for cut in range(len(letters)):
        found[_WORD_LENGTH, cut] = found[_RUN, cut] = found[_RUN_LENGTH, cut] = 0
    for start in range(len(letters) - 2, -1, -1):  # backwards, so that longer contexts replace shorter ones
        word, run, cut = number(BEGINNING), number(ANYWHERE), start + 1
        while cut < len(letters) and (word != UNSEEN or cut - start <= LONGEST_LOCAL):
            word = child(table, word, number(letters[cut - 1]))
            if cut - start > SHORTEST_STEM and table.nodes[word, ENDS]:
                found[_WORD_LENGTH, cut] = cut - start
            if cut - start <= LONGEST_LOCAL:
                run = child(table, run, number(letters[cut - 1]))
                if table.nodes[run, SEEN] >= _ENOUGH:
                    found[_RUN, cut], found[_RUN_LENGTH, cut] = run, cut - start
            cut += 1


@helper
def _surprise(nodes: Ints32, context: int, longer: int) -> int:
    return log2(1 + nodes[context, SEEN]) - log2(1 + nodes[longer, SEEN])


@kernel
def _weigh_signs(words: Words, table: Variety, weights: Ints, scratch: _Scratch, sums: Ints32, parts: Ints32) -> None:
    (_, nodes, means), (found, signs) = table, scratch
    for word in range(len(words.bounds) - 1):
        start, stop = words.bounds[word], words.bounds[word + 1]
        letters = words.letters[start:stop]
        _find_contexts(letters, table, found)
        node = following = number(BEGINNING)
        for cut in range(len(letters)):
            earlier, node = nodes[node, ENTROPY], following
            following = child(table, node, number(letters[cut]))
            if cut == 0:
                continue
            for sign in range(_SIGNS):
                signs[sign] = 0
            signs[_WORD] = ONE * min(found[_WORD_LENGTH, cut], _LONGEST_WORD)
            signs[_SURPRISE] = _surprise(nodes, node, following)
            if cut == 1:
                signs[_EDGE] = ONE
            else:
                signs[_RISE] = max(0, nodes[node, ENTROPY] - earlier)
            if nodes[node, SEEN] > 1:
                signs[_EXCESS] = nodes[node, ENTROPY] - means[BEGINNING, cut]
                signs[_VARIETY] = log2(number(nodes[node, VARIETY]))
            if nodes[node, ATTACHED]:
                signs[_PRODUCTIVE] = ONE * nodes[node, ATTACHED] // (nodes[node, SEEN] + _SMOOTHING)
                signs[_ATTACHED] = log2(1 + nodes[node, ATTACHED])
            run = found[_RUN, cut]
            if run:
                signs[_LOCAL_SURPRISE] = _surprise(nodes, run, child(table, run, number(letters[cut])))
                signs[_LOCAL_EXCESS] = nodes[run, ENTROPY] - means[ANYWHERE, found[_RUN_LENGTH, cut]]
                signs[_LOCAL_END] = int(np.sqrt(ONE * ONE * nodes[run, ENDS] // (nodes[run, SEEN] + _SMOOTHING)))
            parts[start + cut] = node
            for row in range(len(weights)):
                total = 0
                for sign in range(_SIGNS):
                    total += weights[row, sign] * signs[sign]
                sums[row, start + cut] = total
