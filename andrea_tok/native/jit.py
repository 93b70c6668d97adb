"""The decorators that make kernels.

Kernels are serial and release the GIL, so they run on plain threads and survive a fork. They never
allocate: the caller passes every array, which lets numba drop reference counting from the hot loops.
"""

import functools
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.registry import CPUDispatcher
from numba.extending import overload_method

from .. import progress
from . import kernel_cache
from .compiler import QuickCompiler

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_HELPER = {"no_cpython_wrapper": True, **_OPTIONS}
_methods: set[str] = set()

# Casts for kernels. Numba keeps narrow and unsigned types through arithmetic, where they surprise;
# and it tests every signed index for being negative, which hot loops avoid with an unsigned one.
number = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)


def _jitted(function: Callable[..., Any], **options: Any) -> Any:
    """As `numba.njit`, but deaf to NUMBA_DISABLE_JIT: the intrinsics have no Python form."""
    compiled = CPUDispatcher(function, targetoptions=options, pipeline_class=QuickCompiler)
    compiled._compilation_chain_init_hook = lambda: None  # it would import every package that extends numba
    return compiled


def kernel(function: _Function) -> _Function:
    """Compile a function that only Python calls, cached on disk where some folder can be written."""
    return _cached(function, _OPTIONS)


def kernel_with_gil(function: _Function) -> _Function:
    """A kernel that works on Python's objects."""
    return _cached(function, {**_OPTIONS, "nogil": False})


def _cached(function: _Function, options: dict[str, Any]) -> _Function:
    compiled = _jitted(function, **options)
    with suppress(RuntimeError, OSError):  # numba found no folder for a cache
        compiled._cache = kernel_cache.KernelCache(function)
    return cast(_Function, compiled)


def specialised(compiled: _Function, *arguments: Any) -> _Function:
    """A kernel for arguments of just these types. It skips numba's check of them, which takes microseconds."""
    return cast(_Function, cast(Any, compiled).compile(tuple(map(numba.typeof, arguments))))


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return cast(_Function, _jitted(function, **_HELPER))


def inline(function: _Function) -> _Function:
    """A helper that is always merged into its caller."""
    return cast(_Function, _jitted(function, forceinline=True, **_HELPER))


def method(function: _Function) -> _Function:
    """A method that kernels can call, of a NamedTuple with at least one field.

    This is how a kernel takes a behaviour, such as a scanner: it is compiled and cached once for each
    class that it is given, where a function as an argument would defeat the cache. Methods of one
    name must take the same arguments.
    """
    name = function.__name__
    if name not in _methods:
        _methods.add(name)
        options = {"pipeline_class": QuickCompiler, **_HELPER}
        register = overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=options)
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
            if kernel_cache.folders
            else "every run will, unless NUMBA_CACHE_DIR names a writable folder"
        )
        progress.say(f"Compiling kernels for this machine, so the steps pause; {later}")
        kernel_cache.clear_out()

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if not self.depth:
            progress.compiling_seconds += time.perf_counter() - self.since


event.register("numba:compile", _OnCompile())
