"""Training a vocabulary, from inputs to a Tokenizer."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Unpack

from .. import progress
from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_inputs
from ..counting.weights import LARGEST, WeightedChunks, weigh_chunks
from ..errors import Error, warn
from ..native.threads import thread_count
from ..reading.decorator import reads_corpus
from ..reading.forms.memory import Texts
from ..reading.options import DEFAULT_MEMORY, ReadOptions
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..splitting.rules import DEFAULT_DIGITS, LLAMA3
from ..tokenizer import Tokenizer, as_codec
from ..vocabulary.chat import ChatFormat, chat_format
from ..vocabulary.entries import BOS_NAME, Vocabulary, new_specials
from ..vocabulary.runtimes import MARKED_RUNS_IN
from ..vocabulary.summary import TrainingSummary
from .assembly import Assembler, SaturationError
from .junk import warn_of_junk
from .options import DEFAULT_SEGMENTS, METHODS, TrainingOptions, segments_wanted
from .rehearsal import rehearsal
from .token_counts import token_counts

_CHUNK_BYTES_PER_SEGMENT = 1000  # see `enough_chunks`
_RATIO_DIGITS = 4  # decimals, in a summary


def training_summary(vocabulary: Vocabulary, counted: CorpusCounts, weighted: WeightedChunks) -> TrainingSummary:
    """Return what a vocabulary's file records of the text that it was trained on."""
    tokens = int(weighted.counts @ token_counts(vocabulary, weighted.chunks, counted.budget.threads))
    size = int(weighted.counts @ weighted.text_lengths)
    return {
        **counted.summary(),
        "distinct_chunks": weighted.distinct,
        "kept_chunks": weighted.chunks.size,
        "threshold": weighted.threshold,
        "bytes_per_token": round(size / tokens, _RATIO_DIGITS),
    }


def enough_chunks(segments: int) -> int:
    """Return the bytes of distinct chunks that are worth their time. Rarer ones hardly change which segments win."""
    return min(LARGEST, _CHUNK_BYTES_PER_SEGMENT * max(segments, DEFAULT_SEGMENTS))


class Trainer:
    """Makes vocabularies of any size from one set of counts, doing the shared work once."""

    def __init__(self, counted: CorpusCounts, recipe: TrainingOptions, largest: int | None = None) -> None:
        """The distinct chunks are thinned to `largest` bytes, which bounds the time."""
        self._counted = counted
        self._options = recipe
        self.weighted: WeightedChunks = weigh_chunks(counted, largest)

    @cached_property
    def _assembler(self) -> Assembler:
        weighted = self.weighted.at_least(self._options.min_count)
        if not weighted.chunks.size:
            raise Error(f"no word occurs {self._options.min_count:,} times: lower --min-count")
        return METHODS[self._options.method](weighted, self._options, self._counted.budget.threads)

    def train(self, segments: int, specials: Sequence[str] = (), chat: ChatFormat | None = None) -> Tokenizer:
        """Train a vocabulary with exactly so many segments, or raise a SaturationError."""
        weighted = self.weighted
        try:
            assembly = self._assembler.assemble(int(segments))
        except SaturationError:
            if weighted.threshold:
                warn("the rarest chunks were thinned to fit in memory: a higher --max-memory may give more segments")
            raise
        options = self._options.to_store(segments)
        rule = weighted.rule
        if self._options.method == "portable" and rule.family == LLAMA3.family and rule.digits < LLAMA3.digits:
            # llama.cpp knows only the usual rule. The limit holds anyway, since no segment has more digits.
            options["digits"] = rule.digits
            rule = LLAMA3
        training: dict[str, Any] = {}  # it is filled in below, with what the vocabulary does to the text
        vocabulary = Vocabulary.assemble(
            assembly.pieces,
            assembly.costs,
            specials,
            marking=weighted.marking,
            options=options,
            training=training,
            rule=rule,
            encoder=assembly.encoder,
            chat=chat,
        )
        training.update(training_summary(vocabulary, self._counted, weighted))
        return Tokenizer(vocabulary)

    def train_up_to(self, segments: int, specials: Sequence[str] = (), chat: ChatFormat | None = None) -> Tokenizer:
        """Train a vocabulary with so many segments, or with as many as the text has if that is fewer."""
        try:
            return self.train(segments, specials, chat)
        except SaturationError as error:
            if not error.available:
                raise
            return self.train(error.available, specials, chat)


@reads_corpus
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
    """Train a vocabulary: the 256 bytes, the learnt segments, BOS and any other special tokens.

    >>> train("books/", 4096).save("vocab.json")

    Args:
        inputs: files, folders, URLs, a mix, counts files, or `Texts`.
        segments: how many segments to learn.
        method: "guided"; "portable", which runs in llama.cpp and tiktoken; or "classic", the textbook method.
        morphology: the weight of morpheme boundaries. Above 1 trades compression for them, and 0 ignores them.
        min_count: chunks that occur fewer times than this play no part.
        vocab_size: the total number of entries, in place of `segments`.
        specials: names of special tokens, such as "<|tool|>". They follow BOS and the chat format's tokens.
        chat: a chat format, "chatml" or "nanochat". Its tokens follow BOS.
        split: the split rule: "andrea"; "llama3", the default of "portable"; or "marked", with one form for each word.
        digits: the most digits in one token.
    """
    recipe = TrainingOptions(method, morphology, min_count)
    cutting = Cutting(recipe.rule(split, digits), chat=chat_format(chat))
    names = new_specials(specials, cutting.chat, [BOS_NAME], cutting.rule)
    segments = segments_wanted(segments, vocab_size, len(names))
    recipe.warn_if_unused()
    if cutting.rule.is_marked:
        _tell_where_marks_run(method)
    threads = thread_count(options.get("threads"))
    with rehearsal(method, cutting.rule, threads) as compile_the_rest:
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
    """Train a vocabulary on texts that Python holds or yields, as `train` does on files.

    >>> train_from_iterator(row["text"] for row in rows).save("vocab.json")

    Args:
        texts: documents, batches of them, or records. A string is a document, and never a path.
        segments: how many segments to learn.
        method: "guided"; "portable", which runs in llama.cpp and tiktoken; or "classic", the textbook method.
        morphology: the weight of morpheme boundaries. Above 1 trades compression for them, and 0 ignores them.
        min_count: chunks that occur fewer times than this play no part.
        max_memory: the memory limit, in bytes or as in "2GB".
        threads: how many threads to use; by default, one for each core.
        vocab_size: the total number of entries, in place of `segments`.
        specials: names of special tokens, such as "<|tool|>". They follow BOS and the chat format's tokens.
        chat: a chat format, "chatml" or "nanochat". Its tokens follow BOS.
        split: the split rule: "andrea"; "llama3", the default of "portable"; or "marked", with one form for each word.
        digits: the most digits in one token.
        **options: these last five, and any other reading option of `train`.
    """
    options.update(max_memory=max_memory, threads=threads)
    return train(Texts(texts), segments, method, morphology=morphology, min_count=min_count, **options)
