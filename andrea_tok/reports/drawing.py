"""What a report shows, as data that the terminal, the page and a notebook all draw."""

import os
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from ..measure.figures import Figures, Ratio
from ..measure.model_files import TOKENIZER
from ..text.terminal import Table

_TINY_SHARE = 0.001  # a smaller one gets more decimals, so that it does not read as nothing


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
    is_tiny = 0 < ratio.value < _TINY_SHARE
    return f"{ratio.value:.3%}" if is_tiny else f"{ratio.value:.1%}"


def quoted(labels: list[str]) -> str:
    return " ".join(f'"{label}"' for label in labels)


def counted(count: int, noun: str) -> str:
    """For example "1 layer" or "2 layers"."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def short_names(names: Iterable[str]) -> dict[str, str]:
    """For each tokenizer's name or path, the shortest end of it that tells it from the others."""
    parts_of = {name: name.rstrip(os.sep).split(os.sep) for name in names}

    def shortened(name: str) -> str:
        parts = parts_of[name]
        fewest_parts = 2 if name.endswith(TOKENIZER) else 1  # that file name alone says nothing
        for depth in range(fewest_parts, len(parts)):
            names_with_this_end = sum(other[-depth:] == parts[-depth:] for other in parts_of.values())
            if names_with_this_end == 1:
                return os.sep.join(parts[-depth:])
        return name

    return {name: shortened(name) for name in parts_of}
