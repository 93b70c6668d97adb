"""How many segments a training run will meet never, or seldom, and what they cost."""

from dataclasses import dataclass

import numpy as np

from ..counting.counts import SPREAD
from .adapter import Adapter
from .figures import Cost, Figures, Model
from .future_uses import future_uses
from .tally import Usage

TESTED_RUN_TO_SAMPLE_RATIO = 20  # in tokens, as benchmarks/forecast.py has it


@dataclass(frozen=True)
class Forecast:
    """What a run will waste, if its text is like the audited text and none of it is repeated."""

    tokens: int
    never: int  # segments
    seldom: int  # segments that are seen, but under the threshold for rare ones
    costs: dict[str, Cost]


def forecast_run(adapter: Adapter, usage: Usage, found: Figures, run_tokens: int, model: Model) -> Forecast:
    """The evidence is what was really read. The weights of a mix only say how much more of each source will come."""
    uses_read = usage.unweighted_uses()
    tokens = max(1, found.tokens)
    mean_weight = tokens / max(1, uses_read.sum())
    weights = (usage.uses + mean_weight) / (uses_read + 1)  # one use is added, so that an unused segment has a weight

    # No run meets the unreachable segments. Segments without a use are all alike here, so any of them can stand in.
    can_be_met = adapter.is_segment.copy()
    unused = np.flatnonzero(can_be_met & (uses_read == 0))
    can_be_met[unused[: found.unreachable_segments]] = False

    run_to_sample_ratio = weights[can_be_met] * (run_tokens / tokens)
    spreads = usage.origins[can_be_met, SPREAD]
    expected = future_uses(uses_read[can_be_met], spreads, run_to_sample_ratio, model.rare_below)
    never = round(expected.never + found.unreachable_segments)
    seldom = round(expected.rare_or_never + found.unreachable_segments) - never
    return Forecast(run_tokens, never, seldom, {"never": model.cost(never), "seldom": model.cost(seldom)})
