"""The bytes of a file, decompressed and decoded, a block at a time."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, cast

import numpy as np

from ..errors import Error
from ..native.arrays import as_text
from ..native.characters import valid_utf8_length
from ..storage.access import can_seek, is_url, open_binary
from ..text.unicode import utf8
from .input_file import InputFile, Span
from .notes import Notes

BLOCK = 1 << 20
_HEAD = 1 << 16
_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b\x08)|(?P<bz2>BZh[1-9]1AY&SY)|(?P<xz>\xfd7zXZ\0)|(?P<zst>\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18)"
)


class Stream(io.BufferedIOBase):
    """Bytes that are read once, whose `head` can be looked at first. Any failure becomes an Error."""

    def __init__(self, read: Callable[[int], bytes], explain: Callable[[], str], *, is_file: bool = False) -> None:
        self._read, self._explain = read, explain
        self.is_file = is_file  # whether these are the bytes on disk, which can be read again in ranges
        self._held, self._has_ended = b"", False
        self.head = self._held = self.read(_HEAD)

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(partial(self.read, BLOCK), b""))
        parts, self._held = [self._held[:size]] if self._held else [], self._held[size:]
        size -= sum(map(len, parts))
        try:
            while size > 0 and not self._has_ended:
                parts.append(self._read(size))
                size, self._has_ended = size - len(parts[-1]), not parts[-1]
        except (Error, MemoryError):
            raise
        except Exception as error:  # each decompressor and file system has errors of its own
            raise Error(f"{self._explain()}: {error}") from error
        return b"".join(parts)

    def read1(self, size: int = -1) -> bytes:
        return self.read(size)


@contextmanager
def opened(span: Span, notes: Notes) -> Iterator[Stream]:
    """The bytes of a span, decompressed."""
    file = span.file
    with open_binary(file.path, seeks=span.start > 0) as raw:
        if span.start:
            raw.seek(span.start)
        done, most = 0, sys.maxsize if span.stop is None else span.stop - span.start
        is_decoded = isinstance(raw, gzip.GzipFile)  # from a web server's Content-Encoding, whatever the name says
        least = min(most, (file.size or 0) - span.start) if is_url(file.path) and not is_decoded else 0

        def read(size: int) -> bytes:
            nonlocal done
            block = raw.read(min(size, most - done)) if done < most else b""
            done += len(block)
            if not block and done < least:
                raise EOFError(f"it ends at byte {span.start + done:,} of {file.size:,}")
            notes.share_read = done / (file.size or sys.maxsize)
            return block

        stream = Stream(read, lambda: f"{file.name} is unreadable", is_file=file.size is not None and not is_decoded)
        yield stream if span.start or (is_decoded and not _MAGIC.match(stream.head)) else decompressed(stream, file)


def decompressed(stream: Stream, file: InputFile) -> Stream:
    """As the first bytes say or, failing that, the name."""
    magic = _MAGIC.match(stream.head)
    kind = magic.lastgroup if magic else file.compression
    if not kind or is_lfs_pointer(stream.head):
        return stream
    if kind in ("xz", "bz2"):
        pieces = _joined_streams(stream, lzma.LZMADecompressor if kind == "xz" else bz2.BZ2Decompressor)
        next(pieces)
        unpack = pieces.send
    else:
        from xopen import xopen

        unpack = xopen(cast(Any, stream), "rb", threads=0, format=cast(Any, kind)).read
    lines = 0

    def read(size: int) -> bytes:
        nonlocal lines
        block: bytes = unpack(size)
        lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        return block

    return Stream(read, lambda: f"{file.name} is cut off or damaged, at or after line {lines + 1:,}")


def _joined_streams(source: Stream, new_decompressor: Callable[[], Any]) -> Generator[bytes, int, None]:
    """Send a size, get at most that much. Python's own readers stop in silence at padding or a damaged stream."""
    size, data = (yield b""), b""
    while data or (data := source.read(_HEAD)):
        if not (data := data.lstrip(b"\0")):
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (data := data or source.read(_HEAD)):
                raise EOFError("it ends before its end-of-stream marker")
            block, data = decompressor.decompress(data, size), b""
            if block:
                size = yield block
        data = decompressor.unused_data
    while True:
        yield b""


def is_lfs_pointer(head: bytes) -> bool:
    return len(head) < 1024 and head.startswith(b"version https://git-lfs.github.com/spec/")


def blocks(stream: Stream, file: InputFile, notes: Notes, is_start: bool = True) -> Iterator[bytes]:
    """The text of a stream as UTF-8, less the file's BOM. Bytes that are not UTF-8 pass, with a note."""
    encoding, held = file.parsing.encoding, b""  # the start of a character that the last block cut off
    read: Callable[[int], str | bytes] = (
        io.TextIOWrapper(cast(BinaryIO, stream), encoding, newline="").read if encoding else stream.read
    )
    problem = "" if encoding else "has NUL bytes, as UTF-16 does" if is_start and b"\0" in stream.head[:4096] else None
    if problem:
        _note_encoding(file, problem, notes)
    try:
        while block := utf8(read(BLOCK)):
            if problem is None:
                text = held + block
                held = text[valid_utf8_length(as_text(text)) :]
                if len(held) > 3:
                    _note_encoding(file, problem := "is not valid UTF-8", notes)
            yield block.removeprefix(codecs.BOM_UTF8) if is_start else block
            is_start = False
    except UnicodeError as error:
        raise Error(f"{file.name} is not {encoding} text: {error}") from error
    if problem is None and held:
        _note_encoding(file, "is not valid UTF-8", notes)


def _note_encoding(file: InputFile, problem: str, notes: Notes) -> None:
    advice = "If it has another encoding, name that with --encoding (such as utf-16 or cp1252)"
    notes.add(f"{{files}} {problem}; its bytes are taken as they are. {advice}", file.name)


def too_long(file: InputFile, longest: int) -> Error:
    return Error(
        f"{file.name} has a record of over {longest:,} bytes, a sixteenth of the memory limit: "
        "raise --max-memory, or give the text as a plain file"
    )


def whole_lines(source: Iterable[bytes], file: InputFile, longest: int) -> Iterator[bytes | memoryview]:
    """The same bytes in blocks that end in LF. The last gets one in any case."""
    parts: list[bytes] = []
    for block in source:
        first, last = block.find(b"\n") + 1, block.rfind(b"\n") + 1
        parts.append(block[:first] if first else block)
        if sum(map(len, parts)) - bool(first) > longest:
            raise too_long(file, longest)
        if first:
            parts = [block[last:], b"".join(parts)]
            yield parts.pop()  # so that nothing here holds a long line
        if first < last:
            yield memoryview(block)[first:last]
    yield b"".join([*parts, b"\n"])


def head_of_file(file: InputFile) -> bytes:
    with opened(Span(file), Notes()) as stream:
        return stream.head


@contextmanager
def with_random_access(stream: Stream, file: InputFile) -> Iterator[BinaryIO]:
    """For a format that ends in its index: a pipe or an archive's member is first copied to disk."""
    if stream.is_file and can_seek(file.path):
        with open_binary(file.path, seeks=True) as original:
            yield original
    else:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy, BLOCK)
            yield cast(BinaryIO, copy)
