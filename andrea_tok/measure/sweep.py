"""How large a vocabulary should be for a corpus."""

import dataclasses
import math
import statistics
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from ..counting.count import count_corpus
from ..modelling.shape import Shape
from ..training.train import Trainer, enough_chunks
from ..vocabulary.summary import TextSummary
from .adapter import Adapter, OwnAdapter
from .figures import GOOD_PERCENT, POOR_PERCENT, Figures, Model, figures
from .heldout import SplitText
from .model_loss import Gap, ModelLoss, TrialOptions, measure_model_loss
from .model_text import ModelText
from .recipe import Recipe
from .sample import sample_of
from .saving import SaveFolder
from .usage import measure_usage

# By compute alone, a narrow model gets far fewer segments than this, and is the worse for it. See docs/benchmarks.md.
ENOUGH_SEGMENTS = 4096
RULE = (
    f"among the sizes that leave under {GOOD_PERCENT}% of their segments unused beyond chance, the one with the "
    "least compute for each byte of text: (12 x layers x d_model^2 + entries x d_model) / bytes per token"
)


@dataclass(frozen=True)
class Step(Figures):
    """The figures of one size in a sweep."""

    requested: int  # `segments` is less if the corpus saturates
    compute_per_byte: float  # multiply-adds of one forward pass
    model_bits_per_byte: list[float] | None = field(default=None, kw_only=True)  # one for each seed of a trial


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
    model_loss: ModelLoss | None = field(default=None, kw_only=True)


class Sizing(NamedTuple):
    """What is asked of a sweep."""

    sizes: list[int]  # distinct, from the smallest
    recipe: Recipe
    model: Model
    shape: Shape
    trial: TrialOptions | None

    def name(self, segments: int) -> str:
        return f"{self.recipe.method}-{segments}"


def measure_sweep(sizing: Sizing, text: SplitText, saved: SaveFolder) -> SweepResult:
    recipe = sizing.recipe
    if sizing.trial:
        for corpus in (text.training, text.heldout):
            corpus.need_text("--model-loss")
    counted = count_corpus(text.training)
    held_counted = counted if text.heldout is text.training else count_corpus(text.heldout)
    sample = sample_of(text.heldout)
    trainer_for = lru_cache(1)(partial(Trainer, counted, recipe.options))  # most sizes learn from the same chunks

    steps: list[Step] = []
    adapters: dict[str, Adapter] = {}
    for size in sizing.sizes:
        is_past_saturation = bool(steps) and _is_saturated(steps[-1])
        if not is_past_saturation:  # past it, the last vocabulary stands for every larger size
            trainer = trainer_for(enough_chunks(size))
            adapter = OwnAdapter(trainer.train_up_to(size, recipe.specials, recipe.chat))
            adapters[sizing.name(adapter.segments)] = adapter
            usage = measure_usage(adapter, held_counted, text.heldout)
            found = figures(adapter, usage, sizing.model, sample)
        compute = sizing.shape.compute_per_token(found.vocab_size) / found.bytes_per_token
        steps.append(Step(**vars(found), requested=size, compute_per_byte=compute))
    saved.save(adapters)

    model_loss = None
    if sizing.trial:
        training = ModelText.read(text.training.unweighted("--model-loss"), counted.summary()["bytes"])
        heldout = ModelText.read(text.heldout.unweighted("--model-loss"), held_counted.summary()["bytes"])
        middle = list(adapters)[(len(adapters) - 1) // 2]
        model_loss = measure_model_loss(adapters, middle, training, heldout, sizing.trial)
        losses = [model_loss.runs[sizing.name(step.segments)].bits_per_byte for step in steps]
        steps = [dataclasses.replace(step, model_bits_per_byte=own) for step, own in zip(steps, losses, strict=True)]

    best, rule = by_loss(steps) if model_loss else by_cost(steps)
    return SweepResult(
        sizes=steps,
        recommended=best.segments,
        rule=rule,
        saturates_at=steps[-1].segments if _is_saturated(steps[-1]) else None,
        model=sizing.model,
        layers=sizing.shape.layers,
        training_text=counted.summary(),
        heldout_text=held_counted.summary(),
        heldout_origin=text.origin,
        model_loss=model_loss,
    )


def _is_saturated(step: Step) -> bool:
    return step.segments < step.requested


def by_cost(steps: list[Step]) -> tuple[Step, str]:
    """The size to recommend with no trial, and the rule in words."""
    cheapest, rule = _cheapest(steps)
    if cheapest.segments >= ENOUGH_SEGMENTS:
        return cheapest, rule
    larger = [step for step in steps if step.segments > cheapest.segments and step.excess_percent < POOR_PERCENT]
    nearest = min([cheapest, *larger], key=lambda step: abs(math.log2(step.segments / ENOUGH_SEGMENTS)))
    if nearest is cheapest:
        return cheapest, rule
    return nearest, (
        f"the size nearest to {ENOUGH_SEGMENTS} that leaves under {POOR_PERCENT}% of its segments unused beyond "
        f"chance. N = {cheapest.segments} would cost less, but in our trials small vocabularies gave worse models"
    )


def _cheapest(steps: list[Step]) -> tuple[Step, str]:
    thrifty = [step for step in steps if step.excess_percent < GOOD_PERCENT]
    if not thrifty:
        return steps[0], f"the smallest, since every size leaves over {GOOD_PERCENT}% of its segments unused"
    return min(thrifty, key=lambda step: step.compute_per_byte), RULE


def by_loss(steps: list[Step]) -> tuple[Step, str]:
    """The size to recommend after a trial, and the rule in words."""
    losses = [step.model_bits_per_byte or [] for step in steps]
    lowest = min(range(len(steps)), key=lambda place: statistics.mean(losses[place]))
    for smaller in range(lowest):
        gap = Gap.between(losses[smaller], losses[lowest])
        if gap.spread is not None and not gap.is_clear:
            return steps[smaller], (
                f"the smallest size that shows no clear difference from N = {steps[lowest].segments}, which gave the "
                "lowest loss at equal compute"
            )
    return steps[lowest], "the size that gave the lowest loss at equal compute"
