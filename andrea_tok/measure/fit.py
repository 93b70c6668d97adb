"""What a mismatch costs: a tokenizer beside vocabularies fitted to the text, on passages that they never saw."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import progress
from ..counting.corpus_counts import CorpusCounts, TextSize
from ..counting.counts import OCCURRENCES
from ..reading.batches import BATCH
from ..training.assembly import SaturationError
from ..training.options import TrainingOptions, training_rule
from ..training.train import Trainer
from .adapter import Adapter, OwnAdapter
from .curve import Curve, Point
from .figures import bytes_per_token
from .foreign import ForeignAdapter
from .future_uses import Reals
from .running_text import usage_in_texts
from .source_samples import SourceSample, bytes_in, source_samples
from .tally import Usage

# The share of tokens that fitting saves: under the first a vocabulary fits, and from the second it does not suit.
# A vocabulary trained on other novels of the same kind shows up to 5%, since the fitted one learns their names.
GOOD_SAVING = 0.06
POOR_SAVING = 0.10
ENOUGH_PER_SEGMENT = 100  # bytes of training text; with less, a fitted vocabulary is far from the best that could be

# How much text is sampled to fit to.
_SAMPLE_BYTES_PER_SEGMENT = 1000
_LEAST_SAMPLE_BYTES = 1_000_000
_MEMORY_PER_SAMPLE_BYTE = 32

# The distinct chunks decide how long a fit takes, so the rarest are thinned until so many bytes are left.
_CHUNK_BYTES_PER_SEGMENT = 240
_PORTABLE_CHUNK_BYTES_PER_SEGMENT = 130  # that method is slower
_LEAST_CHUNK_BYTES = 1_000_000

_DECIMALS = 6
_NOTHING_KEPT = 1e-6  # in place of 0 bytes per token, for a tokenizer that loses all the text


@dataclass(frozen=True)
class Fit:
    """A tokenizer beside one that is fitted to the text. docs/measuring.md defines each figure."""

    tokens_saved: float
    equivalent_segments: int | None  # None if the text ran out of segments before they did as well
    by_source: dict[str, float]  # the tokens saved; below 0 where a source would need more
    fitted_segments: int  # fewer than the audited tokenizer has, if the text cannot fill that size
    is_lower_bound: bool  # whether the text was too short for that size, so that more of it might save more
    training_bytes: int
    heldout_bytes: int


def sample_size(segments: int, memory: int) -> int:
    """The bytes of text that fitting so many segments takes."""
    wanted = max(_LEAST_SAMPLE_BYTES, _SAMPLE_BYTES_PER_SEGMENT * segments)
    return min(wanted, memory // _MEMORY_PER_SAMPLE_BYTE)


def measure_fit(adapter: Adapter, counted: CorpusCounts, seed: int) -> Fit:
    """A rate, here, is tokens per byte of held-out text."""
    segments = adapter.segments
    with progress.stage(f"Fitting {segments} segments, to compare"), progress.hidden():
        samples = source_samples(counted, sample_size(segments, counted.budget.working), seed)
        shares = np.array([float(sample.share) for sample in samples])
        fitter = _Fitter(adapter, counted, samples)
        audited_rates = np.array([_audited_rate(adapter, sample, counted) for sample in samples])
        audited_rate = float(shares @ audited_rates)
        fitted = fitter.fit(segments)
        fitted_rate = float(shares @ fitted.rates)

        equivalent: int | None = segments if fitted.segments == segments else None
        if fitted_rate < audited_rate:
            floor = float(shares @ [_chunks_per_byte(sample) for sample in samples])
            curve = Curve(lambda size: shares @ fitter.fit(size).rates, floor)
            equivalent = curve.size_that_reaches(audited_rate, Point(fitted.segments, fitted_rate))

    by_source = zip(samples, audited_rates, fitted.rates, strict=True)
    training_bytes = sum(bytes_in(sample.training) for sample in samples)
    return Fit(
        tokens_saved=max(0.0, _saving(audited_rate, fitted_rate)),
        equivalent_segments=equivalent,
        by_source={sample.name: _saving(before, after) for sample, before, after in by_source},
        fitted_segments=fitted.segments,
        is_lower_bound=fitted.segments < segments or training_bytes < ENOUGH_PER_SEGMENT * segments,
        training_bytes=training_bytes,
        heldout_bytes=sum(bytes_in(sample.heldout) for sample in samples),
    )


def _saving(before: float, after: float) -> float:
    return round(float(1 - after / before), _DECIMALS)


def _chunks_per_byte(sample: SourceSample) -> float:
    return int(sample.heldout.sums[:, OCCURRENCES].sum()) / bytes_in(sample.heldout)


def _audited_rate(adapter: Adapter, sample: SourceSample, counted: CorpusCounts) -> float:
    """Tokens per byte of the held-out text. Text that a tokenizer loses does not count."""
    if adapter.follows_split_rule:
        return _rate_by_chunks(adapter, sample)
    assert isinstance(adapter, ForeignAdapter)
    texts = sample.heldout_texts
    groups = 1 + bytes_in(sample.heldout) // BATCH  # the offsets of all at once would take much memory
    usage = Usage.empty(adapter)
    for first in range(min(groups, len(texts))):
        usage.add(usage_in_texts(adapter, texts[first::groups], counted.rule))
    return 1 / max(bytes_per_token(usage), _NOTHING_KEPT)


def _rate_by_chunks(adapter: Adapter, sample: SourceSample) -> float:
    _, bounds = adapter.encode_chunks(sample.heldout.chunks)
    tokens = np.diff(bounds) @ sample.heldout.sums[:, OCCURRENCES]
    return int(tokens) / bytes_in(sample.heldout)


class _Fitted(NamedTuple):
    segments: int  # fewer than were asked for, if the text cannot fill them
    rates: Reals  # tokens per held-out byte, for each source


class _Fitter:
    """Trains as the audited vocabulary was trained, or with the defaults if that is not known."""

    def __init__(self, adapter: Adapter, counted: CorpusCounts, samples: list[SourceSample]) -> None:
        stored = TrainingOptions.stored(adapter.trained_with)
        options = TrainingOptions(stored.method, stored.morphology)  # its min_count was meant for the whole corpus
        per_segment = _PORTABLE_CHUNK_BYTES_PER_SEGMENT if options.method == "portable" else _CHUNK_BYTES_PER_SEGMENT
        chunk_bytes = max(_LEAST_CHUNK_BYTES, per_segment * adapter.segments)
        training = _training_counts(adapter, counted, samples)
        self._trainer = Trainer(training, options, chunk_bytes) if training.pools else None
        self._samples = samples

    def fit(self, segments: int) -> _Fitted:
        plain_bytes = _Fitted(segments=0, rates=np.ones(len(self._samples)))
        if not self._trainer or not segments:
            return plain_bytes
        try:
            fitted = OwnAdapter(self._trainer.train_up_to(segments))
        except SaturationError:
            return plain_bytes
        return _Fitted(fitted.segments, np.array([_rate_by_chunks(fitted, sample) for sample in self._samples]))


def _training_counts(adapter: Adapter, counted: CorpusCounts, samples: list[SourceSample]) -> CorpusCounts:
    """The samples' training text as a corpus, with the whole corpus's weights and share of encoded data."""
    training = CorpusCounts(training_rule(counted.rule, adapter.trained_with), counted.budget)
    for sample in samples:
        if not sample.training.size:
            continue
        pool = training.pool(sample.name, sample.share, len(samples))
        pool.store.add(sample.training)
        source = counted.pools[sample.name]
        whole = source.extent if source.share else counted.extent  # the text that `train` would judge as one
        size = bytes_in(sample.training)
        pool.note(sample.name, TextSize(size, encoded=size * whole.encoded // whole.bytes))
    return training
