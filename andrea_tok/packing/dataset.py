"""Reading token files back as training windows."""

import bisect
import itertools
import operator
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..errors import Error, check_share, check_whole, warn
from ..files import PathLike
from ..native.arrays import Ints
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from ..vocabulary.entries import Vocabulary
from .manifest import describe, files_of, read_manifest
from .windows import shuffled, whole_windows

IGNORED = -100  # the target that PyTorch's cross entropy passes over
_SCANNED = 1 << 22
_MOST_MAPS = 200  # each holds a file open, and some systems allow only 256


def _check_vocabulary(folder: PathLike, packed_with: str, vocabulary: Vocabulary) -> None:
    if vocabulary.descends_from(packed_with):
        return
    other = f"{folder} was packed with another vocabulary (fingerprint {packed_with[:12]})"
    this = f"this one ({vocabulary.fingerprint[:12]})"
    for origin in vocabulary.made_from:
        if origin.fingerprint == packed_with:
            raise Error(
                f"{other}, from which `{origin.command}` made {this}. "
                "Its ids now mean other tokens: pack the text again with the new vocabulary"
            )
    raise Error(f"{other}, which {this} does not extend")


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
        mask: bool = True,
        whole: bool = False,
        dropout: float = 0.0,
    ) -> None:
        """With `bos`, every input starts with BOS. `verify` reads the files once to check their checksums.

        A target is -100 where the loss mask is 0, unless `mask` is off. With `whole`, a window holds only whole
        conversations or documents, and then padding. `dropout` is as in `encode`, with new cuts in each epoch.
        """
        context = check_whole("the context", context, 1)
        seed = check_whole("the seed", seed, 0)
        world_size = check_whole("the world size", world_size, 1)
        rank = check_whole("the rank", rank, 0, world_size - 1)
        self._folder, self._manifest = Path(folder).absolute(), read_manifest(folder)
        tokenizer, packed_with = as_tokenizer(vocabulary), self._manifest["fingerprint"]
        _check_vocabulary(folder, packed_with, as_codec(tokenizer).vocabulary)
        if split not in self._manifest["splits"]:
            raise Error(f"the split must be {' or '.join(self._manifest['splits'])}, not {split!r}")
        self._parts = self._manifest["splits"][split]["parts"]
        self._bounds = list(itertools.accumulate((part["tokens"] for part in self._parts), initial=0))
        for name in (name for part in self._parts for name in files_of(part)):
            path, wanted = self._folder / name, self._manifest["files"][name]
            if not path.is_file() or path.stat().st_size != wanted["bytes"] or (verify and describe(path) != wanted):
                raise Error(f"{path} is missing, cut off or changed: it does not match the manifest")
        self._context, self._bos = context, tokenizer.bos_id if bos else None
        self._pad = tokenizer.bos_id if tokenizer.pad_id is None else tokenizer.pad_id
        self._is_masked = mask and any("mask" in part for part in self._parts)
        dropout = check_share("dropout", dropout)
        self._sampler, self._cut_seed = tokenizer if dropout else None, seed
        self._stride = max(1, round(context / (1 + dropout)))  # stored tokens in a window; the new cuts fill the rest
        self._seed, self._rank, self._world_size = seed if shuffle else None, rank, world_size
        self._epoch = self._start = 0
        self._maps: dict[str, Any] = {}
        self._spans = self._whole_spans(tokenizer.bos_id) if whole else None
        self._windows = max(0, self._bounds[-1] - 1) // self._stride if self._spans is None else len(self._spans)
        if self._windows < world_size:
            advice = " (pack with --val)" if split == "val" else ""
            raise Error(f"the {split} split has {self._bounds[-1]:,} tokens{advice}: too few for a window on each rank")

    def _whole_spans(self, bos: int) -> Ints:
        starts = [np.empty(0, np.int64)]
        for at in range(0, self._bounds[-1], _SCANNED):
            starts.append(at + np.flatnonzero(self._read(at, min(at + _SCANNED, self._bounds[-1])) == bos))
        spans, too_long = whole_windows(np.concatenate(starts), self._bounds[-1], self._stride)
        if too_long:
            warn(f"{too_long:,} documents are longer than the context of {self._stride:,}, and fill several windows")
        return spans

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_maps": {}}  # pickling a map would copy its file

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"_sampler": None, "_stride": state["_context"], **state})  # older ones have no dropout

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Take that epoch's order. To resume, `start` skips the windows that this rank has already seen."""
        epoch = check_whole("the epoch", epoch, 0)
        start = check_whole("the start", start, 0, self._windows // self._world_size)
        self._epoch, self._start = epoch, start

    def __len__(self) -> int:
        return self._windows // self._world_size - self._start

    def __getitem__(self, index: int) -> tuple[Ints, Ints]:
        place = range(self._start, self._start + len(self))[operator.index(index)] * self._world_size + self._rank
        if self._seed is not None:
            place = shuffled(place, self._windows, self._seed, self._epoch)
        at = place * self._stride
        start, stop = (at, at + self._stride + 1) if self._spans is None else self._spans[place].tolist()
        ids, sizes = self._read(start, stop), cast(Ints | int, 1)
        if self._sampler:  # the first token is the last target of the window before, and is cut there
            draw = np.random.default_rng([self._cut_seed, self._epoch, place])
            extra = (self._context - self._stride) * (len(ids) - 1) // self._stride
            rest, sizes = as_codec(self._sampler).spellings.recut(ids[1:], extra, draw)
            ids = np.append(ids[0], rest)
        inputs, targets = np.full(self._context, self._pad, np.int64), np.full(self._context, IGNORED, np.int64)
        inputs[: len(ids)], targets[: len(ids) - 1] = ids[: self._context], ids[1:]
        if self._is_masked:
            targets[: len(ids) - 1][np.repeat(self._read(start + 1, stop, is_mask=True) == 0, sizes)] = IGNORED
        if self._bos is not None:
            inputs[0] = self._bos  # that token was the last target of the window before, so none is lost
        return inputs, targets

    def _read(self, start: int, stop: int, is_mask: bool = False) -> Ints:
        values = np.empty(stop - start, np.int64)
        at = start
        while at < stop:  # more than once only where it crosses shards
            part = bisect.bisect_right(self._bounds, at) - 1
            some = self._map(files_of(self._parts[part])[is_mask], is_mask)[at - self._bounds[part] :][: stop - at]
            values[at - start : at - start + len(some)] = some
            at += len(some)
        return values

    def _map(self, name: str, is_mask: bool) -> Any:
        if name not in self._maps:
            if read_manifest(self._folder) != self._manifest:
                raise Error(f"{self._folder} was packed again after this dataset was opened")
            if len(self._maps) >= _MOST_MAPS:
                self._maps.pop(next(iter(self._maps)))
            dtype = np.dtype(np.uint8 if is_mask else self._manifest["dtype"]).newbyteorder("<")
            self._maps[name] = np.memmap(
                self._folder / name, dtype, "r", 0 if is_mask else self._manifest["header_bytes"]
            )
        return self._maps[name]
