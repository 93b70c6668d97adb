"""Texts that a program already has: lists, generators, batches, data sets, columns and counters."""

import itertools
import os
import pickle
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...errors import Error, check_whole, is_whole
from ...records.columns import plain
from ...records.fields import usual_fields
from ...records.messages import is_conversation
from ...text.unicode import utf8
from ...vocabulary.chat import ChatFormat
from ..fragments import Fragment
from ..input_file import InputFile, Paths, Span
from ..notes import Notes
from ..options import Parsing
from ..records import Records
from .arrow import columns_for
from .paths_or_prose import LOOKED_AT, are_texts
from .word_counts import LARGEST_COUNT

_BATCH_ROWS = 256  # that are taken from a data set at a time
_MOST_LISTED = 20  # columns in a message


@dataclass(frozen=True)
class Texts:
    """Says that some strings are documents, where a function would take them for paths.

    >>> audit(tok, Texts(["README.md", "is a file's name"]))

    Args:
        items: The documents: strings, bytes, records or conversations, singly or in batches. A table, a `datasets`
            data set or a Counter of words will do too.
    """

    items: Iterable[Any]


def paths_or_texts(inputs: Any) -> list[str] | Texts:
    """Return the paths that the inputs are, or else the inputs as Texts."""
    if isinstance(inputs, Texts):
        return inputs
    if isinstance(inputs, str | os.PathLike):
        return [os.fsdecode(inputs)]
    if isinstance(inputs, Mapping) or hasattr(inputs, "columns") or hasattr(inputs, "column_names"):
        return Texts(inputs)
    if not isinstance(inputs, Iterable) or isinstance(inputs, bytes):
        raise Error(f"the input must be paths or texts, not {type(inputs).__name__}")
    rest = iter(inputs)
    head = list(itertools.islice(rest, LOOKED_AT))
    if isinstance(inputs, Paths) or not are_texts(head):
        return [os.fsdecode(name) for name in itertools.chain(head, rest)]
    is_used_up = rest is inputs  # a generator has lost its first items, and a list has not
    return Texts(itertools.chain(head, rest) if is_used_up else inputs)


def in_memory(texts: Texts, parsing: Parsing) -> InputFile:
    """Return texts as an input. A mapping of words to whole numbers is a table of counts."""
    items: Any = texts.items
    if isinstance(items, str | bytes) or not (isinstance(items, Iterable) or hasattr(items, "columns")):
        raise Error("the texts must be an iterable of documents: put a single one in a list")
    if parsing.input_format or parsing.encoding:
        raise Error("input_format and encoding are for files, not for texts in memory")
    if isinstance(items, Mapping) and all(map(is_whole, items.values())):
        return InputFile("", "texts", "table", parsing, size=None, items=items)
    if isinstance(items, Mapping) or (hasattr(items, "columns") and not _is_data_set(items)):
        items = _as_rows(items, parsing.fields)
    can_be_reread = isinstance(items, _Rows) or (hasattr(items, "__len__") and hasattr(items, "__getitem__"))
    return InputFile("", "texts", "memory", parsing, size=0 if can_be_reread else None, items=items)


def _is_data_set(value: Any) -> bool:
    """Return whether a value is of the `datasets` library: a data set, streaming or not, or a dictionary of them."""
    return hasattr(value, "with_format")


def _as_rows(table: Any, fields: tuple[str, ...]) -> "_Rows":
    """Return the rows of an Arrow table, a pandas frame or a mapping of columns."""
    names = list(getattr(table, "column_names", None) or getattr(table, "columns", table))
    wanted = fields or usual_fields(names)
    is_table = wanted and all(name in names and not isinstance(table[name], str | bytes) for name in wanted)
    if not is_table or _is_data_set(table):
        listed = names[:_MOST_LISTED]
        raise Error(f"the texts have the parts {listed}: pass one column or split, as in data[{names[0]!r}]")
    return _Rows({name: table[name] for name in names})


@dataclass(frozen=True)
class _Rows:
    """Gives some columns as a record for each row."""

    parts: Mapping[str, Any]  # one that is not a column stands in every row

    def __iter__(self) -> Iterator[dict[str, Any]]:
        columns = {name: part for name, part in self.parts.items() if _is_column(part)}
        for values in zip(*columns.values(), strict=True):
            record = dict(self.parts)
            record.update(zip(columns, map(plain, values), strict=True))
            yield record


def _is_column(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


@dataclass(frozen=True)
class Replay:
    """Items that can be read only once, kept in a file of our own."""

    path: str

    @staticmethod
    def of(file: InputFile, path: str, chat: ChatFormat | None) -> "Replay":
        """Copy all the items of an input to `path`."""
        with open(path, "wb") as copy:
            for item in _items(Records(Span(file), Notes(), longest=0, chat=chat)):
                pickle.dump(item, copy)
        return Replay(path)

    def __iter__(self) -> Iterator[Any]:
        with open(self.path, "rb") as copy:
            while copy.peek(1):
                yield pickle.load(copy)


def _items(records: Records) -> Iterator[Any]:
    """Yield the texts, records and conversations of an input, with any batches taken apart."""
    source: Any = records.file.items
    if _is_data_set(source):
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
    """Return whether a mapping holds columns, as `Dataset.iter` and a DataLoader give them."""
    fields = records.fields or usual_fields(record, is_chat=bool(records.chat))
    for field in fields:
        column = record.get(field)
        if not (isinstance(column, list) and column and isinstance(column[0], str | list)):
            return False
    return bool(fields)


def read_items(records: Records) -> Iterator[Fragment]:
    """Yield a document for each item of an input in memory."""
    records.unit = "the item at position"
    for position, item in enumerate(_items(records)):
        if records.fields and not isinstance(item, Mapping):
            records.notes.add("field does not apply to texts that are not records", records.file.name)
        if isinstance(item, str):
            yield utf8(item), True
        elif isinstance(item, bytes | bytearray | memoryview):
            yield bytes(item), True
        elif isinstance(item, Mapping | list | tuple):
            yield from records.read(item, position)
        else:
            records.reject(position, f"it is of type {type(item).__name__}, not a text or a record")


def counted_words(counter: Mapping[Any, Any]) -> Iterator[tuple[bytes, int]]:
    """Yield each word of a Counter, stripped of spaces, with its count. Blank words and zeros are left out."""
    for word, times in counter.items():
        text = utf8(word).decode("utf-8", "surrogateescape").strip()
        count = check_whole(f"the count of {word!r}", times, least=0, most=LARGEST_COUNT)
        if text and count:
            yield text.encode("utf-8", "surrogateescape"), count
