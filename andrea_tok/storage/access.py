"""One file or file system, by its path or its URL."""

import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, BinaryIO

from ..errors import Error

STDIN = "-"
_REMOTE_BLOCK = 1 << 21


def is_url(name: str) -> bool:
    return "://" in name and bool(re.match(r"[a-z][a-z0-9+]+://", name))


@contextmanager
def file_system(url: str, verb: str = "read") -> Iterator[tuple[Any, str]]:
    import fsspec

    try:
        if is_web(url):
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


def is_web(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def shown(path: str) -> str:
    """A path for messages and summaries: a web address loses its password and its query."""
    return re.sub(r"(?<=://)[^/]*@", "", path.partition("?")[0], count=1) if is_web(path) else path


def open_binary(path: str, *, seeks: bool = False) -> AbstractContextManager[BinaryIO]:
    if not is_url(path):
        return nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb")
    return _open_url(path, seeks)


@contextmanager
def _open_url(url: str, seeks: bool) -> Iterator[BinaryIO]:
    with file_system(url) as (system, inner):
        stream = system.download(inner, seeks) if is_web(url) else system.open(inner, block_size=_REMOTE_BLOCK)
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
