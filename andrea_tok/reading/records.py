"""The text of a record: which fields hold it, and what happens to a record that has none."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ..errors import Error
from ..vocabulary.chat import ChatFormat
from ..vocabulary.messages import CHAT_FIELDS, Dialogue, first_present, flat_text, is_conversation, turns_in
from .input_file import InputFile
from .notes import Notes

DEFAULT_FIELD = "text"
_MISSING: Any = object()


def usual_fields(names: Collection[str], is_chat: bool = False) -> tuple[str, ...]:
    """The fields to read, among these, when the user names none. A job with a chat format prefers a conversation."""
    return (is_chat and first_present(CHAT_FIELDS, names)) or first_present([(DEFAULT_FIELD,), *CHAT_FIELDS], names)


def no_such_field(name: str, names: Iterable[str]) -> Error:
    there = ", ".join(map(repr, itertools.islice(names, 20))) or "none"
    return Error(f"there is no field {name!r}; the fields are {there} (choose one or more with --field)")


def value_at(record: Any, name: str) -> Any:
    """A field by its name or its path, as in translation.en. A path runs through each item of a list."""
    if isinstance(record, list):
        first, _, rest = name.partition(".")
        if first.isdecimal():
            item = record[int(first)] if int(first) < len(record) else _MISSING
            return value_at(item, rest) if rest else item
        values = [value_at(item, name) for item in record]
        return _MISSING if any(value is _MISSING for value in values) else values
    if not isinstance(record, Mapping):
        return _MISSING
    if name in record:
        return record[name]
    first, _, rest = name.partition(".")
    return value_at(record[first], rest) if rest and first in record else _MISSING


def has_fields(record: Any, fields: Sequence[str]) -> bool:
    if not isinstance(record, Mapping):
        return False
    return all(value_at(record, name) is not _MISSING for name in fields) if fields else bool(usual_fields(record))


def _paths(record: Mapping[str, Any], depth: int = 2) -> Iterator[str]:
    for name, value in record.items():
        if depth and value and isinstance(value, Mapping):
            yield from (f"{name}.{path}" for path in _paths(value, depth - 1))
        else:
            yield name


class Records:
    """Turns the records of one file into documents."""

    def __init__(self, file: InputFile, notes: Notes, longest: int, chat: ChatFormat | None = None) -> None:
        self.file, self.notes, self.longest, self.chat = file, notes, longest, chat
        self.fields = file.parsing.fields
        self._only = self.fields[0] if len(self.fields) == 1 else _MISSING if self.fields else DEFAULT_FIELD
        self._is_noted = False
        # Where a record has a string under the first of these keys, and none of the others, that is its document.
        rivals = [name for names in CHAT_FIELDS for name in names] if chat and not self.fields else []
        self.plain_keys = [] if self._only is _MISSING else [self._only, *rivals]

    def fields_among(self, names: Collection[str]) -> tuple[str, ...]:
        return self.fields or usual_fields(names, bool(self.chat))

    def document(self, record: Mapping[str, Any], errors: str = "surrogatepass") -> bytes:
        """The fields' texts, a line each. `errors` says how surrogates turn into bytes."""
        if type(text := record.get(self._only)) is str and self._is_noted:
            return text.encode("utf-8", errors)
        fields = self.fields_among(record)
        values = [value_at(record, name) for name in fields]
        for name, value in zip(fields or [DEFAULT_FIELD], values or [_MISSING], strict=True):
            if value is _MISSING:
                raise no_such_field(name, _paths(record))
        self.notes.fields.update(dict.fromkeys(fields))
        self._is_noted = fields == (self._only,) and bool(self.fields or not self.chat)
        if self.chat and (turns := turns_in(fields, values)) and (rendered := self._rendered(turns, record, errors)):
            return rendered
        if len(fields) > 1 and any(value is not None for value in values):  # one of several may be empty
            values = ["" if value is None else value for value in values]
        return b"\n".join(filter(None, map(partial(self.text, errors=errors), values, fields)))

    def text(self, value: Any, name: str, errors: str = "surrogatepass") -> bytes:
        """A string as it is; chat messages as their texts."""
        if isinstance(value, bytes):
            return value
        if isinstance(value, list | tuple):
            is_whole_record = not name and is_conversation(value)
            if self.chat and is_whole_record and (rendered := self._rendered(value, {}, errors)):
                return rendered
            self.notes.has_flattened |= is_conversation(value)
            value = flat_text(value, self._lose)
        if isinstance(value, str):
            return value.encode("utf-8", errors)
        if isinstance(value, Mapping) and value:
            raise Error(
                f"the field {name!r} has fields of its own: name one, as in --field {next(_paths({name: value}))}"
            )
        kind = "null" if value is None else f"of type {type(value).__name__}"
        raise Error(f"the field {name!r} is {kind}, not text or a list of messages")

    def _rendered(self, turns: Iterable[Any], record: Mapping[str, Any], errors: str) -> bytes | None:
        """A conversation in the chat format. What another model's template refuses is still text to measure: None."""
        assert self.chat
        try:
            return self.chat.render(Dialogue.of(turns, record, self._lose_from_chat), errors=errors)
        except Error as error:
            if not self.chat.is_foreign:
                raise
            note = "{files}: read {count} conversations as plain text, without the model's template ({example})"
            self.notes.add(note, self.file.name, 1, str(error))
            return None

    def _lose(self, what: str, _: bool) -> None:
        self.notes.add(f"{{files}}: left out {what} from chat messages, {{count}} times", self.file.name)

    def _lose_from_chat(self, what: str, is_content: bool) -> None:
        """A reply that speaks of an image that is not there would teach the wrong thing."""
        if is_content:
            raise Error(f"a message has {what}, which a chat format cannot represent")
        self._lose(what, is_content)

    @property
    def skips(self) -> bool:
        return self.file.parsing.skip_bad_records

    def reject(self, place: str, problem: object) -> None:
        """Stop at a bad record, or count it."""
        if not self.skips:
            raise Error(f"{self.file.name}, {place}: {problem}. --skip-bad-records passes over such records")
        self.notes.add(
            "{files}: skipped {count} bad records, such as {example}", self.file.name, 1, f"{place}: {problem}"
        )
