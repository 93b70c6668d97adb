"""Reading token files back as training windows."""

import bisect
import hashlib
import itertools
import operator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Error, check_whole
from ..files import PathLike
from ..native.arrays import Ints
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from .manifest import describe, read_manifest

_MOST_MAPS = 200  # each holds a file open, and some systems allow only 256


class TokenDataset:
    """(input, target) pairs of `context` int64 ids, memory-mapped from a folder that `pack` wrote.

    It is a sequence, so it serves a plain loop and a PyTorch DataLoader alike. Each epoch visits the
    windows in a new seeded order, and ranks get different windows, the same number each.

    >>> data = TokenDataset("tokens/", tok, context=512)
    >>> inputs, targets = data[0]
    """

    def __init__(
        self,
        folder: PathLike,
        vocabulary: Tokenizer | PathLike,
        context: int,
        *,
        split: str = "train",
        bos: bool = False,
        shuffle: bool = True,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        verify: bool = False,
    ) -> None:
        """With `bos`, every input starts with BOS. `verify` reads the files once to check their checksums."""
        context = check_whole("the context", context, 1)
        seed = check_whole("the seed", seed, 0)
        world_size = check_whole("the world size", world_size, 1)
        rank = check_whole("the rank", rank, 0, world_size - 1)
        self._folder, self._manifest = Path(folder).absolute(), read_manifest(folder)
        tokenizer, packed_with = as_tokenizer(vocabulary), self._manifest["fingerprint"]
        if not as_codec(tokenizer).vocabulary.descends_from(packed_with):
            raise Error(
                f"{folder} was packed with another vocabulary (fingerprint {packed_with[:12]}), "
                f"which this one ({tokenizer.fingerprint[:12]}) does not extend"
            )
        if split not in self._manifest["splits"]:
            raise Error(f"the split must be {' or '.join(self._manifest['splits'])}, not {split!r}")
        self._parts = self._manifest["splits"][split]["parts"]
        self._bounds = list(itertools.accumulate((part["tokens"] for part in self._parts), initial=0))
        self._windows = max(0, self._bounds[-1] - 1) // context
        if self._windows < world_size:
            advice = " (pack with --val)" if split == "val" else ""
            raise Error(f"the {split} split has {self._bounds[-1]:,} tokens{advice}: too few for a window on each rank")
        for part in self._parts:
            path, wanted = self._folder / part["name"], self._manifest["files"][part["name"]]
            if not path.is_file() or path.stat().st_size != wanted["bytes"] or (verify and describe(path) != wanted):
                raise Error(f"{path} is missing, cut off or changed: it does not match the manifest")
        self._context, self._bos = context, tokenizer.bos_id if bos else None
        self._seed, self._rank, self._world_size = seed if shuffle else None, rank, world_size
        self._epoch = self._start = 0
        self._maps: dict[int, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_maps": {}}  # pickling a map would copy its file

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Take that epoch's order. To resume, `start` skips the windows that this rank has already seen."""
        epoch = check_whole("the epoch", epoch, 0)
        start = check_whole("the start", start, 0, self._windows // self._world_size)
        self._epoch, self._start = epoch, start

    def __len__(self) -> int:
        return self._windows // self._world_size - self._start

    def __getitem__(self, index: int) -> tuple[Ints, Ints]:
        place = range(self._start, self._start + len(self))[operator.index(index)] * self._world_size + self._rank
        at = self._shuffled(place) * self._context
        window = np.empty(self._context + 1, np.int64)
        filled = 0
        while filled < len(window):  # more than once only where it crosses shards
            part = bisect.bisect_right(self._bounds, at + filled) - 1
            ids = self._map(part)[at + filled - self._bounds[part] :][: len(window) - filled]
            window[filled : filled + len(ids)] = ids
            filled += len(ids)
        if self._bos is not None:
            window[0] = self._bos  # that token was the last target of the window before, so none is lost
        return window[:-1].copy(), window[1:]

    def _shuffled(self, place: int) -> int:
        """A seeded permutation that takes no memory: a Feistel network, repeated until it lands in range."""
        if self._seed is None:
            return place
        half = 1 << (self._windows.bit_length() + 1) // 2
        while True:
            left, right = divmod(place, half)
            for step in range(4):
                digest = hashlib.sha256(b"%d %d %d %d" % (self._seed, self._epoch, step, right)).digest()
                left, right = right, (left + int.from_bytes(digest[:8])) % half
            place = left * half + right
            if place < self._windows:
                return place

    def _map(self, part: int) -> Any:
        if part not in self._maps:
            if read_manifest(self._folder) != self._manifest:
                raise Error(f"{self._folder} was packed again after this dataset was opened")
            if len(self._maps) >= _MOST_MAPS:
                self._maps.pop(next(iter(self._maps)))
            dtype = np.dtype(self._manifest["dtype"]).newbyteorder("<")
            path = self._folder / self._parts[part]["name"]
            self._maps[part] = np.memmap(path, dtype, "r", self._manifest["header_bytes"])
        return self._maps[part]
