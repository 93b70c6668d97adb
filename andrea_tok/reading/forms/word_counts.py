"""Reading a table of words and their counts."""

import itertools
from collections.abc import Iterator

from ... import progress
from ..input_file import InputFile, Span
from ..notes import Notes
from ..records import Records
from .count_columns import find_layout
from .header import AS_TEXT
from .table_rows import HEAD_ROWS, LONGEST_LINE, cell_at, count_in, has_count, rows

LARGEST_COUNT = 10**15
_LONGEST_SHOWN = 80  # characters of a bad row in a message
_FEWEST_ABOVE_TOTAL = 2  # rows. After fewer, "total" is a word like any other


def word_counts(file: InputFile, notes: Notes) -> Iterator[tuple[bytes, int]]:
    """Yield each word of a table with its count. A row that is the total of those above it is left out."""
    table = rows(file, has_count, notes)
    head = list(itertools.islice(table, HEAD_ROWS))
    if not head:
        return
    layout = find_layout(file, head)
    progress.say(f"{file.name} is a table of word counts: {layout}, from line {layout.first_line} on")
    notes.fields[str(layout)] = None
    if file.parsing.fields and not file.parsing.input_format:
        notes.add("--field does not apply to {files}, which has no such column and is read as word counts", file.name)

    records = Records(Span(file), notes, LONGEST_LINE)
    first_rows = [row for row in head if row.line >= layout.first_line]
    total = 0
    for rows_above, (line, cells) in enumerate(itertools.chain(first_rows, table)):
        word = cell_at(cells, layout.word_column)
        count = count_in(cell_at(cells, layout.count_column))
        if not word or count is None or count > LARGEST_COUNT or any(cells[layout.width :]):
            shown = " | ".join(cells)[:_LONGEST_SHOWN]
            expected = f"a word and a whole number up to {LARGEST_COUNT:,}"
            records.reject(line, f"expected {expected}, not {shown!r}. {AS_TEXT}")
            continue
        if word.lower() == "total" and count == total and rows_above >= _FEWEST_ABOVE_TOTAL:
            notes.add("{files}: left out line {example}, which is the total of those above it", file.name, example=line)
        else:
            yield word.encode("utf-8", "surrogateescape"), count
        total += count
