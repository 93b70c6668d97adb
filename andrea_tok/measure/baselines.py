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
_UNKNOWN = "<|unk|>"


def train_baseline(
    name: str,
    documents: Iterable[bytes],
    segments: int,
    rule: SplitRule = ANDREA,
    specials: Sequence[str] = (),
    marking: Marking | None = None,
) -> HuggingFaceAdapter:
    """`bpe`, `unigram` and `byte` work on bytes. The others work on characters, and have an unknown token.

    A rule with marks needs a `marking`, and one of WITH_MARKS.
    """
    hf = library()
    models, trainers, steps = hf.models, hf.trainers, hf.pre_tokenizers
    size = BYTES + segments + 1 + len(specials)
    on_bytes = {"special_tokens": [BOS_NAME, *specials], "initial_alphabet": LETTERS, "show_progress": False}
    on_characters = {"special_tokens": [_UNKNOWN, BOS_NAME, *specials], "show_progress": False}
    room = size - len(specials) - 2  # for characters, beside BOS and the unknown token
    if name == "bpe":
        model, trainer = models.BPE(), trainers.BpeTrainer(vocab_size=size, **on_bytes)
    elif name == "byte":
        model, trainer = models.BPE(), trainers.BpeTrainer(vocab_size=BYTES, **on_bytes)
    elif name == "unigram":
        model, trainer = models.Unigram(), trainers.UnigramTrainer(vocab_size=size, **on_bytes)
    elif name == "wordpiece":  # each character takes two slots, as a start and as a continuation
        model = models.WordPiece(unk_token=_UNKNOWN, max_input_chars_per_word=rule.capped.longest_chunk)
        trainer = trainers.WordPieceTrainer(vocab_size=size, limit_alphabet=room // 2, **on_characters)
    elif name == "word":
        model = models.WordLevel(unk_token=_UNKNOWN)
        trainer = trainers.WordLevelTrainer(vocab_size=size, **on_characters)
    else:  # characters, which is BPE without merges
        model = models.BPE(unk_token=_UNKNOWN)
        trainer = trainers.BpeTrainer(vocab_size=1, limit_alphabet=room, **on_characters)
    tokenizer = hf.Tokenizer(model)
    tokenizer.pre_tokenizer = steps.Split(hf.Regex(rule.token_pattern), "isolated")
    is_lossless = name in ("bpe", "unigram", "byte")
    if is_lossless:
        to_bytes = steps.ByteLevel(add_prefix_space=False, use_regex=False)
        tokenizer.pre_tokenizer = steps.Sequence([tokenizer.pre_tokenizer, to_bytes])
        tokenizer.decoder = hf.decoders.ByteLevel()
    elif name == "wordpiece":  # its own decoder would add spaces, which our chunks already have
        tokenizer.decoder = hf.decoders.Sequence([hf.decoders.Replace(hf.Regex(r"\A##(?=.)"), ""), hf.decoders.Fuse()])
    else:
        tokenizer.decoder = hf.decoders.Fuse()
    if marking:
        documents = (marked_texts(Strings.of([text]), rule, marking).item(0) for text in documents)
    interruptible(
        partial(tokenizer.train_from_iterator, (text.decode("utf-8", "replace") for text in documents), trainer)
    )
    if name == "unigram":
        tokenizer.model = models.Unigram(_in_a_fixed_order(tokenizer, 1 + len(specials)))
    if marking:
        return MarkedAdapter(hf.Tokenizer.from_str(json.dumps(with_marks(json.loads(tokenizer.to_str()), marking))))
    return HuggingFaceAdapter(tokenizer, follows_split_rule=is_lossless, spells_specials=True)


def _in_a_fixed_order(unigram: Any, specials: int) -> list[tuple[str, float]]:
    """Its pieces with their scores. The trainer's order differs each time, so a trial would never resume."""
    pieces = [(piece, score) for piece, score in json.loads(unigram.to_str())["model"]["vocab"]]
    return pieces[:specials] + sorted(pieces[specials:])
