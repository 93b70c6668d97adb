"""How kernels are compiled, and the array types that they take.

Kernels are serial and release the GIL, so they run on plain threads and survive a fork. They never
allocate: the caller passes every array, which lets numba drop reference counting from the hot loops.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from . import progress

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int64]
Ints32: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]
Ids: TypeAlias = NDArray[np.unsignedinteger[Any]]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
CACHE_LINE = 64

# Casts for kernels. Numba keeps narrow and unsigned types through arithmetic, where they surprise;
# and it tests every signed index for being negative, which hot loops avoid with an unsigned one.
number = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, cached on disk where some folder can be written."""
    try:
        return cast(_Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no folder for its cache
        return cast(_Function, numba.njit(**_OPTIONS)(function))


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: _Function) -> _Function:
    """A helper that is always merged into its caller."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def as_text(data: bytes | memoryview | Bytes) -> Bytes:
    """A read-only view. All text has this one type, so that each kernel compiles once."""
    array = np.frombuffer(data, np.uint8)
    if type(data) is not bytes:
        array.flags.writeable = False
    return array


def aligned_zeros(words: int) -> Ints:
    """Zeroed words that start on a cache line, so that no table slot straddles two."""
    spare = np.zeros(words + CACHE_LINE // 8, np.int64)
    skip = -spare.ctypes.data % CACHE_LINE // 8
    return spare[skip : skip + words]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run. Numba sends no event when it loads from its cache."""

    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            progress.say("Compiling kernels for this machine; later runs start at once")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
