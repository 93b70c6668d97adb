"""Any Hugging Face tokenizer behind the measures' Adapter."""

import itertools
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..errors import Error, require
from ..native.arrays import Ids, Ints
from ..native.strings import Strings
from ..text.byte_alphabet import from_alphabet
from ..text.unicode import visible
from .foreign import ForeignAdapter, TokensWithSpans, as_str, end_to_end, without_stray_bytes

_TEXTS_AT_ONCE = 4096  # the library's results take much memory
_FALLBACK_BYTE = re.compile("<0x([0-9A-F]{2})>")  # how a model with byte fallback names a byte
_METASPACE = "▁"  # how SentencePiece writes a space


def library() -> Any:
    tokenizers = require("tokenizers", "compare", "working with Hugging Face tokenizers")
    if not tokenizers.__version__.startswith("0."):
        raise Error(f"tokenizers {tokenizers.__version__} cannot train: run `pip install 'tokenizers<1'`")
    return tokenizers


class HuggingFaceAdapter(ForeignAdapter):
    def __init__(self, tokenizer: Any, *, follows_split_rule: bool = False, spells_specials: bool = False) -> None:
        """With `spells_specials`, the name of a special token in a text is text, as it is for our vocabularies."""
        config = _config_for_measuring(tokenizer)
        model = config["model"]
        self.original = tokenizer
        self.follows_split_rule = follows_split_rule
        self._tokenizer = type(tokenizer).from_str(json.dumps(config))
        self._tokenizer.encode_special_tokens = spells_specials
        self._specials = [added for added in config["added_tokens"] if added["special"]]

        steps = json.dumps(
            [config.get(part) for part in ("normalizer", "pre_tokenizer", "decoder")], ensure_ascii=False
        )
        self._is_byte_level = '"ByteLevel"' in steps
        self._has_metaspace = _METASPACE in steps
        self._prefix = model.get("continuing_subword_prefix") or ""  # such as BERT's ##
        self._suffix = model.get("end_of_word_suffix") or ""
        self._has_byte_fallback = bool(model.get("byte_fallback"))

        is_bpe = model["type"] == "BPE"
        has_word_marks = self._prefix or self._suffix or self._has_byte_fallback
        self.is_byte_level_bpe = is_bpe and self._is_byte_level and not has_word_marks
        self.kind = "a BPE over characters or with word marks" if is_bpe else f"a {model['type']}"

        unknown_name = model.get("unk_token")
        self.unknown_id = self._tokenizer.token_to_id(unknown_name) if unknown_name else model.get("unk_id")
        name_by_id = {token: name for name, token in self._tokenizer.get_vocab().items()}
        self.names = [name_by_id.get(token, "") for token in range(max(name_by_id, default=0) + 1)]
        special_ids = {special["id"] for special in self._specials} | {self.unknown_id}
        self.pieces = [b"" if token in special_ids else self._bytes(name) for token, name in enumerate(self.names)]

    def special_token_pattern(self) -> re.Pattern[str] | None:
        """Finds the special tokens in a text, with any space beside them that they swallow."""
        patterns = []
        for special in sorted(self._specials, key=lambda special: -len(special["content"])):
            before = r"\s*" if special["lstrip"] else ""
            after = r"\s*" if special["rstrip"] else ""
            patterns.append(before + re.escape(special["content"]) + after)
        return re.compile("|".join(patterns)) if patterns else None

    def _bytes(self, name: str) -> bytes:
        """The text that a token's name stands for."""
        fallback = _FALLBACK_BYTE.fullmatch(name) if self._has_byte_fallback else None
        if fallback:
            return bytes.fromhex(fallback[1])
        name = name.removeprefix(self._prefix).removesuffix(self._suffix) or name
        if self._is_byte_level:
            return from_alphabet(name)
        if self._has_metaspace:
            name = name.replace(_METASPACE, " ")
        return name.encode()

    def label(self, token: int) -> str:
        if self._is_byte_level and self.pieces[token]:
            return super().label(token)
        return visible(self.names[token])

    def segments_as_ours(self) -> list[bytes]:
        """Where continuations have a prefix, any other piece starts a word, and so follows a space."""
        pairs = zip(self.names, self.pieces, strict=True)
        return [piece if name.startswith(self._prefix) else b" " + piece for name, piece in pairs if len(piece) > 1]

    def encode(self, texts: Strings) -> tuple[Ids, Ints]:
        batches = self._encodings(self._tokenizer.encode_batch_fast, list(map(as_str, texts.tolist())))
        return end_to_end([encoding.ids for batch in batches for encoding in batch])

    def encode_with_spans(self, texts: list[str]) -> TokensWithSpans:
        ids_of_each = []
        offsets = [np.empty(0, np.int64)]
        for batch in self._encodings(self._tokenizer.encode_batch, texts):
            ids_of_each += [encoding.ids for encoding in batch]
            spans = itertools.chain.from_iterable(encoding.offsets for encoding in batch)
            offsets.append(np.fromiter(itertools.chain.from_iterable(spans), np.int64))
        ids, bounds = end_to_end(ids_of_each)
        return TokensWithSpans(ids, bounds, np.concatenate(offsets).reshape(-1, 2))

    def _encodings(self, encode_batch: Callable[..., list[Any]], texts: list[str]) -> Iterator[list[Any]]:
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = list(map(without_stray_bytes, texts[first : first + _TEXTS_AT_ONCE]))
            try:
                yield encode_batch(batch, add_special_tokens=False)
            except Exception as error:  # the library raises nothing narrower
                raise Error(f"the Hugging Face tokenizer cannot encode this text: {error}") from error

    def gives_back(self, text: bytes) -> bool:
        decoded: str = self._tokenizer.decode(self.encode_one(text), skip_special_tokens=False)
        return decoded.encode() == text


def _config_for_measuring(tokenizer: Any) -> dict[str, Any]:
    """The tokenizer's settings, without those that add, drop or shuffle tokens."""
    config: dict[str, Any] = json.loads(tokenizer.to_str())
    config["padding"] = None
    config["truncation"] = None
    config["post_processor"] = None  # it would also trim the offsets
    if config["model"].get("dropout"):
        config["model"]["dropout"] = None
    return config
