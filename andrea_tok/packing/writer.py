"""The layout of token files, and the writer that every layout builds on. All numbers are little-endian."""

import pickle
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ..native.arrays import Ids, Ints
from .manifest import ManifestPart
from .sealing import SealingFile

_PICKLE_PROTOCOL = 4  # fixed, so that meta.pkl is the same in every version of Python


class Layout(NamedTuple):
    """Which tool the token files are for, with the options that shape them."""

    format: str
    writer: "type[Writer]"
    vocab_size: int
    name: str  # it starts the names of llm.c's files
    shard_size: int  # in tokens; 0 for one file

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.writer.dtype_for(self)


class Writer:
    """Writes the ids of one split. This class writes them bare, as nanoGPT reads them.

    A writer with a `shard` number puts all that it is given into that one file.
    """

    most_entries = 1 << 16  # of a vocabulary whose ids fit
    header_bytes = 0
    hashes_while_writing = True  # which needs a file that never changes once it is written
    name_pattern = r"(train|val)\.(bin|mask)|meta\.pkl"  # of the files that it may write; {name} is the layout's
    keeps_documents_whole = False  # if so, a shard starts with the first document at or after the start of its span

    def __init__(self, folder: Path, split: str, layout: Layout, shard: int | None = None) -> None:
        self._folder = folder
        self._split = split
        self._layout = layout
        self._shard = shard
        self._file: BinaryIO | SealingFile | None = None
        self.sealed: dict[str, SealingFile] = {}  # by name: the files that are hashed as they are written
        self.dtype = layout.dtype
        self.parts: list[ManifestPart] = []
        self.tokens = 0

    @staticmethod
    def dtype_for(layout: Layout) -> np.dtype[Any]:
        return np.dtype("<u2")

    @staticmethod
    def shard_spans(layout: Layout, tokens: int) -> list[tuple[int, int]]:
        """Give the start and the stop of each file, for a split of this many tokens."""
        return [(0, tokens)]

    def write(self, ids: Ids, starts: Ints) -> None:
        """Append ids, among which documents begin at `starts`."""
        self._append(ids, starts)
        self.tokens += len(ids)

    def finish(self) -> None:
        """Write whatever has to wait until all the ids are known."""
        if not self.parts:
            self._open(f"{self._split}.bin")
        meta = {"vocab_size": self._layout.vocab_size}
        (self._folder / "meta.pkl").write_bytes(pickle.dumps(meta, _PICKLE_PROTOCOL))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _open(self, name: str) -> None:
        self.close()
        if self.hashes_while_writing:
            self._file = SealingFile(self._folder / name)
            self.sealed[name] = self._file
        else:
            self._file = open(self._folder / name, "wb")  # noqa: SIM115
        self._file.write(bytes(self.header_bytes))
        self.parts.append({"name": name, "tokens": 0})

    def _append(self, ids: Ids, starts: Ints) -> None:
        if not self.parts:
            self._open(f"{self._split}.bin")
        assert self._file
        self._file.write(ids.astype(self.dtype, copy=False).data)
        self.parts[-1]["tokens"] += len(ids)


class PieceWriter(Writer):
    """Writes bare ids that a later step copies, so they need no checksum."""

    hashes_while_writing = False
