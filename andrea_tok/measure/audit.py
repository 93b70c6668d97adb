"""How much of a vocabulary a text leaves unused, and what that costs."""

from dataclasses import dataclass

from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_corpus
from ..files import PathLike
from ..reading.corpus import Inputs, open_corpus
from ..reading.options import ReadOptions, excluding
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from ..training.assembly import SaturationError
from ..training.train import METHODS, Trainer, TrainingOptions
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
        adapter, method = OwnAdapter(tokenizer), as_codec(tokenizer).vocabulary.options.get("method")
    except OtherFormatError:
        assert not isinstance(vocabulary, Tokenizer)
        adapter, method = HuggingFaceAdapter.load(vocabulary), None
    options = options if isinstance(vocabulary, Tokenizer) else excluding(options, vocabulary)
    with open_corpus(inputs, options, adapter.rule, rereads=not adapter.follows_split_rule) as corpus:
        if not adapter.follows_split_rule:
            corpus.need_text("auditing a Hugging Face tokenizer")
        counted = count_corpus(corpus)
        found = figures(adapter, measure_usage(adapter, counted, corpus), model, sample_of(corpus))
    shared, saturates_at = (
        _overlap(adapter, counted, method if method in tuple(METHODS) else "guided") if overlap else (None, None)
    )
    return AuditResult(
        **vars(found), model=model, text=counted.summary(), diet_overlap=shared, saturates_at=saturates_at
    )


def _overlap(adapter: Adapter, counted: CorpusCounts, method: str) -> tuple[Ratio, int | None]:
    segments = adapter.segments_as_ours()
    try:
        chosen = set(
            OwnAdapter(Trainer(counted, TrainingOptions(method)).train_up_to(len(segments))).segments_as_ours()
        )
    except SaturationError:
        chosen = set()
    shared = Ratio(sum(piece in chosen for piece in segments), len(segments))
    return shared, len(chosen) if len(chosen) < len(segments) else None
