"""Texts that a program already has: lists, generators, batches, data sets, columns and counters."""

import itertools
import os
import pickle
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...errors import Error, check_whole, is_whole, warn
from ...records.columns import plain
from ...records.fields import usual_fields
from ...records.messages import is_conversation
from ...storage.access import STDIN, is_url
from ...text.unicode import utf8
from ...vocabulary.chat import ChatFormat
from ..batches import Fragment
from ..input_file import InputFile, Paths, Span
from ..notes import Notes
from ..options import Parsing
from ..records import Records
from .arrow import columns_for
from .word_counts import LARGEST_COUNT

_LOOKED_AT = 100
_LONGEST_NAME = 255  # of a file
_BATCH_ROWS = 256


@dataclass(frozen=True)
class Texts:
    """Says that some strings are documents, where a function would take them for paths.

    >>> audit(tok, Texts(["README.md", "is a file's name"]))
    """

    items: Iterable[Any]


def paths_or_texts(inputs: Any) -> list[str] | Texts:
    """Strings are paths, unless more of them are plainly prose than name something that exists."""
    if isinstance(inputs, Texts):
        return inputs
    if isinstance(inputs, str | os.PathLike):
        return [os.fsdecode(inputs)]
    if isinstance(inputs, Mapping) or hasattr(inputs, "columns") or hasattr(inputs, "column_names"):
        return Texts(inputs)
    if not isinstance(inputs, Iterable) or isinstance(inputs, bytes):
        raise Error(f"the input must be paths or texts, not {type(inputs).__name__}")
    rest = iter(inputs)
    head = list(itertools.islice(rest, _LOOKED_AT))
    names = [os.fsdecode(item) for item in head if isinstance(item, str | bytes | os.PathLike)]
    if not isinstance(inputs, Paths) and not any(isinstance(item, os.PathLike) for item in head):
        found = [name for name in names if name == STDIN or os.path.exists(os.path.expanduser(name.replace("\0", " ")))]
        prose = [name for name in names if name not in found and _is_prose(name)]
        if len(names) < len(head) or (len(prose) > len(found) and (len(head) > 2 or sum(map(len, prose)) > 40)):
            if len(names) == len(head) and (found or 2 * sum(map(_may_be_path, names)) > len(names)):
                warn(
                    f"{names[0][:80]!r} and the other strings are taken for the texts themselves, since most name no "
                    "file. If they are paths, correct them. If they are texts, wrap them in andrea_tok.Texts"
                )
            return Texts(itertools.chain(head, rest) if rest is inputs else inputs)
    return [os.fsdecode(name) for name in itertools.chain(head, rest)]


def _may_be_path(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and not re.search(r"\n|[.?!。？！]\W*$", name)


def _is_prose(name: str) -> bool:
    if "\n" in name or len(name) > 4096:
        return True
    has_words = len(name.split()) > 1 or not name.isascii()
    is_like_path = re.search(r"\.[A-Za-z]\w{0,7}$|[/\\*]$|^[~.]*/", name) or ("/" in name and len(name.split()) < 4)
    return has_words and not is_like_path and not is_url(name)


def in_memory(texts: Texts, parsing: Parsing) -> InputFile:
    items: Any = texts.items
    if isinstance(items, str | bytes) or not (isinstance(items, Iterable) or hasattr(items, "columns")):
        raise Error("the texts must be an iterable of documents: put a single one in a list")
    if parsing.input_format or parsing.encoding:
        raise Error("input_format and encoding are for files, not for texts in memory")
    if isinstance(items, Mapping) and all(map(is_whole, items.values())):
        return InputFile("", "texts", "table", parsing, None, items)
    if not hasattr(items, "with_format") or isinstance(items, Mapping):  # else a data set, which is read in batches
        items = _as_rows(items, parsing.fields) if isinstance(items, Mapping) or hasattr(items, "columns") else items
    is_stored = isinstance(items, _Rows) or (hasattr(items, "__len__") and hasattr(items, "__getitem__"))
    return InputFile("", "texts", "memory", parsing, 0 if is_stored else None, items)


def _as_rows(table: Any, fields: tuple[str, ...]) -> "_Rows":
    names = list(getattr(table, "column_names", None) or getattr(table, "columns", table))
    wanted = fields or usual_fields(names)
    is_table = wanted and all(name in names and not isinstance(table[name], str | bytes) for name in wanted)
    if not is_table or hasattr(table, "with_format"):
        raise Error(f"the texts have the parts {names[:20]}: pass one column or split, as in data[{names[0]!r}]")
    return _Rows({name: table[name] for name in names})


@dataclass(frozen=True)
class _Rows:
    columns: Mapping[str, Any]  # what is not a column stands in every row

    def __iter__(self) -> Iterator[dict[str, Any]]:
        lists = {n: c for n, c in self.columns.items() if isinstance(c, Iterable) and not isinstance(c, str | Mapping)}
        for row in zip(*lists.values(), strict=True):
            yield {**self.columns, **dict(zip(lists, map(plain, row), strict=True))}


@dataclass(frozen=True)
class Replay:
    """Items that can be read only once, kept in a file of our own."""

    path: str

    @staticmethod
    def of(file: InputFile, path: str, chat: ChatFormat | None) -> "Replay":
        with open(path, "wb") as copy:
            for item in _items(Records(Span(file), Notes(), 0, chat)):
                pickle.dump(item, copy)
        return Replay(path)

    def __iter__(self) -> Iterator[Any]:
        with open(self.path, "rb") as copy:
            while copy.peek(1):
                yield pickle.load(copy)


def _items(records: Records) -> Iterator[Any]:
    """Texts, records and conversations, out of any batches."""
    source: Any = records.file.items
    if hasattr(source, "with_format"):  # of the `datasets` library, streaming or not
        source = source.with_format(None)
        if source.column_names:
            columns = columns_for(list(source.column_names), records)
            source = source.select_columns(columns).with_format("arrow").iter(_BATCH_ROWS)
    for item in map(plain, source):
        if isinstance(item, list | tuple) and not is_conversation(item):
            yield from item
        elif isinstance(item, Mapping) and _is_batch(item, records):
            yield from _Rows(item)
        else:
            yield item


def _is_batch(record: Mapping[str, Any], records: Records) -> bool:
    """Whether it holds columns, as `Dataset.iter` and a DataLoader give them."""
    columns = [record.get(name) for name in records.fields or usual_fields(record, bool(records.chat))]
    return bool(columns) and all(isinstance(c, list) and c and isinstance(c[0], str | list) for c in columns)


def read_items(records: Records) -> Iterator[Fragment]:
    records.unit = "the item at position"
    for position, item in enumerate(_items(records)):
        if records.fields and not isinstance(item, Mapping):
            records.notes.add("field does not apply to texts that are not records", records.file.name)
        if isinstance(item, str | bytes | bytearray | memoryview):
            yield utf8(item) if isinstance(item, str) else bytes(item), True
        elif isinstance(item, Mapping | list | tuple):
            yield from records.read(item, position)
        else:
            records.reject(position, f"it is of type {type(item).__name__}, not a text or a record")


def counted_words(counter: Mapping[Any, Any]) -> Iterator[tuple[bytes, int]]:
    for word, times in counter.items():
        text = utf8(word).decode("utf-8", "surrogateescape").strip()
        if times := check_whole(f"the count of {word!r}", times, 0, LARGEST_COUNT) * bool(text):
            yield text.encode("utf-8", "surrogateescape"), times
