"""What a report shows, as data that the terminal and the page both draw."""

from typing import NamedTuple

from ..measure.figures import Figures, Ratio


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


class Chart(NamedTuple):
    """Bars for named things, or a curve over sizes."""

    title: str
    labels: list[str] | list[int]
    values: list[float]


class Drawing(NamedTuple):
    title: str
    tables: list[Table]
    charts: list[Chart]
    tokenizers: dict[str, Figures]  # those whose use of their slots is drawn


def percent(ratio: Ratio) -> str:
    return f"{ratio.value:.1%}" if ratio.part == 0 or ratio.value >= 0.001 else f"{ratio.value:.3%}"


def quoted(labels: list[str]) -> str:
    return " ".join(f'"{label}"' for label in labels)
