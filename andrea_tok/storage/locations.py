"""The files under a folder, or that a glob names, here or behind a URL."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from .access import file_system, is_url, is_web, size_of, without_secrets

Skip: TypeAlias = Callable[[str, str], None]  # takes a path, and why it is passed over
HIDDEN = "hidden or made by the system"  # a reason to skip a file
_LOOP = "a link to a folder above it"  # another
_SYSTEM_NAMES = ("__pycache__", "__macosx", "thumbs.db", "desktop.ini")
_ANY_DEPTH = re.compile(r"(?:^|(?<=/))\*\*(?:/|$)")  # a ** that is a whole part of a glob
_WILDCARD = re.compile(r"[*?[]")


class Found(NamedTuple):
    path: str
    size: int | None  # None for what is not a regular file


def is_hidden(name: str) -> bool:
    """Return whether one part of a path is hidden, or made by the system."""
    is_dotted = name.startswith(".") and name not in (".", "..")
    return is_dotted or name.endswith("~") or name.lower() in _SYSTEM_NAMES


def kind_of(path: str) -> Literal["file", "folder", "glob"]:
    """Return what an input names. A local path that does not exist is taken for a glob."""
    if is_url(path):
        return _kind_of_url(path)
    if os.path.isdir(path):
        return "folder"
    return "file" if os.path.exists(path) else "glob"


def _kind_of_url(url: str) -> Literal["file", "folder", "glob"]:
    _scheme, _, address = without_secrets(url).partition("://")
    _host, _, path = address.partition("/")
    if glob.has_magic(path):
        return "glob"
    if is_web(url):
        return "folder" if url.endswith("/") and "?" not in url else "file"
    with file_system(url) as (system, inner):
        return "folder" if system.info(inner)["type"] == "directory" else "file"


def walk(folder: str, skip: Skip, is_left_out: Callable[[str], bool], parents: tuple[str, ...] = ()) -> Iterator[Found]:
    """Yield the files under a folder in a fixed order, less hidden ones and those in folders that are left out.

    `parents` are the real paths of the folders above, by which a loop of links is noticed.
    """
    if is_url(folder):
        yield from _remote_files(folder, skip, is_glob=False)
        return
    real = os.path.realpath(folder)
    if real in parents:
        skip(folder, _LOOP)
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_hidden(entry.name):
            skip(entry.path, HIDDEN)
        elif entry.is_file(follow_symlinks=False):
            yield Found(entry.path, entry.stat().st_size)
        elif not os.path.isdir(entry.path):
            yield Found(entry.path, size_of(entry.path))
        elif not is_left_out(entry.path):
            yield from walk(entry.path, skip, is_left_out, (*parents, real))


def matches(pattern: str, skip: Skip) -> list[Found]:
    """Return the files and folders that a glob names, in a fixed order."""
    if is_url(pattern):
        return _remote_files(pattern, skip, is_glob=True)
    if not _ANY_DEPTH.search(pattern):
        return [Found(os.path.normpath(path), size_of(path)) for path in sorted(glob.glob(pattern))]
    # `glob` would follow a loop of links round and round, so `**` is spelt out here.
    before, after = _ANY_DEPTH.split(pattern, maxsplit=1)
    roots = glob.glob(before) if before else [""]
    folders = [folder for root in roots for folder in _folders_from(root, skip)]
    found: set[Found] = set()
    for folder in folders:
        found.update(matches(os.path.join(glob.escape(folder), after or "*"), skip))
    if not after:  # a closing ** names files only, since those of each folder are all here
        found = {entry for entry in found if entry.size is not None}
    return sorted(found)


def _folders_from(root: str, skip: Skip, parents: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield `root` and every folder under it."""
    real = os.path.realpath(root)
    if real in parents:
        skip(root, _LOOP)
        return
    yield root
    for folder in glob.glob(os.path.join(glob.escape(root), "*", "")):
        yield from _folders_from(folder, skip, (*parents, real))


def _remote_files(url: str, skip: Skip, *, is_glob: bool) -> list[Found]:
    """Return the files of a folder or a glob behind a URL. Parts that the user spelt out do not count as hidden."""
    files = []
    with file_system(url) as (system, inner):
        if is_glob:
            details = system.glob(inner, detail=True)
            spelt_out = _WILDCARD.split(inner)[0]
        else:
            details = system.find(inner, detail=True)
            spelt_out = inner.rstrip("/") + "/"
        depth = spelt_out.count("/")
        for path in sorted(details, key=lambda path: path.split("/")):
            if path.endswith("/") or details[path]["type"] == "directory":
                continue
            file_url = system.unstrip_protocol(path)
            if any(map(is_hidden, path.split("/")[depth:])):
                skip(file_url, HIDDEN)
            else:
                files.append(Found(file_url, details[path]["size"] or size_of(file_url)))
    return files
