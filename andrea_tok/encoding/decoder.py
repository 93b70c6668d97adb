"""Ids to bytes."""

import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import Error, is_whole
from ..native.arrays import Ids, id_type
from .interpreted import Allowance
from .stream import IdsLike

if TYPE_CHECKING:
    from .copying import Copier

_IDS_PER_BYTE = 16  # Python decodes so many while it encodes one


class Decoder:
    def __init__(self, pieces: Sequence[bytes]) -> None:
        self._pieces, self._dtype = pieces, id_type(len(pieces))

    def decode(self, ids: IdsLike, skip_invalid: bool = False, first: int = 0) -> memoryview:
        """The bytes of some ids. For messages, the first one has the position `first`."""
        valid = self._validate(ids, skip_invalid, first)
        if Allowance.covers(len(valid) // _IDS_PER_BYTE):
            return memoryview(b"".join(map(self._pieces.__getitem__, valid.tolist())))
        return self._copier.bytes_of(valid)

    @cached_property
    def _copier(self) -> "Copier":
        from .copying import Copier

        return Copier(self._pieces)

    def _validate(self, ids: Any, skip_invalid: bool, first: int) -> Ids:
        size = len(self._pieces)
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
