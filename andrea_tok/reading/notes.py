"""What the readers noticed. It is gathered wherever they run, and given as one warning for each kind."""

import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from ..errors import warn

_NAMED = 3


def some_of(names: Collection[str]) -> str:
    shown = ", ".join(itertools.islice(names, _NAMED))
    return shown if len(names) <= _NAMED else f"{shown} and others"


@dataclass
class _Note:
    count: int = 0
    files: dict[str, None] = field(default_factory=dict)  # the first few
    example: str = ""


class Notes:
    def __init__(self) -> None:
        self._notes: dict[str, _Note] = {}
        self.has_flattened = False  # whether some conversation was read as plain text
        # These are for `inspect`: the forms and fields that were met, and how much of the last file is read.
        self.forms: dict[str, None] = {}
        self.fields: dict[str, None] = {}
        self.share_read = 0.0

    def add(self, template: str, file: str, count: int = 1, example: str = "") -> None:
        """In the template, {files}, {count} and {example} stand for the files, the sum and the first example."""
        note = self._notes.get(template) or self._notes.setdefault(template, _Note(example=example))
        note.count += count
        if len(note.files) <= _NAMED:
            note.files[file] = None

    def merge(self, other: "Notes") -> None:
        self.has_flattened |= other.has_flattened
        for template, note in other._notes.items():  # noqa: SLF001
            for number, file in enumerate(note.files):
                self.add(template, file, 0 if number else note.count, note.example)

    def messages(self) -> list[str]:
        def filled(template: str, note: _Note) -> str:
            values = {"files": some_of(note.files), "count": f"{note.count:,}", "example": note.example}
            return re.sub(r"\{(files|count|example)\}", lambda match: values[match[1]], template)

        return [filled(template, note) for template, note in self._notes.items()]

    def warn(self) -> None:
        for message in self.messages():
            warn(message)
