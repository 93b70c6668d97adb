"""Text to ids: scan into chunks, and spell each one or find it in a cache."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, as_text, id_type
from ..native.intrinsics import likely
from ..native.jit import helper, inline, kernel, number, specialised
from ..native.keys import SCAN_ROOM, key_row, new_key_rows, slot_of, write_key_rows
from ..native.strings import Strings
from ..splitting.marker import MOST_GROWTH, Marker
from ..splitting.rules import LONGEST_COUNTED
from ..splitting.scanner import Scanner
from ..vocabulary.entries import NO_BOS, Vocabulary
from .cache import SLACK, Cache, copy_from_slot, look_up, prefetch_stored, remember
from .marked import MarkedModel
from .models import MODELS, ChunkModel
from .texts import Located, utf8_of

_LONG_ON_AVERAGE = 8  # bytes a chunk, above which many are in the cache's store


class _Workspace(NamedTuple):
    """What one thread needs to encode."""

    scanner: Scanner
    model: ChunkModel
    cache: Cache
    bounds: Ints  # of the chunks of one scan
    keys: Ints  # their rows, as `write_key_rows` writes them
    scratch: Ints  # for the model


class Encoder:
    """The kernels' view of a vocabulary. Any number of threads may share it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.dtype = id_type(len(vocabulary.entries))
        self._rule = vocabulary.rule
        self._model = MODELS[vocabulary.encoder](vocabulary)
        self._marker = Marker.of(vocabulary.marking) if vocabulary.marking else None
        self._ids_per_byte = MOST_GROWTH if vocabulary.marking else 1  # at most
        self._idle: list[_Workspace] = []  # pop and append are atomic, so there is no lock to fork

    def room_for(self, size: int, texts: int) -> int:
        """Return the most ids that the kernels may write for so many texts of `size` bytes in all, each after BOS."""
        return self._ids_per_byte * size + texts + SLACK

    def encode(self, data: Bytes, starts: Ints, ends: Ints, bos: int | Ints = NO_BOS) -> tuple[Ids, Ints]:
        """Return the ids of the texts data[starts[i] : ends[i]], end to end, and the bounds of each one's ids.

        `bos` is the id to put first, for all the texts or for each.
        """
        out = np.empty(self.room_for(len(data), len(starts)), self.dtype)
        bounds = np.empty(len(starts) + 1, np.int64)
        space = self._borrow()
        _encode_texts(data, starts, ends, np.full(len(starts), bos), space, out, bounds)
        self._idle.append(space)
        out.resize(bounds[-1], refcheck=False)
        return out, bounds

    def encode_located(self, out: Ids, texts: Located, bos: int) -> Ints:
        """Encode texts that are still Python's objects into `out`, which has `room_for` them. Returns the bounds."""
        bounds = np.zeros(len(texts.rows) + 1, np.int64)
        space = self._borrow()
        _encode_located(texts.rows, texts.new_buffer(), bos, space, out, bounds)
        self._idle.append(space)
        return bounds

    def encode_one(self, text: bytes, bos: int) -> Ids:
        """Return the ids of a single text, with the least overhead."""
        out = np.empty(self.room_for(len(text), texts=1), self.dtype)
        encode = self._kernel_for_one_text
        space = self._borrow()
        tokens = encode(np.frombuffer(text, np.uint8), bos, space, out)
        self._idle.append(space)
        out.resize(tokens, refcheck=False)
        return out

    def encode_chunks(self, chunks: Strings) -> tuple[Ids, Ints]:
        """Return the ids and their bounds for strings that are each one chunk. It passes by the cache."""
        return self._spell_with(self._model_for_text(), chunks)

    def spell(self, pieces: Strings) -> tuple[Ids, Ints]:
        """Do what `encode_chunks` does, for bytes as the tokens have them: any marks are written already."""
        return self._spell_with(self._model, pieces)

    def _spell_with(self, model: ChunkModel, chunks: Strings) -> tuple[Ids, Ints]:
        out = np.empty(self._ids_per_byte * len(chunks.data), self.dtype)
        bounds = np.zeros(chunks.size + 1, np.int64)
        _spell_each(chunks, model, _new_scratch(), out, bounds)
        return out[: bounds[-1]], bounds

    def _model_for_text(self) -> ChunkModel:
        """Return a model for one thread that takes the user's own bytes, and so writes any marks itself."""
        return MarkedModel.around(self._model, self._marker) if self._marker else self._model

    @cached_property
    def _kernel_for_one_text(self) -> Callable[..., int]:
        space = self._borrow()  # only its type is needed
        self._idle.append(space)
        return specialised(_encode_one, as_text(b""), NO_BOS, space, np.empty(0, self.dtype))

    def _borrow(self) -> _Workspace:
        """Take an idle workspace, or make a new one. The caller puts it in `_idle` afterwards."""
        try:
            return self._idle.pop()
        except IndexError:
            return _Workspace(
                scanner=self._rule.scanner,
                model=self._model_for_text(),
                cache=Cache.empty(self.dtype),
                bounds=np.empty(SCAN_ROOM, np.int64),
                keys=new_key_rows(),
                scratch=_new_scratch(),
            )


