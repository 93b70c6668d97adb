"""Whether a file is as releases 0.1 and 0.3 exported it. They kept no record, so only the files themselves can tell.

A later export needs nothing here: its record speaks for it.
"""

import base64
import hashlib
import json
import pickletools
import re
import struct
import zipfile
from collections.abc import Callable
from pathlib import Path

from ..files import head_of, sha256_of
from ..splitting.rules import RULES
from ..text.byte_alphabet import LETTERS
from ..vocabulary.chat import CHAT_FORMATS
from ..vocabulary.entries import BOS_NAME, BYTES, RANK_MERGE, Entry, Vocabulary
from ..vocabulary.runtimes import NAME_PREFIX
from . import hugging_face, llmc, tiktoken

# What reading a document raises if it is not JSON, or has another shape than we expect.
WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
# Some files depend only on the chat format and the padding token. These are the SHA-256 of all that were released.
_RELEASED = {
    "c35311d2024c5506fd2da0274cfcfbb1c7a15d0066652d7e5eb47b1948c60ad7": "tokenizer_config.json",  # 0.1
    "d07dd67e4455b6ae2c7ca28415ed20b0e285247302e293b10648de4a238d03ef": "tokenizer_config.json",  # no chat
    "10c59e4758f9bdb2dafe62068f5a01e640f6d4e117a44dc37748a50860b46b9c": "tokenizer_config.json",  # and <|pad|>
    "9cbc67c259d8a9c5dc84a0b354f24ebddb6beb6544ff7a9e3cffd16cc379a7cb": "tokenizer_config.json",  # chatml
    "c95fd078b40dcc1f8179eeb591057b7c06772e17ead7e5bd948b39863630d8ca": "tokenizer_config.json",  # nanochat
    "3b63747dbf904c28d46e69ecb645efab5538d2f50756fc1bc793855fdf4e36ae": "tokenizer_config.json",  # and <|pad|>
    "2d2ee96509ee8b27dc435c51e9a680ad3783c22c9d74635d6351e2b576f20bfe": "chat_template.jinja",  # chatml
    "df2d6fbf51638c1a1653be11c0cc31104fc83497a923909602ae03e05d65318f": "chat_template.jinja",  # nanochat
    "a4e97caea4b768bdc06e91e93bf7ffb5e07a8fcac8c9a7d37384a25aa059cb1c": "Modelfile",  # no chat
    "a8e5a2a85ff9837961f1b8f6f741825c4171c814a59096346838d6b0902c04f7": "Modelfile",  # chatml
    "79c622c4afa0e06e990485a10b3303e74d1f6f94a6eb4d32cdfdba0e6b150930": "Modelfile",  # nanochat
}
_TEMPLATE_START = b"{#- andrea-tok"
# The last keys of tokenizer.gguf. Between them stand types, lengths and an id.
_GGUF_END = re.compile(
    rb"(?:eos|padding)_token_id.{8}(?:.{8}tokenizer\.chat_template.{12}(?P<template>.+))?\Z", re.DOTALL
)
_CONVERTER_EXIT_SECONDS = 60  # the most between the converter's last write and the Modelfile


def is_unchanged(path: Path) -> bool:
    check = _CHECKS.get(path.name, _is_released)
    try:
        return check(path)
    except (*WRONG_SHAPE, FileNotFoundError, IsADirectoryError):  # the last two, of a file that would vouch for it
        return False


def was_exported(path: Path) -> bool:
    """Say whether a file that only chat exports have came with one, changed since or not."""
    witnesses = (path.with_name(name) for name in ("tokenizer_config.json", "chat_template.jinja"))
    return is_unchanged(path) or any(file.is_file() and _TEMPLATE_START in head_of(file) for file in witnesses)


def _is_released(path: Path) -> bool:
    return _RELEASED.get(sha256_of(path)) == path.name


def _is_tokenizer(path: Path) -> bool:
    """Check tokenizer.json. An editor or a library saves it in another layout; an edit of one token can go unseen."""
    document = json.loads(path.read_bytes())
    specials = hugging_face.specials_in(document)
    names = hugging_face.names_in(document)
    if names[:BYTES] != list(LETTERS) or any(names[token] != name for name, token in specials.items()):
        return False
    steps = {key: document[key] for key in ("normalizer", "pre_tokenizer", "model")}
    has_our_frame = document == hugging_face.common_fields(specials) | steps
    if not has_our_frame or steps["normalizer"] not in (None, {"type": "ByteLevel"}):
        return False
    return json.dumps(document, ensure_ascii=False).encode() == path.read_bytes()


