"""How much of a vocabulary a text leaves unused, and what that costs."""

import dataclasses
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..counting.count import count_corpus
from ..errors import Error, warn
from ..reading.corpus import Corpus, open_corpus
from ..reading.exclusions import without_own_files
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..training.assembly import SaturationError
from ..training.options import TrainingOptions, training_rule
from ..training.rehearsal import rehearsal
from ..training.train import Trainer, enough_chunks
from ..vocabulary.summary import TextSummary
from .adapter import Adapter, OwnAdapter
from .figures import NOT_IN_JSON, Figures, Model, Ratio, figures
from .fit import Fit, measure_fit, sample_size
from .forecast import Forecast, forecast_run
from .hugging_face import HuggingFaceAdapter
from .loading import AnyTokenizer, by_name, chat_settings, model_cutting, model_files, open_tokenizer, paths_among
from .model_files import ModelFiles
from .origins import NOT_JUNK, Junk, SourceFigures, by_source, junk_groups, junk_kinds, segment_notes, sole_users
from .sample import sample_of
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
    # The commands that can mend this tokenizer: "refit", "trim", both or neither.
    cures: tuple[str, ...] = field(default=(), repr=False, compare=False, metadata=NOT_IN_JSON)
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
    tokenizers: Sequence[AnyTokenizer], inputs: Inputs, request: Request, options: ReadOptions
) -> list[AuditResult]:
    """One result for each tokenizer. All read conversations as the first would, so that the text is the same."""
    subjects = [_Subject.of(name, given, request) for name, given in by_name(tokenizers).items()]
    first = subjects[0]
    options = without_own_files(options, *paths_among(tokenizers))
    needs_text = not all(subject.adapter.follows_split_rule for subject in subjects)
    rereads = needs_text or request.overlap or len(subjects) > 1
    cutting = dataclasses.replace(first.cutting(), is_traced=True)
    method = TrainingOptions.stored(first.adapter.trained_with).method
    with (
        open_corpus(inputs, options, cutting, rereads=rereads) as corpus,
        rehearsal(method, cutting.rule, corpus.budget.threads) if request.fit else nullcontext(),
    ):
        if needs_text:
            corpus.need_text("auditing another tool's tokenizer")
        most_segments = max(subject.adapter.segments for subject in subjects)
        bytes_for_fitting = sample_size(most_segments, corpus.budget.working) if request.fit else 0
        text = _Text(corpus, max(bytes_for_fitting, UNSEEN_SAMPLE))
        return [_audit_one(subject, text, request) for subject in subjects]


class _Subject(NamedTuple):
    """A tokenizer to audit, with what is known of its model."""

    name: str
    given: AnyTokenizer
    adapter: Adapter
    files: ModelFiles | None
    model: Model

    @staticmethod
    def of(name: str, given: AnyTokenizer, request: Request) -> "_Subject":
        adapter = open_tokenizer(given)
        files = model_files(given)
        return _Subject(name, given, adapter, files, _model(files, request))

    def cutting(self) -> Cutting:
        try:
            return model_cutting(self.adapter, chat_settings(self.given))
        except Error as error:
            warn(f"{error}, so no chat template is used")
            return self.adapter.cutting

    @property
    def cures(self) -> tuple[str, ...]:
        if isinstance(self.adapter, OwnAdapter):
            return ("refit", "trim")
        if self.files and isinstance(self.adapter, HuggingFaceAdapter) and self.adapter.is_byte_level_bpe:
            return ("trim",)
        return ()


def _model(files: ModelFiles | None, request: Request) -> Model:
    """What the user said of the model; failing that, what its config.json says; failing that, the defaults."""
    embeddings = None
    try:
        embeddings = files.embeddings() if files else None
    except Error as error:
        if request.d_model is None:
            warn(f"{error}, so d_model is taken as {Model.d_model}: --d-model sets it")
    d_model, tied = embeddings or (Model.d_model, Model.tied)
    return Model(
        d_model=d_model if request.d_model is None else request.d_model,
        tied=tied if request.tied is None else request.tied,
        rare_below=request.rare_below,
    )


class _Text:
    """A corpus, and what several audits share of it. Each part is worked out when it is first needed."""

    def __init__(self, corpus: Corpus, sample_bytes: int) -> None:
        self.corpus = corpus
        self.counts = cache(lambda rule: count_corpus(dataclasses.replace(corpus, rule=rule), sample_bytes))
        self.counts_for_training = cache(lambda rule: count_corpus(corpus.for_training(rule)))
        self.sample_to_show = cache(partial(sample_of, corpus))


def _audit_one(subject: _Subject, text: _Text, request: Request) -> AuditResult:
    adapter = subject.adapter
    model = subject.model
    counted = text.counts(adapter.cutting.rule)
    usage = measure_usage(adapter, counted, text.corpus)
    found = figures(adapter, usage, model, text.sample_to_show())
    diet_overlap, saturates_at = _overlap(adapter, text) if request.overlap else (None, None)
    kinds = junk_kinds(adapter, usage, counted)
    sole_user = sole_users(usage)
    has_reachable_unused = found.unused_segments > found.unreachable_segments
    return AuditResult(
        **vars(found),
        model=model,
        text=counted.summary(),
        diet_overlap=diet_overlap,
        saturates_at=saturates_at,
        name=subject.name,
        by_source=by_source(adapter, usage, sole_user, counted, model),
        junk=junk_groups(adapter, usage, kinds),
        junk_segments=int((kinds != NOT_JUNK).sum()),
        forecast=forecast_run(adapter, usage, found, request.token_budget, model) if request.token_budget else None,
        fit=measure_fit(adapter, counted, text.corpus.seed) if request.fit else None,
        unseen=unseen_text(adapter, usage, counted, has_reachable_unused),
        unused_ids=np.flatnonzero(adapter.is_segment & (usage.uses == 0)).tolist(),
        segment_notes=segment_notes(adapter, usage, kinds, sole_user),
        cures=subject.cures,
    )


def _overlap(adapter: Adapter, text: _Text) -> tuple[Ratio, int | None]:
    """Train on the text, and count the segments that both vocabularies have.

    It also returns how many segments the text can fill, if that is fewer than the audited tokenizer has.
    """
    counted = text.counts_for_training(training_rule(adapter.cutting.rule, adapter.trained_with))
    audited = adapter.segments_as_ours()
    try:
        trainer = Trainer(counted, TrainingOptions.stored(adapter.trained_with), enough_chunks(len(audited)))
        trained = set(OwnAdapter(trainer.train_up_to(len(audited))).segments_as_ours())
    except SaturationError:
        trained = set()
    shared = sum(segment in trained for segment in audited)
    saturates_at = len(trained) if len(trained) < len(audited) else None
    return Ratio(shared, len(audited)), saturates_at
