"""One thing to read, and what its name says of it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from ..files import PathLike
from .options import Parsing

COMPRESSIONS = {".gz": "gz", ".tgz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst", ".zstd": "zst"}
COUNTS_HEADER = "andrea-tok-counts.json"  # a counts file is a zip archive that starts with this member
COUNTED = ("counts", "table")  # the forms that hold no documents
_ZIP_NAME_OFFSET = 30
_FORMS = {
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv", ".tsv": "csv",
    ".parquet": "parquet", ".arrow": "arrow", ".feather": "arrow", ".tar": "tar",
}  # fmt: skip
RECORD_SUFFIXES = _FORMS.keys() - {".tar"}
_NOT_TEXT = (
    ".zip", ".7z", ".rar", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".ico", ".tif", ".tiff", ".svg",
    ".heic", ".mp3", ".mp4", ".wav", ".pdf", ".docx", ".xlsx", ".epub", ".pyc", ".bin", ".idx", ".mask", ".pkl",
)  # fmt: skip


@dataclass(frozen=True)
class InputFile:
    path: str  # absolute, or a URL, so that a worker elsewhere finds it
    name: str  # as the user would know it, for messages
    form: str  # an input format, "tar", "counts" or "memory"; the file's first bytes can correct it
    parsing: Parsing
    size: int | None  # None for a pipe, which can be read only once
    items: Iterable[Any] | None = field(default=None, compare=False)  # of an input in memory
    excluded: tuple[str, ...] = ()  # patterns for the members of an archive

    @staticmethod
    def named(path: str, name: str, parsing: Parsing, size: int | None) -> "InputFile":
        form = _FORMS.get(suffixes(name)[0], "text")
        return InputFile(path, name, form if form == "tar" else parsing.input_format or form, parsing, size)

    @property
    def compression(self) -> str:
        return COMPRESSIONS.get(suffixes(self.name)[1], "")


class Span(NamedTuple):
    """A file, or a range of its bytes (of its row groups, for Parquet)."""

    file: InputFile
    start: int = 0
    stop: int | None = None


@lru_cache(8)  # it is asked several times for each file
def suffixes(name: str) -> tuple[str, str]:
    """The suffix that tells the form, and the one that tells the compression."""
    stem, last = os.path.splitext(name.lower())
    if last == ".tgz":
        return ".tar", last
    return (os.path.splitext(stem)[1], last) if last in COMPRESSIONS else (last, "")


def is_counts(head: bytes) -> bool:
    return head[_ZIP_NAME_OFFSET:].startswith(COUNTS_HEADER.encode())


def is_not_text(file: InputFile, head: Callable[[], bytes]) -> bool:
    """For a file that the user did not name: an image, say, or anything else with NUL bytes."""
    suffix = suffixes(file.name)[0]
    if file.form != "text" or suffix == ".txt" or file.compression or file.parsing.encoding:
        return suffix in _NOT_TEXT
    return suffix in _NOT_TEXT or b"\0" in head()[:4096]


class Paths(list[PathLike]):
    """Says that some strings are paths, whatever they look like."""
