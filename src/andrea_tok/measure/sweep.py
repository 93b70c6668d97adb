"""How large a vocabulary should be for a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

from ..counting.count import count_corpus
from ..errors import Error, check_whole
from ..reading.corpus import Inputs
from ..reading.options import ReadOptions, format_size
from ..training.train import Recipe, Trainer, check_segments
from .audit import GOOD_PERCENT
from .figures import Figures, Model, figures, sample_of
from .heldout import open_split
from .report import Chart, Report, Table
from .subject import OwnSubject
from .usage import measure_usage

DEFAULT_SIZES = (1024, 2048, 4096, 8192, 16384, 32768)
RULE = (
    f"among the sizes that leave under {GOOD_PERCENT}% of their segments unused beyond chance, the one with the "
    "least compute for each byte of text: (12 x layers x d_model^2 + entries x d_model) / bytes per token"
)


@dataclass(frozen=True)
class Step(Figures):
    requested: int  # `segments` is less if the corpus saturates
    compute_per_byte: float  # multiply-adds of one forward pass


@dataclass(frozen=True)
class Sweep(Report):
    sizes: list[Step]
    recommended: int
    rule: str
    saturates_at: int | None  # None if every size could be filled
    model: Model
    layers: int
    training_text: dict[str, Any]
    heldout_text: dict[str, Any]
    heldout_origin: str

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

    def _subjects(self) -> dict[str, Figures]:
        return {f"N = {step.segments}": step for step in self.sizes if step.segments == self.recommended}

    def _charts(self) -> list[Chart]:
        sizes = [step.segments for step in self.sizes]
        return [
            Chart("Bytes per token", sizes, [step.bytes_per_token for step in self.sizes]),
            Chart("Unused segments, %", sizes, [step.unused_percent for step in self.sizes]),
            Chart("Compute for a byte, millions", sizes, [step.compute_per_byte / 1e6 for step in self.sizes]),
        ]

    def _tables(self) -> list[Table]:
        least = min(step.compute_per_byte for step in self.sizes)
        header = ["N", "found", "bytes per token", "unused", "by chance", "embedding parameters", "MB", "compute"]
        rows = [
            [
                f"{step.requested}", f"{step.segments}", f"{step.bytes_per_token:.3f}", f"{step.unused_percent:.1f}%",
                f"{step.unused_percent - step.excess_percent:.1f}%", f"{step.costs['all'].parameters:,}",
                f"{step.costs['all'].megabytes:.1f}", f"{step.compute_per_byte / least:.3f}x",
            ]
            for step in self.sizes
        ]  # fmt: skip
        return [Table("Sizes", header, rows)]


def sweep(
    inputs: Inputs,
    heldout: Inputs | None = None,
    *,
    sizes: Iterable[int] = DEFAULT_SIZES,
    method: str = "guided",
    morphology: float = 1.0,
    d_model: int = 768,
    layers: int | None = None,
    tied: bool = True,
    rare_below: int = 10,
    **options: Unpack[ReadOptions],
) -> Sweep:
    """Count once, train a vocabulary of each size, and recommend one. `layers` defaults to d_model / 64."""
    model, recipe, wanted = Model(d_model, tied, rare_below), Recipe(method, morphology), list(sizes)
    layers = max(1, d_model // 64) if layers is None else layers
    check_whole("the number of layers", layers, 1)
    for size in wanted:
        check_segments(size)
    if not wanted:
        raise Error("give at least one size")

    steps: list[Step] = []
    with open_split(inputs, heldout, options, or_same=True) as (corpus, held, origin):
        census = count_corpus(corpus)
        held_census, sample = census if held is corpus else count_corpus(held), sample_of(held)
        trainer = Trainer(census, recipe)
        for size in sorted(set(wanted)):
            if not steps or steps[-1].segments == steps[-1].requested:  # past saturation nothing changes
                subject = OwnSubject(trainer.train_up_to(size))
                fields = figures(subject, measure_usage(subject, held_census, held), model, sample)
            compute = (12 * layers * d_model**2 + fields["vocab_size"] * d_model) / fields["bytes_per_token"]
            steps.append(Step(**fields, requested=size, compute_per_byte=compute))

    thrifty = [step for step in steps if step.excess_percent < GOOD_PERCENT]
    best = min(thrifty, key=lambda step: step.compute_per_byte) if thrifty else steps[0]
    rule = RULE if thrifty else f"the smallest, since every size leaves over {GOOD_PERCENT}% of its segments unused"
    saturates_at = steps[-1].segments if steps[-1].segments < steps[-1].requested else None
    return Sweep(
        steps, best.segments, rule, saturates_at, model, layers, census.summary(), held_census.summary(), origin
    )
