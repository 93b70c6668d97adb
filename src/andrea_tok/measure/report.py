"""What the results of audit, compare and sweep have in common: a verdict, tables, JSON and a page."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from ..files import PathLike, write_atomic
from .figures import Figures, Ratio, to_json


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


class Chart(NamedTuple):
    """Bars for named things, or a curve over sizes."""

    title: str
    labels: list[str] | list[int]
    values: list[float]


class Report(ABC):
    @property
    @abstractmethod
    def verdict(self) -> str:
        """The result in plain words."""

    def to_dict(self) -> dict[str, Any]:
        """The same as `--json` prints."""
        return {"verdict": self.verdict, **to_json(self)}

    def save_html(self, path: PathLike) -> None:
        """Write one page that works offline. It needs the `report` extra."""
        from .page import render

        page = render(type(self).__name__, self.verdict, self._tables(), self._charts(), self._subjects())
        write_atomic(path, page.encode())

    @abstractmethod
    def _tables(self) -> list[Table]: ...

    @abstractmethod
    def _subjects(self) -> dict[str, Figures]:
        """The tokenizers whose use of their slots is drawn."""

    def _charts(self) -> list[Chart]:
        return []


def percent(ratio: Ratio) -> str:
    return f"{ratio.value:.1%}" if ratio.part == 0 or ratio.value >= 0.001 else f"{ratio.value:.3%}"


def quoted(labels: list[str]) -> str:
    return " ".join(f'"{label}"' for label in labels)
