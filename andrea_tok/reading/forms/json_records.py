"""JSON Lines, and JSON arrays of any length.

All but the plainest records go through Python's own parser, so that both forms agree on lone surrogates, stray bytes
and NaN, which other parsers change or refuse.
"""

import codecs
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...errors import Error
from ...native.arrays import as_text, return_buffers
from ...records.fields import DEFAULT_FIELD
from ..fragments import Fragment
from ..records import Records
from ..streams import whole_lines
from .feed import Taken
from .json_lines import kernel_keys, scan_lines
from .json_window import DECODER, Window, encoding_advice, is_cut_off

_NOT_LINES = re.compile(rb"\s*(\[|\{\s*\n)")
_KEY = re.compile(r'"([^"\\]+)"\s*:')
_LONGEST_SHOWN = 20  # characters of a bad line in a message


def is_json_lines(head: bytes) -> bool:
    """Return False if some JSON starts with an array, or with an object that is spread over lines."""
    return not _NOT_LINES.match(head.removeprefix(codecs.BOM_UTF8))


def first_record(head: bytes) -> Any:
    """Return the first object of some JSON, or None. Of one that is longer than the head, return only the keys seen."""
    text = head.decode("utf-8", "replace").lstrip("\ufeff[ \t\r\n")
    if not text.startswith("{"):
        return None
    try:
        record, _end = DECODER.raw_decode(text)
    except json.JSONDecodeError as error:
        return dict.fromkeys(_KEY.findall(text)) if is_cut_off(error) else None
    except (ValueError, RecursionError):
        return None
    return record


def read_json(source: Iterator[bytes], records: Records) -> Iterator[Fragment]:
    """Return the documents of JSON Lines or of any other JSON, as its first block shows."""
    first = next(source, b"")
    source = itertools.chain([first], source)
    if records.span.start or is_json_lines(first):
        records.notes.forms["JSON Lines"] = None
        if b"\n" not in first and b"}\r" in first:  # lines that end in CR alone
            source = (block.replace(b"\r", b"\n") for block in source)
        return _json_lines(source, records)
    records.notes.forms["JSON"] = None
    return _json_values(source, records)


def _json_lines(source: Iterable[bytes], records: Records) -> Iterator[Fragment]:
    """Yield the lines that the kernel takes in runs, and parse each line between them in Python."""
    lines_before = 0
    for block in whole_lines(source, records.file, records.longest):
        documents, line_bounds, key_masks = scan_lines(as_text(block), kernel_keys(records))
        records.count_familiar(key_masks)
        lines = len(key_masks)
        left_to_python = np.flatnonzero(key_masks == 0).tolist()
        if left_to_python:
            bounds = line_bounds.tolist()
            run_start = 0
            for line in left_to_python:
                if run_start < line:
                    yield documents.between(run_start, line), True
                start = bounds[line]
                end = bounds[line + 1] - 1  # without its LF
                yield from _parse_line(memoryview(block)[start:end], lines_before + line + 1, records)
                run_start = line + 1
            if run_start < lines:
                yield documents.between(run_start, lines), True
        else:
            yield documents, True
        lines_before += lines


def _parse_line(line: memoryview, number: int, records: Records) -> Iterable[Fragment]:
    """Return the document of one line, or none if it is blank or skipped as bad."""
    return_buffers(len(line))
    try:
        text = str(line, "utf-8")
        errors = "surrogatepass"
    except UnicodeDecodeError:
        text = str(line, "utf-8", "surrogateescape")
        errors = "surrogateescape"
    try:
        record = DECODER.decode(text)
        if type(record) is not dict:
            raise Error("it is not a JSON object, and JSON Lines has one on each line")
    except json.JSONDecodeError as error:
        if text.strip():
            records.reject(number, _syntax_problem(text, error))
        return ()
    except (ValueError, RecursionError) as error:
        records.reject(number, error)
        return ()
    del text  # which may be long
    return_buffers(len(line))
    return records.read(record, number, errors)


def _syntax_problem(line: str, error: json.JSONDecodeError) -> str:
    problem = f"it is not valid JSON ({error.msg}: column {error.colno})"
    if not line.lstrip().startswith("{"):
        problem += f"; it starts with {line[:_LONGEST_SHOWN]!r}"
    return problem + encoding_advice(line)


def _json_values(source: Iterator[bytes], records: Records) -> Iterator[Fragment]:
    """Yield the documents of arrays, and of objects that are spread over lines."""
    records.unit = "record"
    window = Window(source, records)
    number = 0
    for item in window.items():
        if type(item) is Taken:
            number += len(item.key_masks)
            yield item.documents, True
            continue
        number += 1
        place = f"{number} (ending at line {window.line()})"
        if type(item) is str and not records.fields:
            item = {DEFAULT_FIELD: item}
        if type(item) is dict or (type(item) is list and not records.fields):
            yield from records.read(item, place, window.errors)
        else:
            records.reject(place, "it is not a JSON object")
