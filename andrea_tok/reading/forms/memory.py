"""Texts that a program already has: lists, generators, batches, data sets, columns and counters."""

import itertools
import os
import pickle
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

from ...errors import Error, check_whole, is_whole
from ...text.unicode import utf8
from ...vocabulary.chat import ChatFormat
from ...vocabulary.messages import is_conversation
from ..batches import Fragment
from ..input_file import STDIN, InputFile, Paths, is_url
from ..notes import Notes
from ..options import Parsing
from ..records import Records
from .arrow import columns_for
from .word_counts import LARGEST_COUNT

_LOOKED_AT = 100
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
            return Texts(itertools.chain(head, rest) if rest is inputs else inputs)
    return [os.fsdecode(name) for name in itertools.chain(head, rest)]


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
    is_data_set = hasattr(items, "with_format") and not isinstance(items, Mapping)
    if not is_data_set and (isinstance(items, Mapping) or hasattr(items, "columns")):
        names = list(getattr(items, "column_names", None) or getattr(items, "columns", items))
        if hasattr(items, "with_format") or not parsing.fields or not set(parsing.fields) <= set(names):
            raise Error(f"the texts have the parts {names[:20]}: pass one column or split, as in data[{names[0]!r}]")
        items = _Rows({name: cast(Any, items)[name] for name in parsing.fields})
    is_stored = isinstance(items, _Rows) or (hasattr(items, "__len__") and hasattr(items, "__getitem__"))
    return InputFile("", "texts", "memory", parsing, 0 if is_stored else None, items)


@dataclass(frozen=True)
class _Rows:
    columns: Mapping[str, Iterable[Any]]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for row in zip(*self.columns.values(), strict=True):
            yield dict(zip(self.columns, map(_plain, row), strict=True))


@dataclass(frozen=True)
class Replay:
    """Items that can be read only once, kept in a file of our own."""

    path: str

    @staticmethod
    def of(file: InputFile, path: str, chat: ChatFormat | None) -> "Replay":
        with open(path, "wb") as copy:
            for item in _items(Records(file, Notes(), 0, chat)):
                pickle.dump(item, copy)
        return Replay(path)

    def __iter__(self) -> Iterator[Any]:
        with open(self.path, "rb") as copy:
            while copy.peek(1):
                yield pickle.load(copy)


def _plain(item: Any) -> Any:
    """What pyarrow, numpy or pandas holds, as Python's own types."""
    for method in ("as_py", "to_pylist", "tolist"):
        if hasattr(item, method):
            return getattr(item, method)()
    return item


def _items(records: Records) -> Iterator[Any]:
    """Texts, records and conversations, out of any batches."""
    source: Any = records.file.items
    if hasattr(source, "with_format"):  # of the `datasets` library, streaming or not
        if source.column_names:
            source = source.select_columns(columns_for(list(source.column_names), records))
        for columns in source.with_format(None).iter(_BATCH_ROWS):
            yield from _Rows(columns)
        return
    for item in source:
        if type(item) is str:
            yield item
            continue
        item = _plain(item)
        if isinstance(item, list | tuple) and not is_conversation(item):
            yield from item
        elif isinstance(item, Mapping) and _is_batch(item, records):
            yield from _Rows({name: item[name] for name in records.fields_among(item)})
        else:
            yield item


def _is_batch(record: Mapping[str, Any], records: Records) -> bool:
    """Whether it holds columns, as `Dataset.iter` and a DataLoader give them."""
    columns = [record.get(name) for name in records.fields_among(record)]
    return bool(columns) and all(isinstance(c, list) and c and isinstance(c[0], str | list) for c in columns)


def read_items(records: Records) -> Iterator[Fragment]:
    for position, item in enumerate(_items(records)):
        try:
            if isinstance(item, Mapping):
                document = records.document(item)
            else:
                if records.fields:
                    records.notes.add("field does not apply to texts that are not records", records.file.name)
                document = records.text(item, "") if isinstance(item, list | tuple) else utf8(item)
        except ValueError as error:
            records.reject(f"the item at position {position}", error)
            continue
        yield document, True


def counted_words(counter: Mapping[Any, Any]) -> Iterator[tuple[bytes, int]]:
    for word, times in counter.items():
        text = utf8(word).decode("utf-8", "surrogateescape").strip()
        if times := check_whole(f"the count of {word!r}", times, 0, LARGEST_COUNT) * bool(text):
            yield text.encode("utf-8", "surrogateescape"), times
