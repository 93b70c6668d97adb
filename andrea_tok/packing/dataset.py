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

_LAST_EPOCH = 2**63 - 1


class TokenDataset:
    """(input, target) pairs of `context` int64 ids, memory-mapped from a folder that `pack` wrote.

    It is a sequence, so it serves a plain loop and a PyTorch DataLoader alike. Each epoch visits the
    windows in a new seeded order, and ranks get different targets, in the same number of windows each.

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
        """`source` names the one to read. With `bos`, every input starts with BOS. `verify` checks the checksums.

        `drop_last` leaves out a last window that is not full, and those that the ranks cannot share evenly. By
        default training does so, and validation gives every target once.

        A target is -100 where the loss mask is 0, unless `mask` is off. With `whole`, a window holds only whole
        conversations or documents, and then padding. `dropout` and `dropout_at` are as in `encode`, with new cuts
        in each epoch.
        """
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
        if not self._per_rank:
            advice = " (pack with --val)" if split == "val" else ""
            lack = "too few with a target" if shape.is_masked else "too few"
            raise Error(f"{tokens.label} has {tokens.length:,} tokens{advice}: {lack} for a window on each rank")

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(_migrated(state) if "_manifest" in state else state)

    def __copy__(self) -> "TokenDataset":
        """A copy has an epoch of its own."""
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, _epoch=Epoch(*self._epoch.get()))
        return other

    @property
    def _per_rank(self) -> int:
        each, left_over = divmod(self._windows.number, self._world_size)
        return each + 1 if left_over and not self._drop_last else each

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Take that epoch's order. To resume, `start` skips the windows that this rank has already seen."""
        epoch = check_whole("the epoch", epoch, 0, _LAST_EPOCH)
        start = check_whole("the start", start, 0, self._per_rank)
        self._epoch.set(epoch, start)

    def __len__(self) -> int:
        _, start = self._epoch.get()
        return self._per_rank - start

    def __getitem__(self, index: int) -> tuple[Ints, Ints]:
        epoch, start = self._epoch.get()
        windows = self._windows
        place = range(start, self._per_rank)[operator.index(index)] * self._world_size + self._rank
        window = place % windows.number
        if self._is_shuffled:
            window = _shuffled(window, windows.number, self._seed, epoch)
        inputs = np.empty(windows.shape.context, np.int64)
        targets = np.empty(windows.shape.context, np.int64)
        windows.fill(window, inputs, targets, self._recut(epoch, window))
        self._share_out(targets, place)
        return inputs, targets

    def _recut(self, epoch: int, window: int) -> Recut | None:
        shape = self._windows.shape
        if shape.sampler is None:
            return None
        spellings = as_codec(shape.sampler).spellings(shape.dropout_at)
        return partial(spellings.recut, draw=np.random.default_rng([self._seed, epoch, window]))

    def _share_out(self, targets: Ints, place: int) -> None:
        """Places past the last window start again at the first, and the places of one window divide its targets.

        With 5 windows and 2 ranks, places 0 and 5 have the same inputs, and every second target each. So the ranks
        take the same number of steps, and the loss is that of one rank.
        """
        turn, first_place = divmod(place, self._windows.number)
        turns = len(range(first_place, self._per_rank * self._world_size, self._windows.number))
        if turns > 1:
            learnt = np.flatnonzero(targets != IGNORED)
            targets[learnt[np.arange(len(learnt)) % turns != turn]] = IGNORED


def _shuffled(place: int, count: int, seed: int, epoch: int) -> int:
    """A seeded permutation that takes no memory: a Feistel network, repeated until it lands in range.

    `endless_order` is faster, but a run that resumes in a later release must find the order that it had.
    """
    half = 1 << (count.bit_length() + 1) // 2
    while True:
        left, right = divmod(place, half)
        for step in range(4):
            digest = hashlib.sha256(b"%d %d %d %d" % (seed, epoch, step, right)).digest()
            left, right = right, (left + int.from_bytes(digest[:8])) % half
        place = left * half + right
        if place < count:
            return place


def _migrated(old: dict[str, Any]) -> dict[str, Any]:
    """The state of a dataset that was pickled before it could read one source. The oldest have no dropout."""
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
