"""Token files in the layouts of nanoGPT, llm.c and Megatron. All numbers are little-endian."""

import itertools
import pickle
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ..errors import Error
from ..native.arrays import Ids, Ints
from .manifest import ManifestPart
from .sealing import SealingFile

LLMC_MAGIC, LLMC_VERSION, LLMC_HEADER = 20240520, 1, 1024
LLMC_SHARD = 100_000_000
LEAST_BATCH = 4097  # tokens: what llm.c reads at a time by default
MEGATRON_UINT16_BELOW = 65_500
_BLOCK = 1 << 20


class Layout(NamedTuple):
    format: str
    vocab_size: int
    name: str  # for llm.c
    shard_size: int  # 0 for one file

    @property
    def writer(self) -> "type[Writer]":
        return WRITERS[self.format]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.writer.dtype_for(self)


class Writer:
    """The files of one split: here bare ids, as nanoGPT reads them.

    With a `shard` number, all that it is given goes into that file: it writes one of the `spans`.
    """

    most_entries = 1 << 16
    header = 0
    seals_early = True  # which needs a file that never changes once it is written
    names = r"(train|val)\.(bin|mask)|meta\.pkl"  # of the files that it may write
    keeps_documents_whole = False  # if so, a shard starts with the first document at or after the start of its span

    def __init__(self, folder: Path, split: str, layout: Layout, shard: int | None = None) -> None:
        self._folder, self._split, self._layout, self._shard = folder, split, layout, shard
        self._file: BinaryIO | SealingFile | None = None
        self.sealed: dict[str, SealingFile] = {}  # by name: the files that are hashed as they are written
        self.dtype = layout.dtype
        self.parts: list[ManifestPart] = []
        self.tokens = 0

    @staticmethod
    def dtype_for(layout: Layout) -> np.dtype[Any]:
        return np.dtype("<u2")

    @staticmethod
    def spans(layout: Layout, tokens: int) -> list[tuple[int, int]]:
        """Those of the files of a split of so many tokens."""
        return [(0, tokens)]

    def write(self, ids: Ids, starts: Ints) -> None:
        """Append ids, among which documents begin at `starts`."""
        self._append(ids, starts)
        self.tokens += len(ids)

    def finish(self) -> None:
        if not self.parts:
            self._open(f"{self._split}.bin")
        (self._folder / "meta.pkl").write_bytes(pickle.dumps({"vocab_size": self._layout.vocab_size}, protocol=4))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _open(self, name: str) -> None:
        self.close()
        if self.seals_early:
            self._file = self.sealed[name] = SealingFile(self._folder / name)
        else:
            self._file = open(self._folder / name, "wb")  # noqa: SIM115
        self._file.write(bytes(self.header))
        self.parts.append({"name": name, "tokens": 0})

    def _append(self, ids: Ids, starts: Ints) -> None:
        if not self.parts:
            self._open(f"{self._split}.bin")
        assert self._file
        self._file.write(ids.astype(self.dtype, copy=False).data)
        self.parts[-1]["tokens"] += len(ids)


class PieceWriter(Writer):
    """Bare ids that a later step copies."""

    seals_early = False


