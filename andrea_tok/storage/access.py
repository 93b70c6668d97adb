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
_REMOTE_BLOCK = 1 << 21  # bytes that fsspec fetches at a time
_SCHEME = re.compile(r"[a-z][a-z0-9+]+://")  # two letters or more, so that a drive such as c: is none
_WEB_ADDRESS = re.compile(r"https?://\S*[^\s']")  # within an error's message
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")


def is_url(name: str) -> bool:
    return "://" in name and bool(_SCHEME.match(name))


@contextmanager
def file_system(url: str, verb: str = "read") -> Iterator[tuple[Any, str]]:
    """Give a URL's file system and its path there. Any failure within becomes an Error: "cannot `verb` the URL"."""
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
        doing = verb.removesuffix("e") + "ing"
        raise Error(f"{doing} {without_secrets(url)} needs the extra andrea-tok[url]: {error}") from error
    except Exception as error:  # each file system has errors of its own
        raise Error(f"cannot {verb} {without_secrets(url)}: {_reason_of(error, url)}") from error


def _reason_of(error: Exception, url: str) -> str:
    """Return what went wrong, with no password or query of any address."""
    cause = error.__cause__ or error
    if isinstance(cause, FileNotFoundError):
        return "nothing is there"
    reason = str(cause) or type(cause).__name__
    reason = reason.replace(url, without_secrets(url))
    return _WEB_ADDRESS.sub(lambda address: without_secrets(address[0]), reason)


def is_web(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def without_secrets(path: str) -> str:
    """Return a path as messages and summaries give it: a web address loses its password and its query."""
    if not is_web(path):
        return path
    address, _, _query = path.partition("?")
    return _CREDENTIALS.sub("", address, count=1)


def open_binary(path: str, *, seeks: bool = False) -> AbstractContextManager[BinaryIO]:
    """Open a file, a URL or standard input for reading. Pass `seeks` unless it will be read straight through."""
    if is_url(path):
        return _open_url(path, seeks)
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    return open(path, "rb")


@contextmanager
def _open_url(url: str, seeks: bool) -> Iterator[BinaryIO]:
    with file_system(url) as (system, inner):
        stream = system.download(inner, seeks) if is_web(url) else system.open(inner, block_size=_REMOTE_BLOCK)
    try:
        with stream:
            yield stream
    except (ConnectionError, EOFError, zlib.error) as error:
        raise Error(f"{without_secrets(url)} is unreadable: {error}") from error


def can_seek(path: str) -> bool:
    """Return whether a file can be read in ranges. A pipe cannot, and some web servers send only whole files."""
    if not is_url(path):
        return os.path.isfile(path)
    with open_binary(path, seeks=True) as stream:
        try:
            stream.seek(-1, os.SEEK_END)
            return len(stream.read(1)) == 1 and stream.tell() > 1
        except Exception:  # reading it from the start will say what is wrong, if anything is
            return False


def size_of(path: str) -> int | None:
    """Return a file's size: None if it is not a regular file, and 0 if its server does not say."""
    if not is_url(path):
        return os.path.getsize(path) if os.path.isfile(path) else None
    with file_system(path) as (system, inner):
        return int(system.size(inner) or 0)
