"""How much of a vocabulary a text leaves unused, and what that costs."""

import dataclasses
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..counting.count import count_corpus
from ..counting.counts import SPREAD
from ..errors import Error, warn
from ..files import PathLike
from ..reading.corpus import Corpus, open_corpus
from ..reading.exclusions import excluding
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..tokenizer import Tokenizer
from ..training.assembly import SaturationError
from ..training.rehearsal import rehearsal
from ..training.train import Trainer, TrainingOptions, enough_chunks, training_rule
from ..vocabulary.summary import TextSummary
from .adapter import Adapter, OwnAdapter
from .figures import NOT_IN_JSON, Figures, Model, Ratio, figures, sample_of
from .fit import Fit, measure_fit, sample_size
from .forecast import Forecast, forecast, priced
from .hugging_face import HuggingFaceAdapter
from .loading import model_cutting, model_files, named, open_tokenizer
from .model_files import ModelFiles
from .origins import JUNK_KINDS, Junk, SourceFigures, by_source, junk, junk_kinds, only_sources
from .tally import Usage
from .unseen import UNSEEN_SAMPLE, Unseen, unseen_text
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
    fit: Fit | None = None
    unseen: Unseen | None = None
    unused_ids: list[int] = field(default_factory=list, repr=False)
    cures: tuple[str, ...] = field(default=(), repr=False, compare=False, metadata=NOT_IN_JSON)  # commands that take it
    # For each segment: its kind of junk, and the one source that uses it. Either may be "".
    segment_notes: list[tuple[str, str]] = field(default_factory=list, repr=False, compare=False, metadata=NOT_IN_JSON)


class Request(NamedTuple):
    """What the user asked of an audit."""

    d_model: int | None  # None leaves it to each model's config.json
    tied: bool | None
    rare_below: int
    fit: bool
    overlap: bool
    token_budget: int | None


def measure_audits(
    vocabularies: Sequence[Tokenizer | PathLike], inputs: Inputs, request: Request, options: ReadOptions
) -> list[AuditResult]:
    """One result for each tokenizer. All read conversations as the first would, so that the text is the same."""
    subjects = [_Subject.of(name, given, request) for name, given in named(vocabularies).items()]
    options = excluding(options, *(given for given in vocabularies if not isinstance(given, Tokenizer)))
    needs_text = not all(subject.adapter.follows_split_rule for subject in subjects)
    rereads = needs_text or request.overlap or len(subjects) > 1
    cutting = dataclasses.replace(subjects[0].cutting(), is_traced=True)
    method = TrainingOptions.stored(subjects[0].adapter.trained_with).method
    with (
        open_corpus(inputs, options, cutting, rereads=rereads) as corpus,
        rehearsal(method, cutting.rule, corpus.budget.threads) if request.fit else nullcontext(),
    ):
        if needs_text:
            corpus.need_text("auditing a Hugging Face tokenizer")
        most_segments = max(subject.adapter.segments for subject in subjects)
        for_fitting = sample_size(most_segments, corpus.budget.working) if request.fit else 0
        text = _Text(corpus, max(for_fitting, UNSEEN_SAMPLE))
        return [_audited(subject, text, request) for subject in subjects]


class _Subject(NamedTuple):
    """A tokenizer to audit, with what is known of its model."""

    name: str
    adapter: Adapter
    files: ModelFiles | None
    model: Model

    @staticmethod
    def of(name: str, given: Tokenizer | PathLike, request: Request) -> "_Subject":
        adapter, files, embeddings = open_tokenizer(given), model_files(given), None
        try:
            embeddings = files.embeddings() if files else None
        except Error as error:
            if request.d_model is None:
                warn(f"{error}, so d_model is taken as {Model.d_model}: --d-model sets it")
        d_model, tied = embeddings or (Model.d_model, Model.tied)
        d_model = d_model if request.d_model is None else request.d_model
        tied = tied if request.tied is None else request.tied
        return _Subject(name, adapter, files, Model(d_model, tied, request.rare_below))

    def cutting(self) -> Cutting:
        try:
            return model_cutting(self.adapter, self.files)
        except Error as error:
            warn(f"{error}, so no chat template is used")
            return self.adapter.cutting

    @property
    def cures(self) -> tuple[str, ...]:
        if not isinstance(self.adapter, HuggingFaceAdapter):
            return "refit", "trim"
        return ("trim",) if self.files and self.adapter.is_byte_level_bpe else ()


class _Text:
    """A corpus, and what several audits share of it. Each part is worked out when it is first needed."""

    def __init__(self, corpus: Corpus, sample_bytes: int) -> None:
        self.corpus = corpus
        self.counts = cache(lambda rule: count_corpus(dataclasses.replace(corpus, rule=rule), sample_bytes))
        self.for_training = cache(lambda rule: count_corpus(corpus.for_training(rule)))
        self.to_show = cache(partial(sample_of, corpus))


def _audited(subject: _Subject, text: _Text, request: Request) -> AuditResult:
    adapter, model, budget = subject.adapter, subject.model, request.token_budget
    counted = text.counts(adapter.cutting.rule)
    usage = measure_usage(adapter, counted, text.corpus)
    found = figures(adapter, usage, model, text.to_show())
    shared, saturates_at = _overlap(adapter, text) if request.overlap else (None, None)
    kinds, owners = junk_kinds(adapter, usage, counted), only_sources(usage)
    is_segment = adapter.lengths > 1
    notes = np.array([*JUNK_KINDS, ""], object)[kinds], np.array([*usage.by_source, ""], object)[owners]
    return AuditResult(
        **vars(found),
        model=model,
        text=counted.summary(),
        diet_overlap=shared,
        saturates_at=saturates_at,
        name=subject.name,
        by_source=by_source(adapter, usage, owners, counted, model),
        junk=junk(adapter, usage, kinds),
        junk_segments=int((kinds >= 0).sum()),
        forecast=_forecast(adapter, usage, found, budget, model) if budget else None,
        fit=measure_fit(adapter, counted, text.corpus.seed) if request.fit else None,
        unseen=unseen_text(adapter, usage, counted, found.unused_segments > found.unreachable_segments),
        unused_ids=np.flatnonzero(is_segment & (usage.uses == 0)).tolist(),
        segment_notes=list(zip(*(note[is_segment].tolist() for note in notes), strict=True)),
        cures=subject.cures,
    )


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


def _overlap(adapter: Adapter, text: _Text) -> tuple[Ratio, int | None]:
    counted = text.for_training(training_rule(adapter.cutting.rule, adapter.trained_with))
    segments = adapter.segments_as_ours()
    try:
        trainer = Trainer(counted, TrainingOptions.stored(adapter.trained_with), enough_chunks(len(segments)))
        trained = trainer.train_up_to(len(segments))
        chosen = set(OwnAdapter(trained).segments_as_ours())
    except SaturationError:
        chosen = set()
    shared = Ratio(sum(piece in chosen for piece in segments), len(segments))
    return shared, len(chosen) if len(chosen) < len(segments) else None
