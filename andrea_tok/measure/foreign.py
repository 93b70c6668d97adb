"""What other tools' tokenizers have in common: they take `str`, and may have a split rule of their own."""

import itertools
import re
from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags, Ids, Ints, running_total
from ..native.strings import Strings
from .adapter import Adapter
from .reachability import search

_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # as `as_str` writes one


class TokensWithSpans(NamedTuple):
    ids: Ids  # of all the texts, end to end
    bounds: Ints  # of each text's ids
    spans: Ints  # for each token, the characters of its own text at which it starts and stops


class ForeignAdapter(Adapter):
    follows_split_rule = False
    names: list[str]  # what the tool calls each id

    @abstractmethod
    def encode_with_spans(self, texts: list[str]) -> TokensWithSpans:
        """Like `encode`, with the place of each token in its text."""

    @cached_property
    def spellings(self) -> Strings:
        """The text that each id gives back. A special token gives its name, and the unknown token nothing."""
        texts = [piece or name.encode() for piece, name in zip(self.pieces, self.names, strict=True)]
        return Strings.of([b"" if token == self.unknown_id else text for token, text in enumerate(texts)])

    def encode_chunks(self, chunks: Strings) -> tuple[Ids, Ints]:
        """Many tokenizers mark the start of a text, so each chunk is encoded after one other character."""
        if self.follows_split_rule:
            return self.encode(chunks)
        texts = [_character_before(text) + text for text in map(as_str, chunks.tolist())]
        tokens = self.encode_with_spans(texts)
        stops = tokens.spans[:, 1]
        is_in_chunk = stops > 1
        return tokens.ids[is_in_chunk], running_total(is_in_chunk.astype(np.int64))[tokens.bounds]

    def reachable(self, tokens: Ints) -> Flags:
        return search(self.encode, self.pieces, tokens)


def _character_before(chunk: str) -> str:
    """A character that the chunk could follow in a text, and that is unlikely to share a token with it."""
    if chunk[0].isalnum():
        return "\n"
    return "." if chunk[0] == " " else "a"


def as_str(data: bytes) -> str:
    """Each stray byte becomes one surrogate, so that places in the text can be traced back."""
    return data.decode("utf-8", "surrogateescape")


def without_stray_bytes(text: str) -> str:
    """The other tools take only valid Unicode, so each stray byte becomes a replacement character."""
    return _STRAY_BYTE.sub("\ufffd", text)


def end_to_end(ids_of_each: list[list[int]]) -> tuple[Ids, Ints]:
    """The ids of several texts as one array, and the bounds of each text's ids."""
    ids = np.fromiter(itertools.chain.from_iterable(ids_of_each), np.uint32)
    lengths = np.fromiter(map(len, ids_of_each), np.int64)
    return ids, running_total(lengths)
