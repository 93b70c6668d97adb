"""CSV and TSV with a column of text, as scripts and spreadsheets save them."""

import csv
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ... import progress
from ...errors import Error
from ...vocabulary.messages import BESIDE_CHAT
from ..batches import Fragment
from ..input_file import InputFile
from ..records import DEFAULT_FIELD, Records, no_such_field, usual_fields
from ..streams import too_long

AS_TEXT = "To read the file as text, set --input-format text"
_DELIMITERS = ",\t;|"
_MOST_TITLES = 8  # lines above the header
_LONGEST_HEADER = 1 << 16
_HEAD = 200  # lines from which the quoting is learnt


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    names: list[str]
    columns: dict[str, int]  # of the fields to read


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
        folded = [name.lower() for name in names]
        wanted = fields or usual_fields(folded, is_chat)
        if wanted and all(name.lower() in folded for name in wanted):
            wanted = [*wanted, *(name for name in BESIDE_CHAT if is_chat and name in folded)]
            columns = {name: names.index(name) if name in names else folded.index(name.lower()) for name in wanted}
            return Header(number, delimiter, names, columns)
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
    if any(header.names.count(header.names[column]) > 1 for column in header.columns.values()):
        raise Error(f"{file.name} has two columns of the same name, among {header.names}: rename one")
    if titles := [line for line in head[: header.line] if line.strip(f"{_DELIMITERS} \r\n") not in ("", "sep=")]:
        progress.say(f"{file.name}: passed over {len(titles)} lines above the header")
    csv.field_size_limit(max(csv.field_size_limit(), min(records.longest, 2**31 - 1)))
    is_padded = f"{header.delimiter} " in head[header.line]
    rows = csv.reader(
        itertools.chain(head[header.line + 1 :], stream),
        delimiter=header.delimiter, strict=True, quoting=_quoting(head, header), skipinitialspace=is_padded,
    )  # fmt: skip
    width, needed = len(header.names), max(header.columns.values()) + 1
    while True:
        line = header.line + rows.line_num + 2
        try:
            cells = next(rows, None)
        except csv.Error as error:
            if "end of data" in str(error):  # skipping would lose the rest of the file
                raise Error(f"{file.name}, line {line}: a quotation mark opens a cell, and none closes it") from error
            records.reject(f"line {line}", f"it is not valid CSV ({error})")
            continue
        if cells is None:
            return
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < needed or any(cells[width:]):
            records.reject(f"line {line}", f"it has {len(cells)} cells, and the header has {width}")
        elif cells != header.names or width == 1:  # files that were joined repeat their header
            yield records.document({name: cells[i] for name, i in header.columns.items()}, "surrogateescape"), True
