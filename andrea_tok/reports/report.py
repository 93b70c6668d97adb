"""What the reports have in common: a verdict, and their forms for a terminal, a notebook, a page, JSON and pandas."""

import dataclasses
from abc import ABC, abstractmethod
from typing import Any

from ..files import PathLike, write_atomic
from ..text.terminal import paragraph_lines, table_lines
from ..text.unicode import visible
from .drawing import Drawing
from .notebook import report_html
from .page import render
from .rows import Row


class Report(ABC):
    @property
    @abstractmethod
    def verdict(self) -> str:
        """The result in plain words."""

    def to_dict(self) -> dict[str, Any]:
        """The same as `--json` prints."""
        return {"verdict": self.verdict, **_fields(self)}

    @abstractmethod
    def to_rows(self) -> list[Row]:
        """The figures as flat rows, which `pandas.DataFrame` takes."""

    def save_html(self, path: PathLike) -> None:
        """Write one page that works offline. It needs the `report` extra."""
        write_atomic(path, render(self.verdict, self._drawing()).encode())

    def __str__(self) -> str:
        """The report that the command prints."""
        lines = paragraph_lines(self.verdict)
        for table in self._drawing().tables:
            lines += table_lines(table)
        return "\n".join(lines)

    def __repr__(self) -> str:
        first_sentence, _, _ = self.verdict.partition(". ")
        return f"<{type(self).__name__}: {visible(first_sentence.removesuffix('.'))}>"

    def _repr_html_(self) -> str:
        return report_html(self.verdict, self._drawing())

    @abstractmethod
    def _drawing(self) -> Drawing: ...


def _fields(value: Any) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(value) if field.metadata.get("json", True)]
    return {name: _to_json(getattr(value, name)) for name in names}


def _to_json(value: Any) -> Any:
    """A result as plain lists, dicts and numbers."""
    if isinstance(value, Report):
        return value.to_dict()
    if dataclasses.is_dataclass(value):
        return _fields(value)
    if isinstance(value, dict):
        return {key: _to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json(item) for item in value]
    return value
