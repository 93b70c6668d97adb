"""On a first run, a second process compiles the kernels that follow counting, while this one compiles the others."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ..counting.weights import WeightedChunks
from ..native.kernel_cache import is_cached_nowhere
from ..native.strings import Strings
from ..splitting.rules import SplitRule, rule_named
from ..vocabulary.entries import BASE_COST, BYTES, CHEAPEST_PATH, RANK_MERGE, Vocabulary
from .assembly import SINGLE_BYTES
from .guided import Guided
from .portable import Portable
from .token_counts import token_counts


class _Method(NamedTuple):
    assembler: type[Guided | Portable]
    module: str  # with kernels that only this method runs
    encoder: str
    byte_cost: int


_METHODS = {
    "guided": _Method(Guided, "utility", CHEAPEST_PATH, BASE_COST),
    "portable": _Method(Portable, "rank_utility", RANK_MERGE, 0),
}
# The other process is given the method, the name of the split rule, and then this process's import path.
_SCRIPT = f"""
import sys
method, rule_name, *sys.path = sys.argv[1:]
from {__name__} import rehearse
rehearse(method, rule_name)
"""


@contextmanager
def rehearsal(method: str, rule: SplitRule, threads: int) -> Iterator[Callable[[], object]]:
    """Let another process compile a method's kernels into the cache while the block runs, if they are not there.

    Nothing depends on that process: whatever it has not cached in time is compiled here. The block gets a function to
    call after counting, which compiles the last kernels here while the other process is still at work.
    """
    if not _is_worth_rehearsing(method, threads):
        yield lambda: None
        return
    command = [sys.executable, "-P", "-c", _SCRIPT, method, rule.unmarked.name, *map(str, sys.path)]
    null = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=null, stdout=null, stderr=null) as other:
        try:
            yield lambda: _rehearse_summary(_METHODS[method], rule.unmarked)
        finally:
            other.kill()


def _is_worth_rehearsing(method: str, threads: int) -> bool:
    is_python = os.path.basename(sys.executable or "").startswith("python")  # and not a program that embeds it
    return threads > 1 and is_python and method in _METHODS and is_cached_nowhere(_METHODS[method].module)


def rehearse(method: str, rule_name: str) -> None:
    """Train one segment on two chunks, which runs every kernel of the method."""
    gc.disable()
    ones = np.ones(2, np.int64)
    weighted = WeightedChunks(
        rule=rule_named(rule_name),
        chunks=Strings.of([b"ab", b"abc"]),
        counts=ones,
        weights=ones,
        spreads=ones,
        occurrences=ones,
        distinct=2,
        threshold=0,
        most_letters=100,
    )
    _METHODS[method].assembler(weighted, morphology=1, threads=1).assemble(1)


def _rehearse_summary(method: _Method, rule: SplitRule) -> None:
    """Count the tokens of one chunk, which runs the kernels of a training's summary."""
    vocabulary = Vocabulary.assemble(SINGLE_BYTES, [method.byte_cost] * BYTES, rule=rule, encoder=method.encoder)
    token_counts(vocabulary, Strings.of([b"ab"]), threads=1)
