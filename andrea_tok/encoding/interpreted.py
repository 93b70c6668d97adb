"""The kernels' ids in plain Python, for the first few texts of a process: it need not load or compile anything."""

from functools import cached_property

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, id_type, running_total
from ..vocabulary.entries import NO_BOS, Vocabulary
from ..vocabulary.merges import merged

_UNREACHED = 1 << 62  # above the cost of any path


class Allowance:
    """The bytes of text that this process may yet encode in Python."""

    left = 1 << 17  # they take about as long as loading the cached kernels does

    @classmethod
    def covers(cls, size: int) -> bool:
        """Spend `size` bytes, and return whether there were enough. Once there were not, kernels do all the rest."""
        if cls.left > 0:
            cls.left -= size
        return cls.left > 0


class InterpretedEncoder:
    """An encoder in plain Python, whose `encode` and `encode_one` give what those of an `Encoder` do."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.dtype = id_type(len(vocabulary.entries))
        self._vocabulary = vocabulary
        self._ranks = vocabulary.ranks
        self._cache: dict[bytes, list[int]] = {}

    def encode(self, data: Bytes, starts: Ints, ends: Ints, bos: int | Ints = NO_BOS) -> tuple[Ids, Ints]:
        leads = np.full(len(starts), bos)
        encoded = [
            self.encode_one(data[start:end].tobytes(), lead)
            for start, end, lead in zip(starts.tolist(), ends.tolist(), leads.tolist(), strict=True)
        ]
        ids = np.concatenate(encoded) if encoded else np.empty(0, self.dtype)
        return ids, running_total(np.fromiter(map(len, encoded), np.int64))

    def encode_one(self, text: bytes, bos: int) -> Ids:
        ids = [] if bos == NO_BOS else [bos]
        for chunk in self._vocabulary.chunks(text):
            ids += self.spell(chunk)
        return np.array(ids, self.dtype)

    def spell(self, chunk: bytes) -> list[int]:
        """Return the ids of one chunk, in which any marks are written already."""
        if chunk not in self._cache:
            self._cache[chunk] = self._spell_anew(chunk)
        return self._cache[chunk]

    def _spell_anew(self, chunk: bytes) -> list[int]:
        if chunk in self._ranks:
            return [self._ranks[chunk]]
        if self._vocabulary.is_portable:
            return merged(chunk, self._ranks)
        return self._cheapest_path(chunk)

    @cached_property
    def _longest_by_start(self) -> dict[bytes, int]:
        """The length of the longest token that starts with each pair of bytes."""
        return {piece[:2]: len(piece) for piece in sorted(self._ranks, key=len)}

    def _cheapest_path(self, chunk: bytes) -> list[int]:
        entries = self._vocabulary.entries
        size = len(chunk)
        # For each place: the cost, and the last token's start and id. So on a tie, the longest last token wins.
        best = [(_UNREACHED, 0, 0)] * (size + 1)
        best[0] = (0, 0, 0)
        for start in range(size):
            cost_so_far, _, _ = best[start]
            longest = self._longest_by_start.get(chunk[start : start + 2], 1)
            for stop in range(start + 1, min(size, start + longest) + 1):
                token = self._ranks.get(chunk[start:stop])
                if token is not None:
                    best[stop] = min(best[stop], (cost_so_far + entries[token].cost, start, token))
        ids = []
        place = size
        while place:
            _, place, last_token = best[place]
            ids.append(last_token)
        return ids[::-1]
