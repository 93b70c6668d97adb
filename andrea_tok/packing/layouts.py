"""Token files in the layouts of nanoGPT, llm.c and Megatron. All numbers are little-endian."""

import pickle
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ..errors import Error, warn
from ..native.arrays import Ids, Ints
from .manifest import ManifestPart

LLMC_MAGIC, LLMC_VERSION, LLMC_HEADER = 20240520, 1, 1024
LLMC_SHARD = 100_000_000
LEAST_BATCH = 4097  # tokens: what llm.c reads at a time by default
MEGATRON_UINT16_BELOW = 65_500
_BLOCK = 1 << 20


class Layout(NamedTuple):
    format: str
    vocab_size: int
    name: str  # these two are for llm.c
    shard_size: int


class Writer:
    """The files of one split: here bare ids, as nanoGPT reads them."""

    most_entries = 1 << 16
    header = 0
    names = r"(train|val)\.(bin|mask)|meta\.pkl"  # of the files that it may write

    def __init__(self, folder: Path, split: str, layout: Layout) -> None:
        self._folder, self._split, self._layout = folder, split, layout
        self._file: BinaryIO | None = None
        self.dtype: np.dtype[Any] = np.dtype("<u2")
        self.parts: list[ManifestPart] = []
        self.tokens = self.documents = 0

    def write(self, ids: Ids, starts: Ints) -> None:
        """Append ids, among which documents begin at `starts`."""
        self._append(ids)
        self.tokens += len(ids)
        self.documents += len(starts)

    def finish(self) -> None:
        if not self.parts:
            self._open(f"{self._split}.bin")
        (self._folder / "meta.pkl").write_bytes(pickle.dumps({"vocab_size": self._layout.vocab_size}, protocol=4))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _open(self, name: str) -> None:
        self.close()
        self._file = open(self._folder / name, "wb")  # noqa: SIM115
        self._file.write(bytes(self.header))
        self.parts.append({"name": name, "tokens": 0})

    def _append(self, ids: Ids) -> None:
        if not self.parts:
            self._open(f"{self._split}.bin")
        assert self._file
        self._file.write(ids.astype(self.dtype, copy=False).data)
        self.parts[-1]["tokens"] += len(ids)


class LlmcWriter(Writer):
    """Shards with a header each. A document may cross from one to the next."""

    header = LLMC_HEADER
    names = r"{name}_(train|val)_\d{{6,}}\.(bin|mask)"

    def _append(self, ids: Ids) -> None:
        name, most = self._layout.name, self._layout.shard_size
        while len(ids):
            if not self.parts or self.parts[-1]["tokens"] == most:
                self._open(f"{name}_{self._split}_{len(self.parts) + (self._split == 'train'):06}.bin")
            room = most - self.parts[-1]["tokens"]
            super()._append(ids[:room])
            ids = ids[room:]

    def finish(self) -> None:
        self.close()
        least = max(self._layout.shard_size // 10, min(LEAST_BATCH, self._layout.shard_size // 2))
        if len(self.parts) > 1 and self.parts[-1]["tokens"] < least:
            self._lengthen_last(least - self.parts[-1]["tokens"])
        for part in self.parts:
            with open(self._folder / part["name"], "r+b") as file:
                file.write(struct.pack("<3i", LLMC_MAGIC, LLMC_VERSION, part["tokens"]))
        if short := [part["name"] for part in self.parts if part["tokens"] < LEAST_BATCH]:
            advice = "--val" if self._split == "val" and len(self.parts) == 1 else "--shard-size, or give more text"
            warn(f"llm.c stops at a shard that holds less than a batch, as {short[0]} does: raise {advice}")

    def _lengthen_last(self, tokens: int) -> None:
        """Move tokens over from the shard before: llm.c aborts a run when it reaches a short one."""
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
    names = r"(train|val)\.(bin|idx|mask)"

    def __init__(self, folder: Path, split: str, layout: Layout) -> None:
        super().__init__(folder, split, layout)
        self.dtype = np.dtype("<u2" if layout.vocab_size < MEGATRON_UINT16_BELOW else "<i4")
        self._starts = folder / f".{split}.starts"  # on disk, since there may be billions

    def write(self, ids: Ids, starts: Ints) -> None:
        with open(self._starts, "ab") as file:
            file.write((starts + self.tokens).data)
        super().write(ids, starts)

    def _spans(self) -> Iterator[Ints]:
        """The bounds of the documents, in blocks that overlap by one."""
        for first in range(0, self.documents, _BLOCK):
            yield np.fromfile(self._starts, np.int64, _BLOCK + 1, offset=8 * first)

    def finish(self) -> None:
        if not self.documents:
            return
        with open(self._starts, "ab") as file:
            file.write(np.int64(self.tokens).tobytes())
        with open(self._folder / f"{self._split}.idx", "wb") as index:
            type_code = 8 if self.dtype.itemsize == 2 else 4
            index.write(struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, type_code, self.documents, self.documents + 1))
            for bounds in self._spans():
                if np.diff(bounds).max() >= 1 << 31:
                    raise Error("Megatron cannot hold a document of 2^31 tokens: cut it up with --separator")
                index.write(np.diff(bounds).astype("<i4").data)
            for bounds in self._spans():
                index.write((bounds[:-1] * self.dtype.itemsize).astype("<i8").data)
            for first in range(0, self.documents + 1, _BLOCK):
                index.write(np.arange(first, min(first + _BLOCK, self.documents + 1), dtype="<i8").data)
        self._starts.unlink()


WRITERS = {"nanogpt": Writer, "llmc": LlmcWriter, "megatron": MegatronWriter}
