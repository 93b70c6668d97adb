"""From each segment's uses in a sample, estimate how many segments a longer text will use never, or seldom.

Words come in bursts. Each segment has an unknown rate of bursts, and a burst is a geometric number of uses in one
document. The distribution of the rates is fitted to the sample, by expectation maximisation with smoothing. It then
says what more text would add to each count.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import Ints

Reals = NDArray[np.float64]

_COMMON = 30  # a segment with this many uses is simply expected to keep its rate
_MOST_USES_MODELLED = 200  # a higher threshold for rare segments is compared with the expected count
_RATIO_STEPS_PER_DOUBLING = 8  # segments whose ratios round to one step are worked out together

_MOST_USES_IN_A_BURST = 5  # segments with up to so many uses show how often a use follows another in its document
_FEWEST_SPREAD_BITS = 16  # fewer stand for too few documents to show that
_USUAL_REPEAT_CHANCE = 0.25  # and then this is assumed

_RATES = np.exp(np.arange(np.log(1e-4), np.log(200), 0.25))  # the rates that are tried, in bursts for each sample
_FITTING_ROUNDS = 100
_SMOOTHING = (0.25, 0.5, 0.25)  # over neighbouring rates
_TINY_CHANCE = 1e-300  # these two keep divisions away from zero
_TINY_PRIOR = 1e-200


class FutureUses(NamedTuple):
    """Expected numbers of segments."""

    never: float
    rare_or_never: float


def future_uses(uses: Ints, spreads: Ints, run_to_sample_ratio: Reals, rare_below: int) -> FutureUses:
    """The run holds `run_to_sample_ratio[i]` times as much of segment i's text as the sample does."""
    repeat_chance = _repeat_chance(uses, spreads)
    segments_by_uses = np.bincount(np.minimum(uses, _COMMON), minlength=_COMMON + 1)
    posteriors = _posteriors(segments_by_uses, repeat_chance)

    # A common segment needs no model. Neither does a run that is only a part of the sample.
    needs_model = (run_to_sample_ratio > 1) & (uses < _COMMON)
    bursts = np.where(uses, np.maximum(1, uses * (1 - repeat_chance)), 0)
    chance_to_miss_a_burst = np.maximum(0, 1 - run_to_sample_ratio[~needs_model])
    never = float((chance_to_miss_a_burst ** bursts[~needs_model]).sum())
    is_expected_rare = uses * run_to_sample_ratio < rare_below
    rare_or_never = max(never, float(is_expected_rare[~needs_model].sum()))

    steps = np.round(_RATIO_STEPS_PER_DOUBLING * np.log2(run_to_sample_ratio))
    for step in np.unique(steps[needs_model]):
        in_group = needs_model & (steps == step)
        group_by_uses = np.bincount(uses[in_group], minlength=_COMMON)
        more_bursts = _RATES * (run_to_sample_ratio[in_group].mean() - 1)
        more_bursts[0] = 0  # the lowest rate stands for all below it
        chances = _chances_of_uses(more_bursts, min(rare_below, _MOST_USES_MODELLED), repeat_chance)
        chance_of_at_most = np.cumsum(chances, axis=0)  # [more uses, rate]

        never += group_by_uses[0] * posteriors[0] @ chance_of_at_most[0]
        for seen in range(min(rare_below, _COMMON)):
            if rare_below <= _MOST_USES_MODELLED:
                stays_rare = chance_of_at_most[rare_below - 1 - seen]
            else:
                stays_rare = seen + more_bursts / (1 - repeat_chance) < rare_below
            rare_or_never += group_by_uses[seen] * posteriors[seen] @ stays_rare
    return FutureUses(never, rare_or_never)


def _repeat_chance(uses: Ints, spreads: Ints) -> float:
    """The chance that a use is not the last of its burst. Each bit of a spread counts as one burst."""
    has_few_uses = (uses > 0) & (uses <= _MOST_USES_IN_A_BURST) & (spreads > 0)
    spread_bits = int(np.bitwise_or.reduce(spreads)).bit_count()
    if not has_few_uses.any() or spread_bits < _FEWEST_SPREAD_BITS:
        return _USUAL_REPEAT_CHANCE
    bursts = np.bitwise_count(spreads[has_few_uses]).sum()
    return max(0.0, 1 - float(bursts / uses[has_few_uses].sum()))


def _chances_of_uses(rates: Reals, rows: int, repeat_chance: float) -> Reals:
    """[uses, rate]: the chance of exactly so many uses. It is the Polya-Aeppli distribution, by its recurrence."""
    single_use_rates = rates * (1 - repeat_chance)
    chances = np.zeros((rows + 1, len(rates)))  # the spare row of zeros serves as row -1
    chances[0] = np.exp(-rates)
    for uses in range(1, rows):
        from_one_fewer = (2 * repeat_chance * (uses - 1) + single_use_rates) * chances[uses - 1]
        from_two_fewer = repeat_chance**2 * (uses - 2) * chances[uses - 2]
        chances[uses] = (from_one_fewer - from_two_fewer) / uses
    return chances[:rows]


def _posteriors(segments_by_uses: Ints, repeat_chance: float) -> Reals:
    """[uses, rate]: how likely each rate is for a segment with so many uses. The last row is for all common ones."""
    chances = _chances_of_uses(_RATES, _COMMON, repeat_chance)
    chance_of_common = np.maximum(0, 1 - chances.sum(axis=0))
    chances = np.vstack([chances, chance_of_common])
    prior = np.ones(len(_RATES))
    for _ in range(_FITTING_ROUNDS):
        expected_by_uses = chances @ prior + _TINY_CHANCE
        prior *= (segments_by_uses / expected_by_uses) @ chances
        prior = np.convolve(np.pad(prior, 1, "edge"), _SMOOTHING, "valid") + _TINY_PRIOR
    joint = chances * prior
    posteriors: Reals = joint / joint.sum(axis=1, keepdims=True)
    return posteriors
