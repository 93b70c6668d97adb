"""A trial: the same GPT, trained through each tokenizer at equal compute, and scored on the same held-out bytes."""

import math
import statistics
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import progress
from ..errors import check_whole, require, warn
from ..modelling.run import Run
from ..modelling.shape import CONTEXT, Shape
from ..native.arrays import Ids
from ..reading.options import Budget, ReadOptions
from ..sizes import format_size, parse_count
from .adapter import Adapter
from .model_text import SEPARATORS, ModelText

DEFAULT_WIDTH = 128
DEFAULT_TOKENS = 400_000
DEFAULT_SEEDS = 3
MOST_SEEDS = 100
MOST_TOKENS = 10**11  # a run holds the order of its windows in memory
# A model is scored on one held-out byte for each token of its training, within these limits.
_LEAST_HELDOUT_BYTES = 100_000
_MOST_HELDOUT_BYTES = 1_000_000


@dataclass(frozen=True)
class ModelRuns:
    """The models that were trained through one tokenizer, one for each seed."""

    tokens: int  # that each model read
    passes: float  # over the training text
    curves: list[list[float]]  # held-out bits per byte, after equal shares of the run

    @property
    def bits_per_byte(self) -> list[float]:
        return [curve[-1] for curve in self.curves]


@dataclass(frozen=True)
class ModelLoss:
    """What `model_loss=True` trained."""

    d_model: int
    layers: int
    train_tokens: int
    budget_of: str  # the tokenizer that read `train_tokens`. The others had as much compute
    seeds: list[int]
    device: str
    heldout_bytes: int
    runs: dict[str, ModelRuns]


class TrialOptions(NamedTuple):
    shape: Shape
    tokens: int
    seeds: list[int]
    budget: Budget

    @staticmethod
    def of(
        is_wanted: bool, shape: Shape, tokens: int | str | None, seeds: int | None, options: ReadOptions
    ) -> "TrialOptions | None":
        if not is_wanted:
            for flag, value in (("--train-tokens", tokens), ("--seeds", seeds)):
                if value is not None:
                    warn(f"{flag} does not apply without --model-loss")
            return None
        name = "the number of training tokens"
        tokens = parse_count(name, DEFAULT_TOKENS if tokens is None else tokens)
        tokens = check_whole(name, tokens, CONTEXT, MOST_TOKENS)
        seed_count = check_whole("the number of seeds", DEFAULT_SEEDS if seeds is None else seeds, 1, MOST_SEEDS)
        first_seed = check_whole("the seed", options.get("seed", 0), 0)
        require("torch", "model-loss", "--model-loss")
        return TrialOptions(shape, tokens, list(range(first_seed, first_seed + seed_count)), Budget.of(options))


class Gap(NamedTuple):
    """How one tokenizer's loss stands to another's. Both figures are shares of the other's mean."""

    value: float  # below 0, the first gave the better model
    spread: float | None  # the wider of the two ranges over the seeds; None with one seed

    @staticmethod
    def between(first: list[float], other: list[float]) -> "Gap":
        mean = statistics.mean(other)
        value = statistics.mean(first) / mean - 1
        if len(first) < 2:
            return Gap(value, None)
        wider_range = max(max(losses) - min(losses) for losses in (first, other))
        return Gap(value, wider_range / mean)

    @property
    def is_clear(self) -> bool:
        return self.spread is not None and abs(self.value) > self.spread


def measure_model_loss(
    adapters: dict[str, Adapter], budget_of: str, training: ModelText, heldout: ModelText, trial: TrialOptions
) -> ModelLoss:
    from ..modelling.schedule import finish_all
    from ..modelling.training import best_device

    shape = trial.shape
    device = best_device()
    compute = trial.tokens * shape.compute_per_token(len(adapters[budget_of].pieces))
    heldout_bytes = min(max(trial.tokens, _LEAST_HELDOUT_BYTES), _MOST_HELDOUT_BYTES)
    heldout = heldout.shuffled(trial.seeds[0], heldout_bytes)
    training = training.shuffled(trial.seeds[0])

    runs = []
    passes = {}
    tokens = {}
    with progress.stage("Encoding the text for the models"):
        for name, adapter in adapters.items():
            entries = len(adapter.pieces)
            windows = max(1, round(compute / shape.compute_per_token(entries) / CONTEXT))
            tokens[name] = windows * CONTEXT
            ids, bytes_per_token = _first_ids(training, adapter, tokens[name] + 1)
            passes[name] = tokens[name] * bytes_per_token / training.corpus_bytes
            heldout_ids, _ = _first_ids(heldout, adapter, math.inf)
            for seed in trial.seeds:
                runs.append(
                    Run(name, seed, shape, entries, SEPARATORS, windows, ids, heldout_ids, heldout.size, device)
                )
    _tell_of_passes(passes, training)

    curves: dict[str, list[list[float]]] = {name: [] for name in adapters}
    for run, curve in zip(runs, finish_all(runs, trial.budget.threads, trial.budget.working), strict=True):
        curves[run.name].append(curve)
    return ModelLoss(
        d_model=shape.width,
        layers=shape.layers,
        train_tokens=trial.tokens,
        budget_of=budget_of,
        seeds=trial.seeds,
        device=device,
        heldout_bytes=heldout.size,
        runs={name: ModelRuns(tokens[name], passes[name], curves[name]) for name in adapters},
    )


def passes_in_words(passes: list[float]) -> str:
    """For example "0.04 to 0.05 passes"."""
    fewest, most = (f"{count:,.1f}" if count >= 1 else f"{count:.2g}" for count in (min(passes), max(passes)))
    return f"{fewest} passes" if fewest == most else f"{fewest} to {most} passes"


def _first_ids(text: ModelText, adapter: Adapter, enough: float) -> tuple[Ids, float]:
    """The first `enough` ids of a text, or all that it has; and their bytes per token."""
    blocks = []
    tokens = 0
    size = 0
    for ids, block_bytes in text.blocks(adapter):
        blocks.append(ids)
        tokens += len(ids)
        size += block_bytes
        if tokens >= enough:
            break
    return np.concatenate(blocks)[: int(min(tokens, enough))], size / tokens


def _tell_of_passes(passes: dict[str, float], text: ModelText) -> None:
    progress.say(f"Each model makes {passes_in_words(list(passes.values()))} over the training text")
    if text.size < text.corpus_bytes and max(passes.values()) * text.corpus_bytes > text.size:
        warn(
            f"the models repeat a sample of {format_size(text.size)}, though there is "
            f"{format_size(text.corpus_bytes)} of text: raise --max-memory to let them read more"
        )
