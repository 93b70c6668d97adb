"""How many tokens each chunk takes under a new vocabulary."""

from functools import partial

import numpy as np

from ..encoding.encoder import Encoder
from ..encoding.trie import COST, NODE_FIELDS, TOKEN, build_trie, child_of
from ..native.arrays import Bytes, Ints, Ints32
from ..native.jit import helper, kernel, number, unsigned
from ..native.strings import Strings
from ..native.threads import shared_map
from ..vocabulary.entries import RANK_MERGE, Vocabulary
from ..vocabulary.merges import NO_RANK

_CHUNKS_AT_ONCE = 20_000


def token_counts(vocabulary: Vocabulary, chunks: Strings, threads: int) -> Ints:
    """Return the number of tokens in each chunk."""
    if vocabulary.encoder == RANK_MERGE:
        # The tables of the quick encoder take longer to build than it takes to merge every chunk plainly.
        costs = [1] * len(vocabulary.pieces)  # a cost above 0 marks the nodes that are tokens
        count = partial(_merged_counts, build_trie(vocabulary.pieces, costs))
    else:
        count = partial(_cheapest_path_counts, Encoder(vocabulary))
    parts = (chunks.span(first, first + _CHUNKS_AT_ONCE) for first in range(0, chunks.size, _CHUNKS_AT_ONCE))
    return np.concatenate(shared_map(count, parts, threads))


def _cheapest_path_counts(encoder: Encoder, chunks: Strings) -> Ints:
    _, bounds = encoder.spell(chunks)
    return np.diff(bounds)


def _merged_counts(trie: Ints32, chunks: Strings) -> Ints:
    counts = np.empty(chunks.size, np.int64)
    cuts = np.empty(chunks.lengths.max() + 1, np.int64)
    ranks = np.empty_like(cuts)
    _count_merged(trie, chunks, cuts, ranks, counts)
    return counts


@helper
def _rank(trie: Ints32, data: Bytes, start: int, stop: int) -> int:
    """Return the rank of the token data[start:stop], or NO_RANK if there is none."""
    node = number(data[unsigned(start)])
    for at in range(start + 1, stop):
        node = child_of(trie, node, data[unsigned(at)])
        if node < 0:
            return NO_RANK
    return number(trie[unsigned(NODE_FIELDS * node + TOKEN)]) if trie[unsigned(NODE_FIELDS * node + COST)] else NO_RANK


@kernel
def _count_merged(trie: Ints32, chunks: Strings, cuts: Ints, ranks: Ints, counts: Ints) -> None:
    """Merge each chunk, and write its number of tokens to `counts`.

    Token i of a chunk lies between cuts[i] and cuts[i + 1]. Joining it with the next would give ranks[i].
    """
    for chunk in range(len(counts)):
        start = chunks.bounds[chunk]
        tokens = chunks.bounds[chunk + 1] - start
        if _rank(trie, chunks.data, start, start + tokens) != NO_RANK:
            tokens = 1
        for i in range(tokens + 1):
            cuts[i] = start + i
        first = 0  # ranks[first:stop] are out of date
        stop = tokens - 1
        while tokens > 1:
            for i in range(first, stop):
                ranks[i] = _rank(trie, chunks.data, cuts[i], cuts[i + 2])
            best = 0
            for i in range(1, tokens - 1):
                best = i if ranks[i] < ranks[best] else best
            if ranks[best] == NO_RANK:
                break
            tokens -= 1
            for i in range(best + 1, tokens + 1):
                cuts[i] = cuts[i + 1]
                ranks[i - 1] = ranks[i]
            first = max(0, best - 1)
            stop = min(best + 1, tokens - 1)
        counts[chunk] = tokens
