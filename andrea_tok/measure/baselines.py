"""Other kinds of tokenizer, trained by Hugging Face `tokenizers` on our chunks and at our size."""

from collections.abc import Iterable
from functools import partial

from ..native.threads import interruptible
from ..splitting.rules import ANDREA, SplitRule
from ..text.byte_alphabet import LETTERS
from ..vocabulary.entries import BOS_NAME, BYTES
from .hugging_face import HuggingFaceAdapter, library

BASELINES = ("bpe", "unigram", "wordpiece", "word", "char", "byte")
_UNKNOWN = "<|unk|>"


def train_baseline(
    name: str, documents: Iterable[bytes], segments: int, rule: SplitRule = ANDREA
) -> HuggingFaceAdapter:
    """`bpe`, `unigram` and `byte` work on bytes. The others work on characters, and have an unknown token."""
    hf = library()
    models, trainers, steps = hf.models, hf.trainers, hf.pre_tokenizers
    size = BYTES + segments + 1
    on_bytes = {"special_tokens": [BOS_NAME], "initial_alphabet": LETTERS, "show_progress": False}
    on_characters = {"special_tokens": [_UNKNOWN, BOS_NAME], "show_progress": False}
    if name == "bpe":
        model, trainer = models.BPE(), trainers.BpeTrainer(vocab_size=size, **on_bytes)
    elif name == "byte":
        model, trainer = models.BPE(), trainers.BpeTrainer(vocab_size=BYTES, **on_bytes)
    elif name == "unigram":
        model, trainer = models.Unigram(), trainers.UnigramTrainer(vocab_size=size, **on_bytes)
    elif name == "wordpiece":  # each character takes two slots, as a start and as a continuation
        model = models.WordPiece(unk_token=_UNKNOWN, max_input_chars_per_word=rule.capped.longest_chunk)
        trainer = trainers.WordPieceTrainer(vocab_size=size, limit_alphabet=size // 2 - 1, **on_characters)
    elif name == "word":
        model = models.WordLevel(unk_token=_UNKNOWN)
        trainer = trainers.WordLevelTrainer(vocab_size=size, **on_characters)
    else:  # characters, which is BPE without merges
        model = models.BPE(unk_token=_UNKNOWN)
        trainer = trainers.BpeTrainer(vocab_size=1, limit_alphabet=size - 2, **on_characters)
    tokenizer = hf.Tokenizer(model)
    tokenizer.pre_tokenizer = steps.Split(hf.Regex(rule.pattern), "isolated")
    is_lossless = name in ("bpe", "unigram", "byte")
    if is_lossless:
        to_bytes = steps.ByteLevel(add_prefix_space=False, use_regex=False)
        tokenizer.pre_tokenizer = steps.Sequence([tokenizer.pre_tokenizer, to_bytes])
    interruptible(
        partial(tokenizer.train_from_iterator, (text.decode("utf-8", "replace") for text in documents), trainer)
    )
    return HuggingFaceAdapter(tokenizer, follows_split_rule=is_lossless, spells_specials=True)
