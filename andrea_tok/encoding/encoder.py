"""Text to ids: scan into chunks, and spell each one or find it in a cache."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, aligned_zeros, as_text, id_type
from ..native.intrinsics import copy_16
from ..native.jit import inline, kernel, number, specialised, unsigned
from ..native.keys import LONG, SCAN_ROOM, SLOT, key_room, prepare
from ..native.strings import Strings
from ..splitting.rules import LONGEST_COUNTED
from ..splitting.scanner import Scanner
from ..vocabulary.entries import NO_BOS, Vocabulary
from .models import MODELS, ChunkModel

CACHE_SLOTS = 1 << 18  # 8 MiB for each thread that encodes
SLACK = 8  # a cached chunk is copied as 16 bytes, which may reach this many ids past the last


class _Workspace(NamedTuple):
    """What one thread needs to encode. A cache slot holds a key, then ids, then their number."""

    scanner: Scanner
    model: ChunkModel
    cache: Ints
    cached_ids: Ids  # the same memory, as ids
    bounds: Ints
    keys: Ints
    scratch: Ints


class Encoder:
    """The kernels' view of a vocabulary. Any number of threads may share it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.dtype = id_type(len(vocabulary.entries))
        self._rule, self._model = vocabulary.rule, MODELS[vocabulary.encoder](vocabulary)
        self._idle: list[_Workspace] = []  # pop and append are atomic, so there is no lock to fork

    def encode(self, data: Bytes, starts: Ints, ends: Ints, bos: int | Ints = NO_BOS) -> tuple[Ids, Ints]:
        """The ids of the texts data[starts[i] : ends[i]], end to end, and the bounds of each one's ids.

        `bos` is the id to put first, for all the texts or for each.
        """
        out = np.empty(len(data) + len(starts) + SLACK, self.dtype)
        bounds = np.empty(len(starts) + 1, np.int64)
        space = self._borrow()
        _encode_texts(data, starts, ends, np.full(len(starts), bos), space, out, bounds)
        self._idle.append(space)
        out.resize(bounds[-1], refcheck=False)
        return out, bounds

    def encode_one(self, text: bytes, bos: int) -> Ids:
        """`encode` for a single text, with the least overhead."""
        out = np.empty(len(text) + 1 + SLACK, self.dtype)
        space = self._borrow()
        tokens = self._encode_text(np.frombuffer(text, np.uint8), 0, len(text), bos, space, out, 0)
        self._idle.append(space)
        out.resize(tokens, refcheck=False)
        return out

    def encode_chunks(self, chunks: Strings) -> tuple[Ids, Ints]:
        """Like `encode`, for strings that are each one chunk and too rare to cache."""
        out = np.empty(len(chunks.data), self.dtype)
        bounds = np.zeros(chunks.size + 1, np.int64)
        _spell_each(chunks, self._model, self._scratch(), out, bounds)
        return out[: bounds[-1]], bounds

    @cached_property
    def _encode_text(self) -> Callable[..., int]:
        space = self._borrow()
        self._idle.append(space)
        return specialised(_encode_text, as_text(b""), 0, 0, 0, space, np.empty(0, self.dtype), 0)

    def _borrow(self) -> _Workspace:
        try:
            return self._idle.pop()
        except IndexError:
            cache = aligned_zeros(SLOT * CACHE_SLOTS)
            arrays = cache, cache.view(self.dtype), np.empty(SCAN_ROOM, np.int64), key_room(), self._scratch()
            return _Workspace(self._rule.scanner, self._model, *arrays)

    def _scratch(self) -> Ints:
        return np.empty(LONGEST_COUNTED + 1, np.int64)


@inline
def _encode_scanned(data: Bytes, found: int, space: _Workspace, out: Ids, to: int) -> int:
    """Write the ids of the chunks in space.bounds at out[to:], and return where they end.

    The two slots of a cache line make a set. A newcomer takes the second, and a hit there swaps it
    into the first, so a stream of rare words cannot push a common one out.
    """
    _, model, cache, cached_ids, bounds, keys, scratch = space
    per_word = 8 // out.itemsize
    room = 2 * per_word - 1
    for i in range(found):
        low, high = keys[unsigned(3 * i)], keys[unsigned(3 * i + 1)]
        first = keys[unsigned(3 * i + 2)] & ~SLOT
        second = first + SLOT
        if (cache[unsigned(first)] ^ low) | (cache[unsigned(first + 1)] ^ high):
            if cache[second] != low or cache[second + 1] != high:
                tokens = model.spell(data, bounds[i], bounds[i + 1], scratch, out, to)
                if high != LONG and tokens <= room:
                    slot = second if cache[first + 1] else first
                    cache[slot], cache[slot + 1] = low, high
                    copy_16(cached_ids, (slot + 2) * per_word, out, to)
                    cached_ids[(slot + 2) * per_word + room] = tokens
                to += tokens
                continue
            for word in range(SLOT):
                cache[first + word], cache[second + word] = cache[second + word], cache[first + word]
        copy_16(out, to, cached_ids, (first + 2) * per_word)
        to += number(cached_ids[unsigned((first + 2) * per_word + room)])
    return to


@kernel
def _encode_text(data: Bytes, at: int, end: int, bos: int, space: _Workspace, out: Ids, to: int) -> int:
    if bos != NO_BOS:
        out[to] = bos
        to += 1
    while at < end:
        found = space.scanner.scan(data, at, end, space.bounds)
        prepare(data, space.bounds, found, space.cache, space.keys)
        to = _encode_scanned(data, found, space, out, to)
        at = space.bounds[found]
    return to


@kernel
def _encode_texts(data: Bytes, starts: Ints, ends: Ints, bos: Ints, space: _Workspace, out: Ids, bounds: Ints) -> None:
    bounds[0] = 0
    for i in range(len(starts)):
        bounds[i + 1] = _encode_text(data, starts[i], ends[i], bos[i], space, out, bounds[i])


@kernel
def _spell_each(chunks: Strings, model: ChunkModel, scratch: Ints, out: Ids, bounds: Ints) -> None:
    for i in range(len(bounds) - 1):
        at, end = chunks.bounds[i], chunks.bounds[i + 1]
        bounds[i + 1] = bounds[i] + model.spell(chunks.data, at, end, scratch, out, bounds[i])
