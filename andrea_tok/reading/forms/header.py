"""Finding the header of a CSV or TSV file, and with it the delimiter."""

import csv
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import Error
from ...records.fields import DEFAULT_FIELD, no_such_field, usual_fields
from ..input_file import InputFile

AS_TEXT = "To read the file as text, set --input-format text"
DELIMITERS = ",\t;|"
_SEARCHED_LINES = 8  # for the header. Titles may stand above it
_GUESSED_LINES = 3  # for the columns to list in a message, when there is no header
_LONGEST_HEADER = 1 << 16  # characters
_LONGEST_SHOWN = 40  # characters of a column's name in a message


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    names: list[str]  # the fields as the user spells them, and all else in lower case
    fields: Sequence[str]  # the columns to read


class _Candidate(NamedTuple):
    """One line, cut at one delimiter."""

    line: int
    delimiter: str
    cells: list[str]


def header_cells(line: str, delimiter: str) -> list[str]:
    """Return the cells of a line that may be the header."""
    return next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter), [])


def _candidates(lines: Sequence[str]) -> Iterator[_Candidate]:
    """Yield each line cut at each delimiter. Of one line's cuts, that with the most cells comes first."""
    for number, line in enumerate(lines):
        cuts = [_Candidate(number, delimiter, header_cells(line, delimiter)) for delimiter in DELIMITERS]
        yield from sorted(cuts, key=lambda cut: len(cut.cells), reverse=True)


def find_header(head: Sequence[str], fields: Sequence[str], is_chat: bool = False) -> Header | None:
    """Return the first line that names the fields, or else the usual ones, whatever their case and spacing."""
    for candidate in _candidates(head[:_SEARCHED_LINES]):
        names = [cell.strip().strip('"') for cell in candidate.cells]
        wanted = fields or usual_fields([name.lower() for name in names], is_chat)
        # A column " Body" is taken for the field "body", unless some column has exactly that name.
        spelling = {field.lower(): field for field in wanted if field not in names}
        names = [spelling.get(name.lower(), name) for name in names]
        if wanted and set(wanted) <= set(names):
            folded = [name if name in wanted or name.lower() in names else name.lower() for name in names]
            return Header(candidate.line, candidate.delimiter, folded, wanted)
    return None


def no_header(head: Sequence[str], file: InputFile) -> Error:
    """Return the Error for a file in which no line names the fields. It lists the likeliest columns."""
    widest = max((candidate.cells for candidate in _candidates(head[:_GUESSED_LINES])), key=len, default=[])
    names = [cell.strip() for cell in widest]
    missing = next((field for field in file.parsing.fields if field not in names), DEFAULT_FIELD)
    shown_names = [name.replace("\0", "")[:_LONGEST_SHOWN] for name in names]
    advice = "If it is UTF-16, set --encoding utf-16" if head and "\0" in head[0] else AS_TEXT
    return Error(f"{file.name}: {no_such_field(missing, shown_names)}. {advice}")
