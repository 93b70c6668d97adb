"""Tables as scripts and spreadsheets save them: word counts, and the rows of any other."""

import csv
import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from ... import progress
from ...errors import Error
from ...records.fields import no_such_field
from ..input_file import InputFile, Span
from ..notes import Notes
from ..records import Records
from ..streams import blocks, head_of_file, is_lfs_pointer, opened
from .delimited import AS_TEXT, find_header
from .lines import Lines

LARGEST_COUNT = 10**15
_DELIMITERS = "\t;, "
_LONGEST_LINE = 1 << 24
_HEAD = 200  # rows from which the layout is learnt
_MOST_TITLES = 5
_WORD_NAMES = ("word", "words", "token", "lemma", "term", "type", "form", "wordform", "text")
_COUNT_NAMES = re.compile(r"(word.?)?(counts?|freq|frequency|occurrences)")
_OTHER_NAMES = re.compile(r"(.*[_ ])?(id|idx|index|label|class|target|rating|stars|score|rank|year|age|length)")
_LONGEST_WORD = 40  # characters; a column of longer cells is text
_NAME_THEM = "If it holds word counts, set --input-format table --field WORDS --field COUNTS with the columns' names"
_NOT_A_NAME = re.compile(r"[-+]?\d|#.|(nan|inf|infinity|n/a)$", re.IGNORECASE)  # a bad count, not a header
_COUNT = re.compile(r"([0-9]{1,30}|[0-9]{1,3}(?:[, '\xa0\u202f’][0-9]{3}){1,9})(?:[.,]00?)?")


