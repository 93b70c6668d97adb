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
ALPACA = ("instruction", "input", "output")  # "input" may be missing
CHAT_FIELDS = (*((name,) for name in MESSAGE_FIELDS), ("prompt", "completion"), ALPACA)
CHAT_NAMES = frozenset(itertools.chain.from_iterable(CHAT_FIELDS))
_USUAL_NAMES = CHAT_NAMES | {DEFAULT_FIELD}
MISSING: Any = object()
# Where a record came from, and a setting of OpenAI's that has no text.
_PROVENANCE = re.compile(
    r"(.*_)?(source|url|uri|path|file_?name|dump|split|licen[cs]e|lang|language)|parallel_tool_calls"
)
_LETTERS = re.compile(r"[^\W\d_]{2}")  # one alone may be the e of 1e-3
_MOST_LISTED = 20


def usual_fields(names: Iterable[str], is_chat: bool = False) -> tuple[str, ...]:
    """The fields to read, among these, when the user names none. A job with a chat format prefers a conversation."""
    return _usual_among(_USUAL_NAMES.intersection(names), is_chat)


@cache
def _usual_among(names: frozenset[str], is_chat: bool) -> tuple[str, ...]:
    if DEFAULT_FIELD in names and not is_chat:
        return (DEFAULT_FIELD,)
    for fields in (*CHAT_FIELDS, (DEFAULT_FIELD,)):
        if all(name in names or name == "input" for name in fields):
            return tuple(name for name in fields if name in names)
    return ()


def fields_of(record: Mapping[str, Any], is_chat: bool) -> tuple[str, ...]:
    """In a table of records of several shapes, each row has the fields of the others too, with nothing in them."""
    names = _USUAL_NAMES.intersection(record)
    if len(names) == 1:
        return _usual_among(names, is_chat)
    held = {name for name in names if holds(record[name])}
    for fields in CHAT_FIELDS:
        if not held.isdisjoint(fields):
            held.update(name for name in fields if record.get(name) == "")
    return usual_fields(held, is_chat) or usual_fields(names, is_chat)


def value_at(record: Any, name: str) -> Any:
    """A field by its name or its path, as in translation.en. A path runs through each item of a list."""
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


def paths(record: Mapping[str, Any], depth: int = 2) -> Iterator[str]:
    for name, value in record.items():
        if depth and value and isinstance(value, Mapping):
            yield from (f"{name}.{path}" for path in paths(value, depth - 1))
        else:
            yield name


def no_such_field(name: str, names: Iterable[str]) -> Error:
    there = ", ".join(map(repr, itertools.islice(names, _MOST_LISTED))) or "none"
    return Error(f"there is no field {name!r}; the fields are {there} (choose one or more with --field)")


def unread(record: Mapping[str, Any], read: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """The path and the value of all that a record holds beside the fields that were read."""
    for name, value in record.items():
        if name in read or not holds(value):
            continue
        inner = [path.removeprefix(f"{name}.") for path in read if "." in path and path.startswith(f"{name}.")]
        if not inner:
            yield name, value
        elif isinstance(value, Mapping):
            yield from ((f"{name}.{path}", item) for path, item in unread(value, inner))


@lru_cache(CACHED_KEYS)
def loss_of_field(name: Any, may_matter: bool) -> Loss:
    is_label = not may_matter or _PROVENANCE.fullmatch(str(name).lower())
    return Loss.of_key(name, Gravity.LABEL if is_label else Gravity.DETAIL)._replace(key=name)


def has_words(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(has_words, value.values()))
    if isinstance(value, list | tuple):
        return any(map(has_words, value))
    return isinstance(value, bytes) or (isinstance(value, str) and bool(_LETTERS.search(value)))
