"""One GPT to train and score, and its result on disk, so that it is never trained twice."""

import hashlib
import json
import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from ..errors import Error, warn
from ..files import make_folder, write_atomic
from ..native.arrays import Ids
from .shape import CONTEXT, Shape

Curve: TypeAlias = list[float]  # held-out bits per byte, after each of CHECKPOINTS equal shares of the run
CHECKPOINTS = 8
RECIPE = 1  # raise it with any change to the model or its training, or users would get the old results
_BATCH_GROWTH = 0.26  # windows in a step = windows in the run ** this: 8 for 400,000 tokens, and 16 for 5 million


@dataclass(frozen=True, eq=False)
class Run:
    name: str  # of the tokenizer
    seed: int
    shape: Shape
    entries: int
    separators: int  # ids after the entries, whose loss does not count
    windows: int  # to train on
    training: Ids
    heldout: Ids
    heldout_bytes: int
    device: str

    @property
    def steps(self) -> int:
        """The number of steps. A short run gains from small steps, and a long one goes faster with large ones."""
        batch: int = round(self.windows**_BATCH_GROWTH)
        return math.ceil(self.windows / batch)

    @cached_property
    def key(self) -> str:
        """A hash of all that decides the result."""
        sizes = self.entries, self.windows, self.steps, CONTEXT, len(self.training), self.heldout_bytes
        digest = hashlib.sha256(repr((RECIPE, self.seed, tuple(self.shape), self.device, sizes)).encode())
        digest.update(self.training.data)
        digest.update(self.heldout.data)
        return digest.hexdigest()


def results_folder() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, "andrea-tok", "model-loss")


def _result_path(run: Run) -> Path:
    return results_folder() / f"{run.key}.json"


def recall(run: Run) -> Curve | None:
    """Read a run's result. Give None if it has not finished before, or its file is damaged."""
    try:
        stored = json.loads(_result_path(run).read_bytes())
        curve = [float(value) for value in stored]
    except (OSError, ValueError, TypeError):
        return None
    return curve if len(curve) == CHECKPOINTS else None


def remember(run: Run, curve: Curve) -> None:
    try:
        make_folder(results_folder())
        write_atomic(_result_path(run), json.dumps(curve).encode())
    except (Error, OSError):
        warn(f"finished runs cannot be kept in {results_folder()}, and would be trained again: set XDG_CACHE_HOME")
