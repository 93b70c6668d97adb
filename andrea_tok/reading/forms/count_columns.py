"""Guessing whether a table holds word counts, and which of its columns are the words and the counts."""

import dataclasses
import itertools
import re
from collections.abc import Callable
from typing import NamedTuple

from ...errors import Error
from ...records.fields import no_such_field
from ..input_file import InputFile
from ..notes import Notes
from ..streams import head_as_text, head_of_file, is_lfs_pointer
from .header import AS_TEXT, find_header
from .table_rows import HEAD_ROWS, Row, cell_at, count_in, has_count, rows

_MOST_TITLES = 5  # lines above the header
_WORD_NAMES = ("word", "words", "token", "lemma", "term", "type", "form", "wordform", "text")
_COUNT_NAME = re.compile(r"(word.?)?(counts?|freq|frequency|occurrences)")
_LIKE_A_COUNT_NAME = re.compile("count|freq")
_LABEL_NAME = re.compile(r"(.*[_ ])?(id|idx|index|label|class|target|rating|stars|score|rank|year|age|length)")
_BAD_COUNT = re.compile(r"[-+]?\d|#.|(nan|inf|infinity|n/a)$", re.IGNORECASE)  # so its row is data, not a header
_LONGEST_WORD = 40  # characters; a column of longer cells is text
_SHORTEST_NUMBERING = 4  # rows. Fewer numbers that go up by one may well be counts
_MOST_ZEROS = 0.25  # as a share of the rows. Numbers with more zeros are taken for labels
_NAME_THEM = "If it holds word counts, set --input-format table --field WORDS --field COUNTS with the columns' names"


class Layout(NamedTuple):
    """Where a table has its words and their counts."""

    header: list[str]  # empty if it has none
    word_column: int
    count_column: int
    width: int  # in columns
    first_line: int  # of the data

    @property
    def has_named_counts(self) -> bool:
        """Whether the header calls the counts something like "count" or "frequency"."""
        return bool(_COUNT_NAME.fullmatch(cell_at(self.header, self.count_column).lower()))

    def _title_of(self, column: int) -> str:
        return repr(self.header[column]) if column < len(self.header) else f"column {column + 1}"

    def __str__(self) -> str:
        return f"words from {self._title_of(self.word_column)}, counts from {self._title_of(self.count_column)}"


def as_counts_or_text(file: InputFile) -> InputFile:
    """Return a .csv or .tsv file in the form "table" if it plainly holds word counts. Any other stays as it is."""
    if file.form != "csv" or file.parsing.input_format:
        return file
    fields = file.parsing.fields
    table = dataclasses.replace(file, form="table")
    if file.size is None:  # a pipe cannot be looked at first
        return file if fields else table
    head = head_of_file(file)
    lines = head_as_text(head, file).splitlines()
    text_header = find_header(lines, fields)
    is_blank = not "".join(lines).strip()
    if is_lfs_pointer(head) or is_blank or (text_header and fields):
        return file
    try:
        layout = find_layout(table, list(itertools.islice(rows(table, has_count, Notes()), HEAD_ROWS)))
    except Error:
        if text_header or fields or not _hints_at_counts(lines):
            return file  # if it has no column of text either, reading it lists the columns
        raise
    if not text_header:
        return table
    # It could be either, as with the header "text,count". Then the header must say plainly that it is counts.
    is_text_the_word = cell_at(text_header.names, layout.word_column) in text_header.fields
    return table if layout.has_named_counts and is_text_the_word else file


def _hints_at_counts(lines: list[str]) -> bool:
    """Return whether some early line has a title such as "count", or a whole number beside something else."""
    early_rows = [re.split(r"[,;\s]+", line.lower()) for line in lines[:HEAD_ROWS]]
    titles = [cell.strip('"') for cells in early_rows[:_MOST_TITLES] for cell in cells]
    return any(map(_COUNT_NAME.fullmatch, titles)) or any(map(has_count, early_rows))


