"""One run under way: its model, and the held-out loss so far."""

import math
from collections.abc import Iterator

from .run import CHECKPOINTS, Curve, Run
from .shape import CONTEXT
from .training import batches, losses, new_model, training_steps

_PROBED_ONE_IN = 16  # of the held-out windows, at each checkpoint
_SCORING_COST = 0.4  # of a window, beside training on it
_BYTES_PER_PARAMETER = 16  # the value, its gradient and the optimiser's two averages
_BYTES_PER_STATE = 128  # what a layer keeps of one feature at one position, for the backward pass
_BYTES_PER_ENTRY = 4096  # the logits that are held at a time, and their copies


class Learner:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._model = new_model(run.shape, run.entries + run.separators, run.seed, run.device)
        self._probes: list[float] = []

    def steps(self, with_curve: bool = True) -> Iterator[int]:
        """Train, and give the number of each step."""
        run = self._run
        windows = batches(run.training, run.windows, run.steps, run.seed)
        for step in training_steps(self._model, run.steps, windows):
            checkpoints_passed = CHECKPOINTS * step // run.steps
            while with_curve and len(self._probes) < checkpoints_passed:
                self._probes.append(self._nats(every=_PROBED_ONE_IN))
            yield step

    def curve(self) -> Curve:
        """Give the bits per byte at each checkpoint.

        The end is measured on all the held-out text. The probes, which saw a part of it, are scaled to meet that.
        """
        bits_per_byte = self._nats(every=1) / math.log(2) / self._run.heldout_bytes
        return [probe / self._probes[-1] * bits_per_byte for probe in self._probes]

    @property
    def work_in_steps(self) -> float:
        """The cost of the training and the scoring together, as a number of training steps."""
        run = self._run
        windows_scored = len(run.heldout) / CONTEXT * (1 + CHECKPOINTS / _PROBED_ONE_IN)
        return run.steps * (1 + _SCORING_COST * windows_scored / run.windows)

    def _nats(self, every: int) -> float:
        """Add up the loss on every n-th window of the held-out text, less that of the separators."""
        run = self._run
        parts = losses(self._model, run.heldout, every)
        return sum(float(nats[targets < run.entries].sum(dtype=float)) for targets, nats in parts)


def memory_needed(run: Run) -> int:
    """Estimate the bytes that a run takes."""
    shape = run.shape
    states = math.ceil(run.windows / run.steps) * CONTEXT * shape.layers * shape.width
    return (
        _BYTES_PER_PARAMETER * shape.parameters(run.entries)
        + _BYTES_PER_STATE * states
        + _BYTES_PER_ENTRY * run.entries
    )
