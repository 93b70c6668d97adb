"""What the readers noticed. It is gathered wherever they run, and given as one warning for each kind."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, field

from .. import progress
from ..errors import warn
from ..records.keys import Gravity, Loss

NO_REPLY = "{files}: {count} conversations have no reply to learn from, the first at {example}"  # only `pack` says so
MOST_NAMED = 10  # names in a message about files that are skipped
_USUALLY_NAMED = 3  # names in any other message
_MOST_KINDS = 100  # of warning. Without a limit, records whose keys are data would give a warning each


def first_few(names: Collection[str], most: int = _USUALLY_NAMED) -> str:
    """Return the first few names, as in "a, b, c and others"."""
    shown = ", ".join(itertools.islice(names, most))
    return shown if len(names) <= most else f"{shown} and others"


@dataclass
class Note:
    """All the cases of one kind of warning."""

    example: object  # from the first case
    count: int = 0
    gravity: Gravity = Gravity.LABEL
    files: dict[str, None] = field(default_factory=dict)  # the first few, as an ordered set


class Notes:
    """Gathers warnings, so that each kind is given once, with a count."""

    def __init__(self, *, is_packing: bool = False) -> None:
        self._notes: dict[tuple[str, str], Note] = {}  # by template and subject
        self._is_packing = is_packing
        self.read_chat_as_text = False  # whether some conversation was read as plain text
        # These are for `inspect`: ordered sets of the forms and fields met, and how much of the last file is read.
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
        """Count cases of a warning. Its template may have {subject}, {files}, the {count} and the first {example}."""
        if subject and len(self._notes) >= _MOST_KINDS and (template, subject) not in self._notes:
            subject = "other keys"
        note = self._notes.get((template, subject))
        if note is None:
            note = self._notes[template, subject] = Note(example)
        note.count += count
        note.gravity = max(note.gravity, gravity)
        if len(note.files) <= _USUALLY_NAMED:  # one more than is shown, to know that there are others
            note.files[file] = None
        return note

    def add_loss(self, loss: Loss, file: str, count: int, place: object) -> Note:
        """Count records that hold something which is not read."""
        template = f"{{files}}: {loss.action}, {{count}} times, the first at {{example}}"
        return self.add(template, file, count, place, loss.subject, loss.gravity)

    def merge(self, other: "Notes") -> None:
        """Add the notes of a later part of the text."""
        self.read_chat_as_text |= other.read_chat_as_text
        for (template, subject), note in other._notes.items():  # noqa: SLF001
            for number, file in enumerate(note.files):
                count = note.count if number == 0 else 0  # it is that of all the files
                self.add(template, file, count, note.example, subject, note.gravity)

    def messages(self) -> list[str]:
        """Return the text of each warning."""
        messages = []
        for (template, subject), note in self._notes.items():
            if note.gravity == Gravity.LABEL or (template == NO_REPLY and not self._is_packing):
                continue
            files = first_few(note.files)
            count = f"{note.count:,}"
            messages.append(template.format(subject=subject, files=files, count=count, example=note.example))
        return messages

    def labels(self) -> list[str]:
        """Return the keys that were not read, and that are not worth a warning."""
        subjects = (subject for (_, subject), note in self._notes.items() if note.gravity == Gravity.LABEL)
        return list(dict.fromkeys(subject.removeprefix("the key ") for subject in subjects))

    def warn(self) -> None:
        """Give each warning, after one quiet line for the labels."""
        if labels := self.labels():
            progress.say(f"Keys that are not read: {', '.join(labels)}")
        for message in self.messages():
            warn(message)
