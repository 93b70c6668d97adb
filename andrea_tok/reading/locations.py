"""Finding and opening files, here or behind a URL. Fsspec does all that is not local."""

import glob
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, BinaryIO, Literal, NamedTuple, TypeAlias

from ..errors import Error
from .input_file import STDIN, is_hidden, is_url

Skip: TypeAlias = Callable[[str, str], None]  # takes a path, and why it is passed over
_REMOTE_BLOCK = 1 << 21


class Found(NamedTuple):
    path: str
    size: int | None  # None for what is not a regular file


@contextmanager
def file_system(url: str, verb: str = "read") -> Iterator[tuple[Any, str]]:
    import fsspec

    try:
        if _is_web(url):
            from .web import WebFileSystem

            yield WebFileSystem(encoded=True), url
        else:
            yield fsspec.url_to_fs(url)
    except Error:
        raise
    except ImportError as error:
        raise Error(f"{verb.removesuffix('e')}ing {shown(url)} needs the extra andrea-tok[url]: {error}") from error
    except Exception as error:  # each file system has errors of its own
        cause = error.__cause__ or error
        reason = "nothing is there" if isinstance(cause, FileNotFoundError) else str(cause) or type(cause).__name__
        reason = re.sub(r"https?://\S*[^\s']", lambda found: shown(found[0]), reason.replace(url, shown(url)))
        raise Error(f"cannot {verb} {shown(url)}: {reason}") from error


def _is_web(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def shown(path: str) -> str:
    """A path for messages and summaries: a web address loses its password and its query."""
    return re.sub(r"(?<=://)[^/]*@", "", path.partition("?")[0], count=1) if _is_web(path) else path


def open_binary(path: str, *, seeks: bool = False) -> AbstractContextManager[BinaryIO]:
    if not is_url(path):
        return nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb")
    return _open_url(path, seeks)


@contextmanager
def _open_url(url: str, seeks: bool) -> Iterator[BinaryIO]:
    with file_system(url) as (system, inner):
        stream = system.download(inner, seeks) if _is_web(url) else system.open(inner, block_size=_REMOTE_BLOCK)
    try:
        with stream:
            yield stream
    except (ConnectionError, EOFError, zlib.error) as error:
        raise Error(f"{shown(url)} is unreadable: {error}") from error


def can_seek(path: str) -> bool:
    """False for a pipe, and for a web server that sends only whole files."""
    if not is_url(path):
        return os.path.isfile(path)
    with open_binary(path, seeks=True) as stream:
        try:
            stream.seek(-1, os.SEEK_END)
            return len(stream.read(1)) == 1 and stream.tell() > 1
        except Exception:  # reading it from the start will say what is wrong, if anything is
            return False


def size_of(path: str) -> int | None:
    if not is_url(path):
        return os.path.getsize(path) if os.path.isfile(path) else None
    with file_system(path) as (system, inner):
        return int(system.size(inner) or 0)  # a server need not say


def kind_of(path: str) -> Literal["file", "folder", "glob"]:
    if not is_url(path):
        return "folder" if os.path.isdir(path) else "file" if os.path.exists(path) else "glob"
    if glob.has_magic(shown(path).partition("://")[2].partition("/")[2]):
        return "glob"
    if _is_web(path):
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
