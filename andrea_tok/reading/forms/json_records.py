"""JSON Lines, and JSON arrays of any length.

All but the plainest records go through Python's own parser, so that both forms agree on lone surrogates, stray bytes
and NaN, which other parsers change or refuse.
"""

import codecs
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, cast

import numpy as np

from ...errors import Error
from ...native.arrays import as_text, return_buffers
from ...native.strings import Strings
from ...records.fields import DEFAULT_FIELD
from ...text.unicode import utf8
from ..batches import Fragment
from ..records import Records
from ..streams import too_long, whole_lines
from .feed import PIECE, Feed, Taken
from .json_lines import scan_lines, take_items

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


def read_json(source: Iterator[bytes], records: Records) -> Iterator[Fragment]:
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
    done = 0
    for block in whole_lines(source, records.file, records.longest):
        documents, bounds, held = scan_lines(as_text(block), _familiar_keys(records))
        records.count_familiar(held)
        unsure = np.flatnonzero(held == 0).tolist()
        places, first, total = bounds.tolist() if unsure else [], 0, len(bounds) - 1
        for line in [*unsure, total]:
            if first < line:
                yield documents.between(first, line) if unsure else documents, True
            if line < total:
                yield from _parsed(memoryview(block)[places[line] : places[line + 1] - 1], done + line + 1, records)
            first = line + 1
        done += total


def _familiar_keys(records: Records) -> Strings:
    return Strings.of(list(map(utf8, records.familiar_keys)))


def _parsed(line: memoryview, number: int, records: Records) -> Iterable[Fragment]:
    return_buffers(len(line))
    try:
        text, errors = str(line, "utf-8"), "surrogatepass"
    except UnicodeDecodeError:
        text, errors = str(line, "utf-8", "surrogateescape"), "surrogateescape"
    try:
        record = _DECODER.decode(text)
        if type(record) is not dict:
            raise Error("it is not a JSON object, and JSON Lines has one on each line")
    except json.JSONDecodeError as error:
        problem = f"it is not valid JSON ({error.msg}: column {error.colno})"
        problem += "" if text.lstrip().startswith("{") else f"; it starts with {text[:20]!r}"
        if text.strip():
            records.reject(number, problem + _encoding_advice(text))
    except (ValueError, RecursionError) as error:
        records.reject(number, error)
    else:
        del text  # which may be long
        return_buffers(len(line))
        return records.read(record, number, errors)
    return ()


def _encoding_advice(text: str) -> str:
    return "; if the file is UTF-16, set --encoding utf-16" if "\0" in text[:100] else ""


class _Window:
    """The part of a JSON text that is being parsed."""

    def __init__(self, source: Iterator[bytes], records: Records) -> None:
        self._feed = Feed(source, records)
        self._records = records
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._line, self._counted = 1, 0  # the line at a place in the text
        self.text, self.at, self.errors = "", 0, "surrogatepass"

    def _read_more(self) -> bool:
        """Double what is left, so that a long record is parsed only a few times."""
        self._line, self._counted = self.line, 0
        parts, self.at = [self.text[self.at :]], 0
        if len(parts[0]) > self._records.longest:
            raise too_long(self._records.file, self._records.longest)
        for block in itertools.islice(self._feed, 1 + len(parts[0]) // PIECE):
            try:
                parts.append(self._decoder.decode(block))
            except UnicodeDecodeError:
                self.errors = self._decoder.errors = "surrogateescape"
                parts.append(self._decoder.decode(block))
        self.text = "".join(parts)
        return len(parts) > 1

    def plain_items(self) -> Iterator[Taken]:
        """Those that the kernel takes from here on, if it is its turn."""
        if not self._feed.is_kernels_turn:
            return
        unread = self.text[self.at :].encode("utf-8", "surrogateescape") + self._decoder.getstate()[0]
        self._line = self.line
        self._decoder.reset()
        self.text = ""
        self.at = self._counted = 0
        for taken in self._feed.plain_records(unread, partial(take_items, keys=_familiar_keys(self._records))):
            self._line += taken.lines
            yield taken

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
        advice = _encoding_advice(self.text)
        return Error(f"{self._records.file.name}, line {self.line}: it is not valid JSON ({problem}){advice}")

    @property
    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.at)
        self._counted = self.at
        return self._line


def _items(window: _Window) -> Iterator[Any]:
    """The items of each array at the top, and each other value there. Many plain items come as one `Taken`."""
    while start := window.peek():
        if start != "[":
            yield window.value()
            continue
        window.at += 1
        while window.peek() != "]":
            yield window.value()
            if (following := window.peek()) not in (",", "]"):
                raise window.invalid("a comma is missing" if following else "it is cut off")
            if following == ",":
                window.at += 1
                yield from window.plain_items()
        window.at += 1


def _json_values(source: Iterator[bytes], records: Records) -> Iterator[Fragment]:
    window, records.unit = _Window(source, records), "record"
    number = 0
    for item in _items(window):
        if type(item) is Taken:
            number += len(item.held)
            yield item.documents, True
            continue
        number += 1
        place = f"{number} (ending at line {window.line})"
        if type(item) is str and not records.fields:
            item = {DEFAULT_FIELD: item}
        if type(item) is dict or (type(item) is list and not records.fields):
            yield from records.read(item, place, window.errors)
        else:
            records.reject(place, "it is not a JSON object")
