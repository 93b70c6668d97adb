"""A hidden folder inside the output, so that earlier token files stay whole while new ones are written."""

import json
import os
import secrets
import shutil
import stat
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

from ..errors import Error
from ..files import PathLike, make_folder, swap_files, write_atomic
from ..storage.access import file_system, is_url, without_secrets
from .manifest import NAME, Manifest
from .output import check_output, manifest_text, names_of, stamp
from .writer import Layout

_STAGE_PREFIX = ".andrea-tok-partial-"
_RANDOM_NAME_BYTES = 4  # so that two stages, or the drafts of two machines, get different names
Mapper: TypeAlias = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Stage(ABC):
    """The hidden folder in which new token files are written, on a disk or at a URL."""

    path: str  # absolute, or a URL, so that a worker finds it
    to_replace: tuple[str, ...]  # the files that the new ones replace

    @abstractmethod
    def draft(self) -> AbstractContextManager[Path]:
        """Make a new folder to write in, which then stands in the stage under its name.

        Each attempt at a task has its own, so what a worker that died has written is never read or published.
        """

    @abstractmethod
    def publish(self, files: list[str], manifest: Manifest, each: Mapper) -> None:
        """Move files of the stage into the output, the manifest last. `each` is a `map` for slow steps."""


def files_to_replace(output: PathLike, layout: Layout, overwrite: bool) -> tuple[str, ...]:
    """List the files that packing would replace. At a URL, any at all need `overwrite`."""
    url = os.fspath(output)
    if not is_url(url):
        return tuple(map(str, check_output(output, layout, overwrite)))
    with file_system(url, "write") as (system, inner):
        found = {PurePosixPath(path).name for path in _listing(system, inner)}
        earlier = set()
        if NAME in found:
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                earlier = set(json.loads(system.cat_file(f"{inner}/{NAME}"))["files"])
    names = [name for name in sorted(found) if name in earlier or names_of(layout).fullmatch(name)]
    if NAME in found:
        names.insert(0, NAME)
    if names and not overwrite:
        raise Error(f"{without_secrets(url)} already holds {names[0]}: choose another folder, or add --overwrite")
    return tuple(f"{url.rstrip('/')}/{name}" for name in names)


def _listing(system: Any, folder: str) -> list[str]:
    """List the paths that are in a folder of an fsspec file system now, and not those that it has cached."""
    system.invalidate_cache()
    return list(system.ls(folder, detail=False)) if system.exists(folder) else []


def staging(output: PathLike, to_replace: tuple[str, ...]) -> AbstractContextManager[Stage]:
    """Make a stage in the output for a while. Any stage that a killed run has left is removed."""
    location = os.fspath(output)
    if is_url(location):
        return _at_url(location.rstrip("/"), to_replace)
    return _on_disk(output, to_replace)


@contextmanager
def _on_disk(folder: PathLike, to_replace: tuple[str, ...]) -> Iterator[Stage]:
    output = make_folder(folder)
    for stale in output.glob(f"{_STAGE_PREFIX}*"):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_STAGE_PREFIX, dir=output, ignore_cleanup_errors=True) as name:
        os.chmod(name, _stage_mode(output, to_replace))
        yield _DiskStage(os.path.abspath(name), to_replace)


def _stage_mode(output: Path, to_replace: tuple[str, ...]) -> int:
    """Give the mode for a stage, which is closed to anyone who cannot read the old files.

    Otherwise it is the output's mode, since a cluster's workers may be another user.
    """
    mode = output.stat().st_mode
    for path in filter(os.path.exists, to_replace):
        old_mode = os.stat(path).st_mode
        if not old_mode & stat.S_IRGRP:
            mode &= ~stat.S_IRWXG
        if not old_mode & stat.S_IROTH:
            mode &= ~stat.S_IRWXO
    return mode


class _DiskStage(Stage):
    @contextmanager
    def draft(self) -> Iterator[Path]:
        folder = Path(tempfile.mkdtemp(dir=self.path))
        shutil.copymode(self.path, folder)
        yield folder

    def publish(self, files: list[str], manifest: Manifest, each: Mapper) -> None:
        """Move the files by renaming them. A failure undoes all."""
        stage = Path(self.path)
        write_atomic(stage / NAME, manifest_text(manifest))
        new = {stage / file: stage.parent / Path(file).name for file in [*files, NAME]}
        stamp(new)
        # Renames take microseconds. Deleting the old files can take seconds, so that comes afterwards.
        swap_files(stage, list(map(Path, self.to_replace)), new)


@contextmanager
def _at_url(url: str, to_replace: tuple[str, ...]) -> Iterator[Stage]:
    _remove_stages(url)
    stage_name = _STAGE_PREFIX + secrets.token_hex(_RANDOM_NAME_BYTES)
    with file_system(url, "write") as (system, inner):
        for folder in (inner, f"{inner}/{stage_name}"):
            if not system.exists(folder):
                system.mkdir(folder, create_parents=False)
        system.pipe_file(f"{inner}/{stage_name}/begun", b"\n")  # so that a refusal comes before any long work
    try:
        yield _UrlStage(f"{url}/{stage_name}", to_replace)
    finally:
        with suppress(Error):
            _remove_stages(url)


def _remove_stages(url: str) -> None:
    with file_system(url, "write") as (system, inner):
        for path in _listing(system, inner):
            if PurePosixPath(path).name.startswith(_STAGE_PREFIX):
                system.rm(path, recursive=True)


class _UrlStage(Stage):
    @contextmanager
    def draft(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix=secrets.token_hex(_RANDOM_NAME_BYTES)) as name:
            folder = Path(name)
            yield folder
            with file_system(f"{self.path}/{folder.name}", "write") as (system, inner):
                system.mkdir(inner, create_parents=False)
                for path in folder.iterdir():
                    system.put_file(str(path), f"{inner}/{path.name}")

    def publish(self, files: list[str], manifest: Manifest, each: Mapper) -> None:
        """Move the files for good. The old manifest goes first, so a folder that has one is always whole."""
        for url in self.to_replace:
            with file_system(url, "write") as (system, inner):
                system.rm_file(inner)
        list(each(self._move_out, files))
        with file_system(self.path, "write") as (system, inner):
            system.pipe_file(f"{inner}/{NAME}", manifest_text(manifest))
        self._move_out(NAME)

    def _move_out(self, file: str) -> None:
        """Move one file into the output. This may run twice, if its worker dies."""
        with file_system(self.path, "write") as (system, inner):
            system.invalidate_cache()
            output, _, _ = inner.rpartition("/")
            target = f"{output}/{PurePosixPath(file).name}"
            if system.exists(f"{inner}/{file}") or not system.exists(target):
                system.mv(f"{inner}/{file}", target)
