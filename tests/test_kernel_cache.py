"""Whatever state the cache is in, the right code runs. The kernels here are tiny ones of the tests' own."""

import errno
import os
import shutil
import subprocess
import sys
import time
from collections import namedtuple

import llvmlite
import numba
import numpy as np
import pytest
from numba.core.codegen import JITCPUCodegen

from andrea_tok.native import jit, kernel_cache

BYTES = np.array([1, 2], np.uint8)
WORDS = np.array([300, 400], np.int64)
Pair = namedtuple("Pair", "left right")


def add_two(numbers):
    return numbers[0] + numbers[1]


def left_of(pairs):
    return pairs[0].left


def run(argument, function=add_two):
    """The result from a new kernel, as in a new process, and whether its code came from the cache."""
    kernel = jit.kernel(function)
    return kernel(argument), "loaded" if kernel.stats.cache_hits else "compiled"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernel_cache, "folders", set())
    jit.kernel(add_two)
    return kernel_cache.folders.copy().pop()


def test_each_signature_has_a_file(cache):
    assert kernel_cache.is_cached_nowhere("test_kernel_cache")
    assert [run(BYTES), run(WORDS)] == [(3, "compiled"), (700, "compiled")]
    assert [run(WORDS), run(BYTES)] == [(700, "loaded"), (3, "loaded")]
    assert len(list(cache.iterdir())) == 2 and not kernel_cache.is_cached_nowhere("test_kernel_cache")


def test_the_order_of_fields_is_part_of_a_signature(cache, monkeypatch):
    assert run((Pair(left=1, right=2),), left_of) == (1, "compiled")
    assert run((Pair(left=1, right=2),), left_of) == (1, "loaded")
    monkeypatch.setitem(globals(), "Pair", namedtuple("Pair", "right left"))
    assert run((Pair(left=1, right=2),), left_of) == (1, "compiled")


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (kernel_cache, "_SOURCE", "edited"),
        (sys, "version", sys.version + " rebuilt"),
        (numba, "__version__", "0.1"),
        (llvmlite, "__version__", "0.1"),
        (np, "__version__", np.__version__ + ".1"),
        (numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK),
        (JITCPUCodegen, "magic_tuple", lambda _: "another processor"),
    ],
)
def test_code_for_another_platform_is_neither_loaded_nor_lost(cache, monkeypatch, owner, name, value):
    run(BYTES)
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, value)
        assert kernel_cache.is_cached_nowhere("test_kernel_cache")
        assert run(BYTES) == (3, "compiled")
        kernel_cache.clear_out()
    assert run(BYTES) == (3, "loaded")


DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: data[:512] + bytes(512) + data[1024:],
    "lengthened": lambda data: data + b"\0",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_replaced(cache, damage):
    run(BYTES)
    (file,) = cache.iterdir()
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [run(BYTES), run(BYTES)] == [(3, "compiled"), (3, "loaded")]


def test_a_whole_file_under_the_name_of_another_is_not_loaded(cache):
    run(BYTES)
    (for_bytes,) = cache.iterdir()
    run(WORDS)
    (for_words,) = set(cache.iterdir()) - {for_bytes}
    shutil.copy(for_bytes, for_words)
    assert run(WORDS) == (700, "compiled")


def test_a_full_disk_leaves_nothing_behind(cache, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run(BYTES)
    monkeypatch.setattr(os, "fsync", refuse)
    assert [run(WORDS), run(WORDS), run(BYTES)] == [(700, "compiled"), (700, "compiled"), (3, "loaded")]
    assert len(list(cache.iterdir())) == 1


def test_the_folder_may_vanish_during_a_run(cache):
    kernel = jit.kernel(add_two)
    cache.rmdir()
    assert (kernel(BYTES), run(BYTES)) == (3, (3, "loaded"))


def test_nothing_is_saved_once_the_source_has_changed(cache, monkeypatch):
    monkeypatch.setattr(kernel_cache, "kernel_digest", lambda: "upgraded")
    assert run(BYTES) == (3, "compiled") and not list(cache.iterdir())


def test_only_old_files_of_other_source_code_are_cleared_out(cache):
    run(BYTES)
    kept = {*cache.iterdir(), cache / "module.pyc"}
    month_ago = time.time() - 30 * 24 * 3600
    for path in [*kept, cache / "old.kernel", cache / "old.nbi", cache / ".old.partial"]:
        path.touch()
        os.utime(path, (month_ago, month_ago))
    for path in (cache / "new.kernel", cache / ".new.partial"):
        path.touch()
        kept.add(path)
    kernel_cache.clear_out()
    assert set(cache.iterdir()) == kept


PROGRAM = """
import inspect, sys, typing, numba, numpy
from andrea_tok.native.intrinsics import count_bits
from andrea_tok.native.jit import helper, kernel, method

class Limit(typing.NamedTuple):
    most: int

    @method
    def apply_to(self, value):
        return min(value, self.most)

@helper
def bits_in(numbers):
    return count_bits(numbers[0])

@kernel
def limited_bits(numbers, limit):
    return limit.apply_to(bits_in(numbers))

results = [limited_bits(numpy.array([-1]).astype(kind), Limit(50)) for kind in sys.argv[1:]]
print(*results, len(limited_bits.stats.cache_hits), inspect.isfunction(numba.njit(lambda: 0)))
"""


def test_two_first_runs_at_once_and_numba_told_not_to_compile(tmp_path):
    def start(*kinds, disabled):
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DISABLE_JIT": disabled}
        command = [sys.executable, tmp_path / "program.py", *kinds]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    (tmp_path / "program.py").write_text(PROGRAM)
    both = start("u1", "u2", disabled="0"), start("i8", "u4", disabled="1")
    assert [process.communicate()[0] for process in both] == ["8 16 0 False\n", "50 32 0 True\n"]
    assert start("u1", "u2", "u4", "i8", disabled="1").communicate()[0] == "8 16 32 50 4 True\n"
