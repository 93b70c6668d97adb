"""The ids of rank merging, found without merging: in linear time, and with no memory but the output.

Some tokens are what merging gives just if each two neighbours, merged alone, come out as those two. So take the
longest token that stays apart from the one before, and step back where there is none. No place is reached twice, since
the text before it has only one such spelling. The idea is that of GitHub's `bpe` crate; here ranks may be in any order.
"""

from bisect import bisect
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, Ints32
from ..native.jit import helper, inline, method, number, unsigned
from ..native.keys import MIX_1, MIX_2
from ..vocabulary.entries import BYTES, Vocabulary
from ..vocabulary.merges import NEVER, joins
from .trie import COST, NODE, TOKEN, build_trie, child_of

_ID_BITS = 20
_SIEVE = 4  # words
_EMPTY, _HASH_SHIFT, _MOST_PUSHES = -1, 36, 100
_WHOLE_ONLY, _MERGEABLE = 1, 2  # a token's COST in the trie: whether merging its bytes ever gives it
_LENGTH, _SHORTER, _FIRSTS, _LASTS, _COLUMNS = range(5)  # of a token; _SHORTER is its longest mergeable beginning


@inline
def _joined(pairs: Ints, left: int, right: int) -> int:
    """The rank that merging would join two tokens at. It is in one of two slots, so nothing here branches."""
    key = number(left) << _ID_BITS | right
    one = pairs[unsigned((key * MIX_1 >> _HASH_SHIFT) & (len(pairs) - 1))]
    other = pairs[unsigned((key * MIX_2 >> _HASH_SHIFT) & (len(pairs) - 1))]
    entry = one if one >> _ID_BITS == key else other
    return number(entry & ((1 << _ID_BITS) - 1)) if entry >> _ID_BITS == key else NEVER


@inline
def _stay_apart(model: "RankMerge", left: int, right: int) -> bool:
    """Replay the joint as both tokens grow. A join across it wins if a later rank is waited for on both sides."""
    shared, after, before = 0, 2 * _SIEVE * left, 2 * _SIEVE * right + _SIEVE
    for word in range(_SIEVE):
        shared |= model.sieves[unsigned(after + word)] & model.sieves[unsigned(before + word)]
    if not shared:
        return True
    phases = model.phases
    i = unsigned(model.tokens[unsigned(_COLUMNS * left + _LASTS)])
    j = unsigned(model.tokens[unsigned(_COLUMNS * right + _FIRSTS)])
    one, two = unsigned(1), unsigned(2)
    while True:
        across, left_ends, right_ends = _joined(model.pairs, phases[i], phases[j]), phases[i + one], phases[j + one]
        if across < left_ends and across <= right_ends:
            return False
        if left_ends == right_ends == NEVER:
            return True
        i, j = i + two * unsigned(left_ends <= right_ends), j + two * unsigned(left_ends > right_ends)


@inline
def _longest(trie: Ints32, data: Bytes, start: int, end: int, is_chunk: bool) -> int:
    """The longest token from `start` on that merging can give or, if `is_chunk`, that reaches `end`."""
    token = node = number(data[unsigned(start)])
    for at in range(start + 1, end):
        node = child_of(trie, node, data[unsigned(at)])
        if node < 0:
            return token
        token = (
            number(trie[unsigned(NODE * node + TOKEN)]) if trie[unsigned(NODE * node + COST)] == _MERGEABLE else token
        )
    return number(trie[NODE * node + TOKEN]) if is_chunk and trie[NODE * node + COST] else token


@helper
def _spell(data: Bytes, start: int, end: int, model: "RankMerge", out: Ids, first: int) -> int:
    tokens, at, to = model.tokens, start, first
    while at < end:
        token = _longest(model.trie, data, at, end, at == start)
        while to > first and not _stay_apart(model, number(out[unsigned(to - 1)]), token):
            while token < BYTES:
                to -= 1
                token = number(out[to])
                at -= tokens[_COLUMNS * token + _LENGTH]
            token = number(tokens[unsigned(_COLUMNS * token + _SHORTER)])
        out[unsigned(to)] = token
        at, to = at + tokens[unsigned(_COLUMNS * token + _LENGTH)], to + 1
    return to - first


