"""The folder that `tokenizers` and `transformers` load."""

import json
from pathlib import Path
from typing import Any

from ..text.byte_alphabet import to_alphabet
from ..vocabulary.entries import BOS_NAME, Vocabulary
from .byte_rule import byte_rule

_BYTE_LEVEL = {"type": "ByteLevel"}
_CONFIG_KEYS = {
    "tokenizer_class", "bos_token", "eos_token", "split_special_tokens", "clean_up_tokenization_spaces",
    "model_input_names",
}  # fmt: skip
_SCORE_UNIT = 256  # scores in 256ths add exactly, and survive being loaded and saved


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    """A Unigram model takes the path of the best score, and on a tie the longest last piece, as we do."""
    specials = vocabulary.specials
    pattern = byte_rule(vocabulary.rule)
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)

    def after_bos(text: str, type_id: int) -> list[dict[str, Any]]:
        return [{"SpecialToken": {"id": BOS_NAME, "type_id": type_id}}, {"Sequence": {"id": text, "type_id": type_id}}]

    tokenizer = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": token, "content": name, **plain, "special": True} for name, token in specials.items()],
        "normalizer": _BYTE_LEVEL,  # tokenizers 1.0 refuses it as a pre-tokenizer before a Unigram model
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": after_bos("A", 0),
            "pair": after_bos("A", 0) + after_bos("B", 1),
            "special_tokens": {BOS_NAME: {"id": BOS_NAME, "ids": [vocabulary.bos_id], "tokens": [BOS_NAME]}},
        },
        "decoder": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False},
        "model": {
            "type": "Unigram",
            "unk_id": None,
            "byte_fallback": False,
            "vocab": [
                [entry.name or to_alphabet(entry.data), -entry.cost / _SCORE_UNIT] for entry in vocabulary.entries
            ],
        },
    }
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": BOS_NAME,
        "eos_token": BOS_NAME,  # it ends one document as it starts the next
        "split_special_tokens": True,
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", "attention_mask"],
    }
    return {
        "tokenizer.json": json.dumps(tokenizer, ensure_ascii=False).encode(),
        "tokenizer_config.json": json.dumps(config, indent=1).encode(),
    }


def is_ours(path: Path) -> bool:
    try:
        document = json.loads(path.read_bytes())
        if path.name == "tokenizer.json":
            return bool(document["added_tokens"][0]["content"] == BOS_NAME and document["normalizer"] == _BYTE_LEVEL)
        return bool(document["bos_token"] == BOS_NAME and document.keys() <= _CONFIG_KEYS)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
