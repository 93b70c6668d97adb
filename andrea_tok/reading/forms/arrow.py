"""Parquet and Arrow, through pyarrow."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ...errors import Error, require
from ...records.columns import plain
from ...records.fields import DEFAULT_FIELD, loss_of_field, no_such_field, usual_fields
from ...records.keys import Gravity, holds
from ..batches import Fragment
from ..input_file import InputFile
from ..records import Records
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
    """The columns to read. Those that could draw no warning are only named."""
    fields = records.fields or usual_fields(names, bool(records.chat)) or (DEFAULT_FIELD,)
    wanted = [name if name in names else name.partition(".")[0] for name in fields]
    for name, column in zip(fields, wanted, strict=True):
        if column not in names:
            raise Error(f"{records.file.name}: {no_such_field(name, names)}")
    for name in (name for name in names if name not in wanted):
        loss = loss_of_field(name, may_matter=bool(records.chat or not records.fields))
        if loss.gravity == Gravity.LABEL:
            records.notes.add_loss(loss, records.file.name, 0, "")
        else:
            wanted.append(name)
    return list(dict.fromkeys(wanted))


def read_parquet(stream: Stream, records: Records) -> Iterator[Fragment]:
    span = records.span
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
    column, records.unit = batch.column(0), "row"
    name, *others = batch.schema.names
    is_familiar = name == records.plain_key and records.beside.keys() >= set(others)
    if is_familiar and str(column.type) in _AS_BYTES and not column.null_count:
        texts = column.view(_AS_BYTES[str(column.type)]).to_pylist()
        if name == DEFAULT_FIELD or not any(text.lstrip().startswith(b"[") for text in texts):
            records.notes.fields[name] = None
            for other in others:
                records.beside[other].count += sum(map(holds, plain(batch.column(other))))
            yield from zip(texts, itertools.repeat(True))  # the usual case needs no Python for each row
            return
    for number, record in enumerate(plain(batch), before + 1):
        yield from records.read(record, number)
