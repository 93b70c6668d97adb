"""Which fields of a record are read, and what is said of the others."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from ..errors import Error
from .keys import CACHED_KEYS, Gravity, Loss, holds

DEFAULT_FIELD = "text"
MESSAGE_FIELDS = ("messages", "conversations")
ALPACA = ("instruction", "input", "output")
_OPTIONAL_FIELD = "input"  # of Alpaca's
# The sets of fields that make a conversation, in order of preference.
CHAT_FIELDS = (("messages",), ("conversations",), ("prompt", "completion"), ALPACA)
CHAT_NAMES = frozenset(itertools.chain.from_iterable(CHAT_FIELDS))
_USUAL_NAMES = CHAT_NAMES | {DEFAULT_FIELD}
MISSING: Any = object()  # the value of a field that a record does not have
# Where a record came from, and a setting of OpenAI's that has no text.
_PROVENANCE = re.compile(
    r"(.*_)?(source|url|uri|path|file_?name|dump|split|licen[cs]e|lang|language)|parallel_tool_calls"
)
_LETTERS = re.compile(r"[^\W\d_]{2}")  # one alone may be the e of 1e-3
_MOST_LISTED = 20  # fields in a message
_DEEPEST_LISTED = 2  # how many objects deep those may lie, as in a.b.c


def usual_fields(names: Iterable[str], is_chat: bool = False) -> tuple[str, ...]:
    """Return the fields to read when the user names none. A job with a chat format prefers a conversation to text."""
    return _usual_among(_USUAL_NAMES.intersection(names), is_chat)


@cache
def _usual_among(names: frozenset[str], is_chat: bool) -> tuple[str, ...]:
    if DEFAULT_FIELD in names and not is_chat:
        return (DEFAULT_FIELD,)
    for fields in (*CHAT_FIELDS, (DEFAULT_FIELD,)):
        if all(name in names or name == _OPTIONAL_FIELD for name in fields):
            return tuple(name for name in fields if name in names)
    return ()


def fields_of(record: Mapping[str, Any], is_chat: bool) -> tuple[str, ...]:
    """Return the usual fields of one record, preferring those that hold something.

    In a table of records of several shapes, each row has the fields of the others too, with nothing in them.
    """
    names = _USUAL_NAMES.intersection(record)
    if len(names) == 1:
        return _usual_among(names, is_chat)
    filled = {name for name in names if holds(record[name])}
    for fields in CHAT_FIELDS:
        if not filled.isdisjoint(fields):  # then an empty text belongs to the set, as an empty "input" does
            filled.update(name for name in fields if record.get(name) == "")
    return usual_fields(filled, is_chat) or usual_fields(names, is_chat)


def value_at(record: Any, name: str) -> Any:
    """Return a field by its name or its path, or else MISSING.

    "translation.en" goes into an object, "choices.0.text" takes one item of a list, and "choices.text" takes all.
    """
    first, _, rest = name.partition(".")
    if isinstance(record, Mapping):
        if name in record:
            return record[name]
        return value_at(record[first], rest) if rest and first in record else MISSING
    if not isinstance(record, list):
        return MISSING
    if first.isdecimal():
        item = record[int(first)] if int(first) < len(record) else MISSING
        return value_at(item, rest) if rest else item
    values = [value_at(item, name) for item in record]
    return MISSING if any(value is MISSING for value in values) else values


def paths(record: Mapping[str, Any], depth: int = _DEEPEST_LISTED) -> Iterator[str]:
    """Yield the names that --field could take for a record, such as "id" and "translation.en"."""
    for name, value in record.items():
        if depth and value and isinstance(value, Mapping):
            yield from (f"{name}.{path}" for path in paths(value, depth - 1))
        else:
            yield name


def no_such_field(name: str, names: Iterable[str]) -> Error:
    there = ", ".join(map(repr, itertools.islice(names, _MOST_LISTED))) or "none"
    return Error(f"there is no field {name!r}; the fields are {there} (choose one or more with --field)")


def unread(record: Mapping[str, Any], read: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """Yield the path and the value of all that a record holds beside the fields that were read."""
    for name, value in record.items():
        if name in read or not holds(value):
            continue
        read_inside = [path.removeprefix(f"{name}.") for path in read if "." in path and path.startswith(f"{name}.")]
        if not read_inside:
            yield name, value
        elif isinstance(value, Mapping):
            for path, item in unread(value, read_inside):
                yield f"{name}.{path}", item


@lru_cache(CACHED_KEYS)
def loss_of_field(name: Any, may_matter: bool) -> Loss:
    """Return the loss of a field that is not read. It draws a warning only if it `may_matter`, and is no label."""
    is_label = not may_matter or _PROVENANCE.fullmatch(str(name).lower())
    gravity = Gravity.LABEL if is_label else Gravity.DETAIL
    return Loss.of_key(name, gravity)._replace(key=name)


def has_words(value: Any) -> bool:
    """Return whether a value, at any depth, holds bytes or a text with two letters in a row."""
    if isinstance(value, Mapping):
        return any(map(has_words, value.values()))
    if isinstance(value, list | tuple):
        return any(map(has_words, value))
    return isinstance(value, bytes) or (isinstance(value, str) and bool(_LETTERS.search(value)))
