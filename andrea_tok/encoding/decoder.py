"""Ids to bytes."""

import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import Error, is_whole
from ..native.arrays import Ids, id_type
from .interpreted import Allowance
from .stream import IdsLike

if TYPE_CHECKING:
    from .copying import Copier

_IDS_PER_BYTE = 16  # Python decodes so many ids in the time that it encodes one byte


class Decoder:
    """Checks ids, and joins their tokens' bytes."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        self._pieces = pieces
        self._dtype = id_type(len(pieces))

    def decode(self, ids: IdsLike, skip_invalid: bool = False, first: int = 0) -> memoryview:
        """Return the bytes of some ids. For messages, the first one has the position `first`."""
        valid = self._validate(ids, skip_invalid, first)
        if Allowance.covers(len(valid) // _IDS_PER_BYTE):
            return memoryview(b"".join(map(self._pieces.__getitem__, valid.tolist())))
        return self._copier.bytes_of(valid)

    @cached_property
    def _copier(self) -> "Copier":
        from .copying import Copier

        return Copier(self._pieces)

    def _validate(self, ids: IdsLike, skip_invalid: bool, first: int) -> Ids:
        """Return the ids as an array that the kernels can trust."""
        given = _as_list_or_array(ids)
        values = given if isinstance(given, np.ndarray) else _as_unsigned(given)
        if values is not None and self._are_all_valid(values):
            return np.require(values, self._dtype, ("C_CONTIGUOUS", "ALIGNED", "WRITEABLE"))
        items = given.tolist() if isinstance(given, np.ndarray) else given
        return self._validate_one_by_one(items, skip_invalid, first)

    def _are_all_valid(self, values: NDArray[Any]) -> bool:
        if values.dtype.kind not in "iu":  # signed or unsigned integers
            return False
        return len(values) == 0 or bool(values.min() >= 0 and values.max() < len(self._pieces))

    def _validate_one_by_one(self, items: list[Any], skip_invalid: bool, first: int) -> Ids:
        if skip_invalid and any(map(_is_row, items)):
            raise Error("ids must have one dimension, but these are nested: decode each row")
        may_skip = skip_invalid and any(map(is_whole, items))  # otherwise they are of the wrong type altogether
        size = len(self._pieces)
        valid = []
        for position, value in enumerate(items, first):
            if is_whole(value) and 0 <= value < size:
                valid.append(int(value))
            elif not may_skip:
                raise Error(f"id {value!r} at position {position} is not a whole number from 0 to {size - 1}")
        return np.array(valid, self._dtype)


def _as_list_or_array(ids: Any) -> list[Any] | NDArray[Any]:
    """Return any sequence of ids as a list, or as an array of one dimension."""
    if hasattr(ids, "detach"):  # a PyTorch tensor, on any device
        ids = ids.detach().cpu().numpy()
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise Error(f"ids must be a sequence of integers, not {type(ids).__name__}")
    if hasattr(ids, "__array__"):
        values = np.asarray(ids)
        if values.ndim != 1:
            raise Error(f"ids must have one dimension, not the shape {values.shape}: decode each row")
        return values
    return ids if isinstance(ids, list) else list(ids)


def _as_unsigned(items: list[Any]) -> NDArray[Any] | None:
    """Return a list as an array of unsigned integers, or None if something in it is not one."""
    packed = array.array("I")  # the quickest way out of a list, and it refuses floats
    try:
        packed.fromlist(items)
    except (TypeError, OverflowError):
        return None
    return np.asarray(packed)


def _is_row(value: object) -> bool:
    return isinstance(value, list | tuple) or bool(getattr(value, "ndim", 0))
