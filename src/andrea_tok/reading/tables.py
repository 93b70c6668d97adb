"""Tables as scripts and spreadsheets save them: word counts, and the rows of any other."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator

from ..errors import Error
from .blocks import Span, lines
from .listing import InputFile

LARGEST_COUNT = 10**15
_DELIMITERS = "\t;, "
_LONGEST_LINE = 1 << 24
_COUNT = re.compile(r"([0-9]{1,30}|[0-9]{1,3}(?:[, '\xa0\u202f’][0-9]{3}){1,9})(?:[.,]00?)?")


def rows(file: InputFile, is_data: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty, cut where most early rows hold data."""
    texts = (
        text.decode("utf-8", "surrogateescape")
        for line in lines(Span(file), _LONGEST_LINE)
        for text in line.splitlines() or [b""]
    )
    head = list(itertools.islice(texts, 200))
    delimiter = max(_DELIMITERS, key=lambda option: sum(is_data(_cells(text, option)) for text in head))
    for number, text in enumerate(itertools.chain(head, texts), 1):
        if cells := _cells(text, delimiter):
            yield number, cells


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:  # a quotation mark that is a word, written without quoting
        cells = line.split(delimiter)
    return [cell for cell in map(str.strip, cells) if cell]


def _is_count_row(cells: list[str]) -> bool:
    return len(cells) == 2 and _COUNT.fullmatch(cells[1]) is not None


def word_counts(file: InputFile) -> Iterator[tuple[bytes, int]]:
    """The rows of a word-and-count table. Titles and a header may stand above them."""
    headings = 0
    started = False
    for number, cells in rows(file, _is_count_row):
        if _is_count_row(cells):
            started = True
            count = int(re.sub(r"\D", "", re.sub(r"[.,]00?$", "", cells[1])))
            if count > LARGEST_COUNT:
                raise Error(f"{file.name}, line {number}: a count can be at most {LARGEST_COUNT:,}")
            yield cells[0].encode("utf-8", "surrogateescape"), count
        elif not started and headings < 5 and not re.match(r"[-+]?\d", cells[-1] if len(cells) > 1 else ""):
            headings += 1
        else:
            raise Error(
                f"{file.name}, line {number}: expected a word and a whole number in plain digits, "
                f"not {' | '.join(cells)[:80]!r}. To read the file as text, set --input-format text"
            )
    if headings and not started:
        raise Error(f"{file.name} has no word with a count. To read it as text, set --input-format text")
