"""What a mismatch costs: a tokenizer beside vocabularies fitted to the text, on passages that they never saw."""

from dataclasses import dataclass

import numpy as np

from .. import progress
from ..counting.corpus_counts import CorpusCounts, TextSize
from ..counting.counts import OCCURRENCES
from ..reading.batches import BATCH
from ..training.assembly import SaturationError
from ..training.train import Trainer, TrainingOptions, training_rule
from .adapter import Adapter, OwnAdapter
from .curve import Curve, Point
from .figures import bytes_per_token
from .forecast import Reals
from .hugging_face import HuggingFaceAdapter
from .running_text import usage_in_texts
from .tally import Usage
from .trial import Trial, bytes_in, trials

# The share of tokens that fitting saves: under the first a vocabulary fits, and from the second it does not suit.
# One that was trained on other novels of the same kind shows up to 5%, since the fitted one learns their names.
GOOD_SAVING, POOR_SAVING = 0.06, 0.10
ENOUGH_PER_SEGMENT = 100  # bytes of training text; with less, a fitted vocabulary is far from the best that could be
_SAMPLE_PER_SEGMENT, _LEAST_SAMPLE = 1000, 1_000_000  # bytes
_SAMPLE_SHARE_OF_MEMORY = 32
# The distinct chunks decide how long a fit takes, so the rarest are thinned to so many bytes. `portable` is slower.
_CHUNK_BYTES_PER_SEGMENT, _FOR_PORTABLE, _LEAST_CHUNK_BYTES = 240, 130, 1_000_000
_NOTHING_KEPT = 1e-6  # in place of 0 bytes per token, for a tokenizer that loses all the text


@dataclass(frozen=True)
class Fit:
    """docs/measuring.md defines each."""

    tokens_saved: float
    equivalent_segments: int | None  # None if the text ran out of segments before they did as well
    by_source: dict[str, float]  # the tokens saved; below 0 where a source would need more
    fitted_segments: int  # fewer than the audited tokenizer has, if the text cannot fill that size
    is_lower_bound: bool  # whether the text was too short for that size, so that more of it might save more
    training_bytes: int
    heldout_bytes: int


def sample_size(segments: int, memory: int) -> int:
    """The bytes of text that fitting so many segments takes."""
    return min(max(_LEAST_SAMPLE, _SAMPLE_PER_SEGMENT * segments), memory // _SAMPLE_SHARE_OF_MEMORY)


def measure_fit(adapter: Adapter, counted: CorpusCounts, seed: int) -> Fit:
    segments = adapter.segments
    with progress.stage(f"Fitting {segments} segments, to compare"), progress.hidden():
        parts = trials(counted, sample_size(segments, counted.budget.working), seed)
        fitter = _Fitter(adapter, counted, parts, segments)
        audited = np.array([_audited_rate(adapter, part, counted) for part in parts])
        fitted_segments, fitted = fitter.rates(segments)
        shares = np.array([float(part.share) for part in parts])
        target, best = float(shares @ audited), float(shares @ fitted)
        equivalent: int | None = segments if fitted_segments == segments else None
        if best < target:
            floor = float(shares @ [_chunks_per_byte(part) for part in parts])
            curve = Curve(lambda size: shares @ fitter.rates(size)[1], floor)
            equivalent = curve.size_that_reaches(target, Point(fitted_segments, best))
    training_bytes = sum(bytes_in(part.training) for part in parts)
    return Fit(
        tokens_saved=max(0.0, _saving(target, best)),
        equivalent_segments=equivalent,
        by_source={part.name: _saving(*rates) for part, *rates in zip(parts, audited, fitted, strict=True)},
        fitted_segments=fitted_segments,
        is_lower_bound=fitted_segments < segments or training_bytes < ENOUGH_PER_SEGMENT * segments,
        training_bytes=training_bytes,
        heldout_bytes=sum(bytes_in(part.heldout) for part in parts),
    )


def _saving(before: float, after: float) -> float:
    return round(float(1 - after / before), 6)


def _chunks_per_byte(part: Trial) -> float:
    return int(part.heldout.sums[:, OCCURRENCES].sum()) / bytes_in(part.heldout)


def _audited_rate(adapter: Adapter, part: Trial, counted: CorpusCounts) -> float:
    """Tokens per byte of the held-out text. Text that a tokenizer loses does not count."""
    if adapter.follows_split_rule:
        return _rate(adapter, part)
    assert isinstance(adapter, HuggingFaceAdapter)
    usage, groups = Usage.empty(adapter), 1 + bytes_in(part.heldout) // BATCH  # offsets take much memory
    for first in range(min(groups, len(part.heldout_texts))):
        usage.add(usage_in_texts(adapter, part.heldout_texts[first::groups], counted.rule))
    return 1 / max(bytes_per_token(usage), _NOTHING_KEPT)


def _rate(adapter: Adapter, part: Trial) -> float:
    tokens = np.diff(adapter.encode_chunks(part.heldout.chunks)[1]) @ part.heldout.sums[:, OCCURRENCES]
    return int(tokens) / bytes_in(part.heldout)


class _Fitter:
    """Trains as the audited vocabulary was trained, or by default if that is not known."""

    def __init__(self, adapter: Adapter, counted: CorpusCounts, parts: list[Trial], segments: int) -> None:
        self._parts = parts
        training = CorpusCounts(training_rule(counted.rule, adapter.trained_with), counted.budget)
        for part in parts:
            if part.training.size:
                pool = training.pool(part.name, part.share, len(parts))
                pool.store.add(part.training)
                own = counted.pools[part.name]
                whole = own.extent if own.share else counted.extent  # the text that `train` would judge as one
                size = bytes_in(part.training)
                pool.note(part.name, TextSize(size, encoded=size * whole.encoded // whole.bytes))
        stored = TrainingOptions.stored(adapter.trained_with)
        recipe = TrainingOptions(stored.method, stored.morphology)  # a least count was meant for the whole corpus
        per_segment = _FOR_PORTABLE if recipe.method == "portable" else _CHUNK_BYTES_PER_SEGMENT
        largest = max(_LEAST_CHUNK_BYTES, per_segment * segments)
        self._trainer = Trainer(training, recipe, largest) if training.pools else None

    def rates(self, segments: int) -> tuple[int, Reals]:
        """How many of the segments the text can fill, and the tokens per held-out byte of each source with those."""
        only_bytes = 0, np.ones(len(self._parts))
        if not (self._trainer and segments):
            return only_bytes
        try:
            fitted = OwnAdapter(self._trainer.train_up_to(segments))
        except SaturationError:
            return only_bytes
        return fitted.segments, np.array([_rate(fitted, part) for part in self._parts])
