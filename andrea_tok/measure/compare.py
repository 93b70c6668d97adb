"""Our vocabularies beside other kinds, trained on the same documents and scored on held-out text."""

import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .. import progress
from ..modelling.bigram import bigram_bits
from ..native.strings import Strings
from ..reading.corpus import Corpus
from ..text.token_view import Piece
from ..text.unicode import utf8, visible
from ..vocabulary.summary import TextSummary
from .adapter import Adapter
from .contenders import Contender, CountedCorpus, Lineup
from .difference import Difference, PassageSizes, difference
from .figures import NOT_IN_JSON, Figures, Model, figures
from .gold import score_tokenizer
from .heldout import SplitText
from .model_loss import ModelLoss, TrialOptions, measure_model_loss
from .model_text import SEPARATORS, ModelText
from .sample import sample_of
from .saving import SaveFolder
from .tally import MissingChunk
from .usage import measure_usage

_WORDS_SHOWN = 8
_BATCH_SHIFT = 32  # a batch's number goes above these bits, so that each stretch of the corpus has its own number


@dataclass(frozen=True)
class Score(Figures):
    """The figures of one tokenizer in a comparison."""

    round_trip_exact: bool
    training_seconds: float  # 0 for a ready-made tokenizer
    encoding_mb_per_second: float
    boundary_precision: float | None
    boundary_recall: float | None
    boundary_f1: float | None
    words: dict[str, list[str]]
    is_ready_made: bool = field(default=False, kw_only=True)
    bigram_bits_per_byte: float | None = field(default=None, kw_only=True)  # None if it loses text
    model_bits_per_byte: list[float] | None = field(default=None, kw_only=True)  # one for each seed of a trial
    # `words` for showing: tokens that share a character are joined.
    readable_words: dict[str, list[Piece]] = field(
        default_factory=dict, kw_only=True, repr=False, compare=False, metadata=NOT_IN_JSON
    )


@dataclass(frozen=True)
class CompareResult:
    tokenizers: dict[str, Score]
    differences: dict[str, Difference]
    training_text: TextSummary
    heldout_text: TextSummary
    heldout_origin: str
    gold_words: int | None
    bigram_training_bytes: int = field(default=0, kw_only=True)  # a sample, if the memory does not hold the text
    model_loss: ModelLoss | None = field(default=None, kw_only=True)


class Scoring(NamedTuple):
    """What is asked about each tokenizer."""

    model: Model
    gold_words: list[list[str]] | None
    words: Sequence[str]  # to show in pieces
    trial: TrialOptions | None


class _Encoded(NamedTuple):
    """What came of encoding the held-out text."""

    passages: PassageSizes
    seconds: float
    is_exact: bool  # whether the tokens' bytes spell the text


def measure_compare(lineup: Lineup, text: SplitText, scoring: Scoring, saved: SaveFolder) -> CompareResult:
    for corpus in (text.training, text.heldout):
        corpus.need_text("compare")
    training = CountedCorpus(text.training.unweighted("compare"))
    heldout = CountedCorpus(text.heldout.unweighted("compare"))
    lineup.warm_up()
    judge = _Judge(training, heldout, scoring)

    adapters: dict[str, Adapter] = {}
    scores: dict[str, Score] = {}
    passages: dict[str, PassageSizes] = {}
    for name in lineup.names:
        verb = "Training" if name in lineup.trained else "Trying"
        with progress.stage(f"{verb} {name}"), progress.hidden():
            contender = lineup.contender(name, training)
            scores[name], passages[name] = judge.score(contender)
        adapters[name] = contender.adapter
    saved.save({name: adapters[name] for name in lineup.trained})

    first, *others = lineup.names
    model_loss = None
    if scoring.trial:
        lossless = {name: adapter for name, adapter in adapters.items() if scores[name].round_trip_exact}
        model_loss = measure_model_loss(lossless, first, judge.training_text, judge.heldout_text, scoring.trial)
        for name, runs in model_loss.runs.items():
            scores[name] = dataclasses.replace(scores[name], model_bits_per_byte=runs.bits_per_byte)
    return CompareResult(
        tokenizers=scores,
        differences={name: difference(passages[first], passages[name], text.training.seed) for name in others},
        training_text=judge.training_summary,
        heldout_text=judge.heldout_summary,
        heldout_origin=text.origin,
        gold_words=len(scoring.gold_words) if scoring.gold_words else None,
        bigram_training_bytes=judge.training_text.size,
        model_loss=model_loss,
    )