def find_layout(file: InputFile, head: list[Row]) -> Layout:
    """Learn a table's layout from its first rows, or raise an Error if they leave it in doubt."""
    titles = list(itertools.takewhile(_is_title, head[:_MOST_TITLES]))
    body = head[len(titles) :]
    header = []
    if body and _is_header(body[0]):
        header = body.pop(0).cells
    data = [row.cells for row in body if has_count(row.cells)]
    if not data:
        raise Error(f"{file.name} has no row with a word and a whole number. {AS_TEXT}")
    word_column, count_column = _find_columns(file, header, data)
    layout = Layout(header, word_column, count_column, width=max(len(header), len(data[0])), first_line=body[0].line)
    if not file.parsing.input_format and not _is_plainly_counts(layout, data):
        how = f"to one of {header}" if header else "and give it a header"
        raise Error(
            f"{file.name} may hold text or word counts ({layout}). For a column of text, set --field {how}. "
            "For counts, set --input-format table"
        )
    return layout


def _is_title(row: Row) -> bool:
    return sum(map(bool, row.cells)) <= 1


def _is_header(row: Row) -> bool:
    return not has_count(row.cells) and not _BAD_COUNT.match(row.cells[-1])


def _find_columns(file: InputFile, header: list[str], data: list[list[str]]) -> tuple[int, int]:
    """Return the columns of the words and of the counts: by --field, by their names, or else by what they hold."""
    width = len(data[0])
    names = [cell.lower() for cell in header] + [""] * width
    filled = [column for column in range(width) if any(cell_at(cells, column) for cells in data)]
    numeric = [column for column in filled if _is_mostly_counts(column, data)]
    chosen = _chosen_columns(file, header, names)  # the words, and then the counts

    counts = chosen[1:] or _by_first_test(
        numeric or filled[-1:],
        lambda column: column in chosen,
        lambda column: _COUNT_NAME.fullmatch(names[column]),
        lambda column: _LIKE_A_COUNT_NAME.search(names[column]),
    )
    if len(filled) == 2:
        counts = counts[-1:]  # if both columns are numbers, the first is the words
    if len(counts) != 1:
        raise _no_plain_column(file, header, "count")
    words = _by_first_test(
        [column for column in filled if column not in counts],
        lambda column: column in chosen,
        lambda column: names[column] in _WORD_NAMES,
        lambda column: column not in numeric,
    )
    if len(words) != 1:
        raise _no_plain_column(file, header, "word")
    return words[0], counts[0]


def _is_mostly_counts(column: int, data: list[list[str]]) -> bool:
    counts = sum(count_in(cell_at(cells, column)) is not None for cells in data)
    return 2 * counts >= len(data)


def _chosen_columns(file: InputFile, header: list[str], lower_names: list[str]) -> list[int]:
    """Return the columns that --field names. It applies to word counts only together with --input-format."""
    if not file.parsing.input_format:
        return []
    for field in file.parsing.fields:
        if field.lower() not in lower_names:
            raise Error(f"{file.name}: {no_such_field(field, header)}")
    return [lower_names.index(field.lower()) for field in file.parsing.fields]


def _by_first_test(columns: list[int], *tests: Callable[[int], object]) -> list[int]:
    """Return the columns that pass the first test that any of them passes, or else all of them."""
    for test in tests:
        passed = list(filter(test, columns))
        if passed:
            return passed
    return columns


def _no_plain_column(file: InputFile, header: list[str], name: str) -> Error:
    listed = f" ({header})" if header else ""
    return Error(
        f"{file.name} has several columns{listed}, and none is plainly the {name}s: "
        f"name that one {name!r}. {_NAME_THEM}. For a column of text, set --field. {AS_TEXT}"
    )


def _is_plainly_counts(layout: Layout, data: list[list[str]]) -> bool:
    """Return whether the cells are words and not sentences, and the numbers are counts and not labels."""
    words = [cell_at(cells, layout.word_column) for cells in data]
    sentences = sum(" " in word or len(word) > _LONGEST_WORD for word in words)
    if 2 * sentences > len(words):
        return layout.has_named_counts and cell_at(layout.header, layout.word_column).lower() != "text"
    if layout.has_named_counts:
        return True
    if _LABEL_NAME.fullmatch(cell_at(layout.header, layout.count_column).lower()):
        return False
    counts = [count_in(cell_at(cells, layout.count_column)) or 0 for cells in data]
    goes_up_by_one = all(later == earlier + 1 for earlier, later in itertools.pairwise(counts))
    is_numbering = goes_up_by_one and len(counts) >= _SHORTEST_NUMBERING
    return not is_numbering and counts.count(0) <= _MOST_ZEROS * len(counts)
