"""Which files an INPUT names, what form each has, and what is skipped."""

import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import Error
from ..files import PathLike
from .options import Parsing

STDIN = "-"
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zstd")
COUNTS_HEADER = "andrea-tok-counts.json"  # a counts file is a zip archive that starts with this member
_ZIP_NAME_OFFSET = 30
_FORMS = {
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl",
    ".parquet": "parquet", ".tsv": "table", ".csv": "table",
}  # fmt: skip
_ARCHIVES = (".tar", ".tgz", ".zip", ".7z", ".rar")
_NOT_TEXT = (
    *_ARCHIVES,
    ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".ico", ".tif", ".tiff", ".svg", ".heic",
    ".mp3", ".mp4", ".wav", ".pdf", ".docx", ".xlsx", ".epub", ".pyc", ".bin", ".idx", ".pkl",
)  # fmt: skip
_SYSTEM_NAMES = ("__pycache__", "__macosx", "thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class InputFile:
    path: str  # absolute, so that a worker elsewhere finds it
    name: str  # as the user would know it, for messages
    form: str  # an input format, or "counts"
    parsing: Parsing
    size: int | None  # None for a pipe, which can be read only once

    @property
    def compression(self) -> str:
        return _suffixes(self.name)[1]


class Listing:
    """Finds the files of inputs, and remembers what it passed over."""

    def __init__(self, exclude: Iterable[PathLike], held_out: Iterable[str] = ()) -> None:
        self._outputs = {os.path.realpath(path) for path in exclude}
        self._held_out = {os.path.realpath(path) for path in held_out}
        self.skipped: dict[str, list[str]] = {}  # names, by reason

    def files(self, name: str, parsing: Parsing, folder: str = "") -> list[InputFile]:
        """The files of one input, in a fixed order. A relative name starts from `folder`."""
        if name == STDIN:
            return [InputFile(STDIN, "standard input", parsing.input_format or "text", parsing, None)]
        path = os.path.join(folder, os.path.expanduser(name))
        if name and os.path.isdir(path):
            return self._found(self._walk(path, ()), parsing)
        if name and os.path.exists(path):
            if os.path.realpath(path) in self._outputs:
                raise Error(f"{path} is an input, but it is also the output or excluded")
            if _suffixes(path)[0] in _ARCHIVES and not parsing.input_format and not _is_counts(path):
                raise Error(f"{path} is an archive: unpack it, and give the folder")
            return [_describe(path, parsing)]
        pattern = os.path.join(glob.escape(folder), os.path.expanduser(name))
        matches = sorted(glob.glob(pattern, recursive=True))
        if not matches:
            raise Error(f"no file or folder {'matches' if glob.has_magic(name) else 'is named'} {path!r}")
        inside_outputs = tuple(os.path.join(output, "") for output in self._outputs)
        matches = [match for match in matches if not os.path.realpath(match).startswith(inside_outputs)]
        paths = (p for match in matches for p in (self._walk(match, ()) if os.path.isdir(match) else [match]))
        return self._found(dict.fromkeys(map(os.path.normpath, paths)), parsing, named=_suffixes(name)[0])

    def _skip(self, path: str, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(path)

    def _walk(self, folder: str, parents: tuple[str, ...]) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in parents:
            return self._skip(folder, "a link to a folder above it")
        for name in sorted(os.listdir(folder)):
            path = os.path.join(folder, name)
            if name.startswith(".") or name.endswith("~") or name.lower() in _SYSTEM_NAMES:
                self._skip(path, "hidden or made by the system")
            elif not os.path.isdir(path):
                yield path
            elif os.path.realpath(path) in self._outputs:
                self._skip(path, "the output, or excluded")
            else:
                yield from self._walk(path, (*parents, real))

    def _found(self, paths: Iterable[str], parsing: Parsing, named: str = "") -> list[InputFile]:
        """Sift files that the user did not name one by one. `named` is the suffix of a glob."""
        files: list[InputFile] = []
        held: list[InputFile] = []
        for path in paths:
            real = os.path.realpath(path)
            if real in self._outputs:
                self._skip(path, "the output, or excluded")
            elif not os.path.isfile(path):
                self._skip(path, "not a regular file")
            else:
                file = _describe(path, parsing)
                reason = None if named and _suffixes(path)[0] == named else _reason_to_skip(file)
                if reason:
                    self._skip(path, reason)
                else:
                    (held if real in self._held_out else files).append(file)
        for file in held if files else []:  # if all are held out, the user means to measure on the training text
            self._skip(file.name, "held out")
        files = files or held
        texts = [file for file in files if file.form != "counts"]
        for file in files if texts else []:
            if file.form == "counts":  # most likely the counts of the text beside it
                self._skip(file.name, "a counts file among text")
        return texts or files


def _suffixes(path: str) -> tuple[str, str]:
    """The suffix that tells the form, and the one that tells the compression."""
    stem, last = os.path.splitext(path.lower())
    return (os.path.splitext(stem)[1], last) if last in COMPRESSED else (last, "")


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(4096)


def _is_counts(path: str) -> bool:
    return Path(path).is_file() and _head(path)[_ZIP_NAME_OFFSET:].startswith(COUNTS_HEADER.encode())


def _describe(path: str, parsing: Parsing) -> InputFile:
    form = "counts" if _is_counts(path) else parsing.input_format or _FORMS.get(_suffixes(path)[0], "text")
    size = os.path.getsize(path) if os.path.isfile(path) else None
    return InputFile(os.path.abspath(path), path, form, parsing, size)


def _reason_to_skip(file: InputFile) -> str | None:
    suffix, parsing = _suffixes(file.name)[0], file.parsing
    if file.form == "counts":
        return None
    if suffix in _NOT_TEXT:
        return "not text"
    if not parsing.input_format:
        if file.form == "table":
            return "a table (name it, or set --input-format)"
        if suffix == ".json" and not file.compression and not parsing.field:
            return ".json (set --field if it is JSON Lines)"
    if file.form == "text" and suffix != ".txt" and not file.compression and not parsing.encoding:
        return "not text (it has NUL bytes)" if b"\0" in _head(file.path) else None
    return None
