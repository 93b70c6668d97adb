"""Tables as scripts and spreadsheets save them: word counts, and the rows of any other."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator
from fractions import Fraction

from ..errors import Error
from .blocks import Span, lines
from .listing import InputFile

LARGEST_COUNT = 10**15
_DELIMITERS = "\t;, "
_LONGEST_LINE = 1 << 24
_HEAD = 200  # rows from which the layout is learnt
_MOST_TITLES = 5
_AS_TEXT = "To read the file as text, set --input-format text"
_NOT_A_NAME = re.compile(r"[-+]?\d|#.|(nan|inf|infinity|n/a)$", re.IGNORECASE)  # a bad count, not a header
_COUNT = re.compile(r"([0-9]{1,30}|[0-9]{1,3}(?:[, '\xa0\u202f’][0-9]{3}){1,9})(?:[.,]00?)?")


def rows(file: InputFile, is_data: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty, cut where most early rows hold data."""
    texts = (
        text.decode("utf-8", "surrogateescape")
        for line in lines(Span(file), _LONGEST_LINE)
        for text in line.splitlines() or [b""]
    )
    head = list(itertools.islice(texts, _HEAD))
    delimiter = max(_DELIMITERS, key=lambda option: sum(is_data(_cells(text, option)) for text in head))
    for number, text in enumerate(itertools.chain(head, texts), 1):
        if any(cells := _cells(text, delimiter)):
            yield number, cells


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:  # a quotation mark that is a word, written without quoting
        cells = line.split(None if delimiter == " " else delimiter)
    return [cell.strip() for cell in cells]


def _count(cell: str) -> int | None:
    """A whole number as it may be shown: 1200, 1,200, 1 200, 1200.0 or 1.2E+03. But 1.200 is ambiguous."""
    if match := _COUNT.fullmatch(cell):
        return int(re.sub(r"\D", "", match[1]))
    if re.fullmatch(r"[0-9](\.[0-9]{1,20})?[eE]\+?[0-9]{1,2}", cell) and Fraction(cell).denominator == 1:
        return int(Fraction(cell))
    return None


def _has_count(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and any(_count(cell) is not None for cell in cells)


def _columns(name: str, header: list[str], data: list[list[str]]) -> tuple[int, int]:
    """The columns of the words and of the counts: by their names, or else by what they hold."""
    filled = [i for i in range(len(data[0])) if any(row[i : i + 1] not in ([], [""]) for row in data)]
    numeric = [i for i in filled if 2 * sum(_count("".join(row[i : i + 1])) is not None for row in data) >= len(data)]
    names = [cell.lower() for cell in header]
    counts = [i for i in numeric if i < len(names) and re.search("count|freq", names[i])] or numeric
    if len(filled) > 2 and len(counts) != 1:
        raise Error(f"{name} has several columns, and none is plainly the counts: name that one 'count'. {_AS_TEXT}")
    count = counts[-1] if counts else filled[-1]
    others = [i for i in filled if i != count]
    return min(others, key=lambda i: (names[i : i + 1] not in (["word"], ["token"]), i in numeric)), count


def word_counts(file: InputFile) -> Iterator[tuple[bytes, int]]:
    """The rows of a word-and-count table. Titles and a header may stand above them, and a total below."""
    table = rows(file, _has_count)
    head = list(itertools.islice(table, _HEAD))
    titles = len(list(itertools.takewhile(lambda row: sum(map(bool, row[1])) < 2, head[:_MOST_TITLES])))
    body = head[titles:]
    has_header = bool(body) and not _has_count(body[0][1]) and not _NOT_A_NAME.match(body[0][1][-1])
    header, body = (body[0][1], body[1:]) if has_header else ([], body)
    data = [cells for _, cells in body if _has_count(cells)]
    if not data:
        if head:
            raise Error(f"{file.name} has no row with a word and a whole number. {_AS_TEXT}")
        return
    word_column, count_column = _columns(file.name, header, data)
    width, total = max(len(header), len(data[0])), 0
    for number, cells in itertools.chain(body, table):
        word, count = "".join(cells[word_column : word_column + 1]), _count("".join(cells[count_column:][:1]))
        if not word or count is None or count > LARGEST_COUNT or any(cells[width:]):
            raise Error(
                f"{file.name}, line {number}: expected a word and a whole number up to {LARGEST_COUNT:,}, "
                f"not {' | '.join(cells)[:80]!r}. {_AS_TEXT}"
            )
        if not (word.lower() == "total" and count == total and number > body[min(1, len(body) - 1)][0]):
            yield word.encode("utf-8", "surrogateescape"), count
        total += count
