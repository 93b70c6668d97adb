"""What would be read, from a quick look at each input."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..counting.counts_file import stored_size
from ..errors import Error
from ..reading.batches import one_by_one
from ..reading.documents import fragments
from ..reading.forms.word_counts import word_counts
from ..reading.input_file import InputFile, Span
from ..reading.listing import Listing
from ..reading.notes import Notes
from ..reading.options import Budget, ReadOptions
from ..reading.sources import Group, Inputs, find_groups, note_unmatched
from ..reading.streams import BLOCK

_MOST_FILES = 64  # of one input, spread evenly
_MOST_BYTES = 1 << 24  # of text from one input
_SECONDS = 4.0  # for all the inputs; each file that is opened still gives a document
_FIRST_BYTES = 300
_PIECE_COST = 16  # a record takes as long as this many bytes more
_OVERRUN = 16


@dataclass
class InputSummary:
    name: str
    weight: float | None
    files: int
    bytes_on_disk: int
    forms: list[str]
    fields: list[str]
    documents: int
    bytes: int
    is_estimate: bool  # whether the last two are scaled up from a part
    first_document: str  # its start
    warnings: list[str]
    errors: list[str]  # what would stop a command
    unread: list[str]  # keys such as ids, which draw no warning


@dataclass
class Inspection:
    inputs: list[InputSummary]
    skipped: dict[str, list[str]]
    warnings: list[str]


class _Look(NamedTuple):
    documents: float
    size: float
    is_whole: bool
    first: bytes


def inspect_inputs(inputs: Inputs, options: ReadOptions) -> Inspection:
    longest, listing = Budget.of(options).longest_record, Listing(options)
    groups = find_groups(inputs, options, listing)
    note_unmatched(listing, groups)
    summaries = [_summary(group, longest, _SECONDS / len(groups)) for group in groups]
    return Inspection(summaries, listing.skipped, listing.notes.messages())


def _summary(group: Group, longest: int, seconds: float) -> InputSummary:
    files, notes, errors = group.files, Notes(), []
    chosen = files[:: 1 + (len(files) - 1) // _MOST_FILES] if files else []
    total = sum(file.size or 0 for file in files)
    deadline, seen = time.monotonic() + seconds, 0
    looks: list[_Look] = []
    for file in chosen:
        if looks and time.monotonic() > deadline:
            break
        most = _MOST_BYTES if total <= _MOST_BYTES else max(2 * BLOCK, _MOST_BYTES // len(chosen))
        try:
            looks.append(_look(file, notes, longest, most))
            seen += file.size or 0
        except Error as error:
            errors.append(str(error))
    is_partial = len(looks) + len(errors) < len(files)
    scale = total / seen if seen and is_partial else 1
    documents, size = (
        round(scale * sum(look.documents for look in looks)),
        round(scale * sum(look.size for look in looks)),
    )
    return InputSummary(
        name=group.name,
        weight=float(group.share) if group.share else None,
        files=len(files),
        bytes_on_disk=total,
        forms=list(notes.forms),
        fields=list(notes.fields),
        documents=documents,
        bytes=size,
        is_estimate=is_partial or not all(look.is_whole for look in looks),
        first_document=next((look.first for look in looks if look.first), b"").decode("utf-8", "backslashreplace"),
        warnings=notes.messages(),
        errors=errors[:3],
        unread=[label.strip("'") for label in notes.labels()],
    )


def _look(file: InputFile, notes: Notes, longest: int, most: int) -> _Look:
    """Read up to `most` bytes of text, and scale what they hold by the share of the file that they took."""
    if file.form == "counts":
        notes.forms["counts"] = None
        total = stored_size(file)
        return _Look(total.documents, total.bytes, True, b"")
    documents, size, cost, length, first, share = 0, 0, 0, 0, b"", 0.0
    for data, is_last, times in _pieces(file, notes, longest):
        # Once the reader moves on, all that it read before is counted. In well compressed text that may take long.
        if cost > (most if notes.share_read != share else _OVERRUN * most):
            scale = 1 / share if file.size else 1
            return _Look(max(documents * scale, length > 0), size * scale, False, first)
        if not (documents or (first and file.form == "table")):
            first += data[: _FIRST_BYTES - len(first)]
        size, cost, share = size + times * len(data), cost + len(data) + _PIECE_COST, notes.share_read
        length += len(data) * (file.form != "table")
        if is_last:
            documents, length = documents + (length > 0), 0
    return _Look(documents, size, True, first)


def _pieces(file: InputFile, notes: Notes, longest: int) -> Iterator[tuple[bytes | bytearray, bool, int]]:
    """Fragments of documents, or words; each with how often it counts."""
    if file.form == "table":
        notes.forms["word counts"] = None
        return ((b" " + word, False, times) for word, times in word_counts(file, notes))
    return ((data, is_last, 1) for data, is_last in one_by_one(fragments(Span(file), notes, longest)))
