"""The kernels' ids in plain Python, for the first few texts of a process: it need not load or compile anything."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, id_type, running_total
from ..vocabulary.entries import NO_BOS, Vocabulary
from ..vocabulary.merges import merged


class Allowance:
    """Bytes of text that Python may yet encode. They take about as long as loading the cached kernels does."""

    left = 1 << 17

    @classmethod
    def covers(cls, size: int) -> bool:
        """Once it has not, the kernels are loaded, and do all the rest."""
        if cls.left > 0:
            cls.left -= size
        return cls.left > 0


class InterpretedEncoder:
    """It can stand in for an `Encoder`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.dtype = id_type(len(vocabulary.entries))
        self._vocabulary, self._ranks = vocabulary, vocabulary.ranks
        self._known: dict[bytes, list[int]] = {}
        self._spell: Callable[[bytes], list[int]] = self._merged if vocabulary.is_portable else self._cheapest

    def encode(self, data: Bytes, starts: Ints, ends: Ints, bos: int | Ints = NO_BOS) -> tuple[Ids, Ints]:
        spans = zip(starts.tolist(), ends.tolist(), np.full(len(starts), bos).tolist(), strict=True)
        texts = [self.encode_one(data[start:end].tobytes(), lead) for start, end, lead in spans]
        return np.concatenate([np.empty(0, self.dtype), *texts]), running_total(np.fromiter(map(len, texts), np.int64))

    def encode_one(self, text: bytes, bos: int) -> Ids:
        ids = [] if bos == NO_BOS else [bos]
        for chunk in self._vocabulary.chunks(text):
            ids += self.spell(chunk)
        return np.array(ids, self.dtype)

    def spell(self, chunk: bytes) -> list[int]:
        """The ids of one chunk, in which any marks are written already."""
        if chunk not in self._known:
            self._known[chunk] = [self._ranks[chunk]] if chunk in self._ranks else self._spell(chunk)
        return self._known[chunk]

    def _merged(self, chunk: bytes) -> list[int]:
        return merged(chunk, self._ranks)

    @cached_property
    def _longest(self) -> dict[bytes, int]:
        """Of the tokens that start with each pair of bytes."""
        return {piece[:2]: len(piece) for piece in sorted(self._ranks, key=len)}

    def _cheapest(self, chunk: bytes) -> list[int]:
        entries, size = self._vocabulary.entries, len(chunk)
        best = [(0, 0, 0)] + [(1 << 62, 0, 0)] * size  # for each place: the cost, and the last token's start and id
        for start in range(size):
            for stop in range(start + 1, min(size, start + self._longest.get(chunk[start : start + 2], 1)) + 1):
                if (token := self._ranks.get(chunk[start:stop])) is not None:
                    best[stop] = min(best[stop], (best[start][0] + entries[token].cost, start, token))
        ids = []
        while size:
            _, size, token = best[size]
            ids.append(token)
        return ids[::-1]
