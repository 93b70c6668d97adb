"""Token files as a sequence of training windows."""

import hashlib
import operator
from functools import partial
from typing import Any

import numpy as np

from ..encoding.dropout import MORPHEMES, Dropout
from ..errors import Error, check_whole
from ..files import PathLike
from ..native.arrays import Ints
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from .epoch import Epoch
from .token_files import TokenFiles, open_split
from .windows import IGNORED, Recut, Shape, Windows, cut_windows

_LAST_EPOCH = 2**63 - 1  # an epoch's number is shared with a loader's workers as an int64
_FEISTEL_ROUNDS = 4
_DIGEST_BYTES_USED = 8


class TokenDataset:
    """(input, target) pairs of `context` int64 ids, memory-mapped from a folder that `pack` wrote.

    >>> data = TokenDataset("tokens/", tok, context=512)
    >>> inputs, targets = data[0]

    It is a sequence, so it serves a plain loop and a PyTorch DataLoader alike. Each epoch visits the
    windows in a new seeded order, and ranks get different targets, in the same number of windows each.

    Args:
        folder: The output of `pack`.
        vocabulary: The tokenizer that packed it or one that extends that, or its file or name.
        context: The ids in a window.
        split: "train" or "val".
        source: The name of the one source to read. By default all are read.
        bos: Whether every input starts with BOS.
        shuffle: Whether each epoch has a new order. If not, the windows come in the order of the files.
        seed: It chooses the orders, and the cuts of `dropout`.
        rank: This process's number among the `world_size`, from 0.
        world_size: How many processes share the windows.
        drop_last: Whether to leave out a last window that is not full, and those that the ranks cannot share evenly.
            By default training does so, and validation gives every target once.
        verify: Whether to read the files first, to check their checksums.
        mask: Whether a target is -100 where the loss mask is 0.
        whole: Whether a window holds only whole conversations or documents, and then padding.
        dropout: How many more tokens to make by cutting some, as in `Tokenizer.encode`. Each epoch has new cuts.
        dropout_at: Where those cuts fall: "morphemes" or "anywhere".
    """

    def __init__(
        self,
        folder: PathLike,
        vocabulary: Tokenizer | PathLike,
        context: int,
        *,
        split: str = "train",
        source: str | None = None,
        bos: bool = False,
        shuffle: bool = True,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool | None = None,
        verify: bool = False,
        mask: bool = True,
        whole: bool = False,
        dropout: float = 0.0,
        dropout_at: str = MORPHEMES,
    ) -> None:
        self._seed = check_whole("the seed", seed, 0)
        self._is_shuffled = shuffle
        self._world_size = check_whole("the world size", world_size, 1)
        self._rank = check_whole("the rank", rank, 0, world_size - 1)
        self._drop_last = split == "train" if drop_last is None else drop_last
        self._epoch = Epoch()

        tokenizer = as_tokenizer(vocabulary)
        files = open_split(folder, as_codec(tokenizer).vocabulary, split, verify)
        tokens = files.tokens(source)
        shape = Shape.of(tokenizer, context, bos, mask and files.has_masks, Dropout.checked(dropout, dropout_at))
        self._windows = cut_windows(tokens, shape, whole, self._drop_last)
        if not self._windows_per_rank:
            advice = " (pack with --val)" if split == "val" else ""
            lack = "too few with a target" if shape.is_masked else "too few"
            raise Error(f"{tokens.label} has {tokens.length:,} tokens{advice}: {lack} for a window on each rank")

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(_migrated(state) if "_manifest" in state else state)

    def __copy__(self) -> "TokenDataset":
        """Make a copy that has an epoch of its own."""
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, _epoch=Epoch(*self._epoch.get()))
        return other

    @property
    def _windows_per_rank(self) -> int:
        each, left_over = divmod(self._windows.number, self._world_size)
        return each + 1 if left_over and not self._drop_last else each

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Take the order of another epoch.

        Args:
            epoch: Its number, from 0.
            start: To resume, the number of windows that this rank has already seen in it.
        """
        epoch = check_whole("the epoch", epoch, 0, _LAST_EPOCH)
        start = check_whole("the start", start, 0, self._windows_per_rank)
        self._epoch.set(epoch, start)

    def __len__(self) -> int:
        _, start = self._epoch.get()
        return self._windows_per_rank - start

    def __getitem__(self, index: int) -> tuple[Ints, Ints]:
        epoch, start = self._epoch.get()
        windows = self._windows
        step = range(start, self._windows_per_rank)[operator.index(index)]  # a range checks the index as a list would
        place = step * self._world_size + self._rank  # in the order that all the ranks share
        window = place % windows.number
        if self._is_shuffled:
            window = _shuffled(window, windows.number, self._seed, epoch)
        inputs = np.empty(windows.shape.context, np.int64)
        targets = np.empty(windows.shape.context, np.int64)
        windows.fill(window, inputs, targets, self._recut(epoch, window))
        self._share_targets(targets, place)
        return inputs, targets

    def _recut(self, epoch: int, window: int) -> Recut | None:
        shape = self._windows.shape
        if shape.sampler is None:
            return None
        spellings = as_codec(shape.sampler).spellings(shape.dropout_at)
        return partial(spellings.recut, draw=np.random.default_rng([self._seed, epoch, window]))

    def _share_targets(self, targets: Ints, place: int) -> None:
        """Divide a window's targets among the places that hold it, and ignore those of the other places.

        With 5 windows and 2 ranks, places 0 and 5 have the same inputs, and every second target each. So the ranks
        take the same number of steps, and the loss is that of one rank.
        """
        turn, first_place = divmod(place, self._windows.number)
        all_places = self._windows_per_rank * self._world_size
        turns = len(range(first_place, all_places, self._windows.number))
        if turns > 1:
            learnt = np.flatnonzero(targets != IGNORED)
            is_for_another_turn = np.arange(len(learnt)) % turns != turn
            targets[learnt[is_for_another_turn]] = IGNORED


def _shuffled(place: int, count: int, seed: int, epoch: int) -> int:
    """Give the window at a place in a seeded order. A Feistel network is repeated until it lands in range.

    `endless_order` is faster, but a run that resumes in a later release must find the order that it had.
    """
    half_bits = (count.bit_length() + 1) // 2
    half_range = 1 << half_bits
    while True:
        left, right = divmod(place, half_range)
        for step in range(_FEISTEL_ROUNDS):
            digest = hashlib.sha256(b"%d %d %d %d" % (seed, epoch, step, right)).digest()
            noise = int.from_bytes(digest[:_DIGEST_BYTES_USED])
            left, right = right, (left + noise) % half_range
        place = left * half_range + right
        if place < count:
            return place


def _migrated(old: dict[str, Any]) -> dict[str, Any]:
    """Convert the state of a dataset that was pickled before it could read one source. The oldest have no dropout."""
    splits = old["_manifest"]["splits"]
    split = next(name for name in splits if splits[name]["parts"] == old["_parts"])
    tokens = TokenFiles(old["_folder"], old["_manifest"], split).tokens()
    stride = old.get("_stride", old["_context"])
    shape = Shape(old["_context"], stride, old["_bos"], old["_pad"], old["_is_masked"], old.get("_sampler"))
    return {
        "_seed": old.get("_cut_seed", old["_seed"] or 0),
        "_is_shuffled": old["_seed"] is not None,
        "_world_size": old["_world_size"],
        "_rank": old["_rank"],
        "_drop_last": True,
        "_epoch": Epoch(old["_epoch"], old["_start"]),
        "_windows": Windows(tokens, shape, old["_windows"], old["_spans"]),
    }