class _Judge:
    """Scores any contender in the same way."""

    def __init__(self, training: CountedCorpus, heldout: CountedCorpus, scoring: Scoring) -> None:
        self.heldout_summary = heldout.by(heldout.corpus.rule).counts.summary()
        self.training_summary = training.by(training.corpus.rule).counts.summary()
        self.training_text = ModelText.read(training.corpus, self.training_summary["bytes"])
        self.heldout_text = ModelText.read(heldout.corpus, self.heldout_summary["bytes"])
        self._heldout = heldout
        self._scoring = scoring
        self._sample = sample_of(heldout.corpus)
        self._words = scoring.words

    def score(self, contender: Contender) -> tuple[Score, PassageSizes]:
        adapter = contender.adapter
        gold_words = self._scoring.gold_words
        encoded = _encode_all(adapter, self._heldout.corpus)
        usage = measure_usage(adapter, self._heldout.by(contender.rule).counts, self._heldout.corpus)
        is_exact = encoded.is_exact or (not usage.lost.any() and adapter.gives_back(self._sample))
        precision, recall, f1 = score_tokenizer(adapter, gold_words) if gold_words else (None, None, None)
        self._words = self._words or _words_to_show(usage.missing, gold_words)  # the first contender chooses for all
        words = {visible(word): b" " + utf8(word) for word in self._words}
        text_bytes = int(encoded.passages.text_bytes.sum())
        score = Score(
            **vars(figures(adapter, usage, self._scoring.model, self._sample)),
            round_trip_exact=is_exact,
            training_seconds=contender.training_seconds or 0.0,
            encoding_mb_per_second=text_bytes / 1e6 / encoded.seconds,
            boundary_precision=precision,
            boundary_recall=recall,
            boundary_f1=f1,
            words={word: adapter.cut(text) for word, text in words.items()},
            readable_words={word: adapter.readable(text) for word, text in words.items()},
            is_ready_made=contender.is_ready_made,
            bigram_bits_per_byte=self._bigram_bits_per_byte(adapter) if is_exact else None,
        )
        passages = encoded.passages
        if not adapter.follows_split_rule:
            # Lost text is no compression, and the passages are not the documents that the score was taken on.
            # So scale the passages until they give the score's bytes per token.
            scale = score.bytes_per_token * int(passages.tokens.sum()) / text_bytes
            passages = passages._replace(text_bytes=np.round(passages.text_bytes * scale).astype(np.int64))
        return score, passages

    def _bigram_bits_per_byte(self, adapter: Adapter) -> float:
        entries = len(adapter.pieces)
        training_ids = self.training_text.ids(adapter)
        heldout_ids = self.heldout_text.ids(adapter)
        return bigram_bits(training_ids, heldout_ids, entries + SEPARATORS, entries) / self.heldout_text.size


def _words_to_show(missing: list[MissingChunk], gold: list[list[str]] | None) -> list[str]:
    """Gold words of several morphemes or, failing that, the commonest words that need several tokens."""
    if gold:
        words = ["".join(morphemes) for morphemes in gold if len(morphemes) > 1]
        step = max(1, len(words) // _WORDS_SHOWN)
        return words[::step][:_WORDS_SHOWN]
    texts = (row.chunk.decode("utf-8", "replace").strip() for row in missing)
    return [text for text in texts if text[1:].isalpha()][:_WORDS_SHOWN]


def _encode_all(adapter: Adapter, heldout: Corpus) -> _Encoded:
    pieces = Strings.of(adapter.pieces)
    text_bytes = []
    tokens = []
    stretches = []
    seconds = 0.0
    is_exact = True
    for number, batch in enumerate(heldout.batches()):
        passages = Strings.gather(batch.data, batch.starts, batch.ends - batch.starts)
        started = time.perf_counter()
        ids, bounds = adapter.encode(passages)
        seconds += time.perf_counter() - started

        decoded = pieces.take(ids.astype(np.int64)).data.tobytes()
        if adapter.marking:
            decoded = adapter.marking.unmarked(decoded)
        is_exact &= decoded == passages.data.tobytes()
        text_bytes.append(passages.lengths)
        tokens.append(np.diff(bounds))
        stretches.append(batch.stretches + (number << _BATCH_SHIFT))
    sizes = PassageSizes(np.concatenate(text_bytes), np.concatenate(tokens), np.concatenate(stretches))
    return _Encoded(sizes, seconds, is_exact)
