"""Cutting documents apart at the user's --separator."""

from collections.abc import Iterable, Iterator

from ..native.arrays import as_text
from ..native.strings import find_all
from ..vocabulary.chat import Conversation
from .fragments import Fragment, one_by_one
from .input_file import Span
from .notes import Notes

_WORTH_A_KERNEL = 1 << 12  # bytes. In a shorter text, Python first looks whether there is any separator


def separated(documents: Iterator[Fragment], span: Span, notes: Notes) -> Iterator[Fragment]:
    """Return the documents of a span, cut at its file's separator if it has one. The separator is dropped."""
    separator = span.file.parsing.separator
    return documents if separator is None else _cut_at(separator, documents, span, notes)


def _cut_at(separator: bytes, documents: Iterable[Fragment], span: Span, notes: Notes) -> Iterator[Fragment]:
    carried = b""  # the end of the last fragment, which may begin a separator
    is_found = False
    for data, is_last in one_by_one(documents):
        if isinstance(data, Conversation):
            notes.add("--separator does not apply to the conversations in {files}", span.file.name)
            is_found = True  # one warning is enough
            yield data, is_last
            continue
        text = carried + data
        if len(text) < _WORTH_A_KERNEL and separator not in text:
            places = []
        else:
            places = find_all(as_text(text), separator).tolist()
        start = 0
        for place in places:
            yield text[start:place], True
            start = place + len(separator)
            is_found = True
        stop = len(text) if is_last else max(start, len(text) - len(separator) + 1)
        if text.find(separator[:1], stop) < 0:
            stop = len(text)  # mostly nothing has to be carried, and then the next block is not copied
        carried = text[stop:]
        yield text[start:stop], is_last
    if not is_found and span.is_whole_file:
        hint = " (if its lines end in CRLF, write \\r\\n)" if b"\n" in separator else ""
        notes.add(f"{{files}} never has the separator{hint}, so nothing in it is cut apart", span.file.name)
