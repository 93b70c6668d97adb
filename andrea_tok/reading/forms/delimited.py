"""CSV and TSV with a column of text, as scripts and spreadsheets save them."""

import csv
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ... import progress
from ...errors import Error
from ...records.fields import DEFAULT_FIELD, no_such_field, usual_fields
from ..batches import Fragment
from ..input_file import InputFile, suffixes
from ..records import Place, Records
from ..streams import too_long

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


def text_lines(source: Iterable[bytes], file: InputFile, longest: int) -> Iterator[str]:
    """Lines with their ends, which may be LF, CRLF or CR."""
    held = b""
    for block in source:
        *whole, held = (held + block).splitlines(True) or [b""]
        if len(held) > longest:
            raise too_long(file, longest)
        yield from (line.decode("utf-8", "surrogateescape") for line in whole)
    if held:
        yield held.decode("utf-8", "surrogateescape")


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


def read_delimited(source: Iterable[bytes], records: Records) -> Iterator[Fragment]:
    file, stream = records.file, text_lines(source, records.file, records.longest)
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
    for line, cells in _rows(head, stream, header, records):
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < needed or any(cells[width:]):
            records.reject(line, f"it has {len(cells)} cells, and the header has {width}")
        elif cells != first_row or width == 1:  # files that were joined repeat their header
            yield from records.read(dict(zip(header.names, cells, strict=False)), line, "surrogateescape")


def _rows(head: list[str], rest: Iterator[str], header: Header, records: Records) -> Iterator[tuple[int, list[str]]]:
    """Each row after the header, with its line. After a stray quotation mark, the lines that it took are read again."""
    waiting = deque(head[header.line + 1 :])
    taken: list[str] = []  # the lines of the row that is being read

    def lines() -> Iterator[str]:
        while text := waiting.popleft() if waiting else next(rest, ""):
            taken.append(text)
            yield text

    csv.field_size_limit(max(csv.field_size_limit(), min(records.longest, 2**31 - 1)))
    mark, width, line = header.delimiter, len(header.names), header.line + 2
    dialect = {"quoting": _quoting(head, header), "skipinitialspace": f"{mark} " in head[header.line]}
    is_tsv = suffixes(records.file.name)[0] == ".tsv"
    while True:
        problem = None
        try:
            for cells in csv.reader(lines(), delimiter=mark, strict=True, **dialect):
                are_rows = len(taken) > 1 and all(_is_row(text, header) for text in taken if text.strip())
                if are_rows and mark == "\t":
                    break
                if are_rows and (is_tsv or (width > 1 and len(taken) >= _LONG_CELL)):
                    records.notes.add(_HIDDEN_ROWS, records.file.name, 1, Place(records.span, "line", line))
                yield line, cells
                line += len(taken)
                taken.clear()
            else:
                return
        except csv.Error as error:
            problem = f"a quotation mark opens a cell, and none closes it rightly ({error})"
        if mark == "\t" and taken[0].count(mark) == width - 1:
            records.notes.add(_STRAY_QUOTE, records.file.name, 1, Place(records.span, "line", line))
            yield line, taken[0].rstrip("\r\n").split(mark)
        else:
            records.reject(line, problem)
        line += 1
        waiting.extendleft(reversed(taken[1:]))
        taken.clear()


def _is_row(line: str, header: Header) -> bool:
    return line.count(header.delimiter) == len(header.names) - 1 and not line.startswith(header.delimiter)
