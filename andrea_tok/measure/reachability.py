"""Searching for a text that makes another tool's tokenizer give a token."""

import random
from collections.abc import Callable

import numpy as np

from ..native.arrays import Flags, Ids, Ints
from ..native.strings import Strings

_STEMS = ("q", "x", "0", "ж", "ω", "!", "1", "z", "ß", "a", "ก", "-")  # few tokens go on from these
_CONTEXTS = [  # what to put before and after a segment, the likeliest first
    *((before, after) for after in ("", " ", "x") for before in ("", " ", "x ")),
    *((stem, "") for stem in _STEMS),
    ("", "\n"),
    ("\n", ""),
]
_PROBES_BY_ROUND = (range(2), range(2, 30), range(30, 400))  # each round tries more, on the segments not yet reached

CONTINUATION_BYTES = bytes(range(0x80, 0xC0))  # in UTF-8, all the bytes of a character but its first
_MOST_CONTINUATIONS = 3
# To make up a character that ends in so many continuation bytes, draw a code point below one of these.
_CODE_POINT_LIMITS = {
    0: [0x800, 0x10000, 0x10000, 0x20000],
    1: [0x800, 0x10000, 0x10000, 0x20000],
    2: [0x10000, 0x10000, 0x20000],
    3: [0x20000],
}
_LIMIT_TO_LOWEST = 16  # a limit over this is about the lowest code point with as many bytes


def search(encode: Callable[[Strings], tuple[Ids, Ints]], pieces: list[bytes], tokens: Ints) -> Flags:
    """For each token, whether some text gives it: alone, after a stem, or with its broken characters made whole."""
    is_reached = np.zeros(len(pieces), np.bool_)
    draw = random.Random(0)
    for numbers in _PROBES_BY_ROUND:
        probes = set()
        for token in tokens[~is_reached[tokens]].tolist():
            piece = pieces[token]
            if _only_whole_characters(piece) == piece:
                probes.update(_in_contexts(piece, numbers))
            else:
                probes.update(_made_whole(piece, draw) for _ in numbers)
        ids, _ = encode(Strings.of(list(probes)))
        is_reached[ids] = True
    return is_reached[tokens]


def _only_whole_characters(data: bytes) -> bytes:
    return data.decode("utf-8", "ignore").encode()


def _in_contexts(piece: bytes, numbers: range) -> list[bytes]:
    contexts = _CONTEXTS[numbers.start : numbers.stop]
    texts = (piece, piece.removeprefix(b" "))  # some tokenizers add the space themselves
    return [before.encode() + text + after.encode() for before, after in contexts for text in texts]


def _made_whole(piece: bytes, draw: random.Random) -> bytes:
    """The piece between random bytes that complete its first and last characters."""
    orphans = len(piece) - len(piece.lstrip(CONTINUATION_BYTES))  # bytes at the start that lack a character's head
    limit = draw.choice(_CODE_POINT_LIMITS[min(orphans, _MOST_CONTINUATIONS)])
    head = b""
    if orphans:
        character = chr(draw.randrange(limit // _LIMIT_TO_LOWEST, limit))
        head = character.encode("utf-8", "ignore")[:-orphans]
    tail = bytes(draw.choice(CONTINUATION_BYTES) for _ in range(_MOST_CONTINUATIONS))  # spare ones are dropped below
    return _only_whole_characters(head + piece + tail)
