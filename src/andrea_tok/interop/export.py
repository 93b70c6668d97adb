"""A vocabulary in the files of other tools."""

import json
import struct
from pathlib import Path
from typing import Any

from ..errors import Error
from ..files import PathLike, make_folder, write_atomic
from ..text.byte_alphabet import to_alphabet
from ..tokenizer import Tokenizer, as_tokenizer
from ..vocabulary import BOS_NAME, Vocabulary
from .byte_rule import byte_rule

LLMC_MAGIC, LLMC_VERSION = 20240328, 2
_SCORE_UNIT = 256  # scores in 256ths add exactly, and survive being loaded and saved


def export(vocabulary: Tokenizer | PathLike, output: PathLike, format: str = "hf") -> list[Path]:
    """Write, in a folder, the files that Hugging Face ("hf") or llm.c ("llmc") loads. Returns their paths."""
    exporters = {"hf": _hugging_face, "llmc": _llmc}
    if format not in exporters:
        raise Error(f"the format must be {' or '.join(exporters)}, not {format!r}")
    files = exporters[format](as_tokenizer(vocabulary)._vocabulary)
    folder = make_folder(output)
    for name, data in files.items():
        write_atomic(folder / name, data)
    return [folder / name for name in files]


def _llmc(vocabulary: Vocabulary) -> dict[str, bytes]:
    header = struct.pack("<4I", LLMC_MAGIC, LLMC_VERSION, len(vocabulary.entries), vocabulary.bos_id).ljust(1024, b"\0")
    spellings = (entry.data or entry.name.encode() for entry in vocabulary.entries)
    return {"tokenizer.bin": header + b"".join(bytes([len(data)]) + data for data in spellings)}


def _hugging_face(vocabulary: Vocabulary) -> dict[str, bytes]:
    """A Unigram model takes the path of the best score, and on a tie the longest last piece, as we do."""
    specials = {entry.name: token for token, entry in enumerate(vocabulary.entries) if entry.name}
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)

    def after_bos(text: str, type_id: int) -> list[dict[str, Any]]:
        return [{"SpecialToken": {"id": BOS_NAME, "type_id": type_id}}, {"Sequence": {"id": text, "type_id": type_id}}]

    tokenizer = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": token, "content": name, **plain, "special": True} for name, token in specials.items()],
        "normalizer": {"type": "ByteLevel"},  # tokenizers 1.0 refuses it as a pre-tokenizer before a Unigram model
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": byte_rule()}, "behavior": "Isolated", "invert": False},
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
        "split_special_tokens": True,
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", "attention_mask"],
    }
    return {
        "tokenizer.json": json.dumps(tokenizer, ensure_ascii=False).encode(),
        "tokenizer_config.json": json.dumps(config, indent=1).encode(),
    }
