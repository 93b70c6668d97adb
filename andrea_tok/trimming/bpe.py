"""Trimming the tokenizer.json of a byte-level BPE."""

import copy
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..native.arrays import Flags

_NO_MERGE = 1 << 62  # above every rank
_ID_IN_PAIR = 1  # a post-processor gives its "cls" and "sep" as [name, id]


class Bpe:
    """A parsed tokenizer.json whose model is a byte-level BPE."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        self._vocab: dict[str, int] = document["model"]["vocab"]
        added_ids = {added["content"]: added["id"] for added in document["added_tokens"]}
        self.ids = self._vocab | added_ids
        self._names = {token: name for name, token in self._vocab.items()}
        self._merges = [_as_pair(merge) for merge in document["model"]["merges"]]
        self._ranks = {pair: rank for rank, pair in enumerate(self._merges)}
        self.size = 1 + max(self.ids.values())

    def required(self) -> Flags:
        """Flag the bytes, the added tokens, and any others that the file names."""
        is_required = np.zeros(self.size, np.bool_)
        is_required[[token for name, token in self._vocab.items() if len(name) == 1]] = True
        is_required[[holder[key] for holder, key in _places_of_ids(self._document)]] = True
        unknown = self._document["model"].get("unk_token")
        if unknown in self._vocab:
            is_required[self._vocab[unknown]] = True
        return is_required

    def steps(self, token: int) -> list[int]:
        """List the ids that merging forms on its way to a token. It takes the same steps inside any text."""
        parts = list(self._names.get(token, ""))
        formed = []
        while len(parts) > 1:
            ranks = [self._ranks.get(pair, _NO_MERGE) for pair in itertools.pairwise(parts)]
            if min(ranks) == _NO_MERGE:
                return []  # the token is only ever a whole word, or was added
            at = ranks.index(min(ranks))
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
            formed.append(self._vocab[parts[at]])
        return formed[:-1]

    def trimmed(self, new_ids: Mapping[int, int]) -> dict[str, Any]:
        """Give the document with just these entries, and the merges among them in their old order."""
        vocab = {name: new_ids[token] for name, token in self._vocab.items() if token in new_ids}
        merges = [
            merge
            for merge, (left, right) in zip(self._document["model"]["merges"], self._merges, strict=True)
            if left in vocab and right in vocab and left + right in vocab
        ]
        model = {**self._document["model"], "vocab": vocab, "merges": merges}
        document = {key: model if key == "model" else copy.deepcopy(value) for key, value in self._document.items()}
        for holder, key in _places_of_ids(document):
            holder[key] = new_ids[holder[key]]
        return document


def _as_pair(merge: str | list[str]) -> tuple[str, ...]:
    """Read a merge, which a file may give as "a b" or as ["a", "b"]."""
    return tuple(merge.split(" ") if isinstance(merge, str) else merge)


def _places_of_ids(document: dict[str, Any]) -> Iterator[tuple[Any, str | int]]:
    """Yield where each id outside the model stands: a list or a dictionary, and the index or the key in it."""
    for added in document["added_tokens"]:
        yield added, "id"
    if document.get("padding"):
        yield document["padding"], "pad_id"
    processors = [document["post_processor"]] if document.get("post_processor") else []
    while processors:
        processor = processors.pop()
        processors += processor.get("processors", [])
        for role in ("cls", "sep"):
            if role in processor:
                yield processor[role], _ID_IN_PAIR
        for special in processor.get("special_tokens", {}).values():
            for index in range(len(special["ids"])):
                yield special["ids"], index
