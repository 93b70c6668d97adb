"""The documents of any file: its first bytes and its name choose the reader."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ..errors import Error
from ..native.arrays import as_text
from ..native.strings import find_all
from ..vocabulary.chat import ChatFormat, Conversation
from .batches import Fragment, one_by_one
from .forms import archive
from .forms.arrow import read_arrow, read_parquet
from .forms.delimited import read_delimited
from .forms.json_records import first_record, is_json_lines, read_json
from .forms.memory import read_items
from .forms.plain import read_plain
from .input_file import COUNTED, InputFile, Span
from .notes import Notes
from .records import Records
from .streams import Stream, blocks, is_lfs_pointer, opened

_SIGNS = {  # of what is not plain text, whatever its name
    "parquet": re.compile(rb"PAR1\x15"),
    "arrow": re.compile(rb"ARROW1\0\0|\xff{4}..[\0-\x0f]\0\x10\0\0\0", re.DOTALL),
    "tar": re.compile(rb".{257}ustar[\0 ]", re.DOTALL),
}
_REFUSED = {
    "a zip archive or an office document: unpack it, or convert it to text first": re.compile(rb"PK\x03\x04"),
    "an archive: unpack it, and give the folder": re.compile(rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07"),
    "a document to convert to text first": re.compile(rb"%PDF-\d|\xd0\xcf\x11\xe0\xa1\xb1|\{\\rtf1"),
    "an image": re.compile(rb"\x89PNG\r\n|\xff\xd8\xff[\xe0\xe1\xdb]|GIF8[79]a"),
    "a database: export its text first": re.compile(rb"SQLite format 3\0"),
    "compressed with LZ4: decompress it first": re.compile(rb"\x04\x22\x4d\x18"),
}
_WORTH_A_KERNEL = 1 << 12  # bytes
_NAMES = {"text": "plain text", "csv": "CSV or TSV", "parquet": "Parquet", "arrow": "Arrow", "tar": "tar"}


def form_of(file: InputFile, head: bytes) -> str:
    """The form that a file's first bytes show, or else the one that its name does."""
    if _SIGNS["tar"].match(head):  # --input-format is then for its members
        return "tar"
    if file.parsing.input_format:
        return file.form
    if form := next((form for form, sign in _SIGNS.items() if sign.match(head)), None):
        return form
    for what, sign in _REFUSED.items():
        if sign.match(head):
            raise Error(f"{file.name} is {what}. To take its bytes as they are, set --input-format text")
    if file.form == "text" and file.parsing.fields and isinstance(first_record(head), dict):
        return "jsonl"
    return file.form


def fragments(span: Span, notes: Notes, longest: int, chat: ChatFormat | None = None) -> Iterator[Fragment]:
    """The documents of a span, the long ones in parts. No record may be over `longest` bytes.

    With a chat format, each conversation is rendered in it.
    """
    new_records = partial(Records, notes=notes, longest=longest, chat=chat)
    if span.file.form == "memory":
        notes.forms["memory"] = None
        yield from _separated(read_items(new_records(span)), span, notes)
        return
    is_range = span != Span(span.file)  # its form was settled when it was cut
    with opened(Span(span.file) if span.file.form == "parquet" else span, notes) as stream:
        yield from _read(stream, span, span.file.form if is_range else None, notes, new_records)


def _read(
    stream: Stream, span: Span, form: str | None, notes: Notes, new_records: Callable[[Span], Records]
) -> Iterator[Fragment]:
    file = span.file
    if not form and is_lfs_pointer(stream.head):
        notes.add(
            "skipped {files}: it is a Git LFS pointer, whose data was never fetched. Run `git lfs pull`", file.name
        )
        return
    form = form or form_of(file, stream.head)
    if form in _NAMES:
        notes.forms[_NAMES[form]] = None
    if form == "tar":
        for inner, member in archive.members(stream, file, notes):
            yield from _read(inner, Span(member), None, notes, new_records)
        return
    note_unused_flags(file, form, notes)
    records = new_records(span)
    text = blocks(stream, file, notes, not span.start)
    if form == "text":
        if not span.start and not file.parsing.input_format and _is_json_lines(stream.head):
            notes.add("{files} looks like JSON Lines, but is read as plain text: set --input-format jsonl", file.name)
        documents = read_plain(text, file, notes)
    elif form == "csv":
        documents = read_delimited(text, records)
    elif form == "parquet":
        documents = read_parquet(stream, records)
    elif form == "arrow":
        documents = read_arrow(stream, records)
    elif form == "table":
        raise Error(f"{file.name} is in an archive, from which word counts cannot be read: unpack it")
    else:
        documents = read_json(text, records)
    yield from _separated(documents, span, notes)


def _is_json_lines(head: bytes) -> bool:
    return b"{" in head[:8] and bool(first_record(head.partition(b"\n")[0])) and is_json_lines(head)


def note_unused_flags(file: InputFile, form: str, notes: Notes) -> None:
    parsing = file.parsing
    for flag, is_given, forms in (
        ("--field", parsing.fields, ("text", "counts")),
        ("--skip-bad-records", parsing.skip_bad_records, ("text", "counts")),
        ("--encoding", parsing.encoding, ("parquet", "arrow", "counts")),
        ("--separator", parsing.separator, COUNTED),
        ("--input-format", parsing.input_format, ("counts",)),
    ):
        if is_given and form in forms:
            advice = ": for records, set --input-format" if form == "text" else ""
            notes.add(
                f"{flag} does not apply to {{files}}, which is read as {_NAMES.get(form, form)}{advice}", file.name
            )


def _separated(documents: Iterator[Fragment], span: Span, notes: Notes) -> Iterator[Fragment]:
    separator = span.file.parsing.separator
    return documents if separator is None else _cut_at(separator, documents, span, notes)


def _cut_at(separator: bytes, documents: Iterable[Fragment], span: Span, notes: Notes) -> Iterator[Fragment]:
    """Documents cut at a separator, which is dropped."""
    held, is_found = b"", False  # the end of a fragment, which may begin a separator
    for data, is_last in one_by_one(documents):
        if isinstance(data, Conversation):
            notes.add("--separator does not apply to the conversations in {files}", span.file.name)
            is_found = True
            yield data, is_last
            continue
        text, at = held + data, 0
        if len(text) < _WORTH_A_KERNEL and separator not in text:
            places = []
        else:
            places = find_all(as_text(text), separator).tolist()
        for place in places:
            yield text[at:place], True
            at, is_found = place + len(separator), True
        stop = len(text) if is_last else max(at, len(text) - len(separator) + 1)
        if text.find(separator[:1], stop) < 0:
            stop = len(text)  # as it mostly is, and then the next block need not be copied
        held = text[stop:]
        yield text[at:stop], is_last
    if not is_found and span == Span(span.file):
        hint = " (if its lines end in CRLF, write \\r\\n)" if b"\n" in separator else ""
        notes.add(f"{{files}} never has the separator{hint}, so nothing in it is cut apart", span.file.name)
