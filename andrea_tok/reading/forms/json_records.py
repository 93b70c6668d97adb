"""JSON Lines, and JSON arrays of any length.

All but the plainest lines go through Python's own parser, so that both forms agree on lone surrogates, stray bytes and
NaN, which other parsers change or refuse.
"""

import codecs
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

from ...errors import Error
from ...native.arrays import as_text
from ...native.strings import Strings
from ...text.unicode import utf8
from ..batches import Fragment
from ..records import Records
from ..streams import BLOCK, too_long, whole_lines
from .json_lines import scan_lines

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[ \t\r\n]*")
_NOT_LINES = re.compile(rb"\s*(\[|\{\s*\n)")
_LONGEST_LITERAL = 16  # an error this near the end of what was read may be only a token that is cut off


def is_json_lines(head: bytes) -> bool:
    """False for an array, or for objects that are spread over lines."""
    return not _NOT_LINES.match(head.removeprefix(codecs.BOM_UTF8))


def first_record(head: bytes) -> Any:
    """The first object of some JSON, or None. Of one that is longer than the head, only the keys seen."""
    text = head.decode("utf-8", "replace").lstrip("\ufeff[ \t\r\n")
    if not text.startswith("{"):
        return None
    try:
        return _DECODER.raw_decode(text)[0]
    except json.JSONDecodeError as error:
        return dict.fromkeys(re.findall(r'"([^"\\]+)"\s*:', text)) if _is_cut_off(error) else None
    except (ValueError, RecursionError):
        return None


def _is_cut_off(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or error.pos + _LONGEST_LITERAL > len(error.doc)


def read_json(source: Iterator[bytes], records: Records, lines_before: Callable[[], int] | None) -> Iterator[Fragment]:
    """`lines_before` is given for a range that starts within its file."""
    first = next(source, b"")
    source = itertools.chain([first], source)
    if lines_before or is_json_lines(first):
        records.notes.forms["JSON Lines"] = None
        if b"\n" not in first and b"}\r" in first:  # lines that end in CR alone
            source = (block.replace(b"\r", b"\n") for block in source)
        return _json_lines(source, records, lines_before)
    records.notes.forms["JSON"] = None
    return _json_values(source, records)


def _json_lines(
    source: Iterable[bytes], records: Records, lines_before: Callable[[], int] | None
) -> Iterator[Fragment]:
    keys, done = Strings.of([utf8(key) for key in records.plain_keys]), 0
    for block in whole_lines(source, records.file, records.longest):
        documents, bounds, unsure = scan_lines(as_text(block), keys)
        places, first, total = bounds.tolist() if unsure else [], 0, len(bounds) - 1
        for line in [*unsure, total]:
            if first < line:
                records.notes.fields[records.plain_keys[0]] = None
                yield documents.between(first, line) if unsure else documents, True
            if line < total:
                text = bytes(block[places[line] : places[line + 1] - 1])
                if (document := _parsed(text, done + line + 1, records, lines_before)) is not None:
                    yield document, True
            first = line + 1
        done += total


def _parsed(line: bytes, number: int, records: Records, lines_before: Callable[[], int] | None) -> bytes | None:
    """The document of a line; None if that is blank, or bad and to be skipped."""
    try:
        try:
            decoded, errors = line.decode(), "surrogatepass"
        except UnicodeDecodeError:
            decoded, errors = line.decode("utf-8", "surrogateescape"), "surrogateescape"
        if not decoded or decoded.isspace():
            return None
        record = _DECODER.decode(decoded)
        if type(record) is not dict:
            raise Error("it is not a JSON object, and JSON Lines has one on each line")
        return records.document(record, errors)
    except (ValueError, RecursionError) as error:
        problem = str(error)
        if isinstance(error, json.JSONDecodeError):
            problem = f"it is not valid JSON ({error.msg}: column {error.colno})"
            problem += "" if decoded.lstrip().startswith("{") else f"; it starts with {decoded[:20]!r}"
            problem += "; if the file is UTF-16, set --encoding utf-16" if b"\0" in line else ""
        if lines_before and records.skips:  # counting the lines before each range would be too slow
            records.reject("a line", problem)
        else:
            records.reject(f"line {number + (lines_before() if lines_before else 0)}", problem)
        return None


class _Window:
    """The part of a JSON text that is being parsed."""

    def __init__(self, source: Iterator[bytes], records: Records) -> None:
        self._source, self._records = source, records
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._lines = 1
        self.text, self.at, self.errors = "", 0, "surrogatepass"

    def _read_more(self) -> bool:
        """Double what is left, so that a long record is parsed only a few times."""
        self._lines += self.text.count("\n", 0, self.at)
        parts, self.at = [self.text[self.at :]], 0
        if len(parts[0]) > self._records.longest:
            raise too_long(self._records.file, self._records.longest)
        for block in itertools.islice(self._source, 1 + len(parts[0]) // BLOCK):
            try:
                parts.append(self._decoder.decode(block))
            except UnicodeDecodeError:
                self.errors = self._decoder.errors = "surrogateescape"
                parts.append(self._decoder.decode(block))
        self.text = "".join(parts)
        return len(parts) > 1

    def peek(self) -> str:
        """The next character that is not a space; "" at the end."""
        while True:
            self.at = cast(re.Match[str], _SPACE.match(self.text, self.at)).end()
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def value(self) -> Any:
        while True:
            try:
                value, self.at = _DECODER.raw_decode(self.text, self.at)
                return value
            except json.JSONDecodeError as error:
                ahead = error.pos - self.at
                if not _is_cut_off(error) or not self._read_more():
                    self.at += ahead
                    raise self.invalid(error.msg.removesuffix(" at")) from error
            except (ValueError, RecursionError) as error:
                raise self.invalid(str(error)) from error

    def invalid(self, problem: str) -> Error:
        advice = "; if the file is UTF-16, set --encoding utf-16" if "\0" in self.text[:100] else ""
        return Error(f"{self._records.file.name}, line {self.line}: it is not valid JSON ({problem}){advice}")

    @property
    def line(self) -> int:
        return self._lines + self.text.count("\n", 0, self.at)


def _items(window: _Window) -> Iterator[Any]:
    """The items of each array at the top, and each other value there."""
    while start := window.peek():
        if start != "[":
            yield window.value()
            continue
        window.at += 1
        while window.peek() != "]":
            yield window.value()
            if (following := window.peek()) not in (",", "]"):
                raise window.invalid("a comma is missing" if following else "it is cut off")
            window.at += following == ","
        window.at += 1


def _json_values(source: Iterator[bytes], records: Records) -> Iterator[Fragment]:
    window = _Window(source, records)
    for number, item in enumerate(_items(window), 1):
        try:
            if type(item) is dict:
                document = records.document(item, window.errors)
            elif isinstance(item, str | list) and not records.fields:
                document = records.text(item, "", window.errors)
            else:
                raise Error("it is not a JSON object")
        except (ValueError, RecursionError) as error:
            records.reject(f"record {number}" + ("" if records.skips else f" (ending at line {window.line})"), error)
            continue
        yield document, True
