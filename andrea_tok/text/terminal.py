"""Paragraphs and tables as lines that fit a terminal. Users' text stays text: it is never markup or a control code."""

import itertools
import shutil
import sys
from collections.abc import Sequence
from typing import NamedTuple

from .unicode import visible

_WIDTH_WITHOUT_TERMINAL = 80  # for a pipe, a file or a notebook
_COLUMN_GAP = 3  # what rich puts between two columns
_FOLDED_WIDTH = 24  # a column of long texts can be folded down to this width
_NOTE_INDENT = "  "

_Column = list[str]  # the heading, then the cells


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: Sequence[str] = ()  # lines under the table, which explain its figures


def printable(text: str) -> str:
    """The text with escapes in place of control characters, and of any that the terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"  # an io.StringIO has none
    return visible(text).encode(encoding, "backslashreplace").decode(encoding)


def paragraph_lines(text: str, indent: str = "") -> list[str]:
    from rich.console import Console
    from rich.text import Text

    width = max(1, _terminal_width() - len(indent))
    lines = Text(printable(text)).wrap(Console(), width)
    return [(indent + line.plain).rstrip() for line in lines]


def table_lines(table: Table) -> list[str]:
    """A blank line, the title, the table and its notes. A table without rows has no lines."""
    if not table.rows:
        return []
    cells_by_column = itertools.zip_longest(table.header, *table.rows, fillvalue="")
    columns = [list(map(printable, cells)) for cells in cells_by_column]
    first_part, *other_parts = _parts_that_fit(columns)

    lines = ["", *paragraph_lines(table.title), *_grid_lines(first_part)]
    for part in other_parts:
        lines += ["", *_grid_lines(part)]
    if table.notes:
        lines.append("")
    for note in table.notes:
        lines += paragraph_lines(note, _NOTE_INDENT)
    return lines


def _terminal_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_WITHOUT_TERMINAL


def _parts_that_fit(columns: list[_Column]) -> list[list[_Column]]:
    """Cut a table that is too wide into several. Each repeats the first column, which names the rows."""
    row_names = columns[0]
    parts = [columns[:2]]
    for column in columns[2:]:
        if _least_width([*parts[-1], column]) > _terminal_width():
            parts.append([row_names])
        parts[-1].append(column)
    return parts


def _least_width(columns: list[_Column]) -> int:
    from rich.cells import cell_len

    widths = [min(_FOLDED_WIDTH, max(map(cell_len, column))) for column in columns]
    return sum(widths) + _COLUMN_GAP * (len(columns) - 1)


def _grid_lines(columns: list[_Column]) -> list[str]:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid

    header, *rows = zip(*columns, strict=True)
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in header:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*row)

    console = Console(
        width=_terminal_width(), markup=False, emoji=False, highlight=False, color_system=None, force_jupyter=False
    )
    with console.capture() as capture:
        console.print(grid)
    return [line.rstrip() for line in capture.get().splitlines()]
