"""On a first run, a second process compiles the kernels that follow counting, while this one compiles the others."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from ..counting.weights import WeightedChunks
from ..native.kernel_cache import is_cached_nowhere
from ..native.strings import Strings
from ..splitting.rules import SplitRule, rule_named
from ..vocabulary.entries import BASE_COST, BYTES, CHEAPEST_PATH, RANK_MERGE, Vocabulary
from .guided import Guided
from .portable import Portable
from .token_counts import token_counts

_KERNELS = {"guided": "utility", "portable": "rank_utility"}  # a module that only this method runs
_ENCODERS = {"guided": CHEAPEST_PATH, "portable": RANK_MERGE}


@contextmanager
def rehearsal(method: str, rule: SplitRule, threads: int) -> Iterator[Callable[[], object]]:
    """What the other process has not left in the cache in time is compiled here, so nothing depends on it.

    It gives a function to call after counting, which compiles the last kernels here while the other is still at work.
    """
    is_python = os.path.basename(sys.executable or "").startswith("python")
    if not (threads > 1 and is_python and method in _KERNELS and is_cached_nowhere(_KERNELS[method])):
        yield lambda: None
        return
    code = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import rehearse; rehearse(*sys.argv[1:3])"
    command = [sys.executable, "-P", "-c", code, method, rule.unmarked.name, *map(str, sys.path)]
    null = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=null, stdout=null, stderr=null) as other:
        try:
            yield lambda: _rehearse_summary(rule.unmarked, _ENCODERS[method])
        finally:
            other.kill()


def rehearse(method: str, rule_name: str) -> None:
    """Go through the steps with two chunks."""
    gc.disable()
    rule, chunks, ones = rule_named(rule_name), Strings.of([b"ab", b"abc"]), np.ones(2, np.int64)
    weighted = WeightedChunks(rule, chunks, ones, ones, ones, ones, 2, 0, 100)
    (Guided if method == "guided" else Portable)(weighted, 1, 1).assemble(1)


def _rehearse_summary(rule: SplitRule, encoder: str) -> None:
    pieces = [bytes([value]) for value in range(BYTES)]
    costs = [0 if encoder == RANK_MERGE else BASE_COST] * BYTES
    token_counts(Vocabulary.assemble(pieces, costs, rule=rule, encoder=encoder), Strings.of([b"ab"]), 1)
