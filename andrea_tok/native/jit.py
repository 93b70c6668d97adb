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
_HELPER_OPTIONS = {"no_cpython_wrapper": True, **_OPTIONS}
_registered_methods: set[str] = set()

# Casts for kernels. Numba keeps narrow and unsigned types through arithmetic, where they surprise;
# and it tests every signed index for being negative, which hot loops avoid with an unsigned one.
# `number(CONSTANT)` also keeps numba from compiling a helper anew for the constant's value.
number = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)


def _jitted(function: Callable[..., Any], **options: Any) -> Any:
    """Do what `numba.njit` does, but ignore NUMBA_DISABLE_JIT: the intrinsics have no Python form."""
    compiled = CPUDispatcher(function, targetoptions=options, pipeline_class=QuickCompiler)
    compiled._compilation_chain_init_hook = lambda: None  # it would import every package that extends numba
    return compiled


def kernel(function: _Function) -> _Function:
    """Compile a function that only Python calls, cached on disk where some folder can be written."""
    return _cached(function, _OPTIONS)


def kernel_with_gil(function: _Function) -> _Function:
    """Compile a kernel that holds the GIL, so that it may work on Python's objects."""
    return _cached(function, {**_OPTIONS, "nogil": False})


def _cached(function: _Function, options: dict[str, Any]) -> _Function:
    compiled = _jitted(function, **options)
    with suppress(RuntimeError, OSError):  # numba found no folder for a cache
        compiled._cache = kernel_cache.KernelCache(function)
    return cast(_Function, compiled)


def specialised(compiled: _Function, *arguments: Any) -> _Function:
    """Return a kernel for arguments of just these types. It skips numba's check of them, which takes microseconds."""
    signature = tuple(map(numba.typeof, arguments))
    return cast(_Function, cast(Any, compiled).compile(signature))


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return cast(_Function, _jitted(function, **_HELPER_OPTIONS))


def inline(function: _Function) -> _Function:
    """Compile a helper that is always merged into its caller."""
    return cast(_Function, _jitted(function, forceinline=True, **_HELPER_OPTIONS))


def method(function: _Function) -> _Function:
    """Let kernels call a method of a NamedTuple, which must have at least one field.

    This is how a kernel takes a behaviour, such as a scanner: it is compiled and cached once for each
    class that it is given, where a function as an argument would defeat the cache. Methods of one
    name must take the same arguments.
    """
    name = function.__name__

    @functools.wraps(function)  # numba reads the arguments' names from it
    def implementation_for(owner_type: Any, *_: Any) -> Any:
        return getattr(owner_type.instance_class, name, None)

    if name not in _registered_methods:
        _registered_methods.add(name)
        options = {"pipeline_class": QuickCompiler, **_HELPER_OPTIONS}
        register = overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=options)
        register(implementation_for)
    return function


class _OnCompile(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run, times it, and clears out old kernels. A cached run has no such event."""

    def __init__(self) -> None:
        self._has_compiled = False
        self._depth = 0  # numba compiles on one thread at a time, and a helper within its caller
        self._started_at = 0.0

    def on_start(self, _: object) -> None:
        if self._depth == 0:
            self._started_at = time.perf_counter()
        self._depth += 1
        if not self._has_compiled:
            self._has_compiled = True
            _explain_the_pause()
            kernel_cache.clear_out()

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            progress.compiling_seconds += time.perf_counter() - self._started_at


def _explain_the_pause() -> None:
    if kernel_cache.folders:
        outlook = "later runs will not"
    else:
        outlook = "every run will, unless NUMBA_CACHE_DIR names a writable folder"
    progress.say(f"Compiling kernels for this machine, so the steps pause; {outlook}")


event.register("numba:compile", _OnCompile())
