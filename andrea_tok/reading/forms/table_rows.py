"""Small tables as scripts and spreadsheets save them: a row on each line, with any delimiter."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from ..input_file import InputFile, Span
from ..notes import Notes
from ..streams import blocks, opened
from .lines import Lines

LONGEST_LINE = 1 << 24  # bytes
HEAD_ROWS = 200  # from which the delimiter and the layout are learnt
_DELIMITERS = "\t;, "
_WHOLE_NUMBER = re.compile(
    r"(?P<digits>[0-9]{1,30}|[0-9]{1,3}(?:[, '\xa0\u202f’][0-9]{3}){1,9})"  # plain, or in groups of three
    r"(?:[.,]00?)?"
)
_SCIENTIFIC = re.compile(r"[0-9](\.[0-9]{1,20})?[eE]\+?[0-9]{1,2}")


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]


def rows(file: InputFile, is_data: Callable[[list[str]], bool], notes: Notes) -> Iterator[Row]:
    """Yield each row that is not empty. The delimiter is the one with which most early rows pass `is_data`."""
    with opened(Span(file), notes) as stream:
        lines = (line.rstrip("\r\n") for line in Lines(blocks(stream, file, notes), file, LONGEST_LINE))
        head = list(itertools.islice(lines, HEAD_ROWS))

        def rows_of_data(delimiter: str) -> int:
            return sum(is_data(_cells(line, delimiter)) for line in head)

        delimiter = max(_DELIMITERS, key=rows_of_data)
        for number, line in enumerate(itertools.chain(head, lines), start=1):
            cells = _cells(line, delimiter)
            if any(cells):
                yield Row(number, cells)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:  # a quotation mark that is a word, written without quoting
        cells = line.split(None if delimiter == " " else delimiter)
    return [cell.strip() for cell in cells]


def cell_at(cells: list[str], column: int) -> str:
    """Return a cell, which is empty if the row ends before it."""
    return cells[column] if column < len(cells) else ""


def count_in(cell: str) -> int | None:
    """Return the whole number in a cell such as 1200, 1,200, 1 200, 1200.0 or 1.2E+03. But 1.200 is ambiguous."""
    whole = _WHOLE_NUMBER.fullmatch(cell)
    if whole:
        return int(re.sub(r"\D", "", whole["digits"]))
    if _SCIENTIFIC.fullmatch(cell) and Fraction(cell).denominator == 1:
        return int(Fraction(cell))
    return None


def has_count(cells: list[str]) -> bool:
    """Return whether a row has a whole number, and something else."""
    return sum(map(bool, cells)) > 1 and any(count_in(cell) is not None for cell in cells)
