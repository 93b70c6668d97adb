"""Our vocabularies beside other kinds, trained on the same documents and scored on held-out text."""

import itertools
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np

from .. import progress
from ..counting.count import count_corpus
from ..errors import Error, collected_warnings
from ..files import PathLike
from ..jit import Ints
from ..reading.corpus import Corpus, Inputs
from ..reading.options import ReadOptions, excluding, format_size
from ..text.strings import Strings
from ..text.unicode import utf8, visible
from ..training.train import METHODS, Recipe, Trainer, check_segments, train_from_iterator
from .baselines import BASELINES, train_baseline
from .figures import Figures, Model, figures, sample_of
from .gold import read_gold, score_subject
from .heldout import open_split
from .hugging_face import library
from .report import Chart, Report, Table, percent
from .subject import OwnSubject, Subject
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
    """Bytes per token of `guided` less those of another, with a 95% bootstrap interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison(Report):
    tokenizers: dict[str, Score]
    differences: dict[str, Difference]
    training_text: dict[str, Any]
    heldout_text: dict[str, Any]
    heldout_origin: str
    gold_words: int | None

    @property
    def verdict(self) -> str:
        ours, bpe, gap = self.tokenizers["guided"], self.tokenizers["bpe"], self.differences["bpe"]
        standing = "better than" if gap.low > 0 else "worse than" if gap.high < 0 else "about as well as"
        lines = [
            f"guided compresses {standing} BPE: {ours.bytes_per_token:.3f} bytes per token against "
            f"{bpe.bytes_per_token:.3f} (difference {gap.value:+.3f}, 95% interval {gap.low:+.3f} to {gap.high:+.3f}).",
            f"It leaves {ours.unused_percent:.1f}% of its segments unused, and BPE {bpe.unused_percent:.1f}%.",
        ]
        if self.gold_words:
            lines.append(f"Its boundary F1 is {ours.boundary_f1:.1f}, and BPE's {bpe.boundary_f1:.1f}.")
        sizes = [format_size(text["bytes"]) for text in (self.training_text, self.heldout_text)]
        return " ".join(
            [*lines, f"Trained on {sizes[0]}; measured on {sizes[1]} of held-out text ({self.heldout_origin})."]
        )

    def _subjects(self) -> dict[str, Figures]:
        return {name: score for name, score in self.tokenizers.items() if score.segments}

    def _charts(self) -> list[Chart]:
        names, scores = list(self.tokenizers), self.tokenizers.values()
        charts = [
            Chart("Bytes per token (more is better)", names, [score.bytes_per_token for score in scores]),
            Chart("Unused segments, % (less is better)", names, [score.unused_percent for score in scores]),
        ]
        if self.gold_words:
            charts.append(Chart("Boundary F1 (more is better)", names, [score.boundary_f1 or 0 for score in scores]))
        return charts

    def _tables(self) -> list[Table]:
        rows: dict[str, Callable[[Score], str]] = {
            "segments": lambda s: f"{s.segments:,}",
            "bytes per token": lambda s: f"{s.bytes_per_token:.3f}",
            "unused segments": lambda s: f"{s.unused_percent:.1f}%",
            "  MB of embeddings": lambda s: f"{s.costs['unused'].megabytes:.1f}",
            "unreachable segments": lambda s: f"{s.unreachable_segments:,}",
            "rare segments": lambda s: f"{s.rare_segments:,}",
            "tokens per word": lambda s: f"{s.tokens_per_word.value:.3f}",
            "split words": lambda s: percent(s.split_word_tokens),
            "  distinct": lambda s: percent(s.split_word_types),
            "text in single bytes": lambda s: percent(s.single_bytes),
            "Renyi efficiency": lambda s: f"{s.renyi_efficiency:.3f}",
            "unknown tokens": lambda s: percent(s.unknown_tokens),
            "  distinct words with one": lambda s: percent(s.unknown_word_types),
            "exact round trip": lambda s: "yes" if s.round_trip_exact else "no",
            "training, s": lambda s: f"{s.training_seconds:.1f}",
            "encoding, MB/s": lambda s: f"{s.encoding_mb_per_second:.1f}",
        }
        if self.gold_words:
            rows["boundary precision"] = lambda s: f"{s.boundary_precision:.1f}"
            rows["boundary recall"] = lambda s: f"{s.boundary_recall:.1f}"
            rows["boundary F1"] = lambda s: f"{s.boundary_f1:.1f}"
        names, scores = list(self.tokenizers), list(self.tokenizers.values())
        gaps = [[name, f"{d.value:+.3f}", f"{d.low:+.3f} to {d.high:+.3f}"] for name, d in self.differences.items()]
        words = [[word, *("|".join(score.words[word]).lstrip(" |") for score in scores)] for word in scores[0].words]
        return [
            Table("Held-out text", ["", *names], [[label, *map(cell, scores)] for label, cell in rows.items()]),
            Table("Bytes per token, guided less the other", ["", "difference", "95% interval"], gaps),
            Table("Words", ["", *names], words),
        ]


class _Pass(NamedTuple):
    """One encoding of the held-out text."""

    sizes: Ints  # bytes in each passage
    tokens: Ints
    stretches: Ints  # the number of each passage's stretch
    seconds: float
    is_exact: bool


def compare(
    inputs: Inputs,
    heldout: Inputs | None = None,
    *,
    segments: int = 8192,
    against: Iterable[str] = (),
    gold: PathLike | None = None,
    words: Sequence[str] = (),
    morphology: float = 1.0,
    d_model: int = 768,
    tied: bool = True,
    rare_below: int = 10,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """Train `guided`, `classic`, `bpe` and those named in `against`, and score them on held-out text.

    Without `heldout`, a tenth of the input is split off. `words` are shown cut by each tokenizer.
    """
    check_segments(segments)
    model = Model(d_model, tied, rare_below)
    recipes = {method: Recipe(method, morphology) for method in METHODS}
    names = list(dict.fromkeys([*METHODS, "bpe", *([against] if isinstance(against, str) else against)]))
    for name in names:
        if name not in (*METHODS, *BASELINES):
            raise Error(f"there is no tokenizer {name!r} to compare against; choose from {', '.join(BASELINES)}")
    library()
    gold_words = None if gold is None else read_gold(gold, options.get("encoding"))

    with open_split(inputs, heldout, excluding(options, gold)) as (corpus, held, origin):
        corpus.need_text("compare")
        held.need_text("compare")
        corpus, held = corpus.unweighted("compare"), held.unweighted("compare")
        held_census, sample = count_corpus(held), sample_of(held)
        _warm_up()
        started = time.perf_counter()
        census = count_corpus(corpus)
        counting_seconds = time.perf_counter() - started
        scores, passes = {}, {}
        for name in names:
            started = time.perf_counter()
            # Counting has given the warnings about the inputs.
            with progress.stage(f"Training {name}"), progress.hidden(), collected_warnings():
                if name in recipes:
                    trainer = Trainer(census, recipes[name])
                    subject: Subject = OwnSubject(
                        trainer.train(segments) if name == "guided" else trainer.train_up_to(segments)
                    )
                    started -= counting_seconds
                else:
                    subject = train_baseline(
                        name, (text for batch in corpus.batches() for text in batch.texts()), segments
                    )
                seconds = time.perf_counter() - started
                run = passes[name] = _encode_all(subject, held)
            usage = measure_usage(subject, held_census, held)
            words = words or _telling_words(usage.missing, gold_words)
            precision, recall, f1 = score_subject(subject, gold_words) if gold_words else (None, None, None)
            scores[name] = Score(
                **figures(subject, usage, model, sample),
                round_trip_exact=run.is_exact,
                training_seconds=seconds,
                encoding_mb_per_second=int(run.sizes.sum()) / 1e6 / run.seconds,
                boundary_precision=precision,
                boundary_recall=recall,
                boundary_f1=f1,
                words={visible(word): subject.cut(b" " + utf8(word)) for word in words},
            )
    gaps = {name: _difference(passes["guided"], passes[name], corpus.seed) for name in names[1:]}
    return Comparison(
        scores, gaps, census.summary(), held_census.summary(), origin, len(gold_words) if gold_words else None
    )


def _warm_up() -> None:
    """Load or compile every kernel first, so that the times are those of the work."""
    words = " ".join(map("".join, itertools.product("abcdefgh", repeat=5)))  # enough to make the tables grow
    with progress.hidden():
        for method in METHODS:
            train_from_iterator([words, words], 1, method).encode_batch(["a"])


def _telling_words(missing: list[tuple[int, bytes, int]], gold: list[list[str]] | None) -> list[str]:
    """Gold words of several morphemes or, failing that, the commonest words that need several tokens."""
    if gold:
        words = ["".join(morphemes) for morphemes in gold if len(morphemes) > 1]
        return words[:: max(1, len(words) // _WORDS_SHOWN)][:_WORDS_SHOWN]
    texts = (chunk.decode("utf-8", "replace").strip() for _, chunk, _ in missing)
    return [text for text in texts if text[1:].isalpha()][:_WORDS_SHOWN]


def _encode_all(subject: Subject, held: Corpus) -> _Pass:
    pieces = Strings.of(subject.pieces)
    sizes, tokens, stretches, seconds, is_exact = [], [], [], 0.0, True
    for number, batch in enumerate(held.batches()):
        passages = Strings.gather(batch.data, batch.starts, batch.ends - batch.starts)
        started = time.perf_counter()
        ids, bounds = subject.encode(passages)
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
    sums = np.array([np.bincount(blocks, column) for column in (ours.sizes, ours.tokens, other.tokens)])
    draws = np.random.default_rng(seed).integers(sums.shape[1], size=(RESAMPLES, sums.shape[1]))

    def gap(size: Any, our_tokens: Any, other_tokens: Any) -> Any:
        return size / our_tokens - size / np.maximum(1, other_tokens)

    low, high = np.percentile(gap(*sums[:, draws].sum(axis=2)), [2.5, 97.5]).tolist()
    return Difference(float(gap(*sums.sum(axis=1))), low, high)
