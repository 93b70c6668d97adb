"""Parquet and Arrow, through pyarrow."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ...errors import Error, require
from ...records.columns import plain
from ...records.fields import DEFAULT_FIELD, loss_of_field, no_such_field, usual_fields
from ...records.keys import Gravity, holds
from ..fragments import Fragment
from ..input_file import InputFile
from ..records import Records
from ..streams import BLOCK, Stream, with_random_access

_MOST_ROWS = 256  # that are decoded at a time
_FIRST_ROWS = 4  # that are decoded from a row group, to learn how large its rows are
_BINARY_TYPES = {"string": "binary", "large_string": "large_binary"}


def _library(name: str, file: InputFile) -> Any:
    """Import a module of pyarrow, or say which extra the file needs."""
    require("pyarrow", "parquet", f"reading {file.name}")
    return require(name, "parquet", f"reading {file.name}")


@contextmanager
def _explained(file: InputFile, form: str) -> Iterator[None]:
    """Turn pyarrow's failures into an Error that names the file."""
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
    """Return the columns to decode: the fields, and those that may draw a warning. The others are noted as labels."""
    fields = records.fields or usual_fields(names, bool(records.chat)) or (DEFAULT_FIELD,)
    wanted = []
    for field in fields:
        outermost, _, _ = field.partition(".")
        column = field if field in names else outermost
        if column not in names:
            raise Error(f"{records.file.name}: {no_such_field(field, names)}")
        wanted.append(column)
    for name in names:
        if name in wanted:
            continue
        loss = loss_of_field(name, may_matter=bool(records.chat or not records.fields))
        if loss.gravity == Gravity.LABEL:
            records.notes.add_loss(loss, records.file.name, count=0, place="")
        else:
            wanted.append(name)
    return list(dict.fromkeys(wanted))


def read_parquet(stream: Stream, records: Records) -> Iterator[Fragment]:
    """Yield the documents in a span's row groups."""
    span = records.span
    with open_parquet(stream, span.file) as table:
        columns = columns_for(table.schema_arrow.names, records)
        groups = range(table.num_row_groups)
        rows_before = sum(table.metadata.row_group(group).num_rows for group in groups[: span.start])
        for group in groups[span.start : span.stop]:
            for batch in _batches_of_group(table, group, columns):
                records.notes.share_read = (rows_before + batch.num_rows) / table.metadata.num_rows
                yield from _documents(batch, rows_before, records)
                rows_before += batch.num_rows


def _batches_of_group(table: Any, group: int, columns: list[str]) -> Iterator[Any]:
    """Yield a row group in batches of about a block.

    A value that repeats is stored once, so only decoding shows how large the rows are. Each batch sizes the next.
    """
    stored = table.metadata.row_group(group)
    most_rows = min(_MOST_ROWS, _rows_per_block(stored.num_rows, stored.total_byte_size))
    for batch in table.iter_batches(min(most_rows, _FIRST_ROWS), [group], columns, use_threads=False):
        table.reader.set_batch_size(min(most_rows, _rows_per_block(batch.num_rows, batch.nbytes)))
        yield batch


def _rows_per_block(rows: int, size: int) -> int:
    return 1 + BLOCK * rows // max(1, size)


def read_arrow(stream: Stream, records: Records) -> Iterator[Fragment]:
    """Yield the documents of an Arrow file, which ends in an index, or of an Arrow stream."""
    ipc = _library("pyarrow.ipc", records.file)
    notes = records.notes
    with ExitStack() as stack:
        stack.enter_context(_explained(records.file, "Arrow"))
        if stream.head.startswith(b"ARROW1"):
            reader = ipc.open_file(stack.enter_context(with_random_access(stream, records.file)))
            batch_count = reader.num_record_batches
            batches = map(reader.get_batch, range(batch_count))
        else:
            reader = ipc.open_stream(stream)
            batch_count = None
            batches = reader
        columns = columns_for(reader.schema.names, records)
        rows_before = 0
        share_before = 0.0
        for number, batch in enumerate(batches, start=1):
            share_after = number / batch_count if batch_count else notes.share_read
            for first in range(0, batch.num_rows, _MOST_ROWS):
                part = batch.select(columns).slice(first, _MOST_ROWS)
                rows_read = first + part.num_rows
                notes.share_read = share_before + (share_after - share_before) * rows_read / batch.num_rows
                yield from _documents(part, rows_before + first, records)
            rows_before += batch.num_rows
            share_before = share_after


def _documents(batch: Any, rows_before: int, records: Records) -> Iterator[Fragment]:
    records.unit = "row"
    texts = _familiar_texts(batch, records)
    if texts is not None:
        yield from zip(texts, itertools.repeat(True))  # the usual case needs no Python for each row
        return
    for number, record in enumerate(plain(batch), start=rows_before + 1):
        yield from records.read(record, number)


def _familiar_texts(batch: Any, records: Records) -> list[bytes] | None:
    """Return the texts of a batch whose rows can all take the shortcut of `Records`, and count its other columns."""
    name, *other_names = batch.schema.names
    if name != records.text_key or not all(other in records.other_keys for other in other_names):
        return None
    column = batch.column(0)
    binary_type = _BINARY_TYPES.get(str(column.type))
    if binary_type is None or column.null_count:
        return None
    texts: list[bytes] = column.view(binary_type).to_pylist()
    if name != DEFAULT_FIELD and any(text.lstrip().startswith(b"[") for text in texts):
        return None  # they may be messages as JSON
    records.notes.fields[name] = None
    for other in other_names:
        records.other_keys[other].count += sum(map(holds, plain(batch.column(other))))
    return texts
