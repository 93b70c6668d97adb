"""Documents cut into passages, and packed into batches for the kernels.

A passage is about 16 KiB of one document: it starts at the first place, at or after a multiple of
that size, where the text can be split apart. A stretch is 16 passages. Both depend on the document
alone, never on buffers or threads, and so does all that is counted, sampled or held out by them.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from ..native.arrays import Bytes, Flags, Ints, as_text, return_buffers
from ..native.jit import kernel
from ..native.keys import hash_spans
from ..splitting.rules import LONGEST_COUNTED, SplitRule
from ..splitting.scanner import Scanner
from ..vocabulary.chat import Conversation

PASSAGE = 1 << 14
STRETCH = 16 * PASSAGE
BATCH = 1 << 20
LOOK_AHEAD = 3 * LONGEST_COUNTED  # a cut is less than two chunks past its mark, and must see what follows
NAME_BYTES = 256  # a stretch or a document is known by the end of its first passage; many files start alike
_MOST_DOCUMENTS = 1 << 14  # in a batch
Fragment: TypeAlias = tuple["bytes | bytearray", bool]  # part of a document, and whether it is the last part
_COLUMNS = "starts", "ends", "opens", "stretches", "chats", "names", "sequels"  # a batch's values for each passage
_PAUSE = b"", False  # after a long document: it lets the batch go before the next document is read


class Sequel(bytes):
    """A text that is split by itself, but belongs to the document before it."""


class Documents(bytearray):
    """Many whole documents end to end, which pass as one fragment."""

    ends: Ints

    def ending_at(self, ends: Ints) -> "Documents":
        """Those that a kernel has written into this space."""
        self.ends = ends
        try:
            del self[ends[-1] if len(ends) else 0 :]
        except BufferError:  # a profiler, as on every Dask worker, can keep the kernel's view of it alive
            return self.between(0, len(ends)) if len(ends) else self
        return self

    def between(self, first: int, stop: int) -> "Documents":
        """Documents first to stop - 1."""
        start = self.ends[first - 1] if first else 0
        some = Documents(memoryview(self)[start : self.ends[stop - 1]])
        some.ends = self.ends[first:stop] - start
        return some


def one_by_one(fragments: Iterable[Fragment]) -> Iterator[Fragment]:
    for data, is_last in fragments:
        if isinstance(data, Documents):
            text = bytes(data)
            yield from ((text[start:end], True) for start, end in itertools.pairwise([0, *data.ends.tolist()]))
        else:
            yield data, is_last


class Batch(NamedTuple):
    """Passage i is data[starts[i] : ends[i]]. No stretch is shared between two batches."""

    data: Bytes
    starts: Ints
    ends: Ints
    opens: Flags  # whether it is the first of its document
    stretches: Ints  # a number that the passages of one stretch share
    chats: Flags  # whether it is a whole rendered conversation
    names: Ints  # a hash that chooses its bit of the spread; 0 leaves that to its stretch's text
    sequels: Flags  # whether it starts a `Sequel`
    source: int = 0  # which of the corpus's sources all the passages are from

    @property
    def size(self) -> int:
        return int((self.ends - self.starts).sum())

    @property
    def text(self) -> bytes:
        """`data` as it was read, for searching."""
        return cast(bytes, self.data.base)

    def select(self, chosen: Flags) -> "Batch":
        columns: dict[str, Any] = {name: getattr(self, name)[chosen] for name in _COLUMNS}
        return self._replace(**columns)

    def texts(self) -> list[bytes]:
        """The passages, with neighbours from one text joined again."""
        apart = np.flatnonzero(self.opens[1:] | self.sequels[1:] | (self.starts[1:] != self.ends[:-1]))
        starts, ends = (np.append(self.starts[:1], self.starts[apart + 1]), np.append(self.ends[apart], self.ends[-1:]))
        return [self.data[start:end].tobytes() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


class _Layout(NamedTuple):
    """Where things stand in the text of a batch."""

    ends: list[int]  # of the texts that are complete
    sequels: list[int]  # the start of each
    chats: list[tuple[int, int]]  # the span of each


def batches(
    fragments: Iterable[Fragment], rule: SplitRule, offset: int = 0, markers: re.Pattern[bytes] | None = None
) -> Iterator[Batch]:
    """Batches of all the text. `offset` is how far into its document the first fragment starts.

    `markers` will become special tokens, so no passage ends inside one, nor inside a conversation.
    """
    parts: list[bytes | bytearray] = []
    ends, sequels, chats = layout = _Layout([], [], [])
    size, enough = 0, BATCH
    for data, is_last in _limited(fragments):
        if type(data) is Sequel:
            sequels.append(size)
        elif size >= enough or len(ends) >= _MOST_DOCUMENTS:
            text = b"".join(parts)
            if type(parts[-1]) is Conversation:
                parts[-1].clear()  # its reader still holds it, and it may be long
            return_buffers(size)
            batch, used = _cut(text, layout, offset, rule, markers)
            offset = used - ends[-1] if ends else offset + used
            parts, size = [text[used:]], size - used
            enough = max(BATCH, 2 * size)  # so that a chunk of many batches is scanned only a few times
            ends, sequels, chats = layout = _Layout([], [], [])
            yield batch
            del batch, text
        if type(data) is Conversation:
            chats.append((size, size + len(data)))
        parts.append(data)
        if isinstance(data, Documents):
            ends += (size + data.ends).tolist()
        elif is_last:
            ends.append(size + len(data))
        size += len(data)
    if size:
        yield _cut(b"".join(parts), layout, offset, rule, markers)[0]


def named_by_document(stream: Iterable[Batch]) -> Iterator[Batch]:
    """Give the passages of each document one name, so that a spread counts documents."""
    name = 0
    for batch in stream:
        firsts = np.flatnonzero(batch.opens)
        ends = batch.ends[firsts]
        names = np.append(name, hash_spans(batch.data, np.maximum(batch.starts[firsts], ends - NAME_BYTES), ends))
        name = names[-1]
        yield batch._replace(names=names[np.cumsum(batch.opens)] | 1)


def texts_only(fragments: Iterable[Fragment]) -> Iterator[Fragment]:
    """Each conversation as the texts between its special tokens."""
    for data, is_last in fragments:
        if isinstance(data, Conversation):
            yield from ((Sequel(text) if number else text, True) for number, text in enumerate(data.texts()))
            del data
            yield _PAUSE
        else:
            yield data, is_last


def _limited(fragments: Iterable[Fragment]) -> Iterator[Fragment]:
    """The same text in fragments no longer than a batch, but for those of conversations."""
    for data, is_last in fragments:
        if len(data) > BATCH and type(data) is bytes:
            for at in range(0, len(data), BATCH):
                yield data[at : at + BATCH], is_last and at + BATCH >= len(data)
        else:
            yield data, is_last
        if len(data) > BATCH and type(data) is Conversation:
            yield _PAUSE


def _cut(
    text: bytes, layout: _Layout, offset: int, rule: SplitRule, markers: re.Pattern[bytes] | None
) -> tuple[Batch, int]:
    """The complete documents, and the whole stretches of the open one; and how many bytes that is."""
    room = len(layout.ends) + len(text) // PASSAGE + 3
    bounds, places = np.zeros(room + 1, np.int64), np.empty(room, np.int64)
    data, spans = as_text(text), [match.span() for match in markers.finditer(text)] if markers else []
    uncut = np.array(sorted(spans + layout.chats), np.int64).reshape(-1, 2)
    found = _cut_passages(rule.scanner, data, np.array(layout.ends, np.int64), uncut, offset, bounds, places)
    starts, places = bounds[:found], places[:found]
    is_new = ~np.isin(starts, layout.sequels)
    stretches = np.cumsum(is_new & (places % STRETCH < PASSAGE), dtype=np.int64)
    chats = np.isin(starts, [start for start, _ in layout.chats])
    ends, opens = bounds[1 : found + 1], is_new & (places == 0)
    no_names = np.zeros(found, np.int64)
    return Batch(data, starts, ends, opens, stretches, chats, no_names, ~is_new), int(bounds[found])


@kernel
def _cut_passages(
    scanner: Scanner, data: Bytes, ends: Ints, uncut: Ints, offset: int, bounds: Ints, places: Ints
) -> int:
    """Fill in the bounds of each passage and its place in its document, and return how many there are.

    No passage ends within one of the spans `uncut`.
    """
    found, at, span = 0, 0, 0
    for document in range(len(ends) + 1):
        origin = at - offset if document == 0 else at
        if document < len(ends):
            end = stop = ends[document]
        else:
            end = len(data)
            stop = origin + (end - LOOK_AHEAD - origin) // STRETCH * STRETCH
        while at < stop:
            places[found] = at - origin
            target = origin + ((at - origin) // PASSAGE + 1) * PASSAGE
            while span < len(uncut) and uncut[span, 0] < min(max(at, target), end):  # the text starts anew after each
                at, span = max(at, min(uncut[span, 1], end)), span + 1
            if at < target:
                at = scanner.cut_after(data, at, target, min(uncut[span, 0], end) if span < len(uncut) else end)
            if document == len(ends) and not scanner.is_settled(data, at):
                break
            found += 1
            bounds[found] = at
    return found