def _is_generation_config(path: Path) -> bool:
    specials = hugging_face.specials_in(json.loads(path.with_name("tokenizer.json").read_bytes()))
    config = json.loads(path.with_name("tokenizer_config.json").read_bytes())
    expected = {f"{role}_token_id": specials[config[f"{role}_token"]] for role in ("bos", "eos", "pad")}
    return json.dumps(expected, indent=1).encode() == path.read_bytes()


def _is_llmc(path: Path) -> bool:
    """Check llm.c's file. GPT-2's has the same header, but not the bytes in their own order."""
    data = path.read_bytes()
    copies = (path.with_name(name) for name in ("tokenizer.bin", "gpt2_tokenizer.bin"))
    if any(copy.is_file() and copy.read_bytes() not in (data, b"") for copy in copies):
        return False
    tokens = []
    offset = llmc.HEADER_BYTES
    while offset < len(data):
        length = data[offset]
        tokens.append(data[offset + 1 : offset + 1 + length])
        offset += 1 + length
    has_header = data.startswith(struct.pack("<3I", llmc.MAGIC, llmc.VERSION, len(tokens)))
    starts_with_the_bytes = b"".join(tokens[:BYTES]) == bytes(range(BYTES))
    return has_header and starts_with_the_bytes and offset == len(data)


def _is_ranks(path: Path) -> bool:
    return sha256_of(path).encode() in path.with_name("tiktoken.json").read_bytes()


def _is_tiktoken_settings(path: Path) -> bool:
    """Check tiktoken.json by building its vocabulary again. It holds the fingerprint, so no edit survives that."""
    settings = json.loads(path.read_bytes())
    specials = settings["special_tokens"]
    entries = _tiktoken_entries(path.with_name("tokenizer.tiktoken"), specials)
    (rule,) = (rule for rule in RULES.values() if rule.pattern == settings["pat_str"])
    chats = [chat for chat in CHAT_FORMATS.values() if specials.keys() >= set(chat.specials)]
    for chat in (None, *chats):
        vocabulary = Vocabulary(entries, specials[BOS_NAME], rule=rule, encoder=RANK_MERGE, chat=chat)
        if tiktoken.files(vocabulary)[path.name] == path.read_bytes():
            return True
    return False


def _tiktoken_entries(ranks_path: Path, specials: dict[str, int]) -> tuple[Entry, ...]:
    by_id = {}
    for line in ranks_path.read_bytes().splitlines():
        piece, rank = line.split()
        by_id[int(rank)] = Entry(base64.b64decode(piece))
    for name, token in specials.items():
        by_id[token] = Entry(name=name)
    return tuple(by_id[token] for token in range(len(by_id)))


def _is_gguf_vocabulary(path: Path) -> bool:
    if not _has_our_name(path):
        return False
    end = _GGUF_END.search(path.read_bytes())
    if end is None:
        return False
    return end["template"] is None or hashlib.sha256(end["template"]).hexdigest() in _RELEASED


def _is_encoding(path: Path) -> bool:
    """Check that nanochat's pickle has our name, and nothing after its end. It is only read, never run."""
    data = path.read_bytes()
    positions = [position for _, _, position in pickletools.genops(data)]
    return _has_our_name(path) and positions[-1] == len(data) - 1


def _is_token_lengths(path: Path) -> bool:
    return zipfile.is_zipfile(path) and _has_our_name(path.with_name("tokenizer.pkl"))


def _has_our_name(path: Path) -> bool:
    return NAME_PREFIX.encode() in head_of(path)


def _is_converted(path: Path) -> bool:
    """Check that a model was finished just before our Modelfile. Nothing in it says who wrote it."""
    modelfile = path.with_name("Modelfile")
    seconds_earlier = modelfile.stat().st_mtime - path.stat().st_mtime
    is_our_modelfile = head_of(modelfile).startswith(b"# written by andrea-tok\n")
    return is_our_modelfile and 0 <= seconds_earlier <= _CONVERTER_EXIT_SECONDS


_CHECKS: dict[str, Callable[[Path], bool]] = {
    "tokenizer.json": _is_tokenizer,
    "generation_config.json": _is_generation_config,
    "tokenizer.bin": _is_llmc,
    "gpt2_tokenizer.bin": _is_llmc,
    "tokenizer.tiktoken": _is_ranks,
    "tiktoken.json": _is_tiktoken_settings,
    "tokenizer.gguf": _is_gguf_vocabulary,
    "tokenizer.pkl": _is_encoding,
    "token_bytes.pt": _is_token_lengths,
    "model.gguf": _is_converted,
}
