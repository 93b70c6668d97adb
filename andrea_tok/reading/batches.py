"""Documents cut into passages, and packed into batches for the kernels.

A passage is about 16 KiB of one document: it starts at the first place, at or after a multiple of
that size, where the text can be split apart. A stretch is 16 passages. Both depend on the document
alone, never on buffers or threads, and so does all that is counted, sampled or held out by them.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from ..native.arrays import Bytes, Flags, Ints, as_text, return_buffers
from ..native.jit import kernel
from ..native.keys import hash_spans
from ..splitting.rules import LONGEST_COUNTED, SplitRule
from ..splitting.scanner import Scanner
from ..vocabulary.chat import Conversation
from .fragments import PAUSE, Documents, Fragment, Sequel

PASSAGE = 1 << 14  # bytes, like the next four
STRETCH = 16 * PASSAGE
BATCH = 1 << 20
LOOK_AHEAD = 3 * LONGEST_COUNTED  # a cut is less than two chunks past its mark, and must see what follows
HASHED_BYTES = 256  # a stretch or a document is hashed by the end of its first passage, since many files start alike
_MOST_DOCUMENTS = 1 << 14  # in a batch
_SPARE_PASSAGES = 3  # room for the partial passages at a batch's two ends
_COLUMNS = (
    "starts",
    "ends",
    "opens",
    "stretches",
    "chats",
    "document_hashes",
    "sequels",
)  # a batch's values for each passage


class Batch(NamedTuple):
    """Some passages of text. Passage i is data[starts[i] : ends[i]]. No stretch is shared between two batches."""

    data: Bytes
    starts: Ints
    ends: Ints
    opens: Flags  # whether it is the first of its document
    stretches: Ints  # a number that the passages of one stretch share
    chats: Flags  # whether it is a whole rendered conversation
    document_hashes: Ints  # what the counter knows its document by; with 0, the counter hashes its stretch
    sequels: Flags  # whether it starts a `Sequel`
    source: int = 0  # which of the corpus's sources all the passages are from

    @property
    def size(self) -> int:
        """The bytes in all the passages."""
        return int((self.ends - self.starts).sum())

    @property
    def text(self) -> bytes:
        """`data` as it was read, for searching."""
        return cast(bytes, self.data.base)

    def select(self, chosen: Flags) -> "Batch":
        """Return a batch of only the chosen passages."""
        columns: dict[str, Any] = {name: getattr(self, name)[chosen] for name in _COLUMNS}
        return self._replace(**columns)

    def texts(self) -> list[bytes]:
        """Return the passages, with neighbours from one text joined again."""
        follows_gap = self.starts[1:] != self.ends[:-1]
        lasts = np.flatnonzero(self.opens[1:] | self.sequels[1:] | follows_gap)  # of each text but the final one
        starts = np.append(self.starts[:1], self.starts[lasts + 1])
        ends = np.append(self.ends[lasts], self.ends[-1:])
        return [self.data[start:end].tobytes() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


class _Layout:
    """Where things stand in the text that is gathered for a batch."""

    def __init__(self, offset: int) -> None:
        self.offset = offset  # how far into its document the text starts
        self.ends: list[int] = []  # of the documents and sequels that are complete
        self.sequel_starts: list[int] = []
        self.chat_spans: list[tuple[int, int]] = []

    def after(self, used: int) -> "_Layout":
        """Return the layout of what is left once a batch has taken `used` bytes: part of an unfinished document."""
        document_start = self.ends[-1] if self.ends else -self.offset
        return _Layout(offset=used - document_start)


def batches(
    fragments: Iterable[Fragment], rule: SplitRule, offset: int = 0, markers: re.Pattern[bytes] | None = None
) -> Iterator[Batch]:
    """Yield all the text in batches. `offset` is how far into its document the first fragment starts.

    `markers` will become special tokens, so no passage ends inside one, nor inside a conversation.
    """
    parts: list[bytes | bytearray] = []
    layout = _Layout(offset)
    size = 0  # of the parts
    full_size = BATCH
    for data, is_last in _no_longer_than_a_batch(fragments):
        if type(data) is Sequel:  # it stays in the batch of its document
            layout.sequel_starts.append(size)
        elif size >= full_size or len(layout.ends) >= _MOST_DOCUMENTS:
            text = b"".join(parts)
            if type(parts[-1]) is Conversation:
                parts[-1].clear()  # its reader still holds it, and it may be long
            return_buffers(size)
            batch, used = _cut_batch(text, layout, rule, markers)
            parts = [text[used:]]
            layout = layout.after(used)
            size -= used
            full_size = max(BATCH, 2 * size)  # so that a chunk of many batches is scanned only a few times
            yield batch
            del batch, text
        if type(data) is Conversation:
            layout.chat_spans.append((size, size + len(data)))
        parts.append(data)
        if isinstance(data, Documents):
            layout.ends += (size + data.ends).tolist()
        elif is_last:
            layout.ends.append(size + len(data))
        size += len(data)
    if size:
        batch, _ = _cut_batch(b"".join(parts), layout, rule, markers)
        yield batch


def with_document_hashes(stream: Iterable[Batch]) -> Iterator[Batch]:
    """Set each passage's `names` to a hash of its document, so that the counter tells documents apart."""
    open_hash = 0  # of the document that the last batch ended in
    for batch in stream:
        first_passages = np.flatnonzero(batch.opens)
        ends = batch.ends[first_passages]
        starts = np.maximum(batch.starts[first_passages], ends - HASHED_BYTES)
        hashes = np.append(open_hash, hash_spans(batch.data, starts, ends))
        open_hash = hashes[-1]
        documents = np.cumsum(batch.opens)
        yield batch._replace(document_hashes=hashes[documents] | 1)  # never 0, which stands for no hash


