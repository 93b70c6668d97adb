"""How much of a vocabulary a text leaves unused, and what that costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_corpus
from ..errors import Error
from ..files import PathLike
from ..reading.corpus import open_corpus
from ..reading.exclusions import excluding
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from ..training.assembly import SaturationError
from ..training.train import Trainer, TrainingOptions
from ..vocabulary.file import OtherFormatError
from ..vocabulary.summary import TextSummary
from .adapter import Adapter, OwnAdapter
from .figures import Figures, Model, Ratio, figures, sample_of
from .hugging_face import HuggingFaceAdapter
from .usage import measure_usage


@dataclass(frozen=True)
class AuditResult(Figures):
    model: Model
    text: TextSummary
    diet_overlap: Ratio | None
    saturates_at: int | None  # known only with the overlap, and only if the text holds fewer segments


def measure_audit(
    vocabulary: Tokenizer | PathLike, inputs: Inputs, model: Model, overlap: bool, options: ReadOptions
) -> AuditResult:
    adapter: Adapter
    try:
        tokenizer = as_tokenizer(vocabulary)
        adapter, recipe = OwnAdapter(tokenizer), _recipe(as_codec(tokenizer).vocabulary.options)
    except OtherFormatError:
        assert not isinstance(vocabulary, Tokenizer)
        adapter, recipe = HuggingFaceAdapter.load(vocabulary), TrainingOptions()
    options = options if isinstance(vocabulary, Tokenizer) else excluding(options, vocabulary)
    with open_corpus(inputs, options, adapter.cutting, rereads=not adapter.follows_split_rule) as corpus:
        if not adapter.follows_split_rule:
            corpus.need_text("auditing a Hugging Face tokenizer")
        counted = count_corpus(corpus)
        found = figures(adapter, measure_usage(adapter, counted, corpus), model, sample_of(corpus))
    shared, saturates_at = _overlap(adapter, counted, recipe) if overlap else (None, None)
    return AuditResult(
        **vars(found), model=model, text=counted.summary(), diet_overlap=shared, saturates_at=saturates_at
    )


def _recipe(stored: Mapping[str, Any]) -> TrainingOptions:
    """The options that a vocabulary was trained with, where this release knows them."""
    try:
        return TrainingOptions(**{key: stored[key] for key in vars(TrainingOptions()) if key in stored})
    except Error:
        return TrainingOptions()


def _overlap(adapter: Adapter, counted: CorpusCounts, recipe: TrainingOptions) -> tuple[Ratio, int | None]:
    segments = adapter.segments_as_ours()
    try:
        chosen = set(OwnAdapter(Trainer(counted, recipe).train_up_to(len(segments))).segments_as_ours())
    except SaturationError:
        chosen = set()
    shared = Ratio(sum(piece in chosen for piece in segments), len(segments))
    return shared, len(chosen) if len(chosen) < len(segments) else None
