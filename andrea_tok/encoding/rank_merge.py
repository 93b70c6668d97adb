"""The ids of rank merging, found without merging: in linear time, and with no memory but the output.

Some tokens are what merging gives just if each two neighbours, merged alone, come out as those two. So take the
longest token that stays apart from the one before, and step back where there is none. No place is reached twice, since
the text before it has only one such spelling. The idea is that of GitHub's `bpe` crate; here ranks may be in any order.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, Ints32
from ..native.intrinsics import WORD_BITS, WORD_BYTES
from ..native.jit import helper, inline, method, number, unsigned
from ..vocabulary.entries import BYTES, Vocabulary
from ..vocabulary.merges import NO_RANK
from .merge_history import Edge, History, Merge, edge_sieves, history_of, last_merges
from .pair_table import joined_rank, pair_table
from .trie import COST, NO_NODE, NODE_FIELDS, TOKEN, build_trie, child_of

# A token's COST in the trie says whether merging its bytes ever gives it. If not, it can only be a whole chunk.
_WHOLE_ONLY = 1
_MERGEABLE = 2

# The columns of `RankMerge.tokens`.
_LENGTH = 0
_SHORTER = 1  # the longest mergeable token that it begins with
_START_EDGE = 2  # the index in `RankMerge.edges` of what stands at its start
_END_EDGE = 3
_COLUMNS = 4

# An edge is a run of steps. Each has a token that stands there, and the rank until which it does.
_UNTIL = 1
_STEP = 2

_SIEVE_WORDS = 4
_SIEVES_PER_TOKEN = 2  # that of its end, then that of its start


class RankMerge(NamedTuple):
    """A `ChunkModel` that gives the ids of `vocabulary.merges`."""

    trie: Ints32
    tokens: Ints32  # _COLUMNS numbers for each
    edges: Ints32  # of all the tokens' histories, end to end
    pairs: Ints  # a `pair_table`
    sieves: Ints

    @staticmethod
    def of(vocabulary: Vocabulary) -> "RankMerge":
        ranks = vocabulary.ranks
        pieces = vocabulary.pieces
        histories: dict[bytes, History] = {}  # of the mergeable tokens
        for piece in ranks:
            if history := history_of(piece, ranks):
                histories[piece] = history

        tokens = np.zeros((len(pieces), _COLUMNS), np.int32)
        tokens[:, _LENGTH] = list(map(len, pieces))
        edges: list[int] = []
        for piece, history in histories.items():
            token = ranks[piece]
            if len(piece) > 1:
                tokens[token, _SHORTER] = ranks[_longest_beginning(piece, histories)]
            tokens[token, _START_EDGE] = _append_edge(edges, history.start)
            tokens[token, _END_EDGE] = _append_edge(edges, history.end)

        merges = last_merges(histories.values())
        return RankMerge(
            trie=build_trie(pieces, [_MERGEABLE if piece in histories else _WHOLE_ONLY for piece in pieces]),
            tokens=tokens.ravel(),
            edges=np.array(edges, np.int32),
            pairs=pair_table(merges),
            sieves=_sieves(histories.values(), merges, len(pieces)),
        )

    @method
    def spell(self, data: Bytes, at: int, end: int, scratch: Ints, out: Ids, to: int) -> int:
        return _spell(data, at, end, self, out, to)


def _longest_beginning(piece: bytes, among: Collection[bytes]) -> bytes:
    """Return the longest beginning of a piece, short of all of it, that is among some others. Its first byte is."""
    beginning = piece[:-1]
    while beginning not in among:
        beginning = beginning[:-1]
    return beginning


def _append_edge(edges: list[int], edge: Edge) -> int:
    """Append an edge's steps, and return where they start."""
    start = len(edges)
    for step in zip(edge.tokens, edge.until, strict=True):
        edges.extend(step)
    return start


