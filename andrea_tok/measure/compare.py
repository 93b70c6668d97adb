"""Our vocabularies beside other kinds, trained on the same documents and scored on held-out text."""

import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .. import progress
from ..modelling.bigram import bigram_bits
from ..native.arrays import Ints
from ..native.strings import Strings
from ..reading.corpus import Corpus
from ..text.unicode import utf8, visible
from ..vocabulary.summary import TextSummary
from .adapter import Adapter
from .contenders import Contender, CountedCorpus, Lineup
from .figures import Figures, Model, figures, sample_of
from .gold import score_tokenizer
from .heldout import SplitText
from .model_loss import ModelLoss, TrialOptions, measure_model_loss
from .model_text import SEPARATORS, ModelText
from .saving import SaveFolder
from .usage import measure_usage

RESAMPLES = 1000
_ENOUGH_STRETCHES = 20  # with fewer, passages are resampled
_MOST_BLOCKS = 2000
_WORDS_SHOWN = 8


@dataclass(frozen=True)
class Score(Figures):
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


@dataclass(frozen=True)
class Difference:
    """Bytes per token of the first tokenizer less those of another, with a 95% bootstrap interval."""

    value: float
    low: float
    high: float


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


class _Pass(NamedTuple):
    """One encoding of the held-out text."""

    sizes: Ints  # bytes in each passage
    tokens: Ints
    stretches: Ints  # the number of each passage's stretch
    seconds: float
    is_exact: bool


def measure_compare(lineup: Lineup, text: SplitText, scoring: Scoring, saved: SaveFolder) -> CompareResult:
    for corpus in (text.training, text.heldout):
        corpus.need_text("compare")
    training = CountedCorpus(text.training.unweighted("compare"))
    heldout = CountedCorpus(text.heldout.unweighted("compare"))
    lineup.warm_up()
    judge = _Judge(training, heldout, scoring)

    adapters: dict[str, Adapter] = {}
    scores: dict[str, Score] = {}
    passes: dict[str, _Pass] = {}
    for name in lineup.names:
        with progress.stage(f"{'Training' if name in lineup.trained else 'Trying'} {name}"), progress.hidden():
            contender = lineup.contender(name, training)
            scores[name], passes[name] = judge.score(contender)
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
        differences={name: _difference(passes[first], passes[name], text.training.seed) for name in others},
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

    def score(self, contender: Contender) -> tuple[Score, _Pass]:
        adapter = contender.adapter
        gold_words = self._scoring.gold_words
        encoded = _encode_all(adapter, self._heldout.corpus)
        usage = measure_usage(adapter, self._heldout.by(contender.rule).counts, self._heldout.corpus)
        is_exact = encoded.is_exact or (not usage.lost.any() and adapter.gives_back(self._sample))
        precision, recall, f1 = score_tokenizer(adapter, gold_words) if gold_words else (None, None, None)
        self._words = self._words or _telling_words(usage.missing, gold_words)  # the first contender chooses for all
        score = Score(
            **vars(figures(adapter, usage, self._scoring.model, self._sample)),
            round_trip_exact=is_exact,
            training_seconds=contender.training_seconds or 0.0,
            encoding_mb_per_second=int(encoded.sizes.sum()) / 1e6 / encoded.seconds,
            boundary_precision=precision,
            boundary_recall=recall,
            boundary_f1=f1,
            words={visible(word): adapter.cut(b" " + utf8(word)) for word in self._words},
            is_ready_made=contender.is_ready_made,
            bigram_bits_per_byte=self._bigram_bits_per_byte(adapter) if is_exact else None,
        )
        if not adapter.follows_split_rule:  # lost text is no compression, and passages are not its documents
            kept = score.bytes_per_token * int(encoded.tokens.sum()) / int(encoded.sizes.sum())
            encoded = encoded._replace(sizes=np.round(encoded.sizes * kept).astype(np.int64))
        return score, encoded

    def _bigram_bits_per_byte(self, adapter: Adapter) -> float:
        entries = len(adapter.pieces)
        training, heldout = self.training_text, self.heldout_text
        return bigram_bits(training.ids(adapter), heldout.ids(adapter), entries + SEPARATORS, entries) / heldout.size


def _telling_words(missing: list[tuple[int, bytes, int]], gold: list[list[str]] | None) -> list[str]:
    """Gold words of several morphemes or, failing that, the commonest words that need several tokens."""
    if gold:
        words = ["".join(morphemes) for morphemes in gold if len(morphemes) > 1]
        return words[:: max(1, len(words) // _WORDS_SHOWN)][:_WORDS_SHOWN]
    texts = (chunk.decode("utf-8", "replace").strip() for _, chunk, _ in missing)
    return [text for text in texts if text[1:].isalpha()][:_WORDS_SHOWN]


def _encode_all(adapter: Adapter, held: Corpus) -> _Pass:
    pieces = Strings.of(adapter.pieces)
    sizes, tokens, stretches, seconds, is_exact = [], [], [], 0.0, True
    for number, batch in enumerate(held.batches()):
        passages = Strings.gather(batch.data, batch.starts, batch.ends - batch.starts)
        started = time.perf_counter()
        ids, bounds = adapter.encode(passages)
        seconds += time.perf_counter() - started
        spelt = pieces.take(ids.astype(np.int64)).data.tobytes()
        is_exact &= (adapter.marking.unmarked(spelt) if adapter.marking else spelt) == passages.data.tobytes()
        sizes.append(passages.lengths)
        tokens.append(np.diff(bounds))
        stretches.append(batch.stretches + (number << 32))
    return _Pass(np.concatenate(sizes), np.concatenate(tokens), np.concatenate(stretches), seconds, is_exact)


def _difference(ours: _Pass, other: _Pass, seed: int) -> Difference:
    """A paired bootstrap. It draws whole stretches where it can, since neighbouring passages are alike."""
    blocks = np.unique(ours.stretches, return_inverse=True)[1]
    if blocks[-1] + 1 < _ENOUGH_STRETCHES:
        blocks = np.arange(len(blocks))
    blocks = blocks // (1 + blocks[-1] // _MOST_BLOCKS)
    sums = np.array([np.bincount(blocks, column) for column in (ours.sizes, ours.tokens, other.sizes, other.tokens)])
    draws = np.random.default_rng(seed).integers(sums.shape[1], size=(RESAMPLES, sums.shape[1]))

    def gap(size: Any, our_tokens: Any, other_size: Any, other_tokens: Any) -> Any:
        return size / our_tokens - other_size / np.maximum(1, other_tokens)

    low, high = np.percentile(gap(*sums[:, draws].sum(axis=2)), [2.5, 97.5]).tolist()
    return Difference(float(gap(*sums.sum(axis=1))), low, high)