def _no_longer_than_a_batch(fragments: Iterable[Fragment]) -> Iterator[Fragment]:
    """Yield the same text, with long fragments of plain bytes cut up. A long conversation stays whole."""
    for data, is_last in fragments:
        if len(data) > BATCH and type(data) is bytes:
            for at in range(0, len(data), BATCH):
                yield data[at : at + BATCH], is_last and at + BATCH >= len(data)
        else:
            yield data, is_last
        if len(data) > BATCH and type(data) is Conversation:
            yield PAUSE


def _cut_batch(text: bytes, layout: _Layout, rule: SplitRule, markers: re.Pattern[bytes] | None) -> tuple[Batch, int]:
    """Return a batch of the complete documents and the whole stretches of the last one, and the bytes that it takes."""
    data = as_text(text)
    marker_spans = [match.span() for match in markers.finditer(text)] if markers else []
    uncut = np.array(sorted(marker_spans + layout.chat_spans), np.int64).reshape(-1, 2)
    most_passages = len(layout.ends) + len(text) // PASSAGE + _SPARE_PASSAGES
    bounds = np.zeros(most_passages + 1, np.int64)
    offsets = np.empty(most_passages, np.int64)
    count = _cut_passages(rule.scanner, data, np.array(layout.ends, np.int64), uncut, layout.offset, bounds, offsets)

    starts = bounds[:count]
    offsets = offsets[:count]
    is_sequel = np.isin(starts, layout.sequel_starts)
    opens_stretch = ~is_sequel & (offsets % STRETCH < PASSAGE)
    batch = Batch(
        data=data,
        starts=starts,
        ends=bounds[1 : count + 1],
        opens=~is_sequel & (offsets == 0),
        stretches=np.cumsum(opens_stretch, dtype=np.int64),
        chats=np.isin(starts, [start for start, _ in layout.chat_spans]),
        document_hashes=np.zeros(count, np.int64),
        sequels=is_sequel,
    )
    return batch, int(bounds[count])


@kernel
def _cut_passages(
    scanner: Scanner, data: Bytes, ends: Ints, uncut: Ints, first_offset: int, bounds: Ints, offsets: Ints
) -> int:
    """Fill in the bounds of each passage and its offset in its document, and return how many there are.

    `ends` are those of the complete documents. No passage ends within a row (start, end) of `uncut`.
    """
    count = 0
    at = 0
    span = 0  # the next row of `uncut`
    for document in range(len(ends) + 1):
        origin = at - first_offset if document == 0 else at
        if document < len(ends):
            end = ends[document]
            stop = end
        else:  # the unfinished document gives only whole stretches
            end = len(data)
            stop = origin + (end - LOOK_AHEAD - origin) // STRETCH * STRETCH
        while at < stop:
            offsets[count] = at - origin
            target = origin + ((at - origin) // PASSAGE + 1) * PASSAGE
            while span < len(uncut) and uncut[span, 0] < min(max(at, target), end):
                at = max(at, min(uncut[span, 1], end))  # splitting starts anew after the span
                span += 1
            if at < target:
                text_end = min(uncut[span, 0], end) if span < len(uncut) else end
                at = scanner.cut_after(data, at, target, text_end)
            if document == len(ends) and not scanner.is_settled(data, at):
                break
            count += 1
            bounds[count] = at
    return count
