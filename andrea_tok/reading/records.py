"""The documents in a file's records, and what happens to a bad record."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from ..errors import Error
from ..records.fields import CHAT_NAMES, DEFAULT_FIELD, MESSAGE_FIELDS
from ..records.keys import Gravity, Loss, holds
from ..records.record import Record, refuse
from ..vocabulary.chat import ChatFormat, Conversation
from .batches import Fragment
from .input_file import Span
from .notes import NO_REPLY, Notes
from .streams import BLOCK, opened

MOST_BESIDE = 62  # keys beside a plain text, each of which takes a bit in the kernel for JSON Lines


class Place(NamedTuple):
    """Where a record stands. The lines before its span are counted only if it is shown."""

    span: Span
    unit: str  # such as "line"
    number: int | str
    problem: str = ""

    def __str__(self) -> str:
        number = self.number
        if self.unit == "line" and self.span.start:
            with opened(Span(self.span.file, 0, self.span.start), Notes()) as stream:
                number = int(number) + sum(block.count(b"\n") for block in iter(partial(stream.read, BLOCK), b""))
        return f"{self.unit} {number}" + (f": {self.problem}" if self.problem else "")


class Records:
    """Turns the records of one span into documents."""

    def __init__(self, span: Span, notes: Notes, longest: int, chat: ChatFormat | None = None) -> None:
        self.span, self.file, self.notes, self.longest, self.chat = span, span.file, notes, longest, chat
        self.fields = span.file.parsing.fields
        self.unit = "line"
        # Most records are a plain text under one key, beside keys that were met before. Those take a shortcut.
        keys = self.fields or (DEFAULT_FIELD,)
        self.plain_key = keys[0] if len(keys) == 1 and keys[0] not in MESSAGE_FIELDS else None
        self.beside: dict[str, Loss] = {}

    def read(self, item: Any, number: int | str, errors: str = "surrogatepass") -> list[Fragment]:
        """The document of a record or of a list of messages. `errors` says how surrogates turn into bytes."""
        try:
            record = Record(item, self.fields, bool(self.chat)) if isinstance(item, Mapping) else Record.of_list(item)
            document = self._rendered(record, number, errors) or self._plain(record, item, errors)
        except (ValueError, RecursionError) as error:
            self.reject(number, error)
            return []
        self.notes.fields.update(dict.fromkeys(record.fields))
        for loss in record.losses:
            self.notes.add_loss(loss, self.file.name, 1, Place(self.span, self.unit, number))
        return [(document, True)]

    def _rendered(self, record: Record, number: int | str, errors: str) -> Conversation | None:
        """A conversation in the chat format. What another model's template refuses is still text to measure."""
        try:
            if not (self.chat and (dialogue := record.dialogue())):
                return None
            refuse(record.losses, Gravity.CONTENT)
            rendered = self.chat.render(dialogue, errors=errors)
        except Error as error:
            if not (self.chat and self.chat.is_foreign):
                raise
            note = "{files}: read {count} conversations as plain text, without the model's template ({example})"
            self.notes.add(note, self.file.name, 1, str(error))
            return None
        if not dialogue.has_reply:
            self.notes.add(NO_REPLY, self.file.name, 1, Place(self.span, self.unit, number))
        return rendered

    def _plain(self, record: Record, item: Any, errors: str) -> bytes:
        text = record.text(errors)
        self.notes.has_flattened |= record.has_messages
        for key in item if record.fields == (self.plain_key,) else ():
            may_be_read = key == self.plain_key or (self.chat and key in CHAT_NAMES)
            if not may_be_read and key not in self.beside and holds(item[key]) and len(self.beside) < MOST_BESIDE:
                self.beside[key] = Loss.of_key(key, Gravity.LABEL)  # the notes keep its true gravity
        return text

    def reject(self, number: int | str, problem: object) -> None:
        """Stop at a bad record, or count it."""
        place = Place(self.span, self.unit, number, str(problem))
        if not self.file.parsing.skip_bad_records:
            raise Error(f"{self.file.name}, {place}. --skip-bad-records passes over such records")
        self.notes.add("{files}: skipped {count} bad records, such as {example}", self.file.name, 1, place)
