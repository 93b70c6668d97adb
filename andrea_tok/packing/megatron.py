"""Token files in the layout of Megatron."""

import itertools
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..errors import Error
from ..native.arrays import Ids, Ints
from .manifest import ManifestPart
from .writer import Layout, Writer

_MAGIC = b"MMIDIDX\0\0"
_VERSION = 1
_TYPE_CODES = {"uint16": 8, "int32": 4}  # as the index names the type of the ids
_UINT16_BELOW = 65_500  # entries; a larger vocabulary gets 32-bit ids
_INT32_LIMIT = 1 << 31
_START_BYTES = np.dtype(np.int64).itemsize
_INDEX_BLOCK = 1 << 20  # documents that are indexed at a time


class MegatronWriter(Writer):
    """Writes bare ids, and an index in which each document is one sequence."""

    most_entries = _INT32_LIMIT
    name_pattern = r"(train|val)(_\d{{6,}})?\.(bin|idx|mask)"
    keeps_documents_whole = True
    _open_shard = -1  # its number; there is none at first

    @staticmethod
    def dtype_for(layout: Layout) -> np.dtype[Any]:
        return np.dtype("<u2" if layout.vocab_size < _UINT16_BELOW else "<i4")

    @staticmethod
    def shard_spans(layout: Layout, tokens: int) -> list[tuple[int, int]]:
        size = layout.shard_size or tokens + 1
        return list(itertools.pairwise([*range(0, tokens, size), tokens]))

    def finish(self) -> None:
        for part in self.parts:
            starts_path = self._starts_path(part)
            with open(starts_path, "ab") as file:
                file.write(np.int64(part["tokens"]).tobytes())  # where the last document ends
            with open((self._folder / part["name"]).with_suffix(".idx"), "wb") as index:
                self._write_index(starts_path, index)
            starts_path.unlink()

    def _append(self, ids: Ids, starts: Ints) -> None:
        shards = self._shards_of(starts)
        shard_openers = np.flatnonzero(np.diff(shards, prepend=self._open_shard))  # the documents that start a shard
        first_token = 0
        first_document = 0
        for document in shard_openers.tolist():
            if self.parts:
                self._append_to_shard(
                    ids[first_token : starts[document]], starts[first_document:document] - first_token
                )
            first_token = starts[document]
            first_document = document
            self._start_shard(shards[document])
        self._append_to_shard(ids[first_token:], starts[first_document:] - first_token)

    def _shards_of(self, starts: Ints) -> Ints:
        """Give the number of the shard in which each of the next documents belongs."""
        if self._layout.shard_size and self._shard is None:
            return (self.tokens + starts) // self._layout.shard_size
        return np.full(len(starts), self._shard or 0)

    def _start_shard(self, number: int) -> None:
        self._open_shard = number
        self._open(f"{self._split}_{number:06}.bin" if self._layout.shard_size else f"{self._split}.bin")

    def _append_to_shard(self, ids: Ids, starts: Ints) -> None:
        with open(self._starts_path(self.parts[-1]), "ab") as file:
            file.write((starts + self.parts[-1]["tokens"]).data)
        super()._append(ids, starts)

    def _starts_path(self, part: ManifestPart) -> Path:
        """Name the file that lists where a shard's documents start. There may be billions."""
        return self._folder / f".{part['name']}.starts"

    def _write_index(self, starts_path: Path, index: BinaryIO) -> None:
        """Write a header, each sequence's length, each one's offset in bytes, and each document's first sequence."""
        documents = starts_path.stat().st_size // _START_BYTES - 1
        index.write(struct.pack("<9sQBQQ", _MAGIC, _VERSION, _TYPE_CODES[self.dtype.name], documents, documents + 1))
        for bounds in _bounds_in_blocks(starts_path, documents):
            lengths = np.diff(bounds)
            if lengths.max() >= _INT32_LIMIT:
                raise Error("Megatron cannot hold a document of 2^31 tokens: cut it up with --separator")
            index.write(lengths.astype("<i4").data)
        for bounds in _bounds_in_blocks(starts_path, documents):
            offsets = bounds[:-1] * self.dtype.itemsize
            index.write(offsets.astype("<i8").data)
        for first in range(0, documents + 1, _INDEX_BLOCK):
            stop = min(first + _INDEX_BLOCK, documents + 1)
            index.write(np.arange(first, stop, dtype="<i8").data)


def _bounds_in_blocks(starts_path: Path, documents: int) -> Iterator[Ints]:
    """Read the bounds of the documents, in blocks that overlap by one."""
    for first in range(0, documents, _INDEX_BLOCK):
        yield np.fromfile(starts_path, np.int64, _INDEX_BLOCK + 1, offset=_START_BYTES * first)
