"""Putting one export in the place of another: all of it or none, and never over a file that the user changed."""

import filecmp
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import Error
from ..files import PathLike, check_writable, despite_ctrl_c, make_folder, swap_files
from . import unrecorded
from .record import is_as_recorded, read_record, write_record

_STAGE = ".andrea-tok-export-partial"
_PRIVATE = 0o700  # the drafts may replace files that others cannot read


@contextmanager
def replacing(
    output: PathLike, names: Sequence[str], record: str, overwrite: bool, absent: Sequence[str] = ()
) -> Iterator[Path]:
    """Give a hidden folder in which to write the files `names`. They then move into the output together.

    Nothing must load without the first of them. `record` names the file for the checksums.
    `absent` names files that this export lacks: they are deleted if the earlier export had them.
    """
    folder = make_folder(output)
    record_path = folder / record
    # The record comes first and goes last, so that it vouches for whatever a kill leaves.
    others = [name for name in names if name != record]
    arriving = [record, *reversed(others)]
    with _alone_in(folder):
        _check(record_path, [*names, *_left_over(record_path, absent)], overwrite)
        with _staging(folder) as stage:
            yield stage
            drafts = [stage / name for name in arriving]
            write_record(stage / record, [stage / name for name in names])
            for draft in drafts:
                _wait_for_disk(draft)
            left_over = _left_over(record_path, absent)
            _check(record_path, [*names, *left_over], overwrite)  # again, as a conversion takes minutes
            _publish(stage, drafts, [folder / name for name in left_over])


def check_export(folder: Path, names: Sequence[str], record: str, overwrite: bool) -> None:
    """Refuse, before any long work, a folder in which these files could not be replaced."""
    if os.path.lexists(folder):
        _check(make_folder(folder) / record, list(names), overwrite)


def _left_over(record_path: Path, absent: Sequence[str]) -> list[str]:
    """List the `absent` files that the earlier export had.

    Any other, such as a model's generation_config.json, is not ours to touch.
    """
    recorded = read_record(record_path)
    there = [name for name in absent if record_path.with_name(name).is_file()]
    if recorded:
        return [name for name in there if name in recorded]
    return [name for name in there if unrecorded.was_exported(record_path.with_name(name))]


def _check(record_path: Path, names: list[str], overwrite: bool) -> None:
    """Refuse to replace files beside the record that cannot be written or, unless `overwrite`, that were changed."""
    paths = [record_path.with_name(name) for name in names]
    for path in (*paths, record_path):
        check_writable(path)
        if _is_link_to_another_disk(path):
            raise Error(f"cannot replace {path} in one step with the other files: it is a link to another disk")
    if not overwrite:
        _check_unchanged(paths, record_path)


def _is_link_to_another_disk(path: Path) -> bool:
    return path.is_symlink() and path.resolve().parent.stat().st_dev != path.parent.stat().st_dev


def _check_unchanged(paths: list[Path], record_path: Path) -> None:
    filled = [path for path in paths if path.exists() and path.stat().st_size]
    if read_record(record_path):
        changed = [path for path in filled if not is_as_recorded(path, record_path)]
    else:
        changed = [path for path in filled if not unrecorded.is_unchanged(path)]
    if changed:
        problem = "exists, and is not as andrea-tok wrote it"
        if len(changed) > 1:
            problem = "exist, and are not as andrea-tok wrote them"
        raise Error(f"{' and '.join(map(str, changed))} {problem}: choose another output, or add --overwrite")


def _publish(stage: Path, drafts: list[Path], left_over: list[Path]) -> None:
    """Move the drafts into the output. Where a link stands, it stays, and the file that it leads to is replaced."""
    by_place = {(stage.parent / draft.name).resolve(): draft for draft in drafts}
    is_same = all(place.exists() and filecmp.cmp(place, draft, shallow=False) for place, draft in by_place.items())
    if is_same and not left_over:  # each rank of a training run may export, while another already loads
        for place in by_place:
            os.utime(place)
        return
    essential, *others = reversed(by_place)  # nothing loads without it, so it is the first to go
    leaving = [essential, *left_over, *others]
    swap_files(stage, leaving, {draft: place for place, draft in by_place.items()})


def _wait_for_disk(path: Path) -> None:
    with open(path, "r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Make the hidden folder for a while. Any that a killed export has left is removed."""
    stage = folder / _STAGE
    shutil.rmtree(stage, ignore_errors=True)
    try:
        stage.mkdir(_PRIVATE)
        yield stage
    except OSError as error:
        error.filename = error.filename or os.fspath(folder)  # a full disk names no file by itself
        raise
    finally:
        despite_ctrl_c(lambda: shutil.rmtree(stage, ignore_errors=True))


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Wait for any other export to this folder, where the system can lock one."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
