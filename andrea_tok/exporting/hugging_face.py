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
    if vocabulary.is_portable:
        steps = _bpe_steps(vocabulary, for_javascript)
    else:
        steps = _unigram_steps(vocabulary, for_javascript)
    tokenizer = common_fields(vocabulary.specials) | steps
    if vocabulary.marking:
        tokenizer = with_marks(tokenizer, vocabulary.marking)
    return files_around(tokenizer, vocabulary)


def files_around(tokenizer: Mapping[str, Any], vocabulary: Vocabulary) -> dict[str, bytes | None]:
    """Give the files for a parsed tokenizer.json, which has the vocabulary's special tokens at any ids."""
    contents: dict[str, bytes | None] = dict.fromkeys(NAMES)
    config = _tokenizer_config(vocabulary)
    if vocabulary.chat:
        template = chat_template(vocabulary.chat)
        config["chat_template"] = template
        contents["chat_template.jinja"] = template.encode()  # `transformers` prefers this to the config's
        generation_config = _generation_config(vocabulary, specials_in(tokenizer))
        contents["generation_config.json"] = json.dumps(generation_config, indent=1).encode()
    contents["tokenizer.json"] = json.dumps(tokenizer, ensure_ascii=False).encode()
    contents["tokenizer_config.json"] = json.dumps(config, indent=1).encode()
    return contents


def _tokenizer_config(vocabulary: Vocabulary) -> dict[str, Any]:
    tokens = {f"{role}_token": name for role, name in _names_by_role(vocabulary).items()}
    return {
        "tokenizer_class": "PreTrainedTokenizerFast",
        **tokens,
        "split_special_tokens": False,  # on, it would spell out a template's markers, and the EOS that TRL appends
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", "attention_mask"],
        "written_by": MARK,
    }


def _generation_config(vocabulary: Vocabulary, specials: Mapping[str, int]) -> dict[str, int]:
    return {f"{role}_token_id": specials[name] for role, name in _names_by_role(vocabulary).items()}


def _names_by_role(vocabulary: Vocabulary) -> dict[str, str]:
    names = {"bos": BOS_NAME, "eos": vocabulary.eos_name}
    if vocabulary.pad_name:
        names["pad"] = vocabulary.pad_name
    return names


def common_fields(specials: Mapping[str, int]) -> dict[str, Any]:
    """Give all of tokenizer.json but the steps that cut a text."""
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
    """Give the id of each special token in a parsed tokenizer.json."""
    return {token["content"]: token["id"] for token in tokenizer["added_tokens"]}


def names_in(tokenizer: Mapping[str, Any]) -> list[str]:
    """List the tokens of a parsed tokenizer.json. A BPE model has names, and a Unigram model [name, score] pairs."""
    return [row if isinstance(row, str) else row[0] for row in tokenizer["model"]["vocab"]]


def _split_step(pattern: str) -> dict[str, Any]:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def _bpe_steps(vocabulary: Vocabulary, for_javascript: bool) -> dict[str, Any]:
    model = {
        "type": "BPE",
        "byte_fallback": False,
        "ignore_merges": True,
        "vocab": {name: token for token, name in enumerate(token_names(vocabulary))},
        "merges": merge_lines(vocabulary),
    }
    if vocabulary.marking:  # with the usual steps of a BPE, `tokenizers` 1.0 would skip the decoder's
        return {**_bytes_then_split(vocabulary, for_javascript), "model": model}
    steps = {"type": "Sequence", "pretokenizers": [_split_step(vocabulary.rule.pattern), _BYTE_STEP]}
    return {"normalizer": None, "pre_tokenizer": steps, "model": model}


def _unigram_steps(vocabulary: Vocabulary, for_javascript: bool) -> dict[str, Any]:
    """Give the steps for a cheapest path.

    A Unigram model takes the path of the best score, and on a tie the longest last piece, as we do.
    """
    scores = (-entry.cost / _SCORE_UNIT for entry in vocabulary.entries)
    vocab = list(zip(token_names(vocabulary), scores, strict=True))
    model = {"type": "Unigram", "unk_id": None, "byte_fallback": False, "vocab": vocab}
    return {**_bytes_then_split(vocabulary, for_javascript), "model": model}


def _bytes_then_split(vocabulary: Vocabulary, for_javascript: bool) -> dict[str, Any]:
    """Give steps that turn a text into the byte alphabet first, and split it there.

    Before a Unigram, `tokenizers` 1.0 takes ByteLevel only as a normalizer, and transformers.js only as a step.
    """
    split = _split_step(byte_rule(vocabulary.rule))
    if for_javascript:
        return {"normalizer": None, "pre_tokenizer": {"type": "Sequence", "pretokenizers": [_BYTE_STEP, split]}}
    return {"normalizer": _BYTE_LEVEL, "pre_tokenizer": split}


def token_names(vocabulary: Vocabulary) -> list[str]:
    return [entry.name or to_alphabet(entry.data) for entry in vocabulary.entries]


def merge_lines(vocabulary: Vocabulary) -> list[str]:
    return [f"{to_alphabet(left)} {to_alphabet(right)}" for left, right in merges(vocabulary.ranks)]


def chat_template(chat: ChatFormat) -> str:
    """Give a format's Jinja template: the start that all formats share, and then its own part."""
    folder = Path(__file__).with_name("templates")
    start = (folder / "start.jinja").read_text("utf-8")
    own_part = (folder / f"{chat.name}.jinja").read_text("utf-8")
    return start.replace("ROLE_ALIASES", json.dumps(ROLE_ALIASES)) + own_part
