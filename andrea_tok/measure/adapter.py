"""What the measures need from a tokenizer, ours or another."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from ..native.arrays import Flags, Ids, Ints
from ..native.strings import Strings
from ..reading.units import Cutting
from ..splitting.marking import ALL_MARKS, Marking
from ..text.unicode import visible
from ..tokenizer import Tokenizer, as_codec


class Adapter(ABC):
    pieces: list[bytes]  # the text of each id; none for a special token
    unknown_id: int | None = None
    cutting = Cutting()  # of the text into the words that are measured
    follows_split_rule = True  # if so, its tokens for a text are those of the text's chunks, and it loses nothing
    marking: Marking | None = None  # with one, its pieces are marked text
    trained_with: Mapping[str, Any] = MappingProxyType({})  # the options of one of our vocabularies

    @cached_property
    def lengths(self) -> Ints:
        return np.array([len(piece) for piece in self.pieces], np.int64)

    @cached_property
    def is_only_marks(self) -> Flags:
        """For each id, whether it stands for none of the text, like `⇧`."""
        return np.array([bool(self.marking and piece and not piece.strip(ALL_MARKS)) for piece in self.pieces])

    @property
    def segments(self) -> int:
        return int((self.lengths > 1).sum())

    def label(self, token: int) -> str:
        """How a person should see a token."""
        return visible(self.pieces[token])

    def segments_as_ours(self) -> list[bytes]:
        """The segments, spelt as one of our vocabularies would have them."""
        return [piece for piece in self.pieces if len(piece) > 1]

    @abstractmethod
    def encode(self, texts: Strings) -> tuple[Ids, Ints]:
        """The ids of the texts, end to end, and the bounds of each one's ids."""

    @abstractmethod
    def encode_chunks(self, chunks: Strings) -> tuple[Ids, Ints]:
        """The same for chunks, each as it would be cut inside a text."""

    @abstractmethod
    def reachable(self, tokens: Ints) -> Flags:
        """For some segments, whether any text produces each."""

    def gives_back(self, text: bytes) -> bool:
        """Whether its own decoder restores a text, where its pieces alone may not."""
        return True

    def cut(self, text: bytes) -> list[str]:
        return [self.label(token) for token in self.encode(Strings.of([text]))[0].tolist()]


class OwnAdapter(Adapter):
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        codec = as_codec(tokenizer)
        self.pieces, self.cutting, self._encoder = codec.vocabulary.pieces, Cutting.of(codec.vocabulary), codec.encoder
        self.trained_with = codec.vocabulary.options
        self.marking = codec.vocabulary.marking
        self._vocabulary = codec.vocabulary

    def label(self, token: int) -> str:
        return self._vocabulary.entries[token].name or self._vocabulary.shown(self.pieces[token])

    def encode(self, texts: Strings) -> tuple[Ids, Ints]:
        return self._encoder.encode(texts.data, texts.bounds[:-1], texts.bounds[1:])

    def encode_chunks(self, chunks: Strings) -> tuple[Ids, Ints]:
        return self._encoder.encode_chunks(chunks)

    def reachable(self, tokens: Ints) -> Flags:
        ids, bounds = self._encoder.spell(Strings.of([self.pieces[token] for token in tokens.tolist()]))
        found: Flags = ids[bounds[:-1]] == tokens
        return found
