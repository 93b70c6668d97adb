"""How much of a vocabulary a text leaves unused, and what that costs."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_corpus
from ..counting.counts import SPREAD
from ..errors import Error
from ..files import PathLike
from ..reading.corpus import open_corpus
from ..reading.exclusions import excluding
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..splitting.rules import SplitRule
from ..tokenizer import Tokenizer
from ..training.assembly import SaturationError
from ..training.train import Trainer, TrainingOptions
from ..vocabulary.summary import TextSummary
from .adapter import Adapter, OwnAdapter
from .figures import NOT_IN_JSON, Figures, Model, Ratio, figures, sample_of
from .forecast import Forecast, forecast, priced
from .loading import open_tokenizers
from .origins import JUNK_KINDS, Junk, SourceFigures, by_source, junk, junk_kinds, only_sources
from .tally import Usage
from .usage import measure_usage


@dataclass(frozen=True)
class AuditResult(Figures):
    model: Model
    text: TextSummary
    diet_overlap: Ratio | None
    saturates_at: int | None  # known only with the overlap, and only if the text holds fewer segments
    _: KW_ONLY
    name: str = "vocabulary"
    by_source: list[SourceFigures] = field(default_factory=list)
    junk: list[Junk] = field(default_factory=list)
    junk_segments: int = 0
    forecast: Forecast | None = None
    # For each segment: its kind of junk, and the one source that uses it. Either may be "".
    segment_notes: list[tuple[str, str]] = field(default_factory=list, repr=False, compare=False, metadata=NOT_IN_JSON)


def measure_audits(
    vocabularies: Sequence[Tokenizer | PathLike],
    inputs: Inputs,
    model: Model,
    overlap: bool,
    budget: int | None,
    options: ReadOptions,
) -> list[AuditResult]:
    """One result for each tokenizer. All read conversations as the first would, so that the text is the same."""
    adapters = open_tokenizers(vocabularies)
    first = next(iter(adapters.values()))
    options = excluding(options, *(given for given in vocabularies if not isinstance(given, Tokenizer)))
    needs_text = not all(adapter.follows_split_rule for adapter in adapters.values())
    rereads = needs_text or overlap or len(adapters) > 1
    with open_corpus(inputs, options, dataclasses.replace(first.cutting, is_traced=True), rereads=rereads) as corpus:
        if needs_text:
            corpus.need_text("auditing a Hugging Face tokenizer")

        @cache
        def counts(rule: SplitRule) -> CorpusCounts:
            return count_corpus(dataclasses.replace(corpus, rule=rule))

        for_training = cache(lambda rule: count_corpus(corpus.for_training(rule)))
        results, sample = [], cache(partial(sample_of, corpus))
        for name, adapter in adapters.items():
            counted = counts(adapter.cutting.rule)
            usage = measure_usage(adapter, counted, corpus)
            found = figures(adapter, usage, model, sample())
            shared, saturates_at = _overlap(adapter, for_training(adapter.cutting.rule)) if overlap else (None, None)
            kinds, is_segment = junk_kinds(adapter, usage, counted), adapter.lengths > 1
            owners = only_sources(usage)
            notes = np.array([*JUNK_KINDS, ""], object)[kinds], np.array([*usage.by_source, ""], object)[owners]
            results.append(
                AuditResult(
                    **vars(found),
                    model=model,
                    text=counted.summary(),
                    diet_overlap=shared,
                    saturates_at=saturates_at,
                    name=name,
                    by_source=by_source(adapter, usage, owners, counted, model),
                    junk=junk(adapter, usage, kinds),
                    junk_segments=int((kinds >= 0).sum()),
                    forecast=_forecast(adapter, usage, found, budget, model) if budget else None,
                    segment_notes=list(zip(*(note[is_segment].tolist() for note in notes), strict=True)),
                )
            )
    return results


def _forecast(adapter: Adapter, usage: Usage, found: Figures, budget: int, model: Model) -> Forecast:
    """The evidence is what was really read; the weights of a mix only say how much more of it will come."""
    read, tokens = np.sum([own.uses for own in usage.by_source.values()], axis=0), max(1, found.tokens)
    weights = (usage.uses + tokens / max(1, read.sum())) / (read + 1)
    is_open = adapter.lengths > 1
    is_open[np.flatnonzero(is_open & (read == 0))[: found.unreachable_segments]] = False  # all without a use are alike
    never, under = forecast(
        read[is_open], usage.origins[is_open, SPREAD], weights[is_open] * (budget / tokens), model.rare_below
    )
    return priced(budget, never + found.unreachable_segments, under + found.unreachable_segments, model)


def _recipe(stored: Mapping[str, Any]) -> TrainingOptions:
    """The options that a vocabulary was trained with, where this release knows them."""
    try:
        return TrainingOptions(**{key: stored[key] for key in vars(TrainingOptions()) if key in stored})
    except Error:
        return TrainingOptions()


def _overlap(adapter: Adapter, counted: CorpusCounts) -> tuple[Ratio, int | None]:
    segments = adapter.segments_as_ours()
    try:
        trained = Trainer(counted, _recipe(adapter.trained_with)).train_up_to(len(segments))
        chosen = set(OwnAdapter(trained).segments_as_ours())
    except SaturationError:
        chosen = set()
    shared = Ratio(sum(piece in chosen for piece in segments), len(segments))
    return shared, len(chosen) if len(chosen) < len(segments) else None
