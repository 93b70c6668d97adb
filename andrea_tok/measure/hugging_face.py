"""Any Hugging Face tokenizer behind the measures' Adapter."""

import itertools
import json
import random
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Error, require
from ..files import PathLike
from ..native.arrays import Flags, Ids, Ints, running_total
from ..native.strings import Strings
from ..text.byte_alphabet import from_alphabet
from ..text.unicode import visible
from .adapter import Adapter

_TEXTS_AT_ONCE = 4096
_STEMS = ("q", "x", "0", "ж", "ω", "!", "1", "z", "ß", "a", "ก", "-")  # few tokens go on from these
_PROBES = (2, 30, 400)  # for each segment not yet reached, round by round


def library() -> Any:
    tokenizers = require("tokenizers", "compare", "working with Hugging Face tokenizers")
    if not tokenizers.__version__.startswith("0."):
        raise Error(f"tokenizers {tokenizers.__version__} cannot train: run `pip install 'tokenizers<1'`")
    return tokenizers


class HuggingFaceAdapter(Adapter):
    def __init__(self, tokenizer: Any, *, follows_split_rule: bool) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # the name of a special token in a text is text
        self._tokenizer, self.follows_split_rule = tokenizer, follows_split_rule
        config = json.loads(tokenizer.to_str())
        model = config["model"]
        steps = json.dumps([config.get(part) for part in ("normalizer", "pre_tokenizer", "decoder")])
        self._is_byte_level, self._has_metaspace = '"ByteLevel"' in steps, "\\u2581" in steps
        self._prefix = model.get("continuing_subword_prefix") or ""
        self._suffix = model.get("end_of_word_suffix") or ""
        self._has_byte_fallback = bool(model.get("byte_fallback"))
        unknown = model.get("unk_token")
        self.unknown_id = tokenizer.token_to_id(unknown) if unknown else model.get("unk_id")

        names = {token: name for name, token in tokenizer.get_vocab().items()}
        special = {added["id"] for added in config["added_tokens"] if added["special"]} | {self.unknown_id}
        self._names: list[str] = [names.get(token, "") for token in range(max(names, default=0) + 1)]
        self.pieces = [b"" if token in special else self._bytes(name) for token, name in enumerate(self._names)]

    @staticmethod
    def load(path: PathLike) -> "HuggingFaceAdapter":
        tokenizers = library()
        try:
            tokenizer = tokenizers.Tokenizer.from_str(Path(path).read_text("utf-8-sig"))
        except Exception as error:  # the library raises nothing narrower
            raise Error(f"{path} is neither an andrea-tok vocabulary nor a tokenizer.json: {error}") from error
        return HuggingFaceAdapter(tokenizer, follows_split_rule=False)

    def _bytes(self, name: str) -> bytes:
        if self._has_byte_fallback and re.fullmatch("<0x[0-9A-F]{2}>", name):
            return bytes.fromhex(name[3:5])
        name = name.removeprefix(self._prefix).removesuffix(self._suffix) or name
        if self._is_byte_level:
            return from_alphabet(name)
        return (name.replace("▁", " ") if self._has_metaspace else name).encode()

    def label(self, token: int) -> str:
        return visible((self._is_byte_level and self.pieces[token]) or self._names[token])

    def segments_as_ours(self) -> list[bytes]:
        """Where continuations are marked, any other piece starts a word, and so follows a space."""
        pairs = zip(self._names, self.pieces, strict=True)
        return [piece if name.startswith(self._prefix) else b" " + piece for name, piece in pairs if len(piece) > 1]

    def encode(self, texts: Strings) -> tuple[Ids, Ints]:
        parts = [np.empty(0, np.uint32)]
        lengths: list[int] = []
        for first in range(0, texts.size, _TEXTS_AT_ONCE):
            some = texts.span(first, min(texts.size, first + _TEXTS_AT_ONCE)).tolist()
            try:
                encodings = self._tokenizer.encode_batch_fast(
                    [text.decode("utf-8", "replace") for text in some], add_special_tokens=False
                )
            except Exception as error:  # the library raises nothing narrower
                raise Error(f"the Hugging Face tokenizer cannot encode this text: {error}") from error
            parts.append(np.fromiter(itertools.chain.from_iterable(e.ids for e in encodings), np.uint32))
            lengths += map(len, encodings)
        return np.concatenate(parts), running_total(np.array(lengths, np.int64))

    def reachable(self, tokens: Ints) -> Flags:
        """Search for a text that gives each token: alone, after a stem, or with its broken characters made whole."""
        produced = np.zeros(len(self.pieces), np.bool_)
        draw = random.Random(0)
        first = 0
        for stop in _PROBES:
            unreached = [self.pieces[token] for token in tokens[~produced[tokens]].tolist()]
            probes = {probe for piece in unreached for probe in _probes(piece, range(first, stop), draw)}
            produced[self.encode(Strings.of(list(probes)))[0]] = True
            first = stop
        return produced[tokens]


_CONTEXTS = [
    *((before, after) for after in ("", " ", "x") for before in ("", " ", "x ")),
    *((stem, "") for stem in _STEMS),
    ("", "\n"),
    ("\n", ""),
]


def _probes(piece: bytes, numbers: range, draw: random.Random) -> list[bytes]:
    if piece.decode("utf-8", "ignore").encode() == piece:
        contexts = _CONTEXTS[numbers.start : numbers.stop]
        texts = (piece, piece.removeprefix(b" "))  # some tokenizers add the space themselves
        return [before.encode() + text + after.encode() for before, after in contexts for text in texts]
    # The end of a broken character needs only more continuation bytes; a spare one is dropped.
    orphans = len(piece) - len(piece.lstrip(bytes(range(0x80, 0xC0))))
    probes = []
    for _ in numbers:
        top = draw.choice([0x800, 0x10000, 0x10000, 0x20000][max(0, orphans - 1) * 3 // 2 :] or [0x20000])
        head = chr(draw.randrange(top // 16, top)).encode("utf-8", "ignore")[:-orphans] if orphans else b""
        tail = bytes(draw.randrange(0x80, 0xC0) for _ in range(3))
        probes.append((head + piece + tail).decode("utf-8", "ignore").encode())
    return probes
