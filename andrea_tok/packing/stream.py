"""Endless training batches from the sources of a mix, at weights that can change at any step."""

import hashlib
import math
from collections.abc import Mapping
from functools import partial
from typing import Any, SupportsFloat

import numpy as np

from ..encoding.dropout import MORPHEMES, Dropout
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..native.arrays import Ints
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from .lanes import Lane
from .permutation import GOLDEN_STEP, key_of
from .token_files import TokenFiles, open_split
from .windows import Recut, Shape, cut_windows

_STATE_FORMAT = "andrea-tok stream"
_STATE_VERSION = 1
_MOST_DRAWN = 2**62  # rows or windows, so that counting them never overflows


class TokenStream:
    """Endless batches of inputs, targets and each row's source, as int64 arrays, from a folder that `pack` wrote.

    >>> stream = TokenStream("tokens/", tok, context=1024, batch_size=32)
    >>> inputs, targets, sources = next(stream)  # row i is from stream.sources[sources[i]]
    >>> stream.set_weights({"novels": 0.7, "chat": 0.3})

    Args:
        folder: The output of `pack`.
        vocabulary: The tokenizer that packed it or one that extends that, or its file or name.
        context: The ids in a row.
        batch_size: The rows in each of this rank's batches.
        seed: It chooses the order, and must be the same on all ranks.
        rank: This process's number among the `world_size`, from 0.
        world_size: How many processes share the windows.
        split: "train" or "val".
        bos: Whether every input starts with BOS.
        verify: Whether to read the files first, to check their checksums.
        mask: Whether a target is -100 where the loss mask is 0.
        whole: Whether a row holds only whole conversations or documents, and then padding.
        dropout: How many more tokens to make by cutting some, as in `Tokenizer.encode`.
        dropout_at: Where those cuts fall: "morphemes" or "anywhere".
    """

    def __init__(
        self,
        folder: PathLike,
        vocabulary: Tokenizer | PathLike,
        context: int = 1024,
        batch_size: int = 32,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        *,
        split: str = "train",
        bos: bool = False,
        verify: bool = False,
        mask: bool = True,
        whole: bool = False,
        dropout: float = 0.0,
        dropout_at: str = MORPHEMES,
    ) -> None:
        self._batch_size = check_whole("the batch size", batch_size, 1)
        self._seed = check_whole("the seed", seed, 0)
        world_size = check_whole("the world size", world_size, 1)
        self._rank = check_whole("the rank", rank, 0, world_size - 1)
        tokenizer = as_tokenizer(vocabulary)
        files = open_split(folder, as_codec(tokenizer).vocabulary, split, verify)
        shape = Shape.of(tokenizer, context, bos, mask and files.has_masks, Dropout.checked(dropout, dropout_at))
        self._shape = shape
        self._rows = 0  # that this rank has had
        self._lanes: dict[str, Lane] = {}
        for source in files.sources:
            tokens = files.tokens(source["name"])
            windows = cut_windows(tokens, shape, whole, drop_last=tokens.length > shape.stride)
            self._lanes[source["name"]] = Lane(windows, self._seed, self._rank, world_size)
        self._options = {  # a state fits only a stream that has the same
            "files": _checksum(files),
            "context": shape.context,
            "bos": bool(bos),
            "mask": shape.is_masked,
            "whole": bool(whole),
            "dropout": float(dropout),
            "dropout_at": dropout_at,
        }
        self.set_weights(self._first_weights(files))

    def _first_weights(self, files: TokenFiles) -> dict[str, float]:
        """Give the manifest's weights for the sources that have a window, and warn of any that will serve badly."""
        usable = {name for name, lane in self._lanes.items() if lane.windows.number}
        if not usable:
            advice = " (pack with --val)" if files.split == "val" else ""
            raise Error(f"the {files.split} split has no target to learn{advice}")
        for source in files.sources:
            name = source["name"]
            if name not in usable and source["weight"]:
                warn(f"{name} has no target to learn in the {files.split} split, so it gets no weight")
            elif name in usable and source["tokens"] <= self._shape.stride:
                warn(f"{name} has only {source['tokens']:,} tokens, so all its rows are one padded window")
            if source.get("epochs", 1) > 1:
                warn(f"--tokens has repeated {name}, so each of its epochs has repeats: for a stream, pack without it")
        return {source["name"]: source["weight"] for source in files.sources if source["name"] in usable}

    @property
    def sources(self) -> list[str]:
        """The names of the sources. A batch gives each row's source as an index into these."""
        return list(self._lanes)

    @property
    def weights(self) -> dict[str, float]:
        """Each source's share of the bytes of text in the coming batches. They add up to 1."""
        return dict(self._weights)

    @property
    def epochs(self) -> dict[str, float]:
        """How many times all the ranks together have gone through each source: 1.5 is once and a half."""
        return {name: lane.epochs for name, lane in self._lanes.items()}

    def set_weights(self, weights: Mapping[str, SupportsFloat]) -> None:
        """Change the sources' shares of the bytes, from the next batch on.

        Args:
            weights: A number for each source, by name. They need not add up to 1. A source left out gets none.
        """
        checked = self._checked_weights(weights)
        largest = max(checked.values())
        total = math.fsum(weight / largest for weight in checked.values())  # so that huge weights do not overflow
        self._use_weights({name: weight / largest / total for name, weight in checked.items()})

    def _checked_weights(self, weights: Mapping[str, Any]) -> dict[str, float]:
        """Check the user's weights, and give a float for every source."""
        if not isinstance(weights, Mapping):
            raise Error(f"the weights must be a dict by source, such as {{{self.sources[0]!r}: 1.0}}")
        checked = dict.fromkeys(self._lanes, 0.0)
        for name, weight in weights.items():
            if name not in checked:
                raise Error(f"there is no source {name!r}: the sources are {', '.join(map(repr, checked))}")
            if not isinstance(weight, SupportsFloat) or not 0 <= float(weight) < math.inf:
                raise Error(f"the weight of {name!r} must be a finite number of at least 0, not {weight!r}")
            if weight and not self._lanes[name].windows.number:
                raise Error(f"{name!r} has no target to learn, so it can have no weight")
            checked[name] = float(weight)
        if not any(checked.values()):
            raise Error("at least one source must have a weight above 0")
        return checked

    def _use_weights(self, weights: dict[str, float]) -> None:
        """Give each source its part of [0, 1). One whose windows hold fewer bytes needs more rows for its weight."""
        self._weights = weights
        self._drawn_sources = np.flatnonzero(list(weights.values()))
        rows = [weight / self._lanes[name].bytes_per_window for name, weight in weights.items() if weight]
        self._thresholds = np.cumsum(rows)[:-1] / math.fsum(rows)

    def __iter__(self) -> "TokenStream":
        return self

    def __next__(self) -> tuple[Ints, Ints, Ints]:
        sources = self._next_sources()
        recut = self._next_recut()
        lanes = list(self._lanes.values())
        inputs = np.empty((self._batch_size, self._shape.context), np.int64)
        targets = np.empty_like(inputs)
        for row, source in enumerate(sources.tolist()):
            lanes[source].fill_next(inputs[row], targets[row], recut)
        self._rows += self._batch_size
        return inputs, targets, sources

    def _next_sources(self) -> Ints:
        """Choose each row's source. Steps of the golden ratio cover [0, 1) evenly, even in a few rows."""
        rows = np.arange(self._rows, self._rows + self._batch_size, dtype=np.uint64)
        fractions = (key_of(self._seed, "sources of rows") + rows * GOLDEN_STEP) / 2.0**64
        return self._drawn_sources[np.searchsorted(self._thresholds, fractions, "right")].astype(np.int64)

    def _next_recut(self) -> Recut | None:
        """Prepare dropout for a batch. Seeding is slow, so its rows share their random numbers."""
        if self._shape.sampler is None:
            return None
        draw = np.random.default_rng([self._seed, self._rank, self._rows])
        spellings = as_codec(self._shape.sampler).spellings(self._shape.dropout_at)
        return partial(spellings.recut_quickly, draw=draw)

    def state_dict(self) -> dict[str, Any]:
        """Say where the stream is, as plain JSON. Ranks that have had the same weights have the same state."""
        return {
            "format": _STATE_FORMAT,
            "version": _STATE_VERSION,
            **self._options,
            "seed": self._seed,
            "rows": self._rows,
            "weights": self.weights,
            "drawn": {name: lane.drawn for name, lane in self._lanes.items()},
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a state, with its seed and its weights.

        With another world size or batch size the batches differ, but each source goes on where it was: no window
        is repeated or skipped.

        Args:
            state: What `state_dict` gave.
        """
        self._check_origin(state)
        try:
            seed = check_whole("the seed", state["seed"], 0)
            rows = check_whole("the rows", state["rows"], 0, _MOST_DRAWN)
            drawn = {name: check_whole("a count", state["drawn"][name], 0, _MOST_DRAWN) for name in self._lanes}
            weights = self._checked_weights(state["weights"])
        except (KeyError, TypeError, Error) as error:
            raise Error(f"the state is damaged: {error}") from error
        self._seed = seed
        self._rows = rows
        self._use_weights(weights)
        for name, lane in self._lanes.items():
            lane.move_to(seed, drawn[name])

    def _check_origin(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping) or state.get("format") != _STATE_FORMAT:
            raise Error("this is not the state of a TokenStream: pass what its state_dict() gave")
        if state.get("version") != _STATE_VERSION:
            raise Error(f"the state has a later format (version {state.get('version')}): upgrade andrea-tok")
        if state.get("files") != self._options["files"]:
            raise Error("the state is of other token files, or of another split: open those, or start a new stream")
        state = {"dropout_at": MORPHEMES, **state}  # releases before 0.5 had no other
        for option, value in self._options.items():
            if state.get(option) != value:
                raise Error(f"the state is of a stream with {option}={state.get(option)}, and this one has {value}")


def _checksum(files: TokenFiles) -> str:
    """Hash the tokens and where the sources lie, but not the folder's path or the mix's weights."""
    contents = [files.manifest["files"][name]["sha256"] for name in files.names]
    sources = [(source["name"], source["tokens"]) for source in files.sources]
    return hashlib.sha256(ascii((contents, sources)).encode()).hexdigest()
