"""`sweep`, and the words, table and charts of its result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

from .. import progress
from ..measure.figures import Figures, Model
from ..measure.sweep import SweepResult, measure_sweep
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import format_size
from ..training.train import TrainingOptions
from .drawing import Chart, Drawing, Table
from .meanings import notes_on
from .report import Report

DEFAULT_SIZES = (1024, 2048, 4096, 8192, 16384, 32768)


@dataclass(frozen=True)
class Sweep(SweepResult, Report):
    @property
    def verdict(self) -> str:
        saturation = (
            f"The corpus does not saturate up to N = {self.sizes[-1].segments:,}."
            if self.saturates_at is None
            else f"The corpus saturates at {self.saturates_at:,} segments."
        )
        return (
            f"N = {self.recommended} is recommended for {self.layers} layers of d_model {self.model.d_model}: "
            f"{self.rule}. {saturation} Measured on {format_size(self.heldout_text['bytes'])} ({self.heldout_origin})."
        )

    def _drawing(self) -> Drawing:
        drawn: dict[str, Figures] = {f"N = {s.segments}": s for s in self.sizes if s.segments == self.recommended}
        return Drawing("Sweep", self._tables(), self._charts(), drawn)

    def _charts(self) -> list[Chart]:
        sizes = [step.segments for step in self.sizes]
        return [
            Chart("Bytes per token", sizes, [step.bytes_per_token for step in self.sizes]),
            Chart("Unused segments, %", sizes, [step.unused_percent for step in self.sizes]),
            Chart("Compute for a byte, millions", sizes, [step.compute_per_byte / 1e6 for step in self.sizes]),
        ]

    def _tables(self) -> list[Table]:
        least = min(step.compute_per_byte for step in self.sizes)
        header = ["N", "found", "bytes per token", "unused", "by chance", "parameters", "MB", "compute"]
        rows = [
            [
                f"{step.requested}", f"{step.segments}", f"{step.bytes_per_token:.3f}", f"{step.unused_percent:.1f}%",
                f"{step.unused_percent - step.excess_percent:.1f}%", f"{step.costs['all'].parameters:,}",
                f"{step.costs['all'].megabytes:.1f}", f"{step.compute_per_byte / least:.3f}x",
            ]
            for step in self.sizes
        ]  # fmt: skip
        notes = [*notes_on(header[:5]), "parameters, MB: of the embeddings, at 32 bits", *notes_on(header[7:])]
        return [Table("Sizes", header, rows, notes)]


@progress.reported
def sweep(
    inputs: Inputs,
    heldout: Inputs | None = None,
    *,
    sizes: Iterable[int] = DEFAULT_SIZES,
    method: str = "guided",
    split: str | None = None,
    morphology: float = 1.0,
    d_model: int = 768,
    layers: int | None = None,
    tied: bool = True,
    rare_below: int = 10,
    **options: Unpack[ReadOptions],
) -> Sweep:
    """Count once, train a vocabulary of each size, and recommend one. `layers` defaults to d_model / 64."""
    model, recipe = Model(d_model, tied, rare_below), TrainingOptions(method, morphology)
    return Sweep(**vars(measure_sweep(inputs, heldout, list(sizes), recipe, split, model, layers, options)))
