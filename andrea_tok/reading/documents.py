"""The documents of any file: its first bytes and its name choose the reader."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from ..errors import Error
from ..vocabulary.chat import ChatFormat
from .forms import archive
from .forms.arrow import read_arrow, read_parquet
from .forms.delimited import read_delimited
from .forms.json_records import first_record, is_json_lines, read_json
from .forms.memory import read_items
from .forms.plain import read_plain
from .fragments import Fragment
from .input_file import COUNTED, InputFile, Span
from .notes import Notes
from .records import Records
from .separators import separated
from .streams import Stream, blocks, is_lfs_pointer, opened

_SIGNATURES = {  # the first bytes of the forms that are known whatever their name
    "parquet": re.compile(rb"PAR1\x15"),
    "arrow": re.compile(rb"ARROW1\0\0|\xff{4}..[\0-\x0f]\0\x10\0\0\0", re.DOTALL),
    "tar": re.compile(rb".{257}ustar[\0 ]", re.DOTALL),
}
_REFUSED = {  # the first bytes of what cannot be read, by what to tell the user
    "a zip archive or an office document: unpack it, or convert it to text first": re.compile(rb"PK\x03\x04"),
    "an archive: unpack it, and give the folder": re.compile(rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07"),
    "a document to convert to text first": re.compile(rb"%PDF-\d|\xd0\xcf\x11\xe0\xa1\xb1|\{\\rtf1"),
    "an image": re.compile(rb"\x89PNG\r\n|\xff\xd8\xff[\xe0\xe1\xdb]|GIF8[79]a"),
    "a database: export its text first": re.compile(rb"SQLite format 3\0"),
    "compressed with LZ4: decompress it first": re.compile(rb"\x04\x22\x4d\x18"),
}
_SHOWN_NAMES = {"text": "plain text", "csv": "CSV or TSV", "parquet": "Parquet", "arrow": "Arrow", "tar": "tar"}
_LFS_POINTER = "skipped {files}: it is a Git LFS pointer, whose data was never fetched. Run `git lfs pull`"
_BRACE_WITHIN = 8  # bytes: JSON Lines has its first brace this early, after any BOM and blanks


def form_of(file: InputFile, head: bytes) -> str:
    """Return the form that a file's first bytes show, or else the one that its name does."""
    if _SIGNATURES["tar"].match(head):  # --input-format is then for its members
        return "tar"
    if file.parsing.input_format:
        return file.form
    for form, signature in _SIGNATURES.items():
        if signature.match(head):
            return form
    for what, signature in _REFUSED.items():
        if signature.match(head):
            raise Error(f"{file.name} is {what}. To take its bytes as they are, set --input-format text")
    if file.form == "text" and file.parsing.fields and isinstance(first_record(head), dict):
        return "jsonl"
    return file.form


def fragments(span: Span, notes: Notes, longest: int, chat: ChatFormat | None = None) -> Iterator[Fragment]:
    """Yield the documents of a span, the long ones in parts. No record may be over `longest` bytes.

    With a chat format, each conversation is rendered in it.
    """
    new_records = partial(Records, notes=notes, longest=longest, chat=chat)
    if span.file.form == "memory":
        notes.forms["memory"] = None
        yield from separated(read_items(new_records(span)), span, notes)
        return
    byte_span = Span(span.file) if span.file.form == "parquet" else span  # a span of Parquet counts row groups
    with opened(byte_span, notes) as stream:
        yield from _read(stream, span, notes, new_records)


def _read(stream: Stream, span: Span, notes: Notes, new_records: Callable[[Span], Records]) -> Iterator[Fragment]:
    """Yield the documents of an open span, or of a member of an archive."""
    file = span.file
    if not span.is_whole_file:
        form = file.form  # it was settled when the file was cut
    elif is_lfs_pointer(stream.head):
        notes.add(_LFS_POINTER, file.name)
        return
    else:
        form = form_of(file, stream.head)
    if form in _SHOWN_NAMES:
        notes.forms[_SHOWN_NAMES[form]] = None
    if form == "tar":
        for member_stream, member in archive.members(stream, file, notes):
            yield from _read(member_stream, Span(member), notes, new_records)
    else:
        note_unused_flags(file, form, notes)
        yield from separated(_reader_for(form, stream, new_records(span)), span, notes)


def _reader_for(form: str, stream: Stream, records: Records) -> Iterator[Fragment]:
    """Return the documents of a stream, from the reader of its form."""
    file = records.file
    notes = records.notes
    if form == "parquet":
        return read_parquet(stream, records)
    if form == "arrow":
        return read_arrow(stream, records)
    if form == "table":
        raise Error(f"{file.name} is in an archive, from which word counts cannot be read: unpack it")
    is_start = records.span.start == 0
    text = blocks(stream, file, notes, is_start)
    if form == "text":
        if is_start and not file.parsing.input_format and _looks_like_json_lines(stream.head):
            notes.add("{files} looks like JSON Lines, but is read as plain text: set --input-format jsonl", file.name)
        return read_plain(text, file, notes)
    if form == "csv":
        return read_delimited(text, records)
    return read_json(text, records)


def _looks_like_json_lines(head: bytes) -> bool:
    if b"{" not in head[:_BRACE_WITHIN]:
        return False
    first_line, _, _ = head.partition(b"\n")
    return bool(first_record(first_line)) and is_json_lines(head)


def note_unused_flags(file: InputFile, form: str, notes: Notes) -> None:
    """Note each flag that was given, and that means nothing for a file of this form."""
    parsing = file.parsing
    for flag, is_given, unused_by in (
        ("--field", parsing.fields, ("text", "counts")),
        ("--skip-bad-records", parsing.skip_bad_records, ("text", "counts")),
        ("--encoding", parsing.encoding, ("parquet", "arrow", "counts")),
        ("--separator", parsing.separator, COUNTED),
        ("--input-format", parsing.input_format, ("counts",)),
    ):
        if is_given and form in unused_by:
            shown_name = _SHOWN_NAMES.get(form, form)
            advice = ": for records, set --input-format" if form == "text" else ""
            notes.add(f"{flag} does not apply to {{files}}, which is read as {shown_name}{advice}", file.name)
