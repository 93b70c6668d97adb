"""What the measures need from a tokenizer, whether it is ours or another tool's."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from ..native.arrays import Flags, Ids, Ints
from ..native.strings import Strings
from ..reading.units import Cutting
from ..splitting.marking import ALL_MARKS, Marking, drawn
from ..text.token_view import Piece, readable_pieces
from ..text.unicode import visible
from ..tokenizer import Tokenizer, as_codec


class Adapter(ABC):
    pieces: list[bytes]  # the bytes of each id; empty for a special token
    unknown_id: int | None = None
    cutting = Cutting()  # how the text is split into the words that are measured
    follows_split_rule = True  # if so, a text's tokens are those of its chunks, and no text is lost
    marking: Marking | None = None  # set if the pieces are marked text
    trained_with: Mapping[str, Any] = MappingProxyType({})  # the options of one of our vocabularies

    @cached_property
    def lengths(self) -> Ints:
        return np.array([len(piece) for piece in self.pieces], np.int64)

    @cached_property
    def is_segment(self) -> Flags:
        """For each id, whether it is learned: neither a single byte nor a special token."""
        return self.lengths > 1

    @cached_property
    def is_only_marks(self) -> Flags:
        """For each id, whether it stands for none of the text, like `⇧`."""
        if not self.marking:
            return np.zeros(len(self.pieces), np.bool_)
        return np.array([bool(piece) and not piece.strip(ALL_MARKS) for piece in self.pieces])

    @property
    def segments(self) -> int:
        return int(self.is_segment.sum())

    def label(self, token: int) -> str:
        """How a person should see a token."""
        return self._shown(self.pieces[token])

    def _shown(self, data: bytes) -> str:
        return drawn(data) if self.marking else visible(data)

    def segments_as_ours(self) -> list[bytes]:
        """The segments, written as one of our vocabularies would have them."""
        return [piece for piece in self.pieces if len(piece) > 1]

    @abstractmethod
    def encode(self, texts: Strings) -> tuple[Ids, Ints]:
        """The ids of the texts, end to end, and the bounds of each text's ids."""

    @abstractmethod
    def encode_chunks(self, chunks: Strings) -> tuple[Ids, Ints]:
        """Like `encode`, where each chunk is cut as it would be inside a text."""

    @abstractmethod
    def reachable(self, tokens: Ints) -> Flags:
        """For each of some segments, whether any text produces it."""

    def gives_back(self, text: bytes) -> bool:
        """Whether the tokenizer's own decoder restores a text. Its pieces alone may not."""
        return True

    def encode_one(self, text: bytes) -> list[int]:
        ids, _ = self.encode(Strings.of([text]))
        tokens: list[int] = ids.tolist()
        return tokens

    def cut(self, text: bytes) -> list[str]:
        """The label of each of a text's tokens."""
        return [self.label(token) for token in self.encode_one(text)]

    def readable(self, text: bytes) -> list[Piece]:
        """Like `cut`, where tokens that share a character are joined."""
        return readable_pieces(self.encode_one(text), self.pieces, self.label, self._shown)


class OwnAdapter(Adapter):
    def __init__(self, tokenizer: Tokenizer) -> None:
        codec = as_codec(tokenizer)
        self.tokenizer = tokenizer
        self.pieces = codec.vocabulary.pieces
        self.cutting = Cutting.of(codec.vocabulary)
        self.trained_with = codec.vocabulary.options
        self.marking = codec.vocabulary.marking
        self._entries = codec.vocabulary.entries
        self._encoder = codec.encoder

    def label(self, token: int) -> str:
        return self._entries[token].name or super().label(token)

    def encode(self, texts: Strings) -> tuple[Ids, Ints]:
        return self._encoder.encode(texts.data, texts.bounds[:-1], texts.bounds[1:])

    def encode_chunks(self, chunks: Strings) -> tuple[Ids, Ints]:
        return self._encoder.encode_chunks(chunks)

    def reachable(self, tokens: Ints) -> Flags:
        segments = Strings.of([self.pieces[token] for token in tokens.tolist()])
        ids, bounds = self._encoder.spell(segments)
        is_own_first_token: Flags = ids[bounds[:-1]] == tokens
        return is_own_first_token
