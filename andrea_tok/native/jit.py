"""How kernels are compiled and cached.

Kernels are serial and release the GIL, so they run on plain threads and survive a fork. They never
allocate: the caller passes every array, which lets numba drop reference counting from the hot loops.
"""

import functools
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload_method

from .. import progress
from .compiler import QuickCache, QuickCompiler
from .sources import kernel_digest

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "pipeline_class": QuickCompiler,
}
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
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._compilation_chain_init_hook = lambda: None  # it would import every package that extends numba
    with suppress(RuntimeError):  # numba found no folder for its cache
        compiled._cache = QuickCache(function)
        _cache_folders.add(compiled.stats.cache_path)
    return cast(_Function, compiled)


def is_cached_nowhere(module: str) -> bool:
    """Whether there is a cache, and it lacks the kernels of the module with this file name."""
    files = (path for folder in _cache_folders for path in Path(folder).glob(f"{module}.*{_CACHE_TAG}-*.nbi"))
    return bool(_cache_folders) and not any(files)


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
    depth, since = 0, 0.0  # numba compiles on one thread at a time, and a helper within its caller

    def on_start(self, _: object) -> None:
        self.depth, self.since = self.depth + 1, self.since if self.depth else time.perf_counter()
        if self.has_run:
            return
        self.has_run = True
        later = (
            "later runs will not"
            if _cache_folders
            else "every run will, unless NUMBA_CACHE_DIR names a writable folder"
        )
        progress.say(f"Compiling kernels for this machine, so the steps pause; {later}")
        for folder in list(_cache_folders):
            for path in Path(folder).glob("*.nb[ci]"):
                if _DIGEST not in path.name:
                    with suppress(OSError):
                        path.unlink()

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if not self.depth:
            progress.compiling_seconds += time.perf_counter() - self.since


event.register("numba:compile", _OnCompile())
