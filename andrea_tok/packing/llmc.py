"""Token files in the layout of llm.c."""

import itertools
import struct

from ..native.arrays import Ids, Ints
from .writer import Layout, Writer

DEFAULT_SHARD_TOKENS = 100_000_000
BATCH_TOKENS = 4097  # what llm.c reads at a time by default
_MAGIC = 20240520
_VERSION = 1
_LAST_SHARD_ONE_IN = 10  # the last shard holds at least a tenth of a full one


class LlmcWriter(Writer):
    """Writes shards with a header each. A document may cross from one to the next."""

    header_bytes = 1024
    hashes_while_writing = False  # the header is filled in last
    name_pattern = r"{name}_(train|val)_\d{{6,}}\.(bin|mask)"

    @staticmethod
    def shard_spans(layout: Layout, tokens: int) -> list[tuple[int, int]]:
        """Let a short last shard take tokens from the one before: llm.c aborts a run when it reaches a short one."""
        size = layout.shard_size
        starts = list(range(0, tokens, size))
        if len(starts) > 1:
            one_batch = min(BATCH_TOKENS, size // 2)
            shortest_last = max(size // _LAST_SHARD_ONE_IN, one_batch)
            starts[-1] = min(starts[-1], tokens - shortest_last)
        return list(itertools.pairwise([*starts, tokens]))

    def finish(self) -> None:
        self.close()
        if len(self.parts) > 1:
            start, stop = self.shard_spans(self._layout, self.tokens)[-1]
            lacking = stop - start - self.parts[-1]["tokens"]
            if lacking:
                self._lengthen_last_shard(lacking)
        for part in self.parts:
            with open(self._folder / part["name"], "r+b") as file:
                file.write(struct.pack("<3i", _MAGIC, _VERSION, part["tokens"]))

    def _append(self, ids: Ids, starts: Ints) -> None:
        shard_size = self._layout.shard_size
        while len(ids):
            if not self.parts or self.parts[-1]["tokens"] == shard_size:
                self._open_next_shard()
            room = shard_size - self.parts[-1]["tokens"]
            super()._append(ids[:room], starts)
            ids = ids[room:]

    def _open_next_shard(self) -> None:
        first_number = 1 if self._split == "train" else 0
        number = first_number + (self._shard or 0) + len(self.parts)
        self._open(f"{self._layout.name}_{self._split}_{number:06}.bin")

    def _lengthen_last_shard(self, tokens: int) -> None:
        """Move tokens from the end of the shard before it to its start."""
        before, last = self.parts[-2:]
        before["tokens"] -= tokens
        last["tokens"] += tokens
        new_end = self.header_bytes + self.dtype.itemsize * before["tokens"]
        with open(self._folder / before["name"], "r+b") as source, open(self._folder / last["name"], "r+b") as target:
            source.seek(new_end)
            ids = source.read() + target.read()[self.header_bytes :]
            target.seek(self.header_bytes)
            target.write(ids)
            source.truncate(new_end)
