"""Fragments: the form in which every reader gives its documents.

A fragment is some bytes, and whether they end their document. So (b"one ", False), (b"two", True), (b"three", True)
is two documents. The type of the bytes can say more: see `Sequel`, `Documents` and `Conversation`.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from ..native.arrays import Ints
from ..vocabulary.chat import Conversation

Fragment: TypeAlias = tuple["bytes | bytearray", bool]
# This adds no text. After a long document, it lets a full batch go before the next document is read.
PAUSE: Fragment = (b"", False)


class Sequel(bytes):
    """A text that is split by itself, but belongs to the document before it, as a conversation's later turns do."""


class Documents(bytearray):
    """Many whole documents end to end, which pass as one fragment."""

    ends: Ints  # where each document ends

    def ending_at(self, ends: Ints) -> "Documents":
        """Return the documents that a kernel has written into this buffer, without the room that it did not use."""
        self.ends = ends
        used = ends[-1] if len(ends) else 0
        try:
            del self[used:]
        except BufferError:  # a profiler, as on every Dask worker, can keep the kernel's view of it alive
            return self.between(0, len(ends)) if len(ends) else self
        return self

    def between(self, first: int, stop: int) -> "Documents":
        """Return a copy of the documents `first` to `stop - 1`."""
        start = self.ends[first - 1] if first else 0
        some = Documents(memoryview(self)[start : self.ends[stop - 1]])
        some.ends = self.ends[first:stop] - start
        return some


def one_by_one(fragments: Iterable[Fragment]) -> Iterator[Fragment]:
    """Yield the same documents, with each `Documents` taken apart."""
    for data, is_last in fragments:
        if isinstance(data, Documents):
            text = bytes(data)
            for start, end in itertools.pairwise([0, *data.ends.tolist()]):
                yield text[start:end], True
        else:
            yield data, is_last


def texts_only(fragments: Iterable[Fragment]) -> Iterator[Fragment]:
    """Yield the same documents, with each conversation as the texts between its special tokens."""
    for data, is_last in fragments:
        if isinstance(data, Conversation):
            yield from _texts_of(data)
            del data  # it may be long
            yield PAUSE
        else:
            yield data, is_last


def _texts_of(conversation: Conversation) -> Iterator[Fragment]:
    for number, text in enumerate(conversation.texts()):
        yield (text if number == 0 else Sequel(text)), True
