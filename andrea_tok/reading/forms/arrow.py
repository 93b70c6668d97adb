"""Parquet and Arrow, through pyarrow."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ...errors import Error, require
from ...vocabulary.messages import BESIDE_CHAT
from ..batches import Fragment
from ..input_file import InputFile, Span
from ..records import DEFAULT_FIELD, Records, no_such_field
from ..streams import BLOCK, Stream, with_random_access

_FIRST_ROWS, _MOST_ROWS = 4, 256  # decoded at a time
_AS_BYTES = {"string": "binary", "large_string": "large_binary"}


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
    fields = records.fields_among(names) or (DEFAULT_FIELD,)
    columns = [name if name in names else name.partition(".")[0] for name in fields]
    for name, column in zip(fields, columns, strict=True):
        if column not in names:
            raise Error(f"{records.file.name}: {no_such_field(name, names)}")
    beside = [name for name in BESIDE_CHAT if records.chat and name in names]
    return list(dict.fromkeys([*columns, *beside]))


def read_parquet(stream: Stream, span: Span, records: Records) -> Iterator[Fragment]:
    with open_parquet(stream, span.file) as table:
        columns = columns_for(table.schema_arrow.names, records)
        groups = [table.metadata.row_group(i) for i in range(table.num_row_groups)]
        done = sum(group.num_rows for group in groups[: span.start])
        for i in range(len(groups))[span.start : span.stop]:
            # A value that repeats is stored once, so only decoding shows how large the rows are.
            most = min(_MOST_ROWS, 1 + BLOCK * groups[i].num_rows // max(1, groups[i].total_byte_size))
            for batch in table.iter_batches(min(most, _FIRST_ROWS), [i], columns, use_threads=False):
                table.reader.set_batch_size(min(most, 1 + BLOCK * batch.num_rows // max(1, batch.nbytes)))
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
            for first in range(0, batch.num_rows, _MOST_ROWS):
                part = batch.select(columns).slice(first, _MOST_ROWS)
                records.notes.share_read = before + (after - before) * (first + part.num_rows) / batch.num_rows
                yield from _documents(part, done + first, records)
            done, before = done + batch.num_rows, after


def _documents(batch: Any, before: int, records: Records) -> Iterator[Fragment]:
    column, names = batch.column(0), batch.schema.names
    is_plain = len(names) == 1 and records.fields in ((), tuple(names)) and not column.null_count
    if is_plain and str(column.type) in _AS_BYTES:  # the usual case needs no Python for each row
        records.notes.fields[names[0]] = None
        yield from zip(column.view(_AS_BYTES[str(column.type)]).to_pylist(), itertools.repeat(True))
        return
    for number, record in enumerate(batch.to_pylist(), before + 1):
        try:
            yield records.document(record), True
        except ValueError as error:
            records.reject(f"row {number}", error)
