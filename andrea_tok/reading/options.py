"""The options of every function that reads a corpus."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from ..errors import Error
from ..files import PathLike
from ..native.threads import thread_count
from ..sizes import format_size, parse_size

INPUT_FORMATS = ("text", "jsonl", "parquet", "table")
DEFAULT_MEMORY = "2GB"
LEAST_MEMORY = 256_000_000
RUNTIME_MEMORY = 200_000_000  # Python, numpy, numba and the loaded kernels
THREAD_MEMORY = 48_000_000  # a thread's batches in flight and its smallest useful table


class ReadOptions(TypedDict, total=False):
    """Keyword arguments that say how to read the inputs. docs/inputs.md explains each."""

    input_format: Literal["text", "jsonl", "parquet", "table"] | None
    field: str | None
    separator: str | bytes | None
    encoding: str | None
    exclude: list[PathLike]
    sample: int | str | None
    seed: int
    max_memory: int | str
    threads: int | None
    scheduler: Any


@dataclass(frozen=True)
class Parsing:
    """How to get documents out of a file. None leaves the choice to the file's name, or the default."""

    input_format: str | None = None
    field: str | None = None
    separator: bytes | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.input_format not in (None, *INPUT_FORMATS):
            raise Error(f"the input format must be one of {', '.join(INPUT_FORMATS)}, not {self.input_format!r}")
        if self.separator is not None and not 1 <= len(self.separator) <= 1024:
            raise Error("the separator must have 1 to 1024 bytes")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError as error:
            raise Error(f"{self.encoding!r} is not a text encoding that Python knows") from error


@dataclass(frozen=True)
class Budget:
    """The memory and threads that a job may use."""

    memory: int
    threads: int

    @staticmethod
    def of(options: ReadOptions) -> "Budget":
        memory = parse_size("the memory limit", options.get("max_memory", DEFAULT_MEMORY))
        if memory < LEAST_MEMORY:
            raise Error(f"the memory limit (--max-memory) must be at least {format_size(LEAST_MEMORY)}")
        affordable = max(1, (memory - RUNTIME_MEMORY) // THREAD_MEMORY)
        return Budget(memory, min(thread_count(options.get("threads")), affordable))

    @property
    def working(self) -> int:
        """What is left for data."""
        return self.memory - RUNTIME_MEMORY

    @property
    def longest_line(self) -> int:
        """Parsing a line of JSON can take ten times its size."""
        return self.memory // 16


def excluding(options: Any, *outputs: PathLike | None) -> Any:
    """The options, with files that the job writes kept out of its inputs."""
    return {**options, "exclude": [*options.get("exclude", []), *(path for path in outputs if path)]}
