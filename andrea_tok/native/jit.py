"""How kernels are compiled and cached. All that relies on numba's private options is here.

Kernels are serial and release the GIL, so they run on plain threads and survive a fork. They never
allocate: the caller passes every array, which lets numba drop reference counting from the hot loops.
"""

import functools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload_method

from .. import progress
from .sources import kernel_digest

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_HELPER = {"no_cpython_wrapper": True, **_OPTIONS}

# Numba watches only a kernel's own file, though it compiles in functions and constants from others.
# It names cache files after the function, so a digest of all kernel code goes into each name.
_DIGEST = kernel_digest()
_CACHE_TAG = f"_{_DIGEST}{'_checked' if numba.config.BOUNDSCHECK else ''}"
_cache_folders: set[str] = set()
_methods: set[str] = set()

# Casts for kernels. Numba keeps narrow and unsigned types through arithmetic, where they surprise;
# and it tests every signed index for being negative, which hot loops avoid with an unsigned one.
number = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, cached on disk where some folder can be written."""
    function.__qualname__ += _CACHE_TAG
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no folder for its cache
        return cast(_Function, numba.njit(**_OPTIONS)(function))
    _cache_folders.add(compiled.stats.cache_path)
    return cast(_Function, compiled)


def specialised(compiled: _Function, *arguments: Any) -> _Function:
    """A kernel for arguments of just these types. It skips numba's check of them, which takes microseconds."""
    return cast(_Function, cast(Any, compiled).compile(tuple(map(numba.typeof, arguments))))


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return cast(_Function, numba.njit(**_HELPER)(function))


def inline(function: _Function) -> _Function:
    """A helper that is always merged into its caller."""
    return cast(_Function, numba.njit(forceinline=True, **_HELPER)(function))


def method(function: _Function) -> _Function:
    """A method that kernels can call, of a NamedTuple with at least one field.

    This is how a kernel takes a behaviour, such as a scanner: it is compiled and cached once for each
    class that it is given, where a function as an argument would defeat the cache. Methods of one
    name must take the same arguments.
    """
    name = function.__name__
    if name not in _methods:
        _methods.add(name)
        register = overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=_HELPER)
        register(functools.wraps(function)(lambda owner, *_: getattr(owner.instance_class, name, None)))
    return function


class _OnCompile(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run, and clears out other code's kernels. A cached run has no such event."""

    has_run = False

    def on_start(self, _: object) -> None:
        if self.has_run:
            return
        self.has_run = True
        progress.say("Compiling kernels for this machine; later runs start at once")
        for folder in list(_cache_folders):
            for path in Path(folder).glob("*.nb[ci]"):
                if _DIGEST not in path.name:
                    with suppress(OSError):
                        path.unlink()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _OnCompile())
