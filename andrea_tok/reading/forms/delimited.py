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
from ...records.fields import DEFAULT_FIELD, no_such_field, usual_fields
from ..batches import Fragment
from ..input_file import InputFile, suffixes
from ..records import Place, Records
from .feed import Feed
from .lines import Lines
from .plain_rows import UNFAMILIAR, Table, take_rows

AS_TEXT = "To read the file as text, set --input-format text"
_DELIMITERS = ",\t;|"
_MOST_TITLES = 8  # lines above the header
_LONGEST_HEADER = 1 << 16
_HEAD = 200  # lines from which the quoting is learnt
_LONG_CELL = 10  # lines. Between commas, fewer may well look like rows by chance
_STRAY_QUOTE = "{files}: read a quotation mark as text {count} times, since its cell would hide rows; see {example}"
_HIDDEN_ROWS = "{files}: {count} quoted cells run over lines that may be rows, the first at {example}"


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    names: list[str]  # the fields as the user spells them, and all else in lower case
    fields: Sequence[str]


def _headers(head: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each early line as it might be cut, into the most cells first."""
    for number, line in enumerate(head[:_MOST_TITLES]):
        cuts = [(number, mark, next(csv.reader([line[:_LONGEST_HEADER]], delimiter=mark), [])) for mark in _DELIMITERS]
        yield from sorted(cuts, key=lambda cut: -len(cut[2]))


def find_header(head: Sequence[str], fields: Sequence[str], is_chat: bool = False) -> Header | None:
    """The first line that names the fields, whatever their case and the spaces around them."""
    for number, delimiter, cells in _headers(head):
        names = [cell.strip().strip('"') for cell in cells]
        wanted = fields or usual_fields([name.lower() for name in names], is_chat)
        spelling = {name.lower(): name for name in wanted if name not in names}
        names = [spelling.get(name.lower(), name) for name in names]
        if wanted and set(wanted) <= set(names):
            folded = [name if name in wanted or name.lower() in names else name.lower() for name in names]
            return Header(number, delimiter, folded, wanted)
    return None


def no_header(head: Sequence[str], file: InputFile) -> Error:
    names = [name.strip() for name in max((cells for _, _, cells in _headers(head[:3])), key=len, default=[])]
    missing = next((name for name in file.parsing.fields if name not in names), DEFAULT_FIELD)
    advice = "If it is UTF-16, set --encoding utf-16" if "\0" in "".join(head[:1]) else AS_TEXT
    return Error(f"{file.name}: {no_such_field(missing, (name.replace(chr(0), '')[:40] for name in names))}. {advice}")


def _quoting(head: Sequence[str], header: Header) -> Any:
    """Many TSV files quote nothing, so that a quotation mark is text."""
    try:
        list(csv.reader(head[header.line :], delimiter=header.delimiter, strict=True))
    except csv.Error as error:
        if header.delimiter == "\t" and (len(head) < _HEAD or "end of data" not in str(error)):
            return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


class _Dialect(NamedTuple):
    quoting: Any
    skips_spaces: bool  # at the start of a cell
    suspect_lines: int  # a row of so many may be several rows, if each of its lines looks like one

    @staticmethod
    def of(head: Sequence[str], header: Header, file: InputFile) -> "_Dialect":
        if header.delimiter == "\t" or suffixes(file.name)[0] == ".tsv":
            suspect_lines = 2
        else:
            suspect_lines = _LONG_CELL if len(header.names) > 1 else sys.maxsize
        return _Dialect(_quoting(head, header), f"{header.delimiter} " in head[header.line], suspect_lines)


def read_delimited(source: Iterable[bytes], records: Records) -> Iterator[Fragment]:
    file = records.file
    feed = Feed(source, records)
    stream = Lines(feed, file, records.longest)
    head = list(itertools.islice(stream, _HEAD))
    if not any(line.strip() for line in head):
        return
    header = find_header(head, records.fields, bool(records.chat))
    if header is None:
        raise no_header(head, file)
    if any(header.names.count(name) > 1 for name in header.fields):
        raise Error(f"{file.name} has two columns of the same name, among {header.names}: rename one")
    if titles := [line for line in head[: header.line] if line.strip(f"{_DELIMITERS} \r\n") not in ("", "sep=")]:
        progress.say(f"{file.name}: passed over {len(titles)} lines above the header")
    width, needed = len(header.names), max(map(header.names.index, header.fields)) + 1
    first_row = next(csv.reader([head[header.line][:_LONGEST_HEADER]], delimiter=header.delimiter))
    dialect = _Dialect.of(head, header, file)
    stream.waiting.extendleft(reversed(head[header.line + 1 :]))
    rows = _Rows(stream, header, dialect, records)
    for line, cells in rows:
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < needed or any(cells[width:]):
            records.reject(line, f"it has {len(cells)} cells, and the header has {width}")
        elif cells != first_row or width == 1:  # files that were joined repeat their header
            yield from records.read(dict(zip(header.names, cells, strict=False)), line, "surrogateescape")
        if feed.is_kernels_turn and (table := _table(header, first_row, dialect, records)):
            for taken in feed.plain_records(stream.give_up_the_rest(), partial(take_rows, table=table)):
                rows.line += taken.lines
                yield taken.documents, True


def _table(header: Header, titles: list[str], dialect: _Dialect, records: Records) -> Table | None:
    """None if the columns' names leave any doubt."""
    keys = records.familiar_keys
    if keys[0] not in header.names or len(set(header.names)) < len(header.names):
        return None
    return Table(
        delimiter=ord(header.delimiter),
        has_quotes=dialect.quoting != csv.QUOTE_NONE,
        skips_spaces=dialect.skips_spaces,
        suspect_lines=dialect.suspect_lines,
        title=as_text(titles[header.names.index(keys[0])].encode("utf-8", "surrogateescape")),
        keys=np.array([keys.index(name) if name in keys else UNFAMILIAR for name in header.names]),
    )


class _Rows:
    """Each row after the header, with its line. After a stray quotation mark, the lines that it took are read again."""

    def __init__(self, lines: Lines, header: Header, dialect: _Dialect, records: Records) -> None:
        self._lines = lines
        self._header = header
        self._dialect = dialect
        self._records = records
        self._taken: list[str] = []  # the lines of the row that is being read
        self.line = header.line + 2  # of the next row
        csv.field_size_limit(max(csv.field_size_limit(), min(records.longest, 2**31 - 1)))

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        while True:
            problem = None
            try:
                for cells in self._reader():
                    if self._may_be_rows():
                        if self._header.delimiter == "\t":
                            break
                        self._note(_HIDDEN_ROWS, self.line)
                    yield self._move_on(len(self._taken)), cells
                else:
                    return
            except csv.Error as error:
                problem = f"a quotation mark opens a cell, and none closes it rightly ({error})"
            cells = self._taken[0].rstrip("\r\n").split("\t")
            line = self._move_on(1)
            if self._header.delimiter == "\t" and len(cells) == len(self._header.names):
                self._note(_STRAY_QUOTE, line)
                yield line, cells
            else:
                self._records.reject(line, problem)

    def _reader(self) -> Iterator[list[str]]:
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
        is_long = len(self._taken) >= self._dialect.suspect_lines
        return is_long and all(_is_row(text, self._header) for text in self._taken if text.strip())

    def _move_on(self, lines: int) -> int:
        """Past a row of so many lines, whose first is returned. Any others that were taken are given back."""
        self._lines.waiting.extendleft(reversed(self._taken[lines:]))
        self._taken.clear()
        self.line += lines
        return self.line - lines

    def _note(self, message: str, line: int) -> None:
        records = self._records
        records.notes.add(message, records.file.name, 1, Place(records.span, "line", line))


def _is_row(line: str, header: Header) -> bool:
    return line.count(header.delimiter) == len(header.names) - 1 and not line.startswith(header.delimiter)
