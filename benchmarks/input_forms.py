"""The `forms` part of scale.py: the time and memory of `count` on the same 1 GB of text in each form of input."""

import csv
import gzip
import io
import json
from functools import partial

from common import CLI, median_usage, print_heading, print_row, process_seconds, run_process
from corpora import documents, english

DOCUMENT_CHARACTERS = 2000
COPIES = 16  # of the English novels, which makes 1 GB
ROWS_PER_BATCH = 1000


def short_documents(args):
    texts = []
    for data in documents(english(args) / "train"):
        novel = data.decode("utf-8", "replace")
        texts += [novel[start : start + DOCUMENT_CHARACTERS] for start in range(0, len(novel), DOCUMENT_CHARACTERS)]
    return texts


def write_repeated(file, body, head=b"", tail=b""):
    file.write(head)
    for _ in range(COPIES):
        file.write(body)
    file.write(tail)


def write_table(file, table, writer_class):
    with writer_class(file, table.schema) as writer:
        for batch in table.to_batches(ROWS_PER_BATCH) * COPIES:
            writer.write_batch(batch)


def writers_by_file_name(texts):
    """Return, for each form, a function that writes COPIES of the texts to an open file."""
    import pyarrow.parquet

    records = [json.dumps({"text": text}) for text in texts]
    json_lines = "".join(f"{record}\n" for record in records).encode()
    array_items = "".join(f"{record}," for record in records).encode()
    csv_rows = io.StringIO()
    csv.writer(csv_rows).writerows(enumerate(texts))
    table = pyarrow.table({"text": texts})
    return {
        "plain.txt": partial(write_repeated, body="".join(texts).encode()),
        "lines.jsonl": partial(write_repeated, body=json_lines),
        "lines.jsonl.gz": partial(write_repeated, body=gzip.compress(json_lines, compresslevel=1)),
        "array.json": partial(write_repeated, head=b"[", body=array_items, tail=b'{"text": "."}]'),
        "table.csv": partial(write_repeated, head=b"id,text\n", body=csv_rows.getvalue().encode()),
        "table.parquet": partial(write_table, table=table, writer_class=pyarrow.parquet.ParquetWriter),
        "table.arrow": partial(write_table, table=table, writer_class=pyarrow.ipc.new_stream),
    }


def forms(args, scratch):
    writers = writers_by_file_name(short_documents(args))
    print_heading("1 GB of text as", "count", "speed beside plain text", "peak at --max-memory 500MB", "inspect")
    count_seconds = {}
    for name, write in writers.items():
        path = scratch / name
        with path.open("wb") as file:
            write(file)
        count = [*CLI, "count", path, "-o", scratch / "counts", "--max-memory", "500MB"]
        usage = median_usage([run_process(*count) for _ in range(args.rounds)])
        count_seconds[name] = usage.seconds
        inspect_seconds = process_seconds(*CLI, "inspect", path)
        print_row(
            f"`{name}`",
            f"{usage.seconds:.1f} s",
            f"{count_seconds['plain.txt'] / usage.seconds:.2f}x",
            f"{usage.peak_mb:.0f} MB",
            f"{inspect_seconds:.1f} s",
        )
        path.unlink()
