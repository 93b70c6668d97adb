"""Other kinds of tokenizer, trained by Hugging Face `tokenizers` on our chunks and at our size."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ..exporting.marks import with_marks
from ..native.strings import Strings
from ..native.threads import interruptible
from ..splitting.marker import marked_texts
from ..splitting.marking import Marking
from ..splitting.rules import ANDREA, SplitRule
from ..text.byte_alphabet import LETTERS
from ..vocabulary.entries import BOS_NAME, BYTES
from .hugging_face import HuggingFaceAdapter, library
from .marked import MarkedAdapter

BASELINES = ("bpe", "unigram", "wordpiece", "word", "char", "byte")
WITH_MARKS = ("bpe", "unigram")  # the baselines that can have marks
_ON_BYTES = ("bpe", "unigram", "byte")  # these lose no text. The others work on characters, and have an unknown token
_UNKNOWN = "<|unk|>"


def train_baseline(
    name: str,
    documents: Iterable[bytes],
    segments: int,
    rule: SplitRule = ANDREA,
    specials: Sequence[str] = (),
    marking: Marking | None = None,
) -> HuggingFaceAdapter:
    """Train one of BASELINES. A rule with marks needs a `marking`, and one of WITH_MARKS."""
    tokenizer, trainer = _untrained(name, segments, rule, specials)
    _add_text_steps(tokenizer, name, rule)
    if marking:
        documents = (marked_texts(Strings.of([text]), rule, marking).item(0) for text in documents)
    texts = (text.decode("utf-8", "replace") for text in documents)
    interruptible(partial(tokenizer.train_from_iterator, texts, trainer))

    hf = library()
    if name == "unigram":
        tokenizer.model = hf.models.Unigram(_in_a_fixed_order(tokenizer, specials=1 + len(specials)))
    if marking:
        config = with_marks(json.loads(tokenizer.to_str()), marking)
        return MarkedAdapter(hf.Tokenizer.from_str(json.dumps(config)))
    return HuggingFaceAdapter(tokenizer, follows_split_rule=name in _ON_BYTES, spells_specials=True)


def _untrained(name: str, segments: int, rule: SplitRule, specials: Sequence[str]) -> tuple[Any, Any]:
    """A tokenizer with an empty model, and the trainer that fills it to the size of our vocabulary."""
    hf = library()
    models = hf.models
    trainers = hf.trainers
    size = BYTES + segments + 1 + len(specials)
    on_bytes = {"special_tokens": [BOS_NAME, *specials], "initial_alphabet": LETTERS, "show_progress": False}
    on_characters = {"special_tokens": [_UNKNOWN, BOS_NAME, *specials], "show_progress": False}
    most_characters = size - len([_UNKNOWN, BOS_NAME, *specials])
    if name == "bpe":
        model = models.BPE()
        trainer = trainers.BpeTrainer(vocab_size=size, **on_bytes)
    elif name == "byte":
        model = models.BPE()
        trainer = trainers.BpeTrainer(vocab_size=BYTES, **on_bytes)
    elif name == "unigram":
        model = models.Unigram()
        trainer = trainers.UnigramTrainer(vocab_size=size, **on_bytes)
    elif name == "wordpiece":  # each character takes two slots, as a start and as a continuation
        model = models.WordPiece(unk_token=_UNKNOWN, max_input_chars_per_word=rule.capped.longest_chunk)
        trainer = trainers.WordPieceTrainer(vocab_size=size, limit_alphabet=most_characters // 2, **on_characters)
    elif name == "word":
        model = models.WordLevel(unk_token=_UNKNOWN)
        trainer = trainers.WordLevelTrainer(vocab_size=size, **on_characters)
    else:  # characters, which is BPE without merges
        model = models.BPE(unk_token=_UNKNOWN)
        trainer = trainers.BpeTrainer(vocab_size=1, limit_alphabet=most_characters, **on_characters)
    return hf.Tokenizer(model), trainer


def _add_text_steps(tokenizer: Any, name: str, rule: SplitRule) -> None:
    """Give a tokenizer our split rule, and the decoder that undoes its model."""
    hf = library()
    split = hf.pre_tokenizers.Split(hf.Regex(rule.token_pattern), "isolated")
    if name in _ON_BYTES:
        to_bytes = hf.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        tokenizer.pre_tokenizer = hf.pre_tokenizers.Sequence([split, to_bytes])
        tokenizer.decoder = hf.decoders.ByteLevel()
    elif name == "wordpiece":  # its own decoder would add spaces, which our chunks already have
        drop_prefix = hf.decoders.Replace(hf.Regex(r"\A##(?=.)"), "")
        tokenizer.pre_tokenizer = split
        tokenizer.decoder = hf.decoders.Sequence([drop_prefix, hf.decoders.Fuse()])
    else:
        tokenizer.pre_tokenizer = split
        tokenizer.decoder = hf.decoders.Fuse()


def _in_a_fixed_order(unigram: Any, specials: int) -> list[tuple[str, float]]:
    """A Unigram's pieces and scores, sorted. The trainer's order differs each time, so a trial would never resume."""
    pieces = [(piece, score) for piece, score in json.loads(unigram.to_str())["model"]["vocab"]]
    return pieces[:specials] + sorted(pieces[specials:])
