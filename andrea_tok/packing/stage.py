"""A hidden folder inside the output, so that earlier token files stay whole while new ones are written."""

import json
import os
import re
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
from ..storage.access import file_system, is_url, shown
from .layouts import Layout
from .manifest import NAME, Manifest
from .output import check_output, manifest_text, names_of, stamp

_STAGING = ".andrea-tok-partial-"
Mapper: TypeAlias = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Stage(ABC):
    path: str  # absolute, or a URL, so that a worker finds it
    doomed: tuple[str, ...]  # the files that the new ones replace

    @abstractmethod
    def draft(self) -> AbstractContextManager[Path]:
        """A new folder to write in, which then stands in the stage under its name.

        Each attempt at a task has its own, so what a worker that died has written is never read or published.
        """

    @abstractmethod
    def publish(self, files: list[str], manifest: Manifest, each: Mapper) -> None:
        """Move files of the stage into the output, the manifest last. `each` is a `map` for slow steps."""


def files_to_replace(output: PathLike, layout: Layout, overwrite: bool) -> tuple[str, ...]:
    """The files that packing would replace. At a URL, any at all need `overwrite`."""
    if not is_url(url := os.fspath(output)):
        return tuple(map(str, check_output(output, layout, overwrite)))
    with file_system(url, "write") as (system, inner):
        system.invalidate_cache()
        found = {PurePosixPath(path).name for path in system.ls(inner, detail=False)} if system.exists(inner) else set()
        earlier = set()
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            earlier = set(json.loads(system.cat_file(f"{inner}/{NAME}"))["files"] if NAME in found else ())
    names = [name for name in sorted(found) if name in earlier or re.fullmatch(names_of(layout), name)]
    names = [NAME, *names] if NAME in found else names
    if names and not overwrite:
        raise Error(f"{shown(url)} already holds {names[0]}: choose another folder, or add --overwrite")
    return tuple(f"{url.rstrip('/')}/{name}" for name in names)


def staging(output: PathLike, doomed: tuple[str, ...]) -> AbstractContextManager[Stage]:
    """Any stage that a killed run has left is removed."""
    return _at_url(url.rstrip("/"), doomed) if is_url(url := os.fspath(output)) else _on_disk(output, doomed)


@contextmanager
def _on_disk(folder: PathLike, doomed: tuple[str, ...]) -> Iterator[Stage]:
    output = make_folder(folder)
    for stale in output.glob(f"{_STAGING}*"):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_STAGING, dir=output, ignore_cleanup_errors=True) as name:
        os.chmod(name, _stage_mode(output, doomed))
        yield _DiskStage(os.path.abspath(name), doomed)


def _stage_mode(output: Path, doomed: tuple[str, ...]) -> int:
    """The output's, as a cluster's workers may be another user; but closed to those who cannot read the old files."""
    mode = output.stat().st_mode
    for path in filter(os.path.exists, doomed):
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
        """A failure undoes all."""
        stage = Path(self.path)
        write_atomic(stage / NAME, manifest_text(manifest))
        new = {stage / file: stage.parent / Path(file).name for file in [*files, NAME]}
        stamp(new)
        # Renames take microseconds. Deleting the old files can take seconds, so that comes afterwards.
        swap_files(stage, list(map(Path, self.doomed)), new)


@contextmanager
def _at_url(url: str, doomed: tuple[str, ...]) -> Iterator[Stage]:
    def clear() -> None:
        with file_system(url, "write") as (system, inner):
            system.invalidate_cache()
            for path in system.ls(inner, detail=False) if system.exists(inner) else ():
                if PurePosixPath(path).name.startswith(_STAGING):
                    system.rm(path, recursive=True)

    clear()
    stage = _UrlStage(f"{url}/{_STAGING}{secrets.token_hex(4)}", doomed)
    with file_system(url, "write") as (system, inner):
        for folder in (inner, f"{inner}/{PurePosixPath(stage.path).name}"):
            if not system.exists(folder):
                system.mkdir(folder, create_parents=False)
        system.pipe_file(f"{folder}/begun", b"\n")  # so that a refusal comes before any long work
    try:
        yield stage
    finally:
        with suppress(Error):
            clear()


class _UrlStage(Stage):
    @contextmanager
    def draft(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix=secrets.token_hex(4)) as name:
            yield (folder := Path(name))
            with file_system(f"{self.path}/{folder.name}", "write") as (system, inner):
                system.mkdir(inner, create_parents=False)
                for path in folder.iterdir():
                    system.put_file(str(path), f"{inner}/{path.name}")

    def publish(self, files: list[str], manifest: Manifest, each: Mapper) -> None:
        """An object store cannot undo this. The old manifest goes first, so a folder with one is always whole."""
        for url in self.doomed:
            with file_system(url, "write") as (system, inner):
                system.rm_file(inner)
        list(each(self._move_out, files))
        with file_system(self.path, "write") as (system, inner):
            system.pipe_file(f"{inner}/{NAME}", manifest_text(manifest))
        self._move_out(NAME)

    def _move_out(self, file: str) -> None:
        """It may run again, if its worker dies."""
        with file_system(self.path, "write") as (system, inner):
            system.invalidate_cache()
            target = f"{inner.rpartition('/')[0]}/{PurePosixPath(file).name}"
            if system.exists(f"{inner}/{file}") or not system.exists(target):
                system.mv(f"{inner}/{file}", target)
