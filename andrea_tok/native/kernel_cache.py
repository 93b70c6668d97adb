"""Compiled kernels on disk: one file for each kernel and signature, named after all that it depends on.

There is no index to go stale, so processes share a folder with no lock. A file opens with a checksum of its name and
its contents. Whatever is missing, damaged or cannot be written is compiled, and the work goes on.
"""

import hashlib
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from ..files import write_atomic
from .sources import kernel_digest

_SOURCE = kernel_digest()  # of all kernel code, since a kernel compiles in functions and constants from other files
_SETTINGS = (  # those of numba that change the machine code
    "BOUNDSCHECK",
    "DEBUG_JIT",
    "DEBUGINFO_DEFAULT",
    "EXTEND_VARIABLE_LIFETIMES",
    "JIT_COVERAGE",
    "LOOP_VECTORIZE",
    "OPT",
    "SLP_VECTORIZE",
    "USING_SVML",
)
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_HASH_DIGITS = 16  # of each hash in a file's name
_KEPT_SECONDS = 7 * 24 * 3600  # or two versions that share a folder would clear out each other's kernels in turn

folders: set[Path] = set()  # those in use; empty where nothing can be written


class KernelCache(NullCache):  # type: ignore[misc]
    """What numba asks before it compiles a kernel, and tells afterwards.

    Numba's own cache first sets up its compiler and its runtime, for half a second. A cached kernel needs neither.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._format = CompileResultCacheImpl(function)  # it raises if no folder can be written
        self._folder = Path(self._format.locator.get_cache_path())
        module = function.__module__.split(".")[-1]
        self._name = f"{module}.{function.__qualname__}"
        folders.add(self._folder)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            path = self._path(signature)
            data = path.read_bytes()
            checksum = data[:_CHECKSUM_SIZE]
            payload = data[_CHECKSUM_SIZE:]
            if checksum == _checksum(path, payload):
                return self._format.rebuild(context, pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            # After an upgrade under a running process, this kernel may hold code of both versions.
            if kernel_digest() == _SOURCE and self._format.check_cachable(compiled):
                path = self._path(signature)
                payload = dumps(self._format.reduce(compiled))
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomic(path, _checksum(path, payload) + payload)

    def _path(self, signature: Any) -> Path:
        arguments = _short_hash([_described(kind) for kind in signature])
        return self._folder / f"{self._name}.{_SOURCE}.{_platform()}.{arguments}.kernel"


def _described(kind: Any) -> object:
    """Describe a type in full. Numba's name for a NamedTuple leaves out its module and the order of its fields."""
    if not isinstance(kind, numba.types.BaseTuple):
        return str(kind)
    python_class = getattr(kind, "instance_class", None)
    field_names = getattr(kind, "fields", None)
    field_types = [_described(part) for part in kind]
    return python_class, field_names, field_types


def _platform() -> str:
    """Return a hash of all that machine code depends on, besides its source and its signature."""
    python = sys.version, getattr(sys, "abiflags", "")
    libraries = numba.__version__, llvmlite.__version__, np.__version__
    processor = cpu_target.target_context.codegen().magic_tuple()
    settings = [getattr(numba.config, name, None) for name in _SETTINGS]
    return _short_hash((python, libraries, processor, settings))


def _short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:_HASH_DIGITS]


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _files(pattern: str) -> Iterator[Path]:
    for folder in list(folders):  # another thread may add one
        with suppress(OSError):
            yield from folder.glob(pattern)


def is_cached_nowhere(module: str) -> bool:
    """Return whether there is a cache, and it lacks the kernels of the module with this file name."""
    return bool(folders) and not any(_files(f"{module}.*.{_SOURCE}.{_platform()}.*.kernel"))


def clear_out() -> None:
    """Remove the old kernels of other source code, in our format or numba's, and the drafts of killed processes."""
    others = [path for path in _files("*.kernel") if _SOURCE not in path.name]
    for path in [*others, *_files("*.nb[ci]"), *_files(".*.partial")]:
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
