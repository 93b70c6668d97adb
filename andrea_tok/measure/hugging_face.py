"""Any Hugging Face tokenizer behind the measures' Adapter."""

import itertools
import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import Error, require
from ..native.arrays import Flags, Ids, Ints, running_total
from ..native.strings import Strings
from ..text.byte_alphabet import from_alphabet
from ..text.unicode import visible
from .adapter import Adapter
from .reachability import search

_TEXTS_AT_ONCE = 4096
_flat = itertools.chain.from_iterable
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def library() -> Any:
    tokenizers = require("tokenizers", "compare", "working with Hugging Face tokenizers")
    if not tokenizers.__version__.startswith("0."):
        raise Error(f"tokenizers {tokenizers.__version__} cannot train: run `pip install 'tokenizers<1'`")
    return tokenizers


class HuggingFaceAdapter(Adapter):
    def __init__(self, tokenizer: Any, *, follows_split_rule: bool = False, spells_specials: bool = False) -> None:
        """With `spells_specials`, the name of a special token in a text is text, as it is for our vocabularies."""
        self.original = tokenizer
        config = json.loads(tokenizer.to_str())
        config.update(padding=None, truncation=None, post_processor=None)  # which would also trim the offsets
        if config["model"].get("dropout"):
            config["model"]["dropout"] = None
        tokenizer = self._tokenizer = type(tokenizer).from_str(json.dumps(config))
        tokenizer.encode_special_tokens, self.follows_split_rule = spells_specials, follows_split_rule
        self._added, model = config["added_tokens"], config["model"]
        steps = json.dumps([config.get(part) for part in ("normalizer", "pre_tokenizer", "decoder")])
        self._is_byte_level, self._has_metaspace = '"ByteLevel"' in steps, "\\u2581" in steps
        self._prefix = model.get("continuing_subword_prefix") or ""
        self._suffix = model.get("end_of_word_suffix") or ""
        self._has_byte_fallback = bool(model.get("byte_fallback"))
        has_marks = self._prefix or self._suffix or self._has_byte_fallback
        self.is_byte_level_bpe = model["type"] == "BPE" and self._is_byte_level and not has_marks
        self.kind = "a BPE over characters or with word marks" if model["type"] == "BPE" else f"a {model['type']}"
        unknown = model.get("unk_token")
        self.unknown_id = tokenizer.token_to_id(unknown) if unknown else model.get("unk_id")

        names = {token: name for name, token in tokenizer.get_vocab().items()}
        special = {added["id"] for added in config["added_tokens"] if added["special"]} | {self.unknown_id}
        self._names: list[str] = [names.get(token, "") for token in range(max(names, default=0) + 1)]
        self.pieces = [b"" if token in special else self._bytes(name) for token, name in enumerate(self._names)]

    @cached_property
    def spellings(self) -> Strings:
        """The text that each id gives back: a special token's name too, but nothing for the unknown token."""
        texts = [piece or name.encode() for piece, name in zip(self.pieces, self._names, strict=True)]
        return Strings.of([b"" if token == self.unknown_id else text for token, text in enumerate(texts)])

    def markers(self) -> re.Pattern[str] | None:
        """Finds its special tokens in text, with any space beside them that they swallow."""
        specials = sorted((added for added in self._added if added["special"]), key=lambda a: -len(a["content"]))
        patterns = [r"\s*" * a["lstrip"] + re.escape(a["content"]) + r"\s*" * a["rstrip"] for a in specials]
        return re.compile("|".join(patterns)) if patterns else None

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
        groups = self._encodings(self._tokenizer.encode_batch_fast, list(map(as_str, texts.tolist())))
        return _joined([encoding.ids for group in groups for encoding in group])

    def encode_with_spans(self, texts: list[str]) -> tuple[Ids, Ints, Ints]:
        """Like `encode`, and for each token the characters of its own text at which it starts and stops."""
        ids, spans = [], [np.empty(0, np.int64)]
        for group in self._encodings(self._tokenizer.encode_batch, texts):
            ids += [encoding.ids for encoding in group]
            spans.append(np.fromiter(_flat(_flat(encoding.offsets for encoding in group)), np.int64))
        return *_joined(ids), np.concatenate(spans).reshape(-1, 2)

    def encode_chunks(self, chunks: Strings) -> tuple[Ids, Ints]:
        """Many tokenizers mark the start of a text, so each chunk follows a character that it could follow."""
        if self.follows_split_rule:
            return self.encode(chunks)
        texts = list(map(as_str, chunks.tolist()))
        ids, bounds, spans = self.encode_with_spans(
            [("\n" if t[0].isalnum() else "a" if t[0] != " " else ".") + t for t in texts]
        )
        is_own = spans[:, 1] > 1
        return ids[is_own], running_total(is_own.astype(np.int64))[bounds]

    def _encodings(self, encode: Callable[..., list[Any]], texts: list[str]) -> Iterator[list[Any]]:
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            some = [_STRAY_BYTE.sub("\ufffd", text) for text in texts[first : first + _TEXTS_AT_ONCE]]
            try:
                yield encode(some, add_special_tokens=False)
            except Exception as error:  # the library raises nothing narrower
                raise Error(f"the Hugging Face tokenizer cannot encode this text: {error}") from error

    def gives_back(self, text: bytes) -> bool:
        ids = self.encode(Strings.of([text]))[0].tolist()
        return bool(self._tokenizer.decode(ids, skip_special_tokens=False).encode() == text)

    def reachable(self, tokens: Ints) -> Flags:
        return search(self.encode, self.pieces, tokens)


def as_str(data: bytes) -> str:
    """Each stray byte becomes a surrogate, so that places in the text can be traced back."""
    return data.decode("utf-8", "surrogateescape")


def _joined(lists: list[list[int]]) -> tuple[Ids, Ints]:
    return np.fromiter(_flat(lists), np.uint32), running_total(np.fromiter(map(len, lists), np.int64))
