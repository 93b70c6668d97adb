"""Searching for a text that makes another tool's tokenizer give a token."""

import random
from collections.abc import Callable

import numpy as np

from ..native.arrays import Flags, Ids, Ints
from ..native.strings import Strings

_STEMS = ("q", "x", "0", "ж", "ω", "!", "1", "z", "ß", "a", "ก", "-")  # few tokens go on from these
_PROBES = (2, 30, 400)  # for each segment not yet reached, round by round
_CONTEXTS = [
    *((before, after) for after in ("", " ", "x") for before in ("", " ", "x ")),
    *((stem, "") for stem in _STEMS),
    ("", "\n"),
    ("\n", ""),
]


def search(encode: Callable[[Strings], tuple[Ids, Ints]], pieces: list[bytes], tokens: Ints) -> Flags:
    """Whether some text gives each token: alone, after a stem, or with its broken characters made whole."""
    produced = np.zeros(len(pieces), np.bool_)
    draw = random.Random(0)
    first = 0
    for stop in _PROBES:
        unreached = [pieces[token] for token in tokens[~produced[tokens]].tolist()]
        probes = {probe for piece in unreached for probe in _probes(piece, range(first, stop), draw)}
        produced[encode(Strings.of(list(probes)))[0]] = True
        first = stop
    return produced[tokens]


def _probes(piece: bytes, numbers: range, draw: random.Random) -> list[bytes]:
    if piece.decode("utf-8", "ignore").encode() == piece:
        contexts = _CONTEXTS[numbers.start : numbers.stop]
        texts = (piece, piece.removeprefix(b" "))  # some tokenizers add the space themselves
        return [before.encode() + text + after.encode() for before, after in contexts for text in texts]
    # The end of a broken character needs only more continuation bytes; a spare one is dropped.
    orphans = len(piece) - len(piece.lstrip(bytes(range(0x80, 0xC0))))
    probes = []
    for _ in numbers:
        top = draw.choice([0x800, 0x10000, 0x10000, 0x20000][max(0, orphans - 1) * 3 // 2 :] or [0x20000])
        head = chr(draw.randrange(top // 16, top)).encode("utf-8", "ignore")[:-orphans] if orphans else b""
        tail = bytes(draw.randrange(0x80, 0xC0) for _ in range(3))
        probes.append((head + piece + tail).decode("utf-8", "ignore").encode())
    return probes