def rows(file: InputFile, is_data: Callable[[list[str]], bool], notes: Notes) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty, cut where most early rows hold data."""
    with opened(Span(file), notes) as stream:
        texts = (line.rstrip("\r\n") for line in Lines(blocks(stream, file, notes), file, _LONGEST_LINE))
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


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _has_count(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and any(_count(cell) is not None for cell in cells)


class Layout(NamedTuple):
    header: list[str]  # empty if it has none
    word: int
    number: int  # the column of the counts
    width: int
    first_line: int  # of the data

    def __str__(self) -> str:
        word, count = (repr(self.header[i]) if i < len(self.header) else f"column {i + 1}" for i in self[1:3])
        return f"words from {word}, counts from {count}"


def _columns(file: InputFile, header: list[str], data: list[list[str]]) -> tuple[int, int]:
    """The columns of the words and of the counts: by their names, or else by what they hold."""
    filled = [i for i in range(len(data[0])) if any(_cell(row, i) for row in data)]
    numeric = [i for i in filled if 2 * sum(_count(_cell(row, i)) is not None for row in data) >= len(data)]
    names = [cell.lower() for cell in header] + [""] * len(data[0])
    chosen = []
    for name in file.parsing.fields if file.parsing.input_format else ():
        if name.lower() not in names:
            raise Error(f"{file.name}: {no_such_field(name, header)}")
        chosen.append(names.index(name.lower()))

    def narrowed(columns: list[int], *tests: Callable[[int], object]) -> list[int]:
        return next((passed for test in tests if (passed := list(filter(test, columns)))), columns)

    named = (lambda i: _COUNT_NAMES.fullmatch(names[i]), lambda i: re.search("count|freq", names[i]))
    counts = chosen[1:] or narrowed(numeric or filled[-1:], chosen.__contains__, *named)
    counts = counts[-1:] if len(filled) == 2 else counts  # the words may be numbers
    others = [i for i in filled if i not in counts]
    words = narrowed(others, chosen.__contains__, lambda i: names[i] in _WORD_NAMES, lambda i: i not in numeric)
    if len(counts) != 1 or len(words) != 1:
        what, name = ("counts", "count") if len(counts) != 1 else ("words", "word")
        raise Error(
            f"{file.name} has several columns{f' ({header})' if header else ''}, and none is plainly the {what}: "
            f"name that one {name!r}. {_NAME_THEM}. For a column of text, set --field. {AS_TEXT}"
        )
    return words[0], counts[0]


def _layout(file: InputFile, head: list[tuple[int, list[str]]]) -> Layout:
    """Titles and a header may stand above the rows."""
    titles = len(list(itertools.takewhile(lambda row: sum(map(bool, row[1])) < 2, head[:_MOST_TITLES])))
    body = head[titles:]
    has_header = bool(body) and not _has_count(body[0][1]) and not _NOT_A_NAME.match(body[0][1][-1])
    header, body = (body[0][1], body[1:]) if has_header else ([], body)
    data = [cells for _, cells in body if _has_count(cells)]
    if not data:
        raise Error(f"{file.name} has no row with a word and a whole number. {AS_TEXT}")
    layout = Layout(header, *_columns(file, header, data), max(len(header), len(data[0])), body[0][0])
    if not file.parsing.input_format and not _is_plainly_counts(layout, data):
        raise Error(
            f"{file.name} may hold text or word counts ({layout}). For a column of text, set --field "
            f"{'to one of ' + str(header) if header else 'and give it a header'}. For counts, set --input-format table"
        )
    return layout


def _is_plainly_counts(layout: Layout, data: list[list[str]]) -> bool:
    """The cells must be words and not sentences, and the numbers counts and not labels."""
    words = [_cell(row, layout.word) for row in data]
    counts = [_count(_cell(row, layout.number)) or 0 for row in data]
    word_name, count_name = (_cell(layout.header, i).lower() for i in (layout.word, layout.number))
    is_named = bool(_COUNT_NAMES.fullmatch(count_name))
    if 2 * sum(" " in word or len(word) > _LONGEST_WORD for word in words) > len(words):
        return is_named and word_name != "text"
    if is_named or _OTHER_NAMES.fullmatch(count_name):
        return is_named
    is_numbering = len(counts) > 3 and counts == list(range(counts[0], counts[0] + len(counts)))
    return not is_numbering and 4 * counts.count(0) <= len(counts)


def layout_of(file: InputFile) -> Layout:
    return _layout(file, list(itertools.islice(rows(file, _has_count, Notes()), _HEAD)))


def settled(file: InputFile) -> InputFile:
    """A .csv or .tsv file, as a table of word counts if it plainly is one, and otherwise as text in columns."""
    if file.form != "csv" or file.parsing.input_format:
        return file
    table = dataclasses.replace(file, form="table")
    if file.size is None:  # a pipe cannot be looked at first
        return file if file.parsing.fields else table
    head = head_of_file(file)
    lines = head.decode(file.parsing.encoding or "utf-8", "replace").removeprefix("\ufeff").splitlines()
    header = find_header(lines, file.parsing.fields)
    if is_lfs_pointer(head) or not "".join(lines).strip() or (header and file.parsing.fields):
        return file
    try:
        layout = layout_of(table)
    except Error:
        early = [re.split(r"[,;\s]+", line.lower()) for line in lines[:_HEAD]]
        is_named = any(_COUNT_NAMES.fullmatch(cell.strip('"')) for row in early[:_MOST_TITLES] for cell in row)
        if header or file.parsing.fields or not (is_named or any(map(_has_count, early))):
            return file  # reading it lists the columns
        raise
    is_named = bool(_COUNT_NAMES.fullmatch(_cell(layout.header, layout.number).lower()))
    return file if header and not (is_named and _cell(header.names, layout.word) in header.fields) else table


def word_counts(file: InputFile, notes: Notes) -> Iterator[tuple[bytes, int]]:
    """The rows of a word-and-count table, less a total at its foot."""
    table = rows(file, _has_count, notes)
    head = list(itertools.islice(table, _HEAD))
    if not head:
        return
    layout, total = _layout(file, head), 0
    progress.say(f"{file.name} is a table of word counts: {layout}, from line {layout.first_line} on")
    notes.fields[str(layout)] = None
    if file.parsing.fields and not file.parsing.input_format:
        notes.add("--field does not apply to {files}, which has no such column and is read as word counts", file.name)
    records = Records(Span(file), notes, _LONGEST_LINE)
    for seen, (number, cells) in enumerate(row for row in itertools.chain(head, table) if row[0] >= layout.first_line):
        word, count = _cell(cells, layout.word), _count(_cell(cells, layout.number))
        if not word or count is None or count > LARGEST_COUNT or any(cells[layout.width :]):
            expected = f"expected a word and a whole number up to {LARGEST_COUNT:,}"
            records.reject(number, f"{expected}, not {' | '.join(cells)[:80]!r}. {AS_TEXT}")
            continue
        if word.lower() == "total" and count == total and seen > 1:
            notes.add("{files}: left out line {example}, which is the total of those above it", file.name, 1, number)
        else:
            yield word.encode("utf-8", "surrogateescape"), count
        total += count
