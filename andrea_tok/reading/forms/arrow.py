"""Parquet and Arrow, through pyarrow."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ...errors import Error, require
from ..batches import Fragment
from ..input_file import InputFile, Span
from ..records import DEFAULT_FIELD, Records, no_such_field, usual_fields
from ..streams import BLOCK, Stream, with_random_access

_MOST_ROWS, _FEWEST_ROWS = 1024, 16  # decoded at a time
_DECODED_BYTES = 1 << 24


def _library(name: str, file: InputFile) -> Any:
    require("pyarrow", "parquet", f"reading {file.name}")
    return require(name, "parquet", f"reading {file.name}")


@contextmanager
def _explained(file: InputFile, form: str) -> Iterator[None]:
    failures = (_library("pyarrow", file).ArrowException, OSError, UnicodeError)
    try:
        yield
    except failures as error:
        raise Error(f"{file.name} is not a whole {form} file: {error}") from error


@contextmanager
def open_parquet(stream: Stream, file: InputFile) -> Iterator[Any]:
    parquet = _library("pyarrow.parquet", file)
    with with_random_access(stream, file) as source, _explained(file, "Parquet"):
        yield parquet.ParquetFile(source, buffer_size=BLOCK, pre_buffer=False)


def columns_for(names: list[str], records: Records) -> list[str]:
    """The columns that hold the fields."""
    fields = records.fields or usual_fields(names) or (DEFAULT_FIELD,)
    columns = [name if name in names else name.partition(".")[0] for name in fields]
    for name, column in zip(fields, columns, strict=True):
        if column not in names:
            raise Error(f"{records.file.name}: {no_such_field(name, names)}")
    return list(dict.fromkeys(columns))


def read_parquet(stream: Stream, span: Span, records: Records) -> Iterator[Fragment]:
    with open_parquet(stream, span.file) as table:
        columns = columns_for(table.schema_arrow.names, records)
        groups = [table.metadata.row_group(i) for i in range(table.num_row_groups)]
        done = sum(group.num_rows for group in groups[: span.start])
        for i in range(len(groups))[span.start : span.stop]:
            # A value that repeats is stored once, so any row may be as large as its whole group.
            size = max(1, groups[i].total_byte_size)
            rows = min(_MOST_ROWS, 1 + BLOCK * groups[i].num_rows // size, max(_FEWEST_ROWS, _DECODED_BYTES // size))
            for batch in table.iter_batches(rows, [i], columns, use_threads=False):
                records.notes.share_read = (done + batch.num_rows) / table.metadata.num_rows
                yield from _documents(batch, done, records)
                done += batch.num_rows


def read_arrow(stream: Stream, records: Records) -> Iterator[Fragment]:
    ipc = _library("pyarrow.ipc", records.file)
    with ExitStack() as stack:
        stack.enter_context(_explained(records.file, "Arrow"))
        if stream.head.startswith(b"ARROW1"):
            reader = ipc.open_file(stack.enter_context(with_random_access(stream, records.file)))
            batches, count = map(reader.get_batch, range(reader.num_record_batches)), reader.num_record_batches
        else:
            reader = ipc.open_stream(stream)
            batches, count = reader, 0
        columns, done, before = columns_for(reader.schema.names, records), 0, 0.0
        for number, batch in enumerate(batches, 1):
            after = number / count if count else records.notes.share_read
            for first in range(0, batch.num_rows, 4 * _FEWEST_ROWS):
                part = batch.select(columns).slice(first, 4 * _FEWEST_ROWS)
                records.notes.share_read = before + (after - before) * (first + part.num_rows) / batch.num_rows
                yield from _documents(part, done + first, records)
            done, before = done + batch.num_rows, after


def _documents(batch: Any, before: int, records: Records) -> Iterator[Fragment]:
    for number, record in enumerate(batch.to_pylist(), before + 1):
        try:
            yield records.document(record), True
        except ValueError as error:
            records.reject(f"row {number}", error)
