"""Text to ids: scan into chunks, and spell each one or find it in a cache."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, as_text, id_type
from ..native.intrinsics import likely
from ..native.jit import helper, inline, kernel, number, specialised, unsigned
from ..native.keys import SCAN_ROOM, key_room, prepare, slot_of
from ..native.strings import Strings
from ..splitting.marker import MOST_GROWTH, Marker
from ..splitting.rules import LONGEST_COUNTED
from ..splitting.scanner import Scanner
from ..vocabulary.entries import NO_BOS, Vocabulary
from .cache import SLACK, Cache, keep, prefetch_stored, search, take
from .marked import MarkedModel
from .models import MODELS, ChunkModel
from .texts import Located, utf8_of

_LONG_ON_AVERAGE = 8  # bytes a chunk, above which many are in the cache's store


class _Workspace(NamedTuple):
    """What one thread needs to encode."""

    scanner: Scanner
    model: ChunkModel
    cache: Cache
    bounds: Ints
    keys: Ints
    scratch: Ints


class Encoder:
    """The kernels' view of a vocabulary. Any number of threads may share it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.dtype = id_type(len(vocabulary.entries))
        self._rule, self._model = vocabulary.rule, MODELS[vocabulary.encoder](vocabulary)
        self._marker = Marker.of(vocabulary.marking) if vocabulary.marking else None
        self._ids_per_byte = MOST_GROWTH if vocabulary.marking else 1  # at most
        self._idle: list[_Workspace] = []  # pop and append are atomic, so there is no lock to fork

    def room_for(self, size: int, texts: int) -> int:
        return self._ids_per_byte * size + texts + SLACK

    def encode(self, data: Bytes, starts: Ints, ends: Ints, bos: int | Ints = NO_BOS) -> tuple[Ids, Ints]:
        """The ids of the texts data[starts[i] : ends[i]], end to end, and the bounds of each one's ids.

        `bos` is the id to put first, for all the texts or for each.
        """
        out = np.empty(self.room_for(len(data), len(starts)), self.dtype)
        bounds = self.encode_into(out, data, starts, ends, bos)
        out.resize(bounds[-1], refcheck=False)
        return out, bounds

    def encode_into(self, out: Ids, data: Bytes, starts: Ints, ends: Ints, bos: int | Ints) -> Ints:
        """`encode` into an array that has `room_for` the texts."""
        bounds, space = np.empty(len(starts) + 1, np.int64), self._borrow()
        _encode_texts(data, starts, ends, np.full(len(starts), bos), space, out, bounds)
        self._idle.append(space)
        return bounds

    def encode_located(self, out: Ids, texts: Located, bos: int) -> Ints:
        """`encode_into` for texts that are still Python's objects."""
        bounds = np.zeros(len(texts.rows) + 1, np.int64)
        space = self._borrow()
        _encode_located(texts.rows, texts.new_space(), bos, space, out, bounds)
        self._idle.append(space)
        return bounds

    def encode_one(self, text: bytes, bos: int) -> Ids:
        """`encode` for a single text, with the least overhead."""
        out = np.empty(self.room_for(len(text), 1), self.dtype)
        encode, space = self._encode_text, self._borrow()
        tokens = encode(np.frombuffer(text, np.uint8), bos, space, out)
        self._idle.append(space)
        out.resize(tokens, refcheck=False)
        return out

    def encode_chunks(self, chunks: Strings) -> tuple[Ids, Ints]:
        """Like `encode`, for strings that are each one chunk and too rare to cache."""
        return self._spelt(chunks, self._model_for_text())

    def spell(self, pieces: Strings) -> tuple[Ids, Ints]:
        """Like `encode_chunks`, for bytes as the tokens have them: any marks are written already."""
        return self._spelt(pieces, self._model)

    def _spelt(self, chunks: Strings, model: ChunkModel) -> tuple[Ids, Ints]:
        out = np.empty(self._ids_per_byte * len(chunks.data), self.dtype)
        bounds = np.zeros(chunks.size + 1, np.int64)
        _spell_each(chunks, model, self._scratch(), out, bounds)
        return out[: bounds[-1]], bounds

    def _model_for_text(self) -> ChunkModel:
        return MarkedModel.around(self._model, self._marker) if self._marker else self._model

    @cached_property
    def _encode_text(self) -> Callable[..., int]:
        space = self._borrow()
        self._idle.append(space)
        return specialised(_encode_one, as_text(b""), 0, space, np.empty(0, self.dtype))

    def _borrow(self) -> _Workspace:
        try:
            return self._idle.pop()
        except IndexError:
            bounds = np.empty(SCAN_ROOM, np.int64)
            return _Workspace(
                self._rule.scanner, self._model_for_text(), Cache.empty(self.dtype), bounds, key_room(), self._scratch()
            )

    def _scratch(self) -> Ints:
        return np.empty(LONGEST_COUNTED + 1, np.int64)