class LlmcWriter(Writer):
    """Shards with a header each. A document may cross from one to the next."""

    header = LLMC_HEADER
    seals_early = False
    names = r"{name}_(train|val)_\d{{6,}}\.(bin|mask)"

    @staticmethod
    def spans(layout: Layout, tokens: int) -> list[tuple[int, int]]:
        """A short last shard takes tokens from the one before: llm.c aborts a run when it reaches one."""
        starts, size = list(range(0, tokens, layout.shard_size)), layout.shard_size
        if len(starts) > 1:
            starts[-1] = min(starts[-1], tokens - max(size // 10, min(LEAST_BATCH, size // 2)))
        return list(itertools.pairwise([*starts, tokens]))

    def _append(self, ids: Ids, starts: Ints) -> None:
        name, most = self._layout.name, self._layout.shard_size
        while len(ids):
            if not self.parts or self.parts[-1]["tokens"] == most:
                number = (self._shard or 0) + len(self.parts) + (self._split == "train")
                self._open(f"{name}_{self._split}_{number:06}.bin")
            room = most - self.parts[-1]["tokens"]
            super()._append(ids[:room], starts)
            ids = ids[room:]

    def finish(self) -> None:
        self.close()
        if len(self.parts) > 1:
            start, stop = self.spans(self._layout, self.tokens)[-1]
            if lacking := stop - start - self.parts[-1]["tokens"]:
                self._lengthen_last(lacking)
        for part in self.parts:
            with open(self._folder / part["name"], "r+b") as file:
                file.write(struct.pack("<3i", LLMC_MAGIC, LLMC_VERSION, part["tokens"]))

    def _lengthen_last(self, tokens: int) -> None:
        before, last = self.parts[-2:]
        before["tokens"] -= tokens
        last["tokens"] += tokens
        end = LLMC_HEADER + self.dtype.itemsize * before["tokens"]
        with open(self._folder / before["name"], "r+b") as source, open(self._folder / last["name"], "r+b") as target:
            source.seek(end)
            ids = source.read() + target.read()[LLMC_HEADER:]
            target.seek(LLMC_HEADER)
            target.write(ids)
            source.truncate(end)


class MegatronWriter(Writer):
    """Bare ids, and an index in which each document is one sequence."""

    most_entries = 1 << 31
    names = r"(train|val)(_\d{{6,}})?\.(bin|idx|mask)"
    keeps_documents_whole = True
    _current = -1  # the number of the open shard

    @staticmethod
    def dtype_for(layout: Layout) -> np.dtype[Any]:
        return np.dtype("<u2" if layout.vocab_size < MEGATRON_UINT16_BELOW else "<i4")

    @staticmethod
    def spans(layout: Layout, tokens: int) -> list[tuple[int, int]]:
        return list(itertools.pairwise([*range(0, tokens, layout.shard_size or tokens + 1), tokens]))

    def _append(self, ids: Ids, starts: Ints) -> None:
        size, at, first = self._layout.shard_size, 0, 0
        is_cut = size and self._shard is None
        shards = (self.tokens + starts) // size if is_cut else np.full(len(starts), self._shard or 0)
        for new in np.flatnonzero(np.diff(shards, prepend=self._current)).tolist():
            if self.parts:
                self._add(ids[at : starts[new]], starts[first:new] - at)
            at, first, self._current = starts[new], new, shards[new]
            self._open(f"{self._split}_{self._current:06}.bin" if size else f"{self._split}.bin")
        self._add(ids[at:], starts[first:] - at)

    def _starts_of(self, part: ManifestPart) -> Path:
        """They are kept on disk, since there may be billions."""
        return self._folder / f".{part['name']}.starts"

    def _add(self, ids: Ids, starts: Ints) -> None:
        with open(self._starts_of(self.parts[-1]), "ab") as file:
            file.write((starts + self.parts[-1]["tokens"]).data)
        super()._append(ids, starts)

    def finish(self) -> None:
        for part in self.parts:
            starts = self._starts_of(part)
            with open(starts, "ab") as file:
                file.write(np.int64(part["tokens"]).tobytes())
            with open((self._folder / part["name"]).with_suffix(".idx"), "wb") as index:
                self._write_index(starts, index)
            starts.unlink()

    def _write_index(self, starts: Path, index: BinaryIO) -> None:
        documents, type_code = starts.stat().st_size // 8 - 1, 8 if self.dtype.itemsize == 2 else 4

        def blocks() -> Iterator[Ints]:
            """The bounds of the documents, in blocks that overlap by one."""
            return (np.fromfile(starts, np.int64, _BLOCK + 1, offset=8 * at) for at in range(0, documents, _BLOCK))

        index.write(struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, type_code, documents, documents + 1))
        for bounds in blocks():
            if np.diff(bounds).max() >= 1 << 31:
                raise Error("Megatron cannot hold a document of 2^31 tokens: cut it up with --separator")
            index.write(np.diff(bounds).astype("<i4").data)
        for bounds in blocks():
            index.write((bounds[:-1] * self.dtype.itemsize).astype("<i8").data)
        for first in range(0, documents + 1, _BLOCK):
            index.write(np.arange(first, min(first + _BLOCK, documents + 1), dtype="<i8").data)


WRITERS: dict[str, type[Writer]] = {"nanogpt": Writer, "llmc": LlmcWriter, "megatron": MegatronWriter}