def _sieves(histories: Collection[History], merges: Sequence[Merge], vocab_size: int) -> Ints:
    bits = _SIEVE_WORDS * WORD_BITS
    lefts = [(merge.left, merge.rank) for merge in merges]
    rights = [(merge.right, merge.rank) for merge in merges]
    at_ends = edge_sieves([history.end for history in histories], lefts, vocab_size, bits)
    at_starts = edge_sieves([history.start for history in histories], rights, vocab_size, bits)
    packed = bytearray()
    for both in zip(at_ends, at_starts, strict=True):
        for sieve in both:
            packed += sieve.to_bytes(_SIEVE_WORDS * WORD_BYTES, "little")
    return np.frombuffer(packed, np.int64)


@helper
def _spell(data: Bytes, start: int, end: int, model: RankMerge, out: Ids, first: int) -> int:
    """Write the ids of the chunk data[start:end] at out[first:], and return how many there are."""
    tokens = model.tokens
    at = start
    to = first
    while at < end:
        token = _longest_token(model.trie, data, at, end, at == start)
        while to > first and not _stay_apart(model, number(out[unsigned(to - 1)]), token):
            while token < BYTES:  # nothing shorter can stand here, so take back the token before
                to -= 1
                token = number(out[to])
                at -= tokens[_COLUMNS * token + _LENGTH]
            token = number(tokens[unsigned(_COLUMNS * token + _SHORTER)])
        out[unsigned(to)] = token
        at += tokens[unsigned(_COLUMNS * token + _LENGTH)]
        to += 1
    return to - first


@inline
def _longest_token(trie: Ints32, data: Bytes, start: int, end: int, is_whole_chunk: bool) -> int:
    """Return the longest token from `start` on that merging can give. A whole chunk may be any token."""
    node = number(data[unsigned(start)])
    token = node
    for at in range(start + 1, end):
        node = child_of(trie, node, data[unsigned(at)])
        if node == NO_NODE:
            return token
        if trie[unsigned(NODE_FIELDS * node + COST)] == _MERGEABLE:
            token = number(trie[unsigned(NODE_FIELDS * node + TOKEN)])
    if is_whole_chunk and trie[NODE_FIELDS * node + COST]:
        return number(trie[NODE_FIELDS * node + TOKEN])
    return token


@inline
def _may_join(sieves: Ints, left: int, right: int) -> bool:
    """Return whether some rank is in the sieves on both sides of a joint. For most neighbours, none is."""
    left_end = _SIEVES_PER_TOKEN * _SIEVE_WORDS * left
    right_start = _SIEVES_PER_TOKEN * _SIEVE_WORDS * right + _SIEVE_WORDS
    shared = 0
    for word in range(_SIEVE_WORDS):
        shared |= sieves[unsigned(left_end + word)] & sieves[unsigned(right_start + word)]
    return shared != 0


@inline
def _stay_apart(model: RankMerge, left: int, right: int) -> bool:
    """Return whether merging the bytes of two tokens gives those two.

    It replays their joint as both grow. A join across it wins if a later rank is waited for on both sides.
    """
    if not _may_join(model.sieves, left, right):
        return True
    edges = model.edges
    on_left = unsigned(model.tokens[unsigned(_COLUMNS * left + _END_EDGE)])
    on_right = unsigned(model.tokens[unsigned(_COLUMNS * right + _START_EDGE)])
    while True:
        across = joined_rank(model.pairs, edges[on_left], edges[on_right])
        left_until = edges[on_left + unsigned(_UNTIL)]
        right_until = edges[on_right + unsigned(_UNTIL)]
        if across < left_until and across <= right_until:  # on a tie, the leftmost join is first
            return False
        if left_until == NO_RANK and right_until == NO_RANK:
            return True
        # The side that is replaced first takes a step. A branch here would often be mispredicted.
        on_left += unsigned(_STEP) * unsigned(left_until <= right_until)
        on_right += unsigned(_STEP) * unsigned(left_until > right_until)
