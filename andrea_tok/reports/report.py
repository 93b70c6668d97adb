"""What the reports have in common: a verdict, JSON and a page."""

import dataclasses
from abc import ABC, abstractmethod
from typing import Any

from ..files import PathLike, write_atomic
from .drawing import Drawing
from .markup import fragment
from .page import render


class Report(ABC):
    @property
    @abstractmethod
    def verdict(self) -> str:
        """The result in plain words."""

    def to_dict(self) -> dict[str, Any]:
        """The same as `--json` prints."""
        return {"verdict": self.verdict, **_fields(self)}

    def save_html(self, path: PathLike) -> None:
        """Write one page that works offline. It needs the `report` extra."""
        write_atomic(path, render(self.verdict, self._drawing()).encode())

    def _repr_html_(self) -> str:
        """Tables for a notebook."""
        return fragment(self.verdict, self._drawing().tables)

    @abstractmethod
    def _drawing(self) -> Drawing: ...


def drawing(report: Report) -> Drawing:
    """The package's own way to a report's tables, which adds nothing to the public surface."""
    return report._drawing()  # noqa: SLF001


def _fields(value: Any) -> dict[str, Any]:
    names = [item.name for item in dataclasses.fields(value) if item.metadata.get("json", True)]
    return {name: _to_json(getattr(value, name)) for name in names}


def _to_json(value: Any) -> Any:
    """A result as plain lists, dicts and numbers."""
    if dataclasses.is_dataclass(value):
        return value.to_dict() if isinstance(value, Report) else _fields(value)
    if isinstance(value, dict):
        return {key: _to_json(item) for key, item in value.items()}
    return [_to_json(item) for item in value] if isinstance(value, list | tuple) else value
