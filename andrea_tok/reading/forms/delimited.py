"""CSV and TSV with a column of text, as scripts and spreadsheets save them."""

import csv
import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ... import progress
from ...errors import Error
from ...native.arrays import as_text
from ..fragments import Fragment
from ..input_file import InputFile, suffixes
from ..records import Place, Records
from .feed import Feed
from .header import DELIMITERS, Header, find_header, header_cells, no_header
from .lines import Lines
from .plain_rows import UNFAMILIAR, Table, take_rows

_HEAD = 200  # lines from which the quoting is learnt
_SUSPECT_IN_TSV = 2  # lines in one row, from which it may be several rows and a stray quotation mark
_SUSPECT_IN_CSV = 10  # lines likewise. Between commas, fewer may well look like rows by chance
_LARGEST_FIELD_LIMIT = 2**31 - 1  # the csv module keeps its limit in a C long, which has 32 bits on Windows
_STRAY_QUOTE = "{files}: read a quotation mark as text {count} times, since its cell would hide rows; see {example}"
_HIDDEN_ROWS = "{files}: {count} quoted cells run over lines that may be rows, the first at {example}"


class _Dialect(NamedTuple):
    quoting: Any  # as the csv module names it
    skips_spaces: bool  # at the start of a cell
    suspect_lines: int  # a row of so many may be several rows, if each of its lines looks like one

    @staticmethod
    def of(head: Sequence[str], header: Header, file: InputFile) -> "_Dialect":
        """Learn a file's dialect from its first lines."""
        if header.delimiter == "\t" or suffixes(file.name).form == ".tsv":
            suspect_lines = _SUSPECT_IN_TSV
        elif len(header.names) > 1:
            suspect_lines = _SUSPECT_IN_CSV
        else:
            suspect_lines = sys.maxsize  # with one column, any line looks like a row
        skips_spaces = f"{header.delimiter} " in head[header.line]
        return _Dialect(_quoting(head, header), skips_spaces, suspect_lines)


def _quoting(head: Sequence[str], header: Header) -> Any:
    """Return how a file quotes. Many TSV files quote nothing, which shows as quoting that is broken."""
    if header.delimiter != "\t":
        return csv.QUOTE_MINIMAL
    try:
        list(csv.reader(head[header.line :], delimiter="\t", strict=True))
    except csv.Error as error:
        may_close_later = len(head) == _HEAD and "end of data" in str(error)
        if not may_close_later:
            return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


def read_delimited(source: Iterable[bytes], records: Records) -> Iterator[Fragment]:
    """Yield a document for each row. Python and the kernel take turns, as `Feed` describes."""
    feed = Feed(source, records)
    lines = Lines(feed, records.file, records.longest)
    head = list(itertools.islice(lines, _HEAD))
    if not any(line.strip() for line in head):
        return
    header = _checked_header(head, records)
    header_row = header_cells(head[header.line], header.delimiter)
    width = len(header.names)
    fewest_cells = max(map(header.names.index, header.fields)) + 1
    dialect = _Dialect.of(head, header, records.file)
    lines.give_back(head[header.line + 1 :])
    rows = _Rows(lines, header, dialect, records)
    for line, cells in rows:
        if not any(map(str.strip, cells)):
            continue
        # Files that were joined repeat their header. With only one column, such a row may be a text.
        is_repeated_header = cells == header_row and width > 1
        if len(cells) < fewest_cells or any(cells[width:]):
            records.reject(line, f"it has {len(cells)} cells, and the header has {width}")
        elif not is_repeated_header:
            record = dict(zip(header.names, cells, strict=False))
            yield from records.read(record, line, "surrogateescape")
        table = _kernel_table(header, header_row, dialect, records) if feed.is_kernels_turn else None
        if table:
            for taken in feed.plain_records(lines.give_up_the_rest(), partial(take_rows, table=table)):
                rows.line += taken.lines
                yield taken.documents, True