def _phases(piece: bytes, ranks: dict[bytes, int]) -> tuple[list[int], list[int]] | None:
    """What stands at the start of a token as it is merged, and what at its end; None if merging never gives it.

    Each is a run of pairs: a token, and the highest rank that is joined until it has been replaced.
    """
    firsts, lasts = [piece[0], 0], [piece[-1], 0]
    steps = list(joins(piece, ranks))
    for rank, start, stop in steps:
        for edge, is_replaced in ((firsts, start == 0), (lasts, stop == len(piece))):
            edge[-1] = max(edge[-1], rank)
            edge += (rank, 0) if is_replaced else ()
    firsts[-1] = lasts[-1] = NEVER
    return (firsts, lasts) if len(steps) == len(piece) - 1 else None


def _pair_table(mergeable: Iterable[tuple[list[int], list[int]]]) -> Ints:
    """A hash table of two ids and their joined rank, packed in a word. Only one pair ever makes a given token."""
    found = [(firsts[-4] << _ID_BITS | lasts[-4], firsts[-2]) for firsts, lasts in mergeable if len(firsts) > 2]
    size = 4 << len(found).bit_length()
    while (table := _cuckoo_table([key << _ID_BITS | rank for key, rank in found], size)) is None:
        size *= 2
    return np.array(table, np.int64)


def _cuckoo_table(entries: list[int], size: int) -> list[int] | None:
    """Each entry in one of its two slots, where it may push another to that one's other slot. None if that loops."""
    table = [_EMPTY] * size
    for entry in entries:
        slot = -1
        for _ in range(_MOST_PUSHES):
            one, other = (((entry >> _ID_BITS) * mix >> _HASH_SHIFT) % size for mix in (MIX_1, MIX_2))
            slot = other if slot == one else one
            entry, table[slot] = table[slot], entry
            if entry == _EMPTY:
                break
        else:
            return None
    return table


def _sieves(entries: int, mergeable: list[tuple[list[int], list[int]]]) -> Ints:
    """For each side of each token, a bit for each rank that could join across it. Most neighbours share none."""
    as_left, as_right = ([[(-1, 0)] for _ in range(entries)] for _ in range(2))  # ranks, with their bits so far
    for firsts, lasts in mergeable:
        if len(firsts) > 2:
            for joined in (as_left[firsts[-4]], as_right[lasts[-4]]):
                joined.append((firsts[-2], joined[-1][1] | 1 << firsts[-2] % (64 * _SIEVE)))
    sieves = [0] * 2 * entries
    for firsts, lasts in mergeable:
        for side, (edge, by_token) in enumerate(((lasts, as_left), (firsts, as_right))):
            for token, ends in zip(edge[::2], edge[1::2], strict=True):
                sieves[2 * edge[-2] + side] |= by_token[token][bisect(by_token[token], (ends + 1,)) - 1][1]
    return np.frombuffer(bytearray().join(bits.to_bytes(8 * _SIEVE, "little") for bits in sieves), np.int64)


class RankMerge(NamedTuple):
    """A `ChunkModel` that gives the ids of `vocabulary.merges`."""

    trie: Ints32
    tokens: Ints32
    phases: Ints32
    pairs: Ints
    sieves: Ints

    @staticmethod
    def of(vocabulary: Vocabulary) -> "RankMerge":
        ranks, pieces = vocabulary.ranks, vocabulary.pieces
        mergeable = {piece: edges for piece in ranks if (edges := _phases(piece, ranks))}
        tokens, phases = np.zeros((len(pieces), _COLUMNS), np.int32), list[int]()
        tokens[:, _LENGTH] = list(map(len, pieces))
        for piece, (firsts, lasts) in mergeable.items():
            shorter = next((ranks[piece[:n]] for n in range(len(piece) - 1, 0, -1) if piece[:n] in mergeable), 0)
            tokens[ranks[piece], _SHORTER:] = shorter, len(phases), len(phases) + len(firsts)
            phases += firsts + lasts
        trie = build_trie(pieces, [_MERGEABLE if piece in mergeable else _WHOLE_ONLY for piece in pieces])
        return RankMerge(
            trie,
            tokens.ravel(),
            np.array(phases, np.int32),
            _pair_table(mergeable.values()),
            _sieves(len(pieces), list(mergeable.values())),
        )

    @method
    def spell(self, data: Bytes, at: int, end: int, scratch: Ints, out: Ids, to: int) -> int:
        return _spell(data, at, end, self, out, to)
