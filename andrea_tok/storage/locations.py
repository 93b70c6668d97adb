"""The files under a folder, or that a glob names, here or behind a URL."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from .access import file_system, is_url, is_web, shown, size_of

Skip: TypeAlias = Callable[[str, str], None]  # takes a path, and why it is passed over
_SYSTEM_NAMES = ("__pycache__", "__macosx", "thumbs.db", "desktop.ini")


class Found(NamedTuple):
    path: str
    size: int | None  # None for what is not a regular file


def is_hidden(name: str) -> bool:
    """Whether one part of a path is hidden, or made by the system."""
    return (name.startswith(".") and name not in (".", "..")) or name.endswith("~") or name.lower() in _SYSTEM_NAMES


def kind_of(path: str) -> Literal["file", "folder", "glob"]:
    if not is_url(path):
        return "folder" if os.path.isdir(path) else "file" if os.path.exists(path) else "glob"
    if glob.has_magic(shown(path).partition("://")[2].partition("/")[2]):
        return "glob"
    if is_web(path):
        return "folder" if path.endswith("/") and "?" not in path else "file"
    with file_system(path) as (system, inner):
        return "folder" if system.info(inner)["type"] == "directory" else "file"


def walk(folder: str, skip: Skip, is_closed: Callable[[str], bool], parents: tuple[str, ...] = ()) -> Iterator[Found]:
    """The files under a folder in a fixed order, less hidden ones and those in folders that are closed."""
    if is_url(folder):
        yield from _remote(folder, skip, is_glob=False)
        return
    real = os.path.realpath(folder)
    if real in parents:
        return skip(folder, "a link to a folder above it")
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_hidden(entry.name):
            skip(entry.path, "hidden or made by the system")
        elif entry.is_file(follow_symlinks=False):
            yield Found(entry.path, entry.stat().st_size)
        elif not os.path.isdir(entry.path):
            yield Found(entry.path, size_of(entry.path))
        elif not is_closed(entry.path):
            yield from walk(entry.path, skip, is_closed, (*parents, real))


def matches(pattern: str, skip: Skip) -> list[Found]:
    """The files and folders that a glob names."""
    if is_url(pattern):
        return _remote(pattern, skip, is_glob=True)
    before, recursive, after = re.split(r"(?:^|(?<=/))(\*\*)(?:/|$)|$", pattern, maxsplit=1)
    if not recursive:
        return [Found(os.path.normpath(path), size_of(path)) for path in sorted(glob.glob(pattern))]
    # `glob` would follow a loop of links round and round, so `**` is spelt out here.
    folders = [folder for root in (glob.glob(before) if before else [""]) for folder in _folders(root, skip)]
    found = {entry for folder in folders for entry in matches(os.path.join(glob.escape(folder), after or "*"), skip)}
    return sorted(entry for entry in found if after or entry.size is not None)


def _folders(root: str, skip: Skip, parents: tuple[str, ...] = ()) -> Iterator[str]:
    real = os.path.realpath(root)
    if real in parents:
        return skip(root, "a link to a folder above it")
    yield root
    for folder in glob.glob(os.path.join(glob.escape(root), "*", "")):
        yield from _folders(folder, skip, (*parents, real))


def _remote(url: str, skip: Skip, *, is_glob: bool) -> list[Found]:
    entries = []
    with file_system(url) as (system, inner):
        found = (system.glob if is_glob else system.find)(inner, detail=True)
        depth = (re.split(r"[*?[]", inner)[0] if is_glob else f"{inner.rstrip('/')}/").count("/")
        for path in sorted(found, key=lambda path: path.split("/")):
            full = system.unstrip_protocol(path)
            if path.endswith("/") or found[path]["type"] == "directory":
                continue
            if any(map(is_hidden, path.split("/")[depth:])):
                skip(full, "hidden or made by the system")
            else:
                entries.append(Found(full, found[path]["size"] or size_of(full)))
    return entries
