"""The documents in plain text, JSON Lines and Parquet."""

import json
from collections.abc import Iterator
from typing import Any

from ..errors import Error, require, warn
from ..text.unicode import utf8
from .batches import Fragment
from .blocks import BLOCK, Span, blocks, cut_at, lines
from .listing import InputFile

DEFAULT_FIELD = "text"
_MESSAGE_KEYS = ("content", "value", "text")  # of OpenAI messages, ShareGPT turns and content parts


def fragments(span: Span, longest_line: int) -> Iterator[Fragment]:
    """The documents of a span, the long ones in parts."""
    if span.file.form == "jsonl":
        return _json_lines(span, longest_line)
    if span.file.form == "parquet":
        return _parquet(span)
    return _plain(span)


def _plain(span: Span) -> Iterator[Fragment]:
    separator = span.file.parsing.separator
    if separator is None:
        for block in blocks(span):
            yield block, False
        yield b"", True
        return
    documents = 0
    for fragment in cut_at(separator, blocks(span)):
        documents += fragment[1]
        yield fragment
    if documents == 1 and span == Span(span.file):
        hint = " (if its lines end in CRLF, write \\r\\n)" if b"\n" in separator else ""
        message = f"{span.file.name} never has the separator{hint}, so it is one document"
        warn(message)


def _json_lines(span: Span, longest: int) -> Iterator[Fragment]:
    field = span.file.parsing.field or DEFAULT_FIELD
    parse = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(lines(span, longest), 1):
        try:
            try:
                decoded, stray = line.decode(), False
            except UnicodeDecodeError:
                decoded, stray = line.decode("utf-8", "surrogateescape"), True
            if not decoded or decoded.isspace():
                continue
            record = parse(decoded)
            if not isinstance(record, dict):
                raise Error("it is not a JSON object, and JSON Lines has one on each line")
            if field not in record:
                raise _missing(field, list(record))
            text = _text(record[field], field)
            document = text.encode("utf-8", "surrogateescape" if stray else "surrogatepass")
        except (ValueError, RecursionError) as error:
            problem = str(error)
            if isinstance(error, json.JSONDecodeError):
                problem = f"it is not valid JSON ({error.msg}: column {error.colno})"
                problem += "; if the file is UTF-16, set --encoding utf-16" if b"\0" in line else ""
                problem += "; JSON Lines has one object a line, in no list" if line.startswith(b"[") else ""
            if span.start:
                number += sum(block.count(b"\n") for block in blocks(Span(span.file, 0, span.start)))
            raise Error(f"{span.file.name}, line {number}: {problem}") from error
        yield document, True


def open_parquet(file: InputFile) -> Any:
    arrow, parquet = (require(name, "parquet", f"reading {file.name}") for name in ("pyarrow", "pyarrow.parquet"))
    if file.size is None:
        raise Error(f"Parquet cannot be read from a pipe ({file.name}): give the file")
    try:
        return parquet.ParquetFile(file.path, buffer_size=BLOCK, pre_buffer=False)
    except (arrow.ArrowException, OSError) as error:
        raise Error(f"{file.name} is not a whole Parquet file: {error}") from error


def _parquet(span: Span) -> Iterator[Fragment]:
    field = span.file.parsing.field or DEFAULT_FIELD
    with open_parquet(span.file) as table:
        if field not in table.schema_arrow.names:
            raise Error(f"{span.file.name}: {_missing(field, table.schema_arrow.names)}")
        groups = [table.metadata.row_group(i) for i in range(table.num_row_groups)]
        row = 1 + sum(group.num_rows for group in groups[: span.start])
        try:
            for i in range(len(groups))[span.start : span.stop]:
                rows = min(1024, 1 + BLOCK * groups[i].num_rows // max(1, groups[i].total_byte_size))
                for batch in table.iter_batches(rows, [i], [field], use_threads=False):
                    for value in batch.column(0).to_pylist():
                        yield value if isinstance(value, bytes) else utf8(_text(value, field)), True
                        row += 1
        except (ValueError, OSError) as error:
            raise Error(f"{span.file.name}, row {row}: {error}") from error


def _missing(field: str, fields: list[str]) -> Error:
    there = ", ".join(map(repr, fields[:20])) or "none"
    return Error(f"there is no field {field!r}; the fields are {there} (choose one with --field)")


def _text(value: Any, field: str) -> str:
    """A string as it is; a list of chat messages as their contents, a line each."""
    if isinstance(value, str):
        return value
    if not isinstance(value, list):
        kind = "null" if value is None else f"of type {type(value).__name__}"
        raise Error(f"the field {field!r} is {kind}, not text or a list of messages")
    contents = []
    for message in value:
        if isinstance(message, dict):
            keys = [key for key in _MESSAGE_KEYS if key in message]
            if not keys and not {"role", "type"} & message.keys():
                raise Error(f"a message in {field!r} has no 'content'; its fields are {list(message)}")
            # A tool call or an image has no text.
            contents += [message[key] for key in keys if message[key] is not None][:1]
        else:
            contents.append(message)
    return "\n".join(_text(content, field) for content in contents)
