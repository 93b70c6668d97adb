"""A `tiktoken.Encoding` behind the measures' Adapter. The name of a special token in a text counts as text."""

from typing import Any

import numpy as np

from ..native.arrays import Ids, Ints, running_total
from ..native.strings import Strings
from ..text.unicode import visible
from .foreign import ForeignAdapter, TokensWithSpans, as_str, end_to_end, without_stray_bytes
from .reachability import CONTINUATION_BYTES


class TiktokenAdapter(ForeignAdapter):
    def __init__(self, encoding: Any) -> None:
        self._encoding = encoding
        self.pieces = [b""] * encoding.n_vocab  # some ids may have no token at all
        for piece in encoding.token_byte_values():
            self.pieces[encoding.encode_single_token(piece)] = piece
        self.names = [""] * encoding.n_vocab
        for name in encoding.special_tokens_set:
            (token,) = encoding.encode(name, allowed_special={name})
            self.names[token] = name

        self._characters_started = np.array([len(piece.translate(None, CONTINUATION_BYTES)) for piece in self.pieces])
        self._starts_mid_character = np.array([piece != piece.lstrip(CONTINUATION_BYTES) for piece in self.pieces])

    def label(self, token: int) -> str:
        return visible(self.names[token]) or super().label(token)

    def encode(self, texts: Strings) -> tuple[Ids, Ints]:
        return self._encode(list(map(as_str, texts.tolist())))

    def encode_with_spans(self, texts: list[str]) -> TokensWithSpans:
        """A token's span covers every character that it holds a byte of."""
        ids, bounds = self._encode(texts)
        characters_before = running_total(self._characters_started[ids])
        text_starts = np.repeat(characters_before[bounds[:-1]], np.diff(bounds))
        starts = characters_before[:-1] - text_starts - self._starts_mid_character[ids]
        stops = characters_before[1:] - text_starts
        return TokensWithSpans(ids, bounds, np.column_stack([starts, stops]))

    def _encode(self, texts: list[str]) -> tuple[Ids, Ints]:
        return end_to_end([self._encoding.encode_ordinary(without_stray_bytes(text)) for text in texts])

    def gives_back(self, text: bytes) -> bool:
        decoded: bytes = self._encoding.decode_bytes(self.encode_one(text))
        return decoded == text