def _new_scratch() -> Ints:
    return np.empty(LONGEST_COUNTED + 1, np.int64)


@kernel
def _encode_one(data: Bytes, bos: int, space: _Workspace, out: Ids) -> int:
    return _encode_text(data, number(0), len(data), bos, space, out, number(0))


@kernel
def _encode_texts(data: Bytes, starts: Ints, ends: Ints, bos: Ints, space: _Workspace, out: Ids, bounds: Ints) -> None:
    bounds[0] = 0
    for i in range(len(starts)):
        bounds[i + 1] = _encode_text(data, starts[i], ends[i], bos[i], space, out, bounds[i])


@kernel
def _encode_located(rows: Ints, buffer: Bytes, bos: int, space: _Workspace, out: Ids, bounds: Ints) -> None:
    for i in range(len(rows)):
        data, length = utf8_of(rows, i, buffer)
        bounds[i + 1] = _encode_text(data, number(0), length, bos, space, out, bounds[i])


@kernel
def _spell_each(chunks: Strings, model: ChunkModel, scratch: Ints, out: Ids, bounds: Ints) -> None:
    for i in range(len(bounds) - 1):
        tokens = model.spell(chunks.data, chunks.bounds[i], chunks.bounds[i + 1], scratch, out, bounds[i])
        bounds[i + 1] = bounds[i] + tokens


@helper
def _encode_text(data: Bytes, at: int, end: int, bos: int, space: _Workspace, out: Ids, to: int) -> int:
    """Write the ids of data[at:end] at out[to:], and return where they end."""
    if bos != NO_BOS:
        out[to] = bos
        to += 1
    while at < end:
        found = space.scanner.scan(data, at, end, space.bounds)
        write_key_rows(data, space.bounds, found, space.cache.slots, space.keys)
        if space.bounds[found] - at > _LONG_ON_AVERAGE * found:
            for i in range(found):
                low, _, home = key_row(space.keys, i)
                prefetch_stored(space.cache, home, low)
        to = _encode_scanned(data, found, space, out, to)
        at = space.bounds[found]
    return to


@inline
def _encode_scanned(data: Bytes, found: int, space: _Workspace, out: Ids, to: int) -> int:
    """Write the ids of the chunks in space.bounds at out[to:], and return where they end."""
    bounds = space.bounds
    i = number(0)
    while True:
        i, to = _copy_while_at_home(i, found, space.cache, space.keys, out, to)
        if i == found:
            return to
        low, high, home = key_row(space.keys, i)
        tokens = look_up(space.cache, home, low, high, data, bounds[i], bounds[i + 1], out, to)
        if not tokens:
            tokens = _spell_and_remember(data, i, space, out, to)
        to += tokens
        i += 1


@inline
def _copy_while_at_home(i: int, found: int, cache: Cache, keys: Ints, out: Ids, to: int) -> tuple[int, int]:
    """Write the ids of the chunks from i on, while they are in their home slots. Returns the new `i` and `to`.

    Nearly all chunks are, and a loop with nothing else in it keeps its registers.
    """
    while i < found:
        home = slot_of(i, cache.slots, keys)
        low, high, _ = key_row(keys, i)
        tokens = copy_from_slot(cache, home, low, high, out, to)
        if not likely(tokens > 0):
            break
        to += tokens
        i += 1
    return i, to


@helper
def _spell_and_remember(data: Bytes, i: int, space: _Workspace, out: Ids, to: int) -> int:
    """Spell chunk i of a scan at out[to:], and add it to the cache. Returns the number of its ids."""
    at = space.bounds[i]
    end = space.bounds[i + 1]
    tokens = space.model.spell(data, at, end, space.scratch, out, to)
    low, high, home = key_row(space.keys, i)
    remember(space.cache, home, low, high, data[at:end], out, to, tokens)
    return tokens
