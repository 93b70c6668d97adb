"""How large a vocabulary should be for a corpus."""

from dataclasses import dataclass

from ..counting.count import count_corpus
from ..errors import Error, check_whole
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..training.train import Trainer, TrainingOptions, check_segments
from ..vocabulary.summary import TextSummary
from .adapter import OwnAdapter
from .figures import GOOD_PERCENT, Figures, Model, figures, sample_of
from .heldout import open_split
from .usage import measure_usage

RULE = (
    f"among the sizes that leave under {GOOD_PERCENT}% of their segments unused beyond chance, the one with the "
    "least compute for each byte of text: (12 x layers x d_model^2 + entries x d_model) / bytes per token"
)


@dataclass(frozen=True)
class Step(Figures):
    requested: int  # `segments` is less if the corpus saturates
    compute_per_byte: float  # multiply-adds of one forward pass


@dataclass(frozen=True)
class SweepResult:
    sizes: list[Step]
    recommended: int
    rule: str
    saturates_at: int | None  # None if every size could be filled
    model: Model
    layers: int
    training_text: TextSummary
    heldout_text: TextSummary
    heldout_origin: str


def measure_sweep(
    inputs: Inputs,
    heldout: Inputs | None,
    wanted: list[int],
    recipe: TrainingOptions,
    split: str | None,
    model: Model,
    layers: int | None,
    options: ReadOptions,
) -> SweepResult:
    layers = max(1, model.d_model // 64) if layers is None else layers
    layers = check_whole("the number of layers", layers, 1)
    wanted = list(map(check_segments, wanted))
    recipe.warn_if_unused()
    if not wanted:
        raise Error("give at least one size")

    steps: list[Step] = []
    with open_split(inputs, heldout, options, Cutting(recipe.rule(split)), or_same=True) as (corpus, held, origin):
        counted = count_corpus(corpus)
        held_counted, sample = counted if held is corpus else count_corpus(held), sample_of(held)
        trainer = Trainer(counted, recipe)
        for size in sorted(set(wanted)):
            if not steps or steps[-1].segments == steps[-1].requested:  # past saturation nothing changes
                adapter = OwnAdapter(trainer.train_up_to(size))
                found = figures(adapter, measure_usage(adapter, held_counted, held), model, sample)
            compute = (12 * layers * model.d_model + found.vocab_size) * model.d_model / found.bytes_per_token
            steps.append(Step(**vars(found), requested=size, compute_per_byte=compute))

    thrifty = [step for step in steps if step.excess_percent < GOOD_PERCENT]
    best = min(thrifty, key=lambda step: step.compute_per_byte) if thrifty else steps[0]
    rule = RULE if thrifty else f"the smallest, since every size leaves over {GOOD_PERCENT}% of its segments unused"
    saturates_at = steps[-1].segments if steps[-1].segments < steps[-1].requested else None
    return SweepResult(
        steps, best.segments, rule, saturates_at, model, layers, counted.summary(), held_counted.summary(), origin
    )
