"""Our vocabularies beside other kinds, trained on the same documents and scored on held-out text."""

import dataclasses
import itertools
import time
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .. import progress
from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_corpus
from ..errors import Error
from ..files import PathLike
from ..native.arrays import Ints
from ..native.strings import Strings
from ..reading.corpus import Corpus
from ..reading.exclusions import excluding
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..splitting.rules import SplitRule
from ..text.unicode import utf8, visible
from ..tokenizer import Tokenizer
from ..training.train import METHODS, Trainer, TrainingOptions, check_segments, train_from_iterator
from ..vocabulary.summary import TextSummary
from .adapter import Adapter, OwnAdapter
from .baselines import BASELINES, train_baseline
from .figures import Figures, Model, figures, sample_of
from .gold import read_gold, score_tokenizer
from .heldout import open_split
from .hugging_face import library
from .loading import open_tokenizers
from .usage import measure_usage

RESAMPLES = 1000
_ENOUGH_STRETCHES = 20  # with fewer, passages are resampled
_MOST_BLOCKS = 2000
_WORDS_SHOWN = 8


@dataclass(frozen=True)
class Score(Figures):
    round_trip_exact: bool
    training_seconds: float
    encoding_mb_per_second: float
    boundary_precision: float | None
    boundary_recall: float | None
    boundary_f1: float | None
    words: dict[str, list[str]]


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


class _Pass(NamedTuple):
    """One encoding of the held-out text."""

    sizes: Ints  # bytes in each passage
    tokens: Ints
    stretches: Ints  # the number of each passage's stretch
    seconds: float
    is_exact: bool


def measure_compare(
    inputs: Inputs,
    heldout: Inputs | None,
    segments: int,
    against: list[Tokenizer | PathLike],
    gold: PathLike | None,
    words: list[str],
    recipe: TrainingOptions,
    split: str | None,
    model: Model,
    options: ReadOptions,
) -> CompareResult:
    segments = check_segments(segments)
    recipes = {method: dataclasses.replace(recipe, method=method) for method in METHODS}
    trained = [name for name in against if isinstance(name, str) and name in (*METHODS, *BASELINES)]
    given = [other for other in against if other not in trained]
    try:
        ready = open_tokenizers(given)
    except FileNotFoundError as error:
        raise Error(
            f"there is no tokenizer {str(error.filename)!r} to compare against: {error.strerror}. Give a file, a "
            f"model's folder or its name on the hub, or choose from portable, {', '.join(BASELINES)}"
        ) from error
    names = list(dict.fromkeys([recipe.method, "guided", "classic", "bpe", *trained, *ready]))
    options = excluding(options, *(other for other in given if not isinstance(other, Tokenizer)))
    library()
    gold_words = None if gold is None else read_gold(gold, options.get("encoding"))

    with open_split(inputs, heldout, excluding(options, gold), Cutting(recipe.rule(split))) as (corpus, held, origin):
        corpus.need_text("compare")
        held.need_text("compare")
        corpus, held = corpus.unweighted("compare"), held.unweighted("compare")
        sample = sample_of(held)
        _warm_up([name for name in names if name in recipes], split)

        @cache
        def counts(rule: SplitRule, is_held: bool) -> tuple[CorpusCounts, float]:
            """With the seconds that they took."""
            started = time.perf_counter()
            counted = count_corpus(dataclasses.replace(held if is_held else corpus, rule=rule))
            return counted, time.perf_counter() - started

        scores, passes = {}, {}
        for name in names:
            rule = ready[name].cutting.rule if name in ready else recipes.get(name, recipe).rule(split)
            held_counted = counts(rule, True)[0]
            if name not in ready:
                counted, counting_seconds = counts(rule, False)
            started = time.perf_counter()
            with progress.stage(f"{'Trying' if name in ready else 'Training'} {name}"), progress.hidden():
                if name in ready:
                    adapter = ready[name]
                    adapter.cut(b"warm")
                elif name in recipes:
                    trainer = Trainer(counted, recipes[name])
                    adapter = OwnAdapter(
                        trainer.train(segments) if name == recipe.method else trainer.train_up_to(segments)
                    )
                    started -= counting_seconds
                else:
                    adapter = train_baseline(
                        name, (text for batch in corpus.batches() for text in batch.texts()), segments, corpus.rule
                    )
                seconds = 0.0 if name in ready else time.perf_counter() - started
                run = passes[name] = _encode_all(adapter, held)
            usage = measure_usage(adapter, held_counted, held)
            words = words or _telling_words(usage.missing, gold_words)
            precision, recall, f1 = score_tokenizer(adapter, gold_words) if gold_words else (None, None, None)
            scores[name] = Score(
                **vars(figures(adapter, usage, model, sample)),
                round_trip_exact=run.is_exact or (not usage.lost.any() and adapter.gives_back(sample)),
                training_seconds=seconds,
                encoding_mb_per_second=int(run.sizes.sum()) / 1e6 / run.seconds,
                boundary_precision=precision,
                boundary_recall=recall,
                boundary_f1=f1,
                words={visible(word): adapter.cut(b" " + utf8(word)) for word in words},
            )
            if not adapter.follows_split_rule:  # lost text is no compression, and passages are not its documents
                kept = scores[name].bytes_per_token * int(run.tokens.sum()) / int(run.sizes.sum())
                passes[name] = run._replace(sizes=np.round(run.sizes * kept).astype(np.int64))
    gaps = {name: _difference(passes[recipe.method], passes[name], corpus.seed) for name in names[1:]}
    return CompareResult(
        scores, gaps, counted.summary(), held_counted.summary(), origin, len(gold_words) if gold_words else None
    )


def _warm_up(methods: list[str], split: str | None) -> None:
    """Load or compile every kernel first, so that the times are those of the work."""
    words = " ".join(map("".join, itertools.product("abcdefgh", repeat=5)))  # enough to make the tables grow
    with progress.hidden():
        for method in methods:
            train_from_iterator([words, words], 1, method, split=split).encode_batch(["a"])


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
        is_exact &= np.array_equal(pieces.take(ids.astype(np.int64)).data, passages.data)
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
