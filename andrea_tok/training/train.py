"""Training a vocabulary, from inputs to a Tokenizer."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

from .. import progress
from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_inputs
from ..counting.weights import LARGEST, WeightedChunks, weigh_chunks
from ..errors import Error, check_whole, warn
from ..native.threads import thread_count
from ..reading.forms.memory import Texts
from ..reading.options import DEFAULT_MEMORY, ReadOptions
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..splitting.rules import DEFAULT_DIGITS, LLAMA3, SplitRule, rule_with
from ..tokenizer import Tokenizer, as_codec
from ..vocabulary.chat import ChatFormat, chat_format
from ..vocabulary.entries import BOS_NAME, BYTES, Vocabulary, new_specials
from ..vocabulary.runtimes import MARKED_RUNS_IN
from ..vocabulary.summary import TrainingSummary
from .assembly import Assembler, SaturationError
from .classic import Classic
from .guided import Guided
from .junk import warn_of_junk
from .portable import Portable
from .rehearsal import rehearsal
from .token_counts import token_counts

# For each method: its assembler, from the chunks, the options and the number of threads.
METHODS: dict[str, Callable[[WeightedChunks, "TrainingOptions", int], Assembler]] = {
    "guided": lambda weighted, options, threads: Guided(weighted, options.morphology, threads),
    "portable": lambda weighted, options, threads: Portable(weighted, options.morphology, threads),
    "classic": lambda weighted, options, threads: Classic(weighted),
}
DEFAULT_SEGMENTS = 8192
MOST_SEGMENTS = 1_000_000
MOST_MORPHOLOGY = 100
_CHUNK_BYTES_PER_SEGMENT = 1000


@dataclass(frozen=True)
class TrainingOptions:
    """The options that decide a vocabulary, apart from its size."""

    method: str = "guided"
    morphology: float = 1.0
    min_count: int = 1

    def __post_init__(self) -> None:
        if self.method not in tuple(METHODS):
            raise Error(f"the method must be one of {', '.join(METHODS)}, not {self.method!r}")
        if not isinstance(self.morphology, numbers.Real) or not 0 <= self.morphology <= MOST_MORPHOLOGY:
            raise Error(f"morphology must be a number from 0 to {MOST_MORPHOLOGY}, not {self.morphology!r}")
        check_whole("the minimum count", self.min_count, 1)

    @staticmethod
    def stored(options: Mapping[str, Any]) -> "TrainingOptions":
        """The options that a vocabulary was trained with, where this release knows them."""
        try:
            return TrainingOptions(**{key: options[key] for key in vars(TrainingOptions()) if key in options})
        except Error:
            return TrainingOptions()

    def rule(self, split: str | None, digits: int = DEFAULT_DIGITS) -> SplitRule:
        """The rule to count with. Each method has its own default."""
        return rule_with(split or ("llama3" if self.method == "portable" else "andrea"), digits)

    def warn_if_unused(self) -> None:
        if self.method == "classic" and self.morphology != 1:
            warn("--morphology does not apply to the classic method")


def check_segments(segments: int) -> int:
    return check_whole("the number of segments", segments, 1, MOST_SEGMENTS)


def segments_wanted(segments: int, vocab_size: int | None, specials: int) -> int:
    """N, from itself or from the total number of entries. `specials` counts those after BOS."""
    if vocab_size is None:
        return check_segments(segments)
    others = BYTES + 1 + specials
    wanted = check_whole("the vocabulary size", vocab_size, others + 1, others + MOST_SEGMENTS) - others
    if segments not in (DEFAULT_SEGMENTS, wanted):
        raise Error("give the number of segments or the vocabulary size, not both")
    return wanted


def training_rule(rule: SplitRule, options: Mapping[str, Any]) -> SplitRule:
    """The rule that a vocabulary's segments were found with. It may allow fewer digits than its own `rule`."""
    return rule_with(rule.family, options.get("digits", rule.digits))


def training_summary(vocabulary: Vocabulary, counted: CorpusCounts, weighted: WeightedChunks) -> TrainingSummary:
    tokens = token_counts(vocabulary, weighted.chunks, counted.budget.threads)
    return {
        **counted.summary(),
        "distinct_chunks": weighted.distinct,
        "kept_chunks": weighted.chunks.size,
        "threshold": weighted.threshold,
        "bytes_per_token": round(int(weighted.counts @ weighted.text_lengths) / int(weighted.counts @ tokens), 4),
    }


def enough_chunks(segments: int) -> int:
    """The bytes of distinct chunks that are worth their time. Rarer ones hardly change which segments win."""
    return min(LARGEST, _CHUNK_BYTES_PER_SEGMENT * max(segments, DEFAULT_SEGMENTS))


