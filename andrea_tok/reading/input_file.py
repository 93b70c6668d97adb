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
SEARCHED_FOR_NUL = 4096  # bytes at the start of a file
_ZIP_NAME_OFFSET = 30  # where a zip archive has the name of its first member
_FORMS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "csv",
    ".parquet": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
    ".tar": "tar",
}
RECORD_SUFFIXES = _FORMS.keys() - {".tar"}
_ARCHIVES = (".zip", ".7z", ".rar")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".ico", ".tif", ".tiff", ".svg", ".heic")
_RECORDINGS = (".mp3", ".mp4", ".wav")
_DOCUMENTS = (".pdf", ".docx", ".xlsx", ".epub")
_BINARY_DATA = (".pyc", ".bin", ".idx", ".mask", ".pkl")
_NOT_TEXT = _ARCHIVES + _IMAGES + _RECORDINGS + _DOCUMENTS + _BINARY_DATA


@dataclass(frozen=True)
class InputFile:
    """A file, a pipe, a member of an archive, or some texts in memory."""

    path: str  # absolute, or a URL, so that a worker elsewhere finds it
    name: str  # as the user would know it, for messages
    form: str  # an input format, "tar", "counts" or "memory"; the file's first bytes can correct it
    parsing: Parsing
    size: int | None  # None for a pipe, which can be read only once
    items: Iterable[Any] | None = field(default=None, compare=False)  # of an input in memory
    excluded: tuple[str, ...] = ()  # patterns for the members of an archive

    @staticmethod
    def named(path: str, name: str, parsing: Parsing, size: int | None) -> "InputFile":
        """Return a file in the form that --input-format says, or else its name. For an archive, the name decides."""
        form = _FORMS.get(suffixes(name).form, "text")
        if parsing.input_format and form != "tar":
            form = parsing.input_format
        return InputFile(path, name, form, parsing, size)

    @property
    def compression(self) -> str:
        """The compression that the name says, such as "gz", or an empty string."""
        return COMPRESSIONS.get(suffixes(self.name).compression, "")


class Span(NamedTuple):
    """A file, or a range of its bytes (of its row groups, for Parquet)."""

    file: InputFile
    start: int = 0
    stop: int | None = None

    @property
    def is_whole_file(self) -> bool:
        return self.start == 0 and self.stop is None


class Suffixes(NamedTuple):
    form: str  # such as ".jsonl"
    compression: str = ""  # such as ".gz"


@lru_cache(maxsize=8)  # it is asked several times for each file
def suffixes(name: str) -> Suffixes:
    """Return the suffixes of a file's name, in lower case."""
    stem, last = os.path.splitext(name.lower())
    if last == ".tgz":
        return Suffixes(".tar", last)
    if last in COMPRESSIONS:
        _, inner = os.path.splitext(stem)
        return Suffixes(inner, last)
    return Suffixes(last)


def is_counts(head: bytes) -> bool:
    """Return whether these are the first bytes of a counts file."""
    return head[_ZIP_NAME_OFFSET:].startswith(COUNTS_HEADER.encode())


def is_not_text(file: InputFile, read_head: Callable[[], bytes]) -> bool:
    """Return whether a file that the user did not name is binary: by its suffix or, in doubt, by its NUL bytes."""
    suffix = suffixes(file.name).form
    if suffix in _NOT_TEXT:
        return True
    if file.form != "text" or suffix == ".txt" or file.compression or file.parsing.encoding:
        return False
    return b"\0" in read_head()[:SEARCHED_FOR_NUL]


class Paths(list[PathLike]):
    """Says that some strings are paths, whatever they look like."""
