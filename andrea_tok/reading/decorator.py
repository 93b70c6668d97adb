"""What every public function that reads a corpus has: its options in `help`, and progress for a callback."""

import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ..progress import reports_progress

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# The keys of ReadOptions. `help` would show them only as **options.
_OPTIONS_HELP = """\
Options for reading the inputs:
    input_format: "text", "jsonl", "json", "csv", "parquet", "arrow" or "table". By default, each file's name and
        first bytes decide.
    field: the field or column of a record that holds its text, or a list of them.
    separator: what ends a document, such as "<|endoftext|>".
    encoding: a Python codec, for files that are not UTF-8.
    skip_bad_records: pass over records that cannot be read, and count them.
    exclude: files, folders or globs to leave out.
    sample: read only about this much, such as "200MB", spread over all the text.
    seed: for samples and splits. The default is 0.
    max_memory: the memory limit, in bytes or as in "2GB", which is the default.
    threads: the most threads to use. The default is one for each core.
    scheduler: a Dask scheduler's address, or a client, to do the work on its cluster.
    progress: a function that gets a `Progress` when a stage starts, and each time that it moves on.
"""


def reads_corpus(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorate a function that takes `**options: Unpack[ReadOptions]`."""
    decorated = reports_progress(function)
    own_help = inspect.cleandoc(function.__doc__ or "")
    decorated.__doc__ = f"{own_help}\n\n{_OPTIONS_HELP}"
    return decorated