class Trainer:
    """Makes vocabularies of any size from one set of counts, doing the shared work once."""

    def __init__(self, counted: CorpusCounts, recipe: TrainingOptions, largest: int | None = None) -> None:
        """`largest` bounds the time, as in `weigh_chunks`."""
        self._counted, self._recipe = counted, recipe
        self.weighted: WeightedChunks = weigh_chunks(counted, largest)

    @cached_property
    def _assembler(self) -> Assembler:
        weighted = self.weighted.at_least(self._recipe.min_count)
        if not weighted.chunks.size:
            raise Error(f"no word occurs {self._recipe.min_count:,} times: lower --min-count")
        return METHODS[self._recipe.method](weighted, self._recipe, self._counted.budget.threads)

    def train(self, segments: int, specials: Sequence[str] = (), chat: ChatFormat | None = None) -> Tokenizer:
        recipe, weighted = self._recipe, self.weighted
        try:
            pieces, costs, encoder = self._assembler.assemble(int(segments))
        except SaturationError:
            if weighted.threshold:
                warn("the rarest chunks were thinned to fit in memory: a higher --max-memory may give more segments")
            raise
        options = {"method": recipe.method, "segments": int(segments), "min_count": int(recipe.min_count)}
        if recipe.method != "classic":
            options["morphology"] = float(recipe.morphology)
        rule = weighted.rule
        if recipe.method == "portable" and rule.family == LLAMA3.family and rule.digits < LLAMA3.digits:
            rule, options["digits"] = LLAMA3, rule.digits  # no segment has more, and llama.cpp knows this rule alone
        training: dict[str, Any] = {}  # it is filled in below, with what the vocabulary does to the text
        about = {"options": options, "training": training, "rule": rule, "encoder": encoder, "chat": chat}
        vocabulary = Vocabulary.assemble(pieces, costs, specials, marking=weighted.marking, **about)
        training.update(training_summary(vocabulary, self._counted, weighted))
        return Tokenizer(vocabulary)

    def train_up_to(self, segments: int, specials: Sequence[str] = (), chat: ChatFormat | None = None) -> Tokenizer:
        """Like `train`, but with as many segments as there are if the text runs out."""
        try:
            return self.train(segments, specials, chat)
        except SaturationError as error:
            if not error.available:
                raise
            return self.train(error.available, specials, chat)


@progress.reported
def train(
    inputs: Inputs,
    segments: int = DEFAULT_SEGMENTS,
    method: str = "guided",
    *,
    morphology: float = 1.0,
    min_count: int = 1,
    vocab_size: int | None = None,
    specials: str | Iterable[str] = (),
    chat: str | None = None,
    split: str | None = None,
    digits: int = DEFAULT_DIGITS,
    **options: Unpack[ReadOptions],
) -> Tokenizer:
    """Train a vocabulary of 256 + `segments` + 1 entries on files, folders, URLs, a mix, counts or texts.

    The `method` "portable" gives one that runs in llama.cpp and tiktoken; its `split` rule is "llama3", not "andrea".
    The `split` "marked" writes every word in one form, which gives a small model a lower loss.
    `morphology` above 1 trades compression for cuts at morpheme boundaries; 0 ignores them.
    Words that occur fewer than `min_count` times play no part. The tokens of a `chat` format, "chatml" or
    "nanochat", and then the `specials` follow BOS. `vocab_size` sets the total in place of `segments`.
    A number token holds at most `digits` digits.
    """
    recipe = TrainingOptions(method, morphology, min_count)
    cutting = Cutting(recipe.rule(split, digits), chat=chat_format(chat))
    names = new_specials(specials, cutting.chat, [BOS_NAME], cutting.rule)
    segments = segments_wanted(segments, vocab_size, len(names))
    recipe.warn_if_unused()
    if cutting.rule.is_marked:
        _tell_where_marks_run(method)
    with rehearsal(method, cutting.rule, thread_count(options.get("threads"))) as compile_the_rest:
        counted = count_inputs(inputs, options, cutting)
        trainer = Trainer(counted, recipe, enough_chunks(segments))
        compile_the_rest()
        tokenizer = trainer.train(segments, names, cutting.chat)
    vocabulary = as_codec(tokenizer).vocabulary
    warn_of_junk(counted, vocabulary)
    if vocabulary.marking and not vocabulary.marking.folds:
        warn("--split marked gains nothing here, since the text's letters have no capitals: leave the flag out")
    return tokenizer


def _tell_where_marks_run(method: str) -> None:
    if method == "portable":
        warn(f"--split marked takes away what --method portable is for. {MARKED_RUNS_IN}")
    else:
        progress.say(MARKED_RUNS_IN)


def train_from_iterator(
    texts: Iterable[Any],
    segments: int = DEFAULT_SEGMENTS,
    method: str = "guided",
    *,
    morphology: float = 1.0,
    min_count: int = 1,
    max_memory: int | str = DEFAULT_MEMORY,
    threads: int | None = None,
    **options: Any,
) -> Tokenizer:
    """Like `train`, where the items of `texts` are documents, batches of them, or records, and never paths."""
    options.update(max_memory=max_memory, threads=threads)
    return train(Texts(texts), segments, method, morphology=morphology, min_count=min_count, **options)