@helper
def _spell_and_keep(data: Bytes, i: int, space: _Workspace, out: Ids, to: int) -> int:
    at, end, keys = space.bounds[i], space.bounds[i + 1], space.keys
    tokens = space.model.spell(data, at, end, space.scratch, out, to)
    keep(space.cache, keys[3 * i + 2], keys[3 * i], keys[3 * i + 1], data[at:end], out, to, tokens)
    return tokens


@inline
def _encode_scanned(data: Bytes, found: int, space: _Workspace, out: Ids, to: int) -> int:
    """Write the ids of the chunks in space.bounds at out[to:], and return where they end."""
    bounds = space.bounds
    keys = space.keys
    i = number(0)
    while True:
        i, to = _take_run(i, found, space.cache, keys, out, to)
        if i == found:
            return to
        low = keys[unsigned(3 * i)]
        high = keys[unsigned(3 * i + 1)]
        tokens = search(space.cache, keys[unsigned(3 * i + 2)], low, high, data, bounds[i], bounds[i + 1], out, to)
        to += tokens if tokens else _spell_and_keep(data, i, space, out, to)
        i += 1


@inline
def _take_run(i: int, found: int, cache: Cache, keys: Ints, out: Ids, to: int) -> tuple[int, int]:
    """Write chunks from i on while they are in their home slots. A loop with nothing else in it keeps its registers."""
    while i < found:
        tokens = take(cache, slot_of(i, cache.slots, keys), keys[unsigned(3 * i)], keys[unsigned(3 * i + 1)], out, to)
        if not likely(tokens > 0):
            break
        to += tokens
        i += 1
    return i, to


@kernel
def _encode_one(data: Bytes, bos: int, space: _Workspace, out: Ids) -> int:
    return _encode_text(data, number(0), len(data), bos, space, out, number(0))


@helper
def _encode_text(data: Bytes, at: int, end: int, bos: int, space: _Workspace, out: Ids, to: int) -> int:
    if bos != NO_BOS:
        out[to] = bos
        to += 1
    while at < end:
        found = space.scanner.scan(data, at, end, space.bounds)
        prepare(data, space.bounds, found, space.cache.slots, space.keys)
        if space.bounds[found] - at > _LONG_ON_AVERAGE * found:
            for i in range(found):
                prefetch_stored(space.cache, space.keys[unsigned(3 * i + 2)], space.keys[unsigned(3 * i)])
        to = _encode_scanned(data, found, space, out, to)
        at = space.bounds[found]
    return to


@kernel
def _encode_texts(data: Bytes, starts: Ints, ends: Ints, bos: Ints, space: _Workspace, out: Ids, bounds: Ints) -> None:
    bounds[0] = 0
    for i in range(len(starts)):
        bounds[i + 1] = _encode_text(data, starts[i], ends[i], bos[i], space, out, bounds[i])


@kernel
def _encode_located(rows: Ints, text_space: Bytes, bos: int, space: _Workspace, out: Ids, bounds: Ints) -> None:
    for i in range(len(rows)):
        data, length = utf8_of(rows, i, text_space)
        bounds[i + 1] = _encode_text(data, number(0), length, bos, space, out, bounds[i])


@kernel
def _spell_each(chunks: Strings, model: ChunkModel, scratch: Ints, out: Ids, bounds: Ints) -> None:
    for i in range(len(bounds) - 1):
        at, end = chunks.bounds[i], chunks.bounds[i + 1]
        bounds[i + 1] = bounds[i] + model.spell(chunks.data, at, end, scratch, out, bounds[i])
