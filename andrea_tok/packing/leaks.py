"""Finding the validation passages that have an equal in the training split."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ints
from ..storage.access import open_binary
from .batch_encoder import Encoded

MOST_CHECKED = 1 << 20  # passages of validation text
_TRAIN, _VAL = ".train.hashes", ".val.hashes"


class Leak(NamedTuple):
    share: float  # of the tokens
    passages: int
    checked: int


class Hashes:
    """Those of each split's passages, in files: they may not fit in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.val_passages = 0

    def add(self, batch: Encoded, is_val: Flags) -> None:
        with open(self._folder / _TRAIN, "ab") as train, open(self._folder / _VAL, "ab") as val:
            train.write(batch.hashes[~is_val].data)
            val.write(np.stack([batch.hashes[is_val], np.diff(batch.bounds)[is_val]], axis=1).tobytes())
        self.val_passages += int(is_val.sum())


def _checked(folders: Sequence[str]) -> Ints:
    """The hash and the tokens of the first validation passages."""
    data = b""
    for folder in folders:
        with open_binary(f"{folder}/{_VAL}") as file:
            data += file.read(16 * MOST_CHECKED - len(data))
    return np.frombuffer(data, np.int64).reshape(-1, 2)


def repeated(val_folders: Sequence[str], train_folders: Iterable[str]) -> Flags:
    """Which of the validation passages that are checked stand among the training passages of some folders."""
    hashes, places = np.unique(_checked(val_folders)[:, 0], return_inverse=True)
    found = np.zeros(len(hashes), np.bool_)
    for folder in train_folders:
        with open_binary(f"{folder}/{_TRAIN}") as file:
            while block := file.read(8 * MOST_CHECKED):
                others = np.frombuffer(block, np.int64)
                nearest = np.searchsorted(hashes, others) % len(hashes)
                found[nearest[hashes[nearest] == others]] = True
    return found[places]


def leak(val_folders: Sequence[str], *repeats: Flags) -> Leak:
    tokens, found = _checked(val_folders)[:, 1], np.logical_or.reduce(repeats)
    return Leak(float(tokens[found].sum() / tokens.sum()), int(found.sum()), len(found))
