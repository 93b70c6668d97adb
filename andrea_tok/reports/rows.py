"""Figures as flat rows. Each value is a number, a string, a truth value or None."""

import dataclasses
import statistics
from collections.abc import Mapping
from typing import Any, TypeAlias

from ..errors import Error
from ..measure.figures import Figures, Ratio

Row: TypeAlias = dict[str, Any]


def flat_row(record: Any, prefix: str = "") -> Row:
    """A dataclass as one row. A ratio gives its value, and `fit.tokens_saved` becomes `fit_tokens_saved`.

    Lists and dicts are left out, since they would not fit a cell.
    """
    row: Row = {}
    for field in dataclasses.fields(record):
        column = prefix + field.name
        value = getattr(record, field.name)
        if isinstance(value, Ratio):
            row[column] = value.value
        elif dataclasses.is_dataclass(value):
            row |= flat_row(value, f"{column}_")
        elif value is None or isinstance(value, int | float | str):
            row[column] = value
    return row


def figures_row(figures: Figures) -> Row:
    """One tokenizer's figures, with what its unused segments cost. Columns for what was not measured are left out."""
    row = {"bytes_per_token": figures.bytes_per_token, "unused_percent": figures.unused_percent}  # the headline first
    row |= flat_row(figures)
    row["lost_text"] = figures.lost_text.value
    row |= flat_row(figures.costs["unused"], "unused_")
    return {column: value for column, value in row.items() if value is not None}


def model_loss_columns(bits_per_byte_by_seed: list[float] | None) -> Row:
    if not bits_per_byte_by_seed:
        return {}
    return {
        "model_bits_per_byte": statistics.mean(bits_per_byte_by_seed),
        "model_bits_per_byte_spread": max(bits_per_byte_by_seed) - min(bits_per_byte_by_seed),
    }


def segment_rows(tokenizers: Mapping[str, Figures]) -> list[Row]:
    rows = []
    for name, figures in tokenizers.items():
        segments = zip(figures.segment_ids, figures.segment_labels, figures.segment_uses.tolist(), strict=True)
        rows += [{"tokenizer": name, "id": token, "text": text, "uses": uses} for token, text, uses in segments]
    return rows


def check_per(per: str, *choices: str) -> None:
    if per not in choices:
        raise Error(f"this report has a row per {' or per '.join(map(repr, choices))}, not per {per!r}")
