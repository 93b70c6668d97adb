"""The options of every function that reads a corpus."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from ..errors import Error
from ..files import PathLike
from ..native.threads import thread_count
from ..progress import Progress
from ..sizes import format_size, parse_size
from ..text.unicode import utf8

INPUT_FORMATS = ("text", "jsonl", "json", "csv", "parquet", "arrow", "table")
PARSING_KEYS = ("input_format", "field", "separator", "encoding", "skip_bad_records")
DEFAULT_MEMORY = "2GB"
LEAST_MEMORY = 256_000_000
RUNTIME_MEMORY = 200_000_000  # Python, numpy, numba and the loaded kernels
THREAD_MEMORY = 48_000_000  # a thread's batches in flight and its smallest useful table
_LONGEST_SEPARATOR = 1024  # bytes
_MEMORY_PER_RECORD_BYTE = 16  # parsing a record can take ten times its size


class ReadOptions(TypedDict, total=False):
    """Keyword arguments that say how to read the inputs. `help(train)` explains each."""

    input_format: Literal["text", "jsonl", "json", "csv", "parquet", "arrow", "table"] | None
    field: str | Sequence[str] | None
    separator: str | bytes | None
    encoding: str | None
    skip_bad_records: bool
    exclude: PathLike | Iterable[PathLike]
    sample: int | str | None
    seed: int
    max_memory: int | str
    threads: int | None
    scheduler: Any
    progress: Callable[[Progress], object] | None


@dataclass(frozen=True)
class Parsing:
    """How to get documents out of a file. None leaves the choice to the file's name, or the default."""

    input_format: str | None = None
    fields: tuple[str, ...] = ()
    separator: bytes | None = None
    encoding: str | None = None
    skip_bad_records: bool = False

    def updated(self, options: Mapping[str, Any]) -> "Parsing":
        """Return a copy with the options that a caller, or a source of a mix, has set."""
        own = {key: options[key] for key in PARSING_KEYS if options.get(key) is not None}
        if "separator" in own:
            own["separator"] = utf8(own["separator"])
        if "field" in own:
            own["fields"] = _field_names(own.pop("field"))
        return dataclasses.replace(self, **own)

    def __post_init__(self) -> None:
        if self.input_format not in (None, *INPUT_FORMATS):
            raise Error(f"the input format must be one of {', '.join(INPUT_FORMATS)}, not {self.input_format!r}")
        if not all(isinstance(name, str) for name in self.fields):
            raise Error("field must be a string or a list of strings")
        if self.separator is not None and not 1 <= len(self.separator) <= _LONGEST_SEPARATOR:
            raise Error(f"the separator must have 1 to {_LONGEST_SEPARATOR} bytes")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError) as error:
            raise Error(f"{self.encoding!r} is not a text encoding that Python knows") from error


def _field_names(given: Any) -> tuple[Any, ...]:
    """Return the option `field` as a tuple. An empty string names no field."""
    if isinstance(given, list | tuple):
        return tuple(given)
    return () if given == "" else (given,)


@dataclass(frozen=True)
class Budget:
    """The memory and threads that a job may use."""

    memory: int  # bytes
    threads: int

    @staticmethod
    def of(options: ReadOptions) -> "Budget":
        """Return the budget that the options ask for, with no more threads than the memory allows."""
        memory = parse_size("the memory limit", options.get("max_memory", DEFAULT_MEMORY))
        if memory < LEAST_MEMORY:
            raise Error(f"the memory limit (--max-memory) must be at least {format_size(LEAST_MEMORY)}")
        affordable = max(1, (memory - RUNTIME_MEMORY) // THREAD_MEMORY)
        return Budget(memory, min(thread_count(options.get("threads")), affordable))

    @property
    def working(self) -> int:
        """The bytes that are left for data."""
        return self.memory - RUNTIME_MEMORY

    @property
    def longest_record(self) -> int:
        """The most bytes that one record of JSON or CSV may have."""
        return self.memory // _MEMORY_PER_RECORD_BYTE


def check_options(options: Mapping[str, Any]) -> None:
    """Refuse a keyword argument that is not in `ReadOptions`, as Python would."""
    unknown = options.keys() - ReadOptions.__annotations__.keys()
    if unknown:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
