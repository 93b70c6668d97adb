"""The folder that `tokenizers` and `transformers` load."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..records.messages import ROLE_ALIASES
from ..text.byte_alphabet import to_alphabet
from ..vocabulary.chat import ChatFormat
from ..vocabulary.entries import BOS_NAME, Vocabulary
from ..vocabulary.merges import merges
from .byte_rule import byte_rule
from .marks import with_marks
from .record import MARK

RECORD = "tokenizer_config.json"
NAMES = "tokenizer.json", RECORD, "generation_config.json", "chat_template.jinja"
_BYTE_LEVEL = {"type": "ByteLevel"}
_BYTE_STEP = {**_BYTE_LEVEL, "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
_SCORE_UNIT = 256  # scores in 256ths add exactly, and survive being loaded and saved


def files(vocabulary: Vocabulary, for_javascript: bool = False) -> dict[str, bytes | None]:
    steps = (_rank_merge if vocabulary.is_portable else _cheapest_path)(vocabulary, for_javascript)
    tokenizer = {**frame(vocabulary.specials), **steps}
    return files_around(with_marks(tokenizer, vocabulary.marking) if vocabulary.marking else tokenizer, vocabulary)


def files_around(tokenizer: Mapping[str, Any], vocabulary: Vocabulary) -> dict[str, bytes | None]:
    """A parsed tokenizer.json with its settings. It has the vocabulary's special tokens, at any ids."""
    specials = specials_in(tokenizer)
    template = chat_template(vocabulary.chat) if vocabulary.chat else None
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": BOS_NAME,
        "eos_token": vocabulary.eos_name,
        **({"pad_token": vocabulary.pad_name} if vocabulary.pad_name else {}),
        "split_special_tokens": False,  # on, it would spell out a template's markers, and the EOS that TRL appends
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", "attention_mask"],
        "written_by": MARK,
        **({"chat_template": template} if template else {}),
    }
    roles = {"bos": BOS_NAME, "eos": vocabulary.eos_name, "pad": vocabulary.pad_name}
    generation = {f"{role}_token_id": specials[name] for role, name in roles.items() if name}
    return {
        "tokenizer.json": json.dumps(tokenizer, ensure_ascii=False).encode(),
        "tokenizer_config.json": json.dumps(config, indent=1).encode(),
        "generation_config.json": json.dumps(generation, indent=1).encode() if template else None,
        "chat_template.jinja": template.encode() if template else None,  # `transformers` prefers this to the config's
    }


def frame(specials: Mapping[str, int]) -> dict[str, Any]:
    """All of tokenizer.json but the steps that cut a text."""
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)

    def after_bos(text: str, type_id: int) -> list[dict[str, Any]]:
        return [{"SpecialToken": {"id": BOS_NAME, "type_id": type_id}}, {"Sequence": {"id": text, "type_id": type_id}}]

    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": token, "content": name, **plain, "special": True} for name, token in specials.items()],
        "post_processor": {
            "type": "TemplateProcessing",
            "single": after_bos("A", 0),
            "pair": after_bos("A", 0) + after_bos("B", 1),
            "special_tokens": {BOS_NAME: {"id": BOS_NAME, "ids": [specials[BOS_NAME]], "tokens": [BOS_NAME]}},
        },
        "decoder": _BYTE_STEP,
    }


def specials_in(tokenizer: Mapping[str, Any]) -> dict[str, int]:
    """The id of each special token in a parsed tokenizer.json."""
    return {token["content"]: token["id"] for token in tokenizer["added_tokens"]}


def names_in(tokenizer: Mapping[str, Any]) -> list[str]:
    """Its tokens in order. A BPE model lists names, and a Unigram model pairs of a name and a score."""
    return [row if isinstance(row, str) else row[0] for row in tokenizer["model"]["vocab"]]


def _split(pattern: str) -> dict[str, Any]:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def _rank_merge(vocabulary: Vocabulary, for_javascript: bool) -> dict[str, Any]:
    model = {
        "type": "BPE",
        "byte_fallback": False,
        "ignore_merges": True,
        "vocab": {name: token for token, name in enumerate(token_names(vocabulary))},
        "merges": merge_lines(vocabulary),
    }
    if vocabulary.marking:  # with the usual steps of a BPE, `tokenizers` 1.0 would skip the decoder's
        return {**_bytes_then_split(vocabulary, for_javascript), "model": model}
    steps = {"type": "Sequence", "pretokenizers": [_split(vocabulary.rule.pattern), _BYTE_STEP]}
    return {"normalizer": None, "pre_tokenizer": steps, "model": model}


def _cheapest_path(vocabulary: Vocabulary, for_javascript: bool) -> dict[str, Any]:
    """A Unigram model takes the path of the best score, and on a tie the longest last piece, as we do."""
    scores = (-entry.cost / _SCORE_UNIT for entry in vocabulary.entries)
    vocab = list(zip(token_names(vocabulary), scores, strict=True))
    model = {"type": "Unigram", "unk_id": None, "byte_fallback": False, "vocab": vocab}
    return {**_bytes_then_split(vocabulary, for_javascript), "model": model}


def _bytes_then_split(vocabulary: Vocabulary, for_javascript: bool) -> dict[str, Any]:
    """Before a Unigram, `tokenizers` 1.0 takes ByteLevel only as a normalizer, and transformers.js only as a step."""
    split = _split(byte_rule(vocabulary.rule))
    return {
        "normalizer": None if for_javascript else _BYTE_LEVEL,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [_BYTE_STEP, split]} if for_javascript else split,
    }


def token_names(vocabulary: Vocabulary) -> list[str]:
    return [entry.name or to_alphabet(entry.data) for entry in vocabulary.entries]


def merge_lines(vocabulary: Vocabulary) -> list[str]:
    return [f"{to_alphabet(left)} {to_alphabet(right)}" for left, right in merges(vocabulary.ranks)]


def chat_template(chat: ChatFormat) -> str:
    folder = Path(__file__).with_name("templates")
    start, own = ((folder / f"{name}.jinja").read_text("utf-8") for name in ("start", chat.name))
    return start.replace("ROLE_ALIASES", json.dumps(ROLE_ALIASES)) + own
