"""How many tokens each chunk takes under a new vocabulary."""

from functools import partial

import numpy as np

from ..encoding.encoder import Encoder
from ..encoding.trie import COST, NODE, TOKEN, build_trie, child_of
from ..native.arrays import Bytes, Ints, Ints32
from ..native.jit import helper, kernel, number, unsigned
from ..native.strings import Strings
from ..native.threads import shared_map
from ..vocabulary.entries import RANK_MERGE, Vocabulary
from ..vocabulary.merges import NEVER

_CHUNKS_AT_ONCE = 20_000


def token_counts(vocabulary: Vocabulary, chunks: Strings, threads: int) -> Ints:
    """The tables of the quick rank-merging encoder take longer to build than it takes to merge every chunk plainly."""
    if vocabulary.encoder == RANK_MERGE:
        count = partial(_merged_counts, build_trie(vocabulary.pieces, [1] * len(vocabulary.pieces)))
    else:
        count = partial(_spelt_counts, Encoder(vocabulary))
    parts = (chunks.span(first, first + _CHUNKS_AT_ONCE) for first in range(0, chunks.size, _CHUNKS_AT_ONCE))
    return np.concatenate(shared_map(count, parts, threads))


def _spelt_counts(encoder: Encoder, chunks: Strings) -> Ints:
    return np.diff(encoder.spell(chunks)[1])


def _merged_counts(trie: Ints32, chunks: Strings) -> Ints:
    counts = chunks.lengths
    cuts, ranks = np.empty((2, counts.max() + 1), np.int64)
    _count_merged(trie, chunks, cuts, ranks, counts)
    return counts


@helper
def _rank(trie: Ints32, data: Bytes, start: int, stop: int) -> int:
    node = number(data[unsigned(start)])
    for at in range(start + 1, stop):
        node = child_of(trie, node, data[unsigned(at)])
        if node < 0:
            return NEVER
    return number(trie[unsigned(NODE * node + TOKEN)]) if trie[unsigned(NODE * node + COST)] else NEVER


@kernel
def _count_merged(trie: Ints32, chunks: Strings, cuts: Ints, ranks: Ints, counts: Ints) -> None:
    """Token i of a chunk lies between cuts[i] and cuts[i + 1]. Joining it with the next would give ranks[i]."""
    for chunk in range(len(counts)):
        start = chunks.bounds[chunk]
        tokens = chunks.bounds[chunk + 1] - start
        if _rank(trie, chunks.data, start, start + tokens) != NEVER:
            tokens = 1
        for i in range(tokens + 1):
            cuts[i] = start + i
        first, stop = 0, tokens - 1  # the ranks that are out of date
        while tokens > 1:
            for i in range(first, stop):
                ranks[i] = _rank(trie, chunks.data, cuts[i], cuts[i + 2])
            best = 0
            for i in range(1, tokens - 1):
                best = i if ranks[i] < ranks[best] else best
            if ranks[best] == NEVER:
                break
            tokens -= 1
            for i in range(best + 1, tokens + 1):
                cuts[i] = cuts[i + 1]
                ranks[i - 1] = ranks[i]
            first, stop = max(0, best - 1), min(best + 1, tokens - 1)
        counts[chunk] = tokens
