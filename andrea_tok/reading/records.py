"""The documents in a file's records, and what happens to a bad record."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import Error
from ..native.arrays import Ints
from ..records.fields import CHAT_NAMES, DEFAULT_FIELD, MESSAGE_FIELDS
from ..records.keys import Gravity, holds
from ..records.record import Record, refuse
from ..vocabulary.chat import ChatFormat, Conversation
from .batches import Fragment
from .input_file import Span
from .notes import NO_REPLY, Note, Notes
from .streams import BLOCK, opened

MOST_BESIDE = 62  # keys beside a plain text, each of which takes a bit in a kernel
_PLAINLY_TEXT = re.compile(r"\s*[^\s\[]")  # and not a list of messages, as JSON text
_LOOKS_FOR_WORDS = 100  # values under a key. The first title may well be a number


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
        self.beside: dict[str, Note] = {}  # where each of those keys is counted

    def read(self, item: Any, number: int | str, errors: str = "surrogatepass") -> list[Fragment]:
        """The document of a record or of a list of messages. `errors` says how surrogates turn into bytes."""
        try:
            if type(item) is dict and (text := self._familiar_text(item)):
                return [(text.encode("utf-8", errors), True)]
            record = Record(item, self.fields, bool(self.chat)) if isinstance(item, Mapping) else Record.of_list(item)
            conversation = self._rendered(record, number, errors)
            document = conversation or record.text(errors)
        except (ValueError, RecursionError) as error:
            self.reject(number, error)
            return []
        self.notes.has_flattened |= not conversation and record.has_messages
        self.notes.fields.update(dict.fromkeys(record.fields))
        is_plain = record.fields == (self.plain_key,) and not record.has_messages
        for loss in record.losses:
            note = self.notes.add_loss(loss, self.file.name, 1, Place(self.span, self.unit, number))
            if is_plain and loss.key is not None:
                self._remember(loss.key, note)
        return [(document, True)]

    @property
    def familiar_keys(self) -> list[str]:
        """That of the plain text, and then those beside it. A kernel may take the records that have no other."""
        return [] if self.plain_key is None else [self.plain_key, *self.beside]

    def count_familiar(self, held: Ints) -> None:
        """For each record that a kernel took, `held` has a bit for each of the `familiar_keys` that holds something."""
        if self.plain_key is not None and held.any():
            self.notes.fields[self.plain_key] = None
        for bit, note in enumerate(self.beside.values(), 1):
            note.count += int(np.count_nonzero(held & 1 << bit))

    def _remember(self, key: str, note: Note) -> None:
        """Let later records with this key take the shortcut, once it is known how much the key matters."""
        may_be_read = self.chat and key in CHAT_NAMES
        is_known = note.gravity > Gravity.LABEL or note.count >= _LOOKS_FOR_WORDS
        if is_known and not may_be_read and len(self.beside) < MOST_BESIDE:
            self.beside[key] = note

    def _familiar_text(self, item: dict[Any, Any]) -> str | None:
        """The text of a record that can take the shortcut. The keys beside it are then counted."""
        text = item.get(self.plain_key)
        if self.plain_key is None or type(text) is not str or not _PLAINLY_TEXT.match(text):
            return None
        notes = [self.beside.get(key) for key, value in item.items() if key != self.plain_key and holds(value)]
        if not all(notes):
            return None
        for note in filter(None, notes):
            note.count += 1
        self.notes.fields[self.plain_key] = None
        return text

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

    def reject(self, number: int | str, problem: object) -> None:
        """Stop at a bad record, or count it."""
        place = Place(self.span, self.unit, number, str(problem))
        if not self.file.parsing.skip_bad_records:
            raise Error(f"{self.file.name}, {place}. --skip-bad-records passes over such records")
        self.notes.add("{files}: skipped {count} bad records, such as {example}", self.file.name, 1, place)
