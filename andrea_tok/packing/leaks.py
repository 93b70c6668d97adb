"""Finding the validation passages that have an equal in the training split."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Flags
from ..storage.access import open_binary
from .batch_encoder import Encoded

MOST_CHECKED = 1 << 20  # passages of validation text
_HASHES_AT_ONCE = 1 << 20  # of training passages
_TRAIN_FILE = ".train.hashes"  # a _HASH for each passage
_VAL_FILE = ".val.hashes"  # a _VAL_ROW for each passage
_HASH = np.dtype(np.int64)
_VAL_ROW = np.dtype([("hash", _HASH), ("tokens", np.int64)])


class Leak(NamedTuple):
    """How much of the validation split is also in the training split."""

    share: float  # of the tokens
    passages: int  # that are repeated
    checked: int  # passages


class PassageHashes:
    """Keeps the hashes of each split's passages in files, since they may not fit in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.val_passages = 0

    def add(self, batch: Encoded, is_val: Flags) -> None:
        val_rows = np.empty(np.count_nonzero(is_val), _VAL_ROW)
        val_rows["hash"] = batch.hashes[is_val]
        val_rows["tokens"] = np.diff(batch.bounds)[is_val]
        with open(self._folder / _TRAIN_FILE, "ab") as train, open(self._folder / _VAL_FILE, "ab") as val:
            train.write(batch.hashes[~is_val].data)
            val.write(val_rows.tobytes())
        self.val_passages += len(val_rows)


def find_repeats(val_folders: Sequence[str], train_folders: Iterable[str]) -> Flags:
    """Flag each checked validation passage that stands among the training passages of some folders."""
    val_hashes, places = np.unique(_checked_passages(val_folders)["hash"], return_inverse=True)
    is_found = np.zeros(len(val_hashes), np.bool_)
    for folder in train_folders:
        with open_binary(f"{folder}/{_TRAIN_FILE}") as file:
            while block := file.read(_HASH.itemsize * _HASHES_AT_ONCE):
                train_hashes = np.frombuffer(block, _HASH)
                nearest = np.searchsorted(val_hashes, train_hashes) % len(val_hashes)
                is_equal = val_hashes[nearest] == train_hashes
                is_found[nearest[is_equal]] = True
    return is_found[places]


def measure_leak(val_folders: Sequence[str], *repeats: Flags) -> Leak:
    """Add up the results of several calls of `find_repeats`."""
    tokens = _checked_passages(val_folders)["tokens"]
    is_repeated = np.logical_or.reduce(repeats)
    share = float(tokens[is_repeated].sum() / tokens.sum())
    return Leak(share, passages=int(is_repeated.sum()), checked=len(is_repeated))


def _checked_passages(folders: Sequence[str]) -> Any:
    """Read a _VAL_ROW for each of the first MOST_CHECKED validation passages."""
    data = b""
    for folder in folders:
        with open_binary(f"{folder}/{_VAL_FILE}") as file:
            data += file.read(_VAL_ROW.itemsize * MOST_CHECKED - len(data))
    return np.frombuffer(data, _VAL_ROW)
