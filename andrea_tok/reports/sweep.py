"""`sweep`, and its report."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Unpack

from ..errors import Error
from ..files import PathLike
from ..measure.figures import Model
from ..measure.heldout import open_split
from ..measure.model_loss import ModelLoss, TrialOptions
from ..measure.recipe import Recipe
from ..measure.saving import SaveFolder
from ..measure.sweep import Sizing, SweepResult, measure_sweep
from ..modelling.shape import Shape
from ..reading.decorator import reads_corpus
from ..reading.exclusions import without_own_files
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import format_size
from ..splitting.rules import DEFAULT_DIGITS
from ..text.terminal import Table
from ..training.options import TrainingOptions, check_segments
from . import losses
from .assumed import ASSUMED_WIDTH, model_width
from .drawing import Chart, Drawing, counted
from .meanings import notes_on
from .report import Report
from .rows import Row, check_per, figures_row, model_loss_columns, segment_rows

DEFAULT_SIZES = (1024, 2048, 4096, 8192, 16384, 32768)
_ABOUT_COST = "This choice is about cost, not quality: --model-loss trains a model through each size to measure that."


@dataclass(frozen=True, repr=False)
class Sweep(Report, SweepResult):
    """What `sweep` returns. Print it, or let a notebook draw it. Its fields are the keys of `sweep --json`."""

    @property
    def verdict(self) -> str:
        model = f"{counted(self.layers, 'layer')} of d_model {self.model.d_model}"
        sentences = [f"N = {self.recommended} is recommended for {model}: {self.rule}."]
        sentences += self._of_models(self.model_loss) if self.model_loss else [_ABOUT_COST]
        if self.saturates_at is None:
            sentences.append(f"The corpus does not saturate up to N = {self.sizes[-1].segments:,}.")
        else:
            sentences.append(f"The corpus saturates at {self.saturates_at:,} segments.")
        sentences.append(f"Measured on {format_size(self.heldout_text['bytes'])} ({self.heldout_origin}).")
        return " ".join(sentences)

    def to_rows(self, per: Literal["size", "segment"] = "size") -> list[Row]:
        """Flat rows for `pandas.DataFrame`: one for each size, or for each of its segments."""
        check_per(per, "size", "segment")
        if per == "segment":
            return segment_rows({_label(step.segments): step for step in self.sizes})
        return [
            {"requested": step.requested, **figures_row(step), **model_loss_columns(step.model_bits_per_byte)}
            for step in self.sizes
        ]

    def _labels(self) -> dict[str, str]:
        """The label of each vocabulary in the trial. Past saturation, several sizes are one vocabulary."""
        names = self.model_loss.runs if self.model_loss else ()
        distinct_sizes = dict.fromkeys(step.segments for step in self.sizes)
        return {name: _label(size) for name, size in zip(names, distinct_sizes, strict=False)}

    def _of_models(self, trial: ModelLoss) -> list[str]:
        """The recommended size beside the best of the others."""
        labels = self._labels()
        loss_of = {labels[name]: runs.bits_per_byte for name, runs in trial.runs.items()}
        chosen = _label(self.recommended)
        others = [label for label in loss_of if label != chosen]
        sentences = []
        if others:
            best_other = min(others, key=lambda label: statistics.mean(loss_of[label]))
            sentences.append(losses.standing(chosen, loss_of[chosen], best_other, loss_of[best_other]))
        return [*sentences, losses.what_was_trained(trial, labels[trial.budget_of])]

    def _drawing(self) -> Drawing:
        chosen = _label(self.recommended)
        chosen_step = next(step for step in self.sizes if step.segments == self.recommended)
        labels = self._labels()
        tables = [self._sizes_table()]
        if self.model_loss:
            chosen_name = next(name for name, label in labels.items() if label == chosen)
            tables.insert(0, losses.table(self.model_loss, labels, chosen_name))
        return Drawing("Sweep", tables, self._charts(), {chosen: chosen_step}, losses.curves(self.model_loss, labels))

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

    def _sizes_table(self) -> Table:
        least_compute = min(step.compute_per_byte for step in self.sizes)
        header = ["N", "found", "bytes per token", "unused", "by chance", "parameters", "MB", "compute"]
        rows = [
            [
                f"{step.requested}",
                f"{step.segments}",
                f"{step.bytes_per_token:.3f}",
                f"{step.unused_percent:.1f}%",
                f"{step.unused_percent - step.excess_percent:.1f}%",
                f"{step.costs['all'].parameters:,}",
                f"{step.costs['all'].megabytes:.1f}",
                f"{step.compute_per_byte / least_compute:.3f}x",
            ]
            for step in self.sizes
        ]
        notes = [
            *notes_on(["N", "found", "bytes per token", "unused", "by chance"]),
            "parameters, MB: of the embeddings, at 32 bits",
            *notes_on(["compute"]),
        ]
        return Table("Sizes", header, rows, notes)


def _label(segments: int) -> str:
    return f"N = {segments}"


@reads_corpus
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
    """Train a vocabulary of each size, and recommend one: by cost or, with `model_loss`, by the models' losses.

    >>> sweep("books/", sizes=[1024, 4096], model_loss=True, d_model=64, save="tried/").recommended

    Args:
        inputs: the text to train on: files, folders, URLs, a mix, counts or texts.
        heldout: the text to score on. The default is a tenth of the inputs, split off.
        sizes: the numbers of segments to try.
        method: how our vocabulary is built: "guided", "portable" or "classic".
        split: the split rule: "andrea", "llama3" or "marked". The default is the method's own.
        morphology: above 1, trade compression for cuts at morpheme boundaries; 0 ignores them.
        min_count: ignore words that occur fewer times than this.
        specials: names of special tokens to add.
        chat: "chatml" or "nanochat": add that format's tokens, and read conversations in it.
        digits: the most digits in a number token.
        d_model: the model's width. The default is 768, or 128 with `model_loss`.
        layers: the model's depth. The default is d_model / 64.
        tied: whether the model's output layer shares its embeddings.
        rare_below: a segment is rare with fewer uses than this.
        model_loss: train a small GPT through each size. It needs PyTorch.
        train_tokens: what the middle size's model reads, "400k" by default. The others get as much compute.
        seeds: how many models to train through each tokenizer. The default is 3.
        save: a folder in which to keep each tokenizer that is trained.
        overwrite: let `save` replace files that are not our own earlier output.
    """
    recipe = Recipe.of(TrainingOptions(method, morphology, min_count), split, digits, chat, specials)
    recipe.options.warn_if_unused()
    model = Model(model_width(d_model, model_loss), tied, rare_below)
    shape = Shape.of(model.d_model, layers, model.tied)
    wanted = sorted(set(map(check_segments, sizes)))
    if not wanted:
        raise Error("give at least one size")
    trial = TrialOptions.of(model_loss, shape, train_tokens, seeds, options)
    sizing = Sizing(wanted, recipe, model, shape, trial)

    saved = SaveFolder(save, overwrite)
    options = without_own_files(options, *saved.claim(map(sizing.name, wanted)))
    with open_split(inputs, heldout, options, recipe.cutting, or_same=not model_loss) as text:
        return Sweep(**vars(measure_sweep(sizing, text, saved)))
