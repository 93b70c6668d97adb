"""Writing files so that a reader finds the old one or the whole new one."""

import hashlib
import os
import secrets
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import Error

PathLike: TypeAlias = str | os.PathLike[str]
_USUAL_MODE = 0o666  # as `open` makes a file, before the umask
_PRIVATE_MODE = 0o600  # for its owner alone, until a draft gets the mode of the file that it replaces
_NAME_IN_DRAFT = 60  # characters of a file's name that its draft's name repeats, since names have a limit
_UNCHANGED = -1  # for `os.chown`, in place of an owner or a group


def check_writable(path: PathLike) -> None:
    """Refuse, before any long work, a file that could not be written afterwards."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        kind = "a folder" if target.is_dir() else "not a regular file"
        raise Error(f"cannot write {path}: it is {kind}")
    if target.exists() and not os.access(target, os.W_OK):
        raise Error(f"cannot write {path}: it is read-only")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror} ({target.parent})") from error


def check_replaceable(path: PathLike, kind: str, is_ours: Callable[[Path], bool], overwrite: bool) -> None:
    """Refuse to replace a file, unless it is empty, or our own earlier output of this kind, or the user says so."""
    check_writable(path)
    target = Path(path)
    if not overwrite and target.exists() and target.stat().st_size and not is_ours(target):
        raise Error(
            f"{path} exists, and is not {kind} that andrea-tok wrote: choose another output, or add --overwrite"
        )


def head_of(path: PathLike, size: int = 4096) -> bytes:
    """Return the first bytes of a file."""
    with open(path, "rb") as file:
        return file.read(size)


def sha256_of(path: PathLike) -> str:
    """Return the SHA-256 of a file, in hexadecimal."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
    """Open a file that takes the name `path` only once it is whole and on disk. It keeps the old file's mode."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:_NAME_IN_DRAFT]}.{secrets.token_hex(4)}.partial")
    mode = _PRIVATE_MODE if target.exists() else _USUAL_MODE
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _keep_access(target, draft)
        os.replace(draft, target)
    except OSError as error:
        error.filename = error.filename or os.fspath(path)  # a full disk names no file by itself
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_atomic(path: PathLike, data: bytes) -> None:
    """Write a whole file through `atomic`."""
    with atomic(path) as file:
        file.write(data)


def swap_files(stage: Path, old: list[Path], new: Mapping[Path, Path]) -> None:
    """Move the `old` files into `stage`, then each draft in `new` to its place. A failure, or Ctrl-C, undoes all.

    Only a kill stops it halfway, and even then old and new files never stand together. Put the file that readers look
    for, such as a manifest, first in `old` and last in `new`. Then it is there only while its whole set is.
    """
    for draft, target in new.items():
        _keep_access(target, draft)
    moves = [(path, stage / f"old-{path.name}") for path in old if os.path.lexists(path)]
    moves += new.items()
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            os.replace(source, target)
    except BaseException:
        despite_ctrl_c(lambda: _undo(begun))
        raise


def despite_ctrl_c(step: Callable[[], object]) -> None:
    """Run a short step to its end, and only then pass Ctrl-C on. The step must be safe to repeat."""
    try:
        step()
    except KeyboardInterrupt:
        despite_ctrl_c(step)
        raise


def _undo(moves: list[tuple[Path, Path]]) -> None:
    """Take back the moves, last first. Stop at a failure, since going on would put old files beside a new one."""
    with suppress(OSError):
        for source, target in reversed(moves):
            if not os.path.lexists(source) and os.path.lexists(target):
                os.replace(target, source)


def _keep_access(old: Path, draft: Path) -> None:
    """Give a draft the mode of the file that it replaces, and the group and the owner where the system lets us."""
    if not old.is_file():
        return
    status = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, _UNCHANGED, status.st_gid)
            os.chown(draft, status.st_uid, _UNCHANGED)
    with suppress(PermissionError):  # the file system has no modes, or a cluster's worker owns the draft
        draft.chmod(stat.S_IMODE(status.st_mode))
