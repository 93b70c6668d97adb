"""What would be read, from a quick look at each input."""

import codecs
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..counting.counts_file import stored_size
from ..errors import Error
from ..reading.documents import fragments
from ..reading.forms.word_counts import word_counts
from ..reading.fragments import one_by_one
from ..reading.input_file import InputFile, Span
from ..reading.listing import Listing
from ..reading.notes import Notes
from ..reading.options import Budget, ReadOptions
from ..reading.sources import Group, Inputs, find_groups, note_unmatched
from ..reading.streams import BLOCK

_MOST_FILES = 64  # of one input, spread evenly
_MOST_BYTES = 1 << 24  # of text from one input
_SECONDS = 4.0  # for all the inputs; each file that is opened still gives a document
_FIRST_BYTES = 300  # shown of the first document
_MOST_ERRORS = 3  # shown for one input
_BYTES_PER_RECORD = 16  # a record takes as long to read as this many bytes more
_MOST_OVERRUN = 16  # how many times its allowance a file is read for, while the share read stands still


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
    is_estimate: bool  # whether `documents` and `bytes` are scaled up from a part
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
    """What one file holds, or is estimated to hold."""

    documents: float
    text_bytes: float
    is_whole: bool
    first_bytes: bytes


def inspect_inputs(inputs: Inputs, options: ReadOptions) -> Inspection:
    longest_record = Budget.of(options).longest_record
    listing = Listing(options)
    groups = find_groups(inputs, options, listing)
    note_unmatched(listing, groups)
    summaries = [_summary(group, longest_record, _SECONDS / len(groups)) for group in groups]
    return Inspection(summaries, listing.skipped, listing.notes.messages())


def _summary(group: Group, longest_record: int, seconds: float) -> InputSummary:
    files = group.files
    chosen = files[:: math.ceil(len(files) / _MOST_FILES)] if files else []
    bytes_on_disk = sum(file.size or 0 for file in files)
    allowance = _MOST_BYTES if bytes_on_disk <= _MOST_BYTES else max(2 * BLOCK, _MOST_BYTES // len(chosen))
    deadline = time.monotonic() + seconds

    notes = Notes()
    looks: list[_Look] = []
    errors = []
    bytes_looked_at = 0
    for file in chosen:
        if looks and time.monotonic() > deadline:
            break
        try:
            looks.append(_look(file, notes, longest_record, allowance))
            bytes_looked_at += file.size or 0
        except Error as error:
            errors.append(str(error))

    is_partial = len(looks) + len(errors) < len(files)
    scale = bytes_on_disk / bytes_looked_at if bytes_looked_at and is_partial else 1
    first_bytes = next((look.first_bytes for look in looks if look.first_bytes), b"")
    return InputSummary(
        name=group.name,
        weight=float(group.share) if group.share else None,
        files=len(files),
        bytes_on_disk=bytes_on_disk,
        forms=list(notes.forms),
        fields=list(notes.fields),
        documents=round(scale * sum(look.documents for look in looks)),
        bytes=round(scale * sum(look.text_bytes for look in looks)),
        is_estimate=is_partial or not all(look.is_whole for look in looks),
        first_document=_start_as_text(first_bytes),
        warnings=notes.messages(),
        errors=errors[:_MOST_ERRORS],
        unread=[label.strip("'") for label in notes.labels()],
    )


def _start_as_text(start: bytes) -> str:
    """Decode the start of a document. A character that was cut off at _FIRST_BYTES is left out."""
    decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
    return decoder.decode(start, final=len(start) < _FIRST_BYTES)


def _look(file: InputFile, notes: Notes, longest_record: int, allowance: int) -> _Look:
    """Read about `allowance` bytes of text, and scale what they hold by the share of the file that they took."""
    if file.form == "counts":
        notes.forms["counts"] = None
        stored = stored_size(file)
        return _Look(stored.documents, stored.bytes, is_whole=True, first_bytes=b"")
    is_word_list = file.form == "table"
    documents = 0
    text_bytes = 0
    work = 0
    is_in_document = False
    first_bytes = b""
    share_read = 0.0
    for data, ends_document, times in _fragments(file, notes, longest_record):
        # The estimate is best just as the reader moves on in the file, since all that it read before is then counted.
        # In well compressed text that may take long.
        has_moved_on = notes.share_read != share_read
        if work > (allowance if has_moved_on else _MOST_OVERRUN * allowance):
            scale = 1 / share_read if file.size else 1
            return _Look(
                max(documents * scale, is_in_document), text_bytes * scale, is_whole=False, first_bytes=first_bytes
            )

        has_first_document = documents or (is_word_list and first_bytes)
        if not has_first_document:
            first_bytes += data[: _FIRST_BYTES - len(first_bytes)]
        text_bytes += times * len(data)
        work += len(data) + _BYTES_PER_RECORD
        share_read = notes.share_read
        if data and not is_word_list:
            is_in_document = True
        if ends_document:
            documents += is_in_document
            is_in_document = False
    return _Look(documents, text_bytes, is_whole=True, first_bytes=first_bytes)


def _fragments(file: InputFile, notes: Notes, longest_record: int) -> Iterator[tuple[bytes | bytearray, bool, int]]:
    """Fragments of documents, or the words of a list. Each has whether it ends a document, and how often it counts."""
    if file.form == "table":
        notes.forms["word counts"] = None
        return ((b" " + word, False, times) for word, times in word_counts(file, notes))
    return ((data, is_last, 1) for data, is_last in one_by_one(fragments(Span(file), notes, longest_record)))
