"""`sweep`, and the words, table and charts of its result."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

from .. import progress
from ..errors import Error
from ..files import PathLike
from ..measure.figures import Figures, Model
from ..measure.heldout import open_split
from ..measure.model_loss import ModelLoss, TrialOptions
from ..measure.recipe import Recipe
from ..measure.saving import SaveFolder
from ..measure.sweep import Sizing, SweepResult, measure_sweep
from ..modelling.shape import Shape
from ..reading.exclusions import excluding
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import format_size
from ..splitting.rules import DEFAULT_DIGITS
from ..training.train import TrainingOptions, check_segments
from . import losses
from .assumed import ASSUMED_WIDTH, model_width
from .drawing import Chart, Drawing, Table
from .meanings import notes_on
from .report import Report

DEFAULT_SIZES = (1024, 2048, 4096, 8192, 16384, 32768)
_ABOUT_COST = "This choice is about cost, not quality: --model-loss trains a model through each size to measure that."


@dataclass(frozen=True)
class Sweep(SweepResult, Report):
    @property
    def verdict(self) -> str:
        saturation = (
            f"The corpus does not saturate up to N = {self.sizes[-1].segments:,}."
            if self.saturates_at is None
            else f"The corpus saturates at {self.saturates_at:,} segments."
        )
        layers = "1 layer" if self.layers == 1 else f"{self.layers} layers"
        return " ".join(
            [
                f"N = {self.recommended} is recommended for {layers} of d_model {self.model.d_model}: {self.rule}.",
                *(self._of_models(self.model_loss) if self.model_loss else [_ABOUT_COST]),
                saturation,
                f"Measured on {format_size(self.heldout_text['bytes'])} ({self.heldout_origin}).",
            ]
        )

    def _labels(self) -> dict[str, str]:
        """For each vocabulary of the trial. Past saturation, several sizes are one vocabulary."""
        names = self.model_loss.runs if self.model_loss else ()
        sizes = dict.fromkeys(step.segments for step in self.sizes)
        return {name: f"N = {size}" for name, size in zip(names, sizes, strict=False)}

    def _of_models(self, trial: ModelLoss) -> list[str]:
        """The recommended size beside the best of the others."""
        labels = self._labels()
        found = {labels[name]: runs.bits_per_byte for name, runs in trial.runs.items()}
        chosen = f"N = {self.recommended}"
        others = sorted(found.keys() - {chosen}, key=lambda label: statistics.mean(found[label]))
        lines = [losses.standing(chosen, found[chosen], other, found[other]) for other in others[:1]]
        return [*lines, losses.what_was_trained(trial, labels[trial.budget_of])]

    def _drawing(self) -> Drawing:
        drawn: dict[str, Figures] = {f"N = {s.segments}": s for s in self.sizes if s.segments == self.recommended}
        labels = self._labels()
        tables = self._tables()
        if self.model_loss:
            chosen = next(name for name, label in labels.items() if label in drawn)
            tables.insert(0, losses.table(self.model_loss, labels, chosen))
        return Drawing("Sweep", tables, self._charts(), drawn, losses.curves(self.model_loss, labels))

    def _charts(self) -> list[Chart]:
        sizes = [step.segments for step in self.sizes]
        charts = [
            Chart("Bytes per token", sizes, [step.bytes_per_token for step in self.sizes]),
            Chart("Unused segments, %", sizes, [step.unused_percent for step in self.sizes]),
            Chart("Compute for a byte, millions", sizes, [step.compute_per_byte / 1e6 for step in self.sizes]),
        ]
        if self.model_loss:
            means = [statistics.mean(step.model_bits_per_byte or []) for step in self.sizes]
            charts.insert(0, Chart("Model's bits per byte", sizes, means))
        return charts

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
    min_count: int = 1,
    specials: str | Iterable[str] = (),
    chat: str | None = None,
    digits: int = DEFAULT_DIGITS,
    d_model: int = ASSUMED_WIDTH,
    layers: int | None = None,
    tied: bool = True,
    rare_below: int = 10,
    model_loss: bool = False,
    train_tokens: int | str | None = None,
    seeds: int | None = None,
    save: PathLike | None = None,
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> Sweep:
    """Count once, train a vocabulary of each size, and recommend one. `layers` defaults to d_model / 64.

    >>> sweep("books/", sizes=[1024, 4096], model_loss=True, d_model=64, save="tried/").recommended

    The choice is by cost, unless `model_loss` trains a GPT through each size, as in `compare`.
    `save` is a folder for the vocabularies.
    """
    recipe = Recipe.of(TrainingOptions(method, morphology, min_count), split, digits, chat, specials)
    recipe.options.warn_if_unused()
    model = Model(model_width(d_model, model_loss), tied, rare_below)
    shape = Shape.of(model.d_model, layers, model.tied)
    wanted = sorted(set(map(check_segments, sizes)))
    if not wanted:
        raise Error("give at least one size")
    sizing = Sizing(wanted, recipe, model, shape, TrialOptions.of(model_loss, shape, train_tokens, seeds, options))

    saved = SaveFolder(save, overwrite)
    options = excluding(options, *saved.claim(map(sizing.name, wanted)))
    with open_split(inputs, heldout, options, recipe.cutting, or_same=not model_loss) as text:
        return Sweep(**vars(measure_sweep(sizing, text, saved)))
