"""Writing files so that a reader finds the old one or the whole new one."""

import os
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import Error

PathLike: TypeAlias = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse, before any long work, a file that could not be written afterwards."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise Error(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a regular file'}")
    if target.exists() and not os.access(target, os.W_OK):
        raise Error(f"cannot write {path}: it is read-only")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror} ({target.parent})") from error


def check_replaceable(path: PathLike, kind: str, is_ours: Callable[[Path], bool], overwrite: bool) -> None:
    """The one rule for writing: only our own earlier output of this kind is replaced, unless the user says so."""
    check_writable(path)
    target = Path(path)
    if not overwrite and target.exists() and target.stat().st_size and not is_ours(target):
        raise Error(
            f"{path} exists, and is not {kind} that andrea-tok wrote: choose another output, or add --overwrite"
        )


def head_of(path: PathLike, size: int = 4096) -> bytes:
    with open(path, "rb") as file:
        return file.read(size)


def make_folder(path: PathLike) -> Path:
    """Create a folder for output if need be, and check that it takes files."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise Error(f"cannot write in the folder {path}: {error.strerror}") from error
    return Path(path)


@contextmanager
def atomic(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once it is whole and on disk."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:60]}.{secrets.token_hex(4)}.partial")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        error.filename = error.filename or os.fspath(path)  # a full disk names no file by itself
        raise
    finally:
        draft.unlink(missing_ok=True)


def move_all(moves: list[tuple[Path, Path]]) -> None:
    """Rename each file in turn. A failure, or Ctrl-C, undoes all."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            os.replace(source, target)
    except BaseException:
        for source, target in reversed(begun):
            with suppress(OSError):
                if not source.exists():
                    os.replace(target, source)
        raise


def write_atomic(path: PathLike, data: bytes) -> None:
    with atomic(path) as file:
        file.write(data)
