"""The documents in a file's records, and what happens to a bad record."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..errors import Error
from ..native.arrays import Ints
from ..records.fields import CHAT_NAMES, DEFAULT_FIELD, MESSAGE_FIELDS
from ..records.keys import Gravity, holds
from ..records.record import Record, refuse
from ..vocabulary.chat import ChatFormat, Conversation
from .fragments import Fragment
from .input_file import Span
from .notes import NO_REPLY, Note, Notes
from .streams import BLOCK, opened

_MOST_OTHER_KEYS = 62  # beside a plain text: a kernel has one bit of a signed word for each, and one for the text
_PLAINLY_TEXT = re.compile(r"\s*[^\s\[]")  # and not a list of messages, as JSON text
_VALUES_SEARCHED = 100  # for words, before a key is taken for a label. The first title may well be a number
_NO_TEMPLATE = "{files}: read {count} conversations as plain text, without the model's template ({example})"


class Place(NamedTuple):
    """Where a record stands. The lines before its span are counted only if it is shown."""

    span: Span
    unit: str  # such as "line"
    number: int | str
    problem: str = ""

    def __str__(self) -> str:
        number = self.number
        if self.unit == "line" and self.span.start:
            number = int(number) + _lines_before(self.span)
        place = f"{self.unit} {number}"
        return f"{place}: {self.problem}" if self.problem else place


def _lines_before(span: Span) -> int:
    lines = 0
    with opened(Span(span.file, stop=span.start), Notes()) as stream:
        while block := stream.read(BLOCK):
            lines += block.count(b"\n")
    return lines


class Records:
    """Turns the records of one span into documents.

    Most records are like {"text": "...", "id": 7}: a plain text under one key, beside keys that are not read. Once
    it is known what to say of those keys, they are *familiar*, and such records take a shortcut or go to a kernel.
    """

    def __init__(self, span: Span, notes: Notes, longest: int, chat: ChatFormat | None = None) -> None:
        self.span = span
        self.file = span.file
        self.notes = notes
        self.longest = longest  # the most bytes that a record may have
        self.chat = chat
        self.fields = span.file.parsing.fields
        self.unit = "line"  # what a record's number counts, for messages
        keys = self.fields or (DEFAULT_FIELD,)
        has_shortcut = len(keys) == 1 and keys[0] not in MESSAGE_FIELDS
        self.text_key = keys[0] if has_shortcut else None
        self.other_keys: dict[str, Note] = {}  # the familiar ones, each with the note that counts it

    def read(self, item: Any, number: int | str, errors: str = "surrogatepass") -> list[Fragment]:
        """Return the document of a record or of a list of messages, or none if it is bad and may be skipped.

        `errors` says how surrogates turn into bytes.
        """
        try:
            text = self._familiar_text(item) if type(item) is dict else None
            if text:
                return [(text.encode("utf-8", errors), True)]
            if isinstance(item, Mapping):
                record = Record(item, self.fields, is_chat=bool(self.chat))
            else:
                record = Record.of_list(item)
            conversation = self._rendered(record, number, errors)
            document = conversation or record.text(errors)
        except (ValueError, RecursionError) as error:
            self.reject(number, error)
            return []
        self.notes.read_chat_as_text |= not conversation and record.has_messages
        self.notes.fields.update(dict.fromkeys(record.fields))
        is_plain = record.fields == (self.text_key,) and not record.has_messages
        for loss in record.losses:
            note = self.notes.add_loss(loss, self.file.name, count=1, place=Place(self.span, self.unit, number))
            if is_plain and loss.key is not None:
                self._make_familiar(loss.key, note)
        return [(document, True)]

    @property
    def familiar_keys(self) -> list[str]:
        """The text's key, and then the other familiar ones. A kernel may take the records that have no more."""
        return [] if self.text_key is None else [self.text_key, *self.other_keys]

    def count_familiar(self, key_masks: Ints) -> None:
        """Count the keys of records that a kernel took. A mask has bit i if `familiar_keys[i]` holds something."""
        if self.text_key is not None and key_masks.any():
            self.notes.fields[self.text_key] = None
        for bit, note in enumerate(self.other_keys.values(), start=1):
            note.count += int(np.count_nonzero(key_masks & (1 << bit)))

    def _make_familiar(self, key: str, note: Note) -> None:
        """Let later records with this key take the shortcut, once it is known how much the key matters."""
        may_be_read = self.chat and key in CHAT_NAMES
        is_known = note.gravity > Gravity.LABEL or note.count >= _VALUES_SEARCHED
        if is_known and not may_be_read and len(self.other_keys) < _MOST_OTHER_KEYS:
            self.other_keys[key] = note

    def _familiar_text(self, item: dict[Any, Any]) -> str | None:
        """Return the text of a record that can take the shortcut, and count its other keys. Otherwise return None."""
        text = item.get(self.text_key)
        if self.text_key is None or type(text) is not str or not _PLAINLY_TEXT.match(text):
            return None
        notes = []
        for key, value in item.items():
            if key != self.text_key and holds(value):
                if key not in self.other_keys:
                    return None
                notes.append(self.other_keys[key])
        for note in notes:
            note.count += 1
        self.notes.fields[self.text_key] = None
        return text

    def _rendered(self, record: Record, number: int | str, errors: str) -> Conversation | None:
        """Return a record's conversation in the job's chat format, or None if it is to be read as plain text."""
        if not self.chat:
            return None
        try:
            dialogue = record.dialogue()
            if not dialogue:
                return None
            refuse(record.losses, Gravity.CONTENT)
            rendered = self.chat.render(dialogue, errors=errors)
        except Error as error:
            if not self.chat.is_foreign:
                raise
            # What another model's template refuses is still text to measure.
            self.notes.add(_NO_TEMPLATE, self.file.name, example=str(error))
            return None
        if not dialogue.has_reply:
            self.notes.add(NO_REPLY, self.file.name, example=Place(self.span, self.unit, number))
        return rendered

    def reject(self, number: int | str, problem: object) -> None:
        """Raise an Error for a bad record or, with --skip-bad-records, count it."""
        place = Place(self.span, self.unit, number, str(problem))
        if not self.file.parsing.skip_bad_records:
            raise Error(f"{self.file.name}, {place}. --skip-bad-records passes over such records")
        self.notes.add("{files}: skipped {count} bad records, such as {example}", self.file.name, example=place)
