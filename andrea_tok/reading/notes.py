"""What the readers noticed. It is gathered wherever they run, and given as one warning for each kind."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, field

from .. import progress
from ..errors import warn
from ..records.keys import Gravity, Loss

NO_REPLY = "{files}: {count} conversations have no reply to learn from, the first at {example}"  # only `pack` says so
MOST_NAMED = 10  # of the files or keys that are left out
_NAMED = 3  # of any others
_MOST_KINDS = 100  # records whose keys are data would give a warning each


def some_of(names: Collection[str], most: int = _NAMED) -> str:
    shown = ", ".join(itertools.islice(names, most))
    return shown if len(names) <= most else f"{shown} and others"


@dataclass
class Note:
    example: object
    count: int = 0
    gravity: Gravity = Gravity.LABEL
    files: dict[str, None] = field(default_factory=dict)  # the first few


class Notes:
    def __init__(self, *, is_packing: bool = False) -> None:
        self._notes: dict[tuple[str, str], Note] = {}  # by template and subject
        self._is_packing = is_packing
        self.has_flattened = False  # whether some conversation was read as plain text
        # These are for `inspect`: the forms and fields that were met, and how much of the last file is read.
        self.forms: dict[str, None] = {}
        self.fields: dict[str, None] = {}
        self.share_read = 0.0

    def add(
        self,
        template: str,
        file: str,
        count: int = 1,
        example: object = "",
        subject: str = "",
        gravity: Gravity = Gravity.DETAIL,
    ) -> Note:
        """The template may have {subject}, {files}, the sum {count} and the first {example}."""
        if subject and len(self._notes) >= _MOST_KINDS and (template, subject) not in self._notes:
            subject = "other keys"
        note = self._notes.get((template, subject)) or self._notes.setdefault((template, subject), Note(example))
        note.count += count
        note.gravity = max(note.gravity, gravity)
        if len(note.files) <= _NAMED:
            note.files[file] = None
        return note

    def add_loss(self, loss: Loss, file: str, count: int, place: object) -> Note:
        template = f"{{files}}: {loss.action}, {{count}} times, the first at {{example}}"
        return self.add(template, file, count, place, loss.subject, loss.gravity)

    def merge(self, other: "Notes") -> None:
        self.has_flattened |= other.has_flattened
        for (template, subject), note in other._notes.items():  # noqa: SLF001
            for number, file in enumerate(note.files):
                self.add(template, file, 0 if number else note.count, note.example, subject, note.gravity)

    def messages(self) -> list[str]:
        return [
            template.format(subject=subject, files=some_of(note.files), count=f"{note.count:,}", example=note.example)
            for (template, subject), note in self._notes.items()
            if note.gravity > Gravity.LABEL and (self._is_packing or template != NO_REPLY)
        ]

    def labels(self) -> list[str]:
        """The keys that were not read, and that are not worth a warning."""
        subjects = (subject for (_, subject), note in self._notes.items() if note.gravity == Gravity.LABEL)
        return list(dict.fromkeys(subject.removeprefix("the key ") for subject in subjects))

    def warn(self) -> None:
        if labels := self.labels():
            progress.say(f"Keys that are not read: {', '.join(labels)}")
        for message in self.messages():
            warn(message)