def _checked_header(head: Sequence[str], records: Records) -> Header:
    """Return the header among a file's first lines, and tell the user of any titles above it."""
    file = records.file
    header = find_header(head, records.fields, is_chat=bool(records.chat))
    if header is None:
        raise no_header(head, file)
    if any(header.names.count(name) > 1 for name in header.fields):
        raise Error(f"{file.name} has two columns of the same name, among {header.names}: rename one")
    above = [line.strip(f"{DELIMITERS} \r\n") for line in head[: header.line]]
    titles = [line for line in above if line not in ("", "sep=")]  # Excel may start with "sep=;"
    if titles:
        progress.say(f"{file.name}: passed over {len(titles)} lines above the header")
    return header


def _kernel_table(header: Header, header_row: list[str], dialect: _Dialect, records: Records) -> Table | None:
    """Return what the kernel must know of the file, or None if the columns' names leave any doubt."""
    keys = records.familiar_keys
    text_key = keys[0]
    if text_key not in header.names or len(set(header.names)) < len(header.names):
        return None
    title = header_row[header.names.index(text_key)]
    return Table(
        delimiter=ord(header.delimiter),
        has_quotes=dialect.quoting != csv.QUOTE_NONE,
        skips_spaces=dialect.skips_spaces,
        suspect_lines=dialect.suspect_lines,
        title=as_text(title.encode("utf-8", "surrogateescape")),
        keys=np.array([keys.index(name) if name in keys else UNFAMILIAR for name in header.names]),
    )


class _Rows:
    """Gives the line and the cells of each row after the header.

    A stray quotation mark opens a cell that swallows the lines after it. Only its own line is then given up, or read
    with the mark as text, and the others are read again.
    """

    def __init__(self, lines: Lines, header: Header, dialect: _Dialect, records: Records) -> None:
        self._lines = lines
        self._header = header
        self._dialect = dialect
        self._records = records
        self._taken: list[str] = []  # the lines of the row that is being read
        self.line = header.line + 2  # of the next row, from 1
        csv.field_size_limit(max(csv.field_size_limit(), min(records.longest, _LARGEST_FIELD_LIMIT)))

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        is_tsv = self._header.delimiter == "\t"
        while True:  # each turn reads up to a stray quotation mark
            problem = None
            try:
                for cells in self._reader():
                    if self._may_be_rows():
                        if is_tsv:
                            break
                        self._note(_HIDDEN_ROWS, self.line)
                    yield self._move_on(len(self._taken)), cells
                else:
                    return
            except csv.Error as error:
                problem = f"a quotation mark opens a cell, and none closes it rightly ({error})"
            cells = self._taken[0].rstrip("\r\n").split("\t")
            line = self._move_on(lines=1)
            if is_tsv and len(cells) == len(self._header.names):
                self._note(_STRAY_QUOTE, line)
                yield line, cells
            else:
                self._records.reject(line, problem)

    def _reader(self) -> Iterator[list[str]]:
        """Return a reader of the remaining rows, which puts each line that it takes in `_taken`."""

        def noted(text: str) -> str:
            self._taken.append(text)
            return text

        return csv.reader(
            map(noted, self._lines),
            delimiter=self._header.delimiter,
            quoting=self._dialect.quoting,
            skipinitialspace=self._dialect.skips_spaces,
            strict=True,
        )

    def _may_be_rows(self) -> bool:
        """Return whether the row just read has many lines, each of which looks like a row by itself."""
        is_long = len(self._taken) >= self._dialect.suspect_lines
        return is_long and all(_is_row(text, self._header) for text in self._taken if text.strip())

    def _move_on(self, lines: int) -> int:
        """Move past a row of so many lines, and return its line. Any other lines that were taken are given back."""
        if lines < len(self._taken):
            self._lines.give_back(self._taken[lines:])
        self._taken.clear()
        first_line = self.line
        self.line += lines
        return first_line

    def _note(self, message: str, line: int) -> None:
        records = self._records
        records.notes.add(message, records.file.name, example=Place(records.span, "line", line))


def _is_row(line: str, header: Header) -> bool:
    return line.count(header.delimiter) == len(header.names) - 1 and not line.startswith(header.delimiter)
