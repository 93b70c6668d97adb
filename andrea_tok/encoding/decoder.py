"""Ids to bytes."""

import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import Error, is_whole
from ..native.arrays import Bytes, Ids, as_text, id_type
from ..native.intrinsics import copy_16
from ..native.jit import kernel, unsigned
from ..native.strings import Strings
from .stream import IdsLike

_SLACK = 16  # tokens are copied 16 bytes at a time


class Decoder:
    def __init__(self, pieces: Sequence[bytes]) -> None:
        exact = Strings.of(pieces)
        self._pieces = Strings(as_text(exact.data.tobytes() + bytes(_SLACK)), exact.bounds)
        self._dtype = id_type(len(pieces))

    def decode(self, ids: IdsLike, skip_invalid: bool = False, first: int = 0) -> memoryview:
        """The bytes of some ids. For messages, the first one has the position `first`."""
        valid = self._validate(ids, skip_invalid, first)
        out = np.empty(_measure(valid, self._pieces) + _SLACK, np.uint8)
        _copy_tokens(valid, self._pieces, out)
        return out.data[:-_SLACK]

    def _validate(self, ids: Any, skip_invalid: bool, first: int) -> Ids:
        size = self._pieces.size
        if hasattr(ids, "detach"):  # a PyTorch tensor, on any device
            ids = ids.detach().cpu().numpy()
        if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
            raise Error(f"ids must be a sequence of integers, not {type(ids).__name__}")
        if hasattr(ids, "__array__"):
            ids = values = np.asarray(ids)
            if values.ndim != 1:
                raise Error(f"ids must have one dimension, not the shape {values.shape}: decode each row")
        else:
            ids = ids if isinstance(ids, list) else list(ids)
            try:
                packed = array.array("I")  # the quickest way out of a list, and it refuses floats
                packed.fromlist(ids)
                values = np.asarray(packed)
            except (TypeError, OverflowError):
                values = np.empty(0, object)
        if values.dtype.kind in "iu" and (not len(values) or 0 <= values.min() <= values.max() < size):
            return np.require(values, self._dtype, ("C", "A", "W"))

        ids = ids.tolist() if isinstance(ids, np.ndarray) else ids
        if skip_invalid and any(isinstance(value, list | tuple) or getattr(value, "ndim", 0) for value in ids):
            raise Error("ids must have one dimension, but these are nested: decode each row")
        skip_invalid = skip_invalid and any(map(is_whole, ids))  # otherwise they are of the wrong type altogether
        valid = []
        for position, value in enumerate(ids, first):
            if is_whole(value) and 0 <= value < size:
                valid.append(int(value))
            elif not skip_invalid:
                raise Error(f"id {value!r} at position {position} is not a whole number from 0 to {size - 1}")
        return np.array(valid, self._dtype)


@kernel
def _measure(ids: Ids, pieces: Strings) -> int:
    total = 0
    for token in ids:
        total += pieces.bounds[unsigned(token + 1)] - pieces.bounds[token]
    return total


@kernel
def _copy_tokens(ids: Ids, pieces: Strings, out: Bytes) -> None:
    to = 0
    for token in ids:
        at = pieces.bounds[token]
        length = pieces.bounds[unsigned(token + 1)] - at
        copy_16(out, to, pieces.data, at)
        for done in range(16, length, 16):
            copy_16(out, to + done, pieces.data, at + done)
        to += length
