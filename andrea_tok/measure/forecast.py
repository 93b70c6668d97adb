"""How many segments a training run will meet never, or seldom, estimated from a sample of its text.

Each segment has an unknown rate of bursts, and a burst is a geometric number of uses in one document. The rates'
distribution is fitted to the sample by EM with smoothing, and then says what more text would add to each count.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import Ints
from .figures import Cost, Model

Reals = NDArray[np.float64]
TESTED_STRETCH = 20  # the run's tokens over the sample's, in benchmarks/forecast.py
_COMMON = 30  # uses from which a count is taken at its word
_MOST_WORKED_OUT = 200  # a higher threshold is set against the expected count
_BURSTS_FROM = 5  # segments with up to so many uses show how often a use follows another in its document
_USUAL_REPEAT, _ENOUGH_BITS = 0.25, 16  # where too few documents show that
_RATES = np.exp(np.arange(np.log(1e-4), np.log(200), 0.25))
_ROUNDS, _SMOOTHING = 100, (0.25, 0.5, 0.25)


@dataclass(frozen=True)
class Forecast:
    """For a run on text like the audited, of which none is repeated."""

    tokens: int
    never: int  # segments
    seldom: int  # those seen, but under the threshold for rare ones
    costs: dict[str, Cost]


def forecast(uses: Ints, spreads: Ints, stretches: Reals, below: int) -> tuple[float, float]:
    """The segments that will have no use, and those that will have fewer than `below`.

    The run holds `stretches[i]` times as much of segment i's text as the sample does.
    """
    repeat, counts = _repeat(uses, spreads), np.minimum(uses, _COMMON)
    posteriors = _posteriors(np.bincount(counts, minlength=_COMMON + 1), repeat)
    is_open = (stretches > 1) & (uses < _COMMON)
    bursts = np.where(uses, np.maximum(1, uses * (1 - repeat)), 0)
    never = float((np.maximum(0, 1 - stretches[~is_open]) ** bursts[~is_open]).sum())
    under = max(never, float((uses * stretches < below)[~is_open].sum()))
    steps = np.round(8 * np.log2(stretches))
    for step in np.unique(steps[is_open]):
        group = is_open & (steps == step)
        sizes, more = np.bincount(uses[group], minlength=_COMMON), _RATES * (stretches[group].mean() - 1)
        more[0] = 0  # the lowest rate stands for all below it
        at_most = np.cumsum(_chances(more, min(below, _MOST_WORKED_OUT), repeat), axis=0)
        never += sizes[0] * posteriors[0] @ at_most[0]
        for seen in range(min(below, _COMMON)):
            stays = at_most[below - 1 - seen] if below <= _MOST_WORKED_OUT else seen + more / (1 - repeat) < below
            under += sizes[seen] * posteriors[seen] @ stays
    return never, under


def priced(tokens: int, never: float, under: float, model: Model) -> Forecast:
    counts = {"never": round(never), "seldom": round(under) - round(never)}
    return Forecast(
        tokens, counts["never"], counts["seldom"], {kind: model.cost(count) for kind, count in counts.items()}
    )


def _repeat(uses: Ints, spreads: Ints) -> float:
    """The chance that a use is not the last of its burst."""
    few = (uses <= _BURSTS_FROM) & (uses > 0) & (spreads > 0)
    if not few.any() or int(np.bitwise_or.reduce(spreads)).bit_count() < _ENOUGH_BITS:
        return _USUAL_REPEAT
    return max(0.0, 1 - float(np.bitwise_count(spreads[few]).sum() / uses[few].sum()))


def _chances(rates: Reals, counts: int, repeat: float) -> Reals:
    """[count, rate]: the Polya-Aeppli distribution, by its recurrence."""
    chances, singles = np.zeros((counts + 1, len(rates))), rates * (1 - repeat)  # the spare row serves as row -1
    chances[0] = np.exp(-rates)
    for k in range(1, counts):
        chances[k] = ((2 * repeat * (k - 1) + singles) * chances[k - 1] - repeat**2 * (k - 2) * chances[k - 2]) / k
    return chances[:counts]


def _posteriors(sizes: Ints, repeat: float) -> Reals:
    """[count, rate]: how likely each rate is for a segment with that count. `sizes` has the segments by count."""
    chances = _chances(_RATES, _COMMON, repeat)
    chances = np.vstack([chances, np.maximum(0, 1 - chances.sum(axis=0))])
    prior = np.ones(len(_RATES))
    for _ in range(_ROUNDS):
        prior *= (sizes / (chances @ prior + 1e-300)) @ chances
        prior = np.convolve(np.pad(prior, 1, "edge"), _SMOOTHING, "valid") + 1e-200
    joint = chances * prior
    posteriors: Reals = joint / joint.sum(axis=1, keepdims=True)
    return posteriors
