"""What a report shows, as data that the terminal, the page and a notebook all draw."""

import os
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ..measure.figures import Figures, Ratio


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: Sequence[str] = ()  # a line for each figure


class Chart(NamedTuple):
    """Bars for named things, or a curve over sizes."""

    title: str
    labels: list[str] | list[int]
    values: list[float]


class Drawing(NamedTuple):
    title: str
    tables: list[Table]
    charts: list[Chart]
    tokenizers: dict[str, Figures]  # those whose segments and samples are drawn
    losses: Mapping[str, list[list[float]]] = MappingProxyType({})  # for each tokenizer, a curve for each seed


def percent(ratio: Ratio) -> str:
    return f"{ratio.value:.1%}" if ratio.part == 0 or ratio.value >= 0.001 else f"{ratio.value:.3%}"


def quoted(labels: list[str]) -> str:
    return " ".join(f'"{label}"' for label in labels)


def short_names(names: Iterable[str]) -> dict[str, str]:
    """For each tokenizer's name or path, the shortest end of it that tells it from the others."""
    parts = {name: name.rstrip(os.sep).split(os.sep) for name in names}

    def shortened(name: str) -> str:
        for depth in range(1 + name.endswith("tokenizer.json"), len(parts[name])):
            if sum(other[-depth:] == parts[name][-depth:] for other in parts.values()) == 1:
                return os.sep.join(parts[name][-depth:])
        return name

    return {name: shortened(name) for name in parts}
