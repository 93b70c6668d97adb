"""The bytes of a file, decompressed and decoded, a block at a time."""

import codecs
import gzip
import io
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, cast

import numpy as np

from ..errors import Error
from ..native.arrays import as_text
from ..native.characters import valid_utf8_length
from ..storage.access import can_seek, is_url, open_binary
from ..text.unicode import utf8
from .compression import compression_of, decompressing_reader
from .input_file import SEARCHED_FOR_NUL, InputFile, Span
from .notes import Notes

BLOCK = 1 << 20  # bytes, like the next three
_HEAD = 1 << 16
_LONGEST_LFS_POINTER = 1023
_LONGEST_CUT_CHARACTER = 3  # what the end of a block can leave of one character
_NOT_UTF8 = "is not valid UTF-8"


class Stream(io.BufferedIOBase):
    """Bytes that are read once, whose `head` can be looked at first.

    Any failure of `read` becomes an Error, whose message starts with what `explain` returns.
    """

    def __init__(self, read: Callable[[int], bytes], explain: Callable[[], str], *, is_file: bool = False) -> None:
        self._read = read
        self._explain = explain
        self.is_file = is_file  # whether these are the bytes on disk, which can be read again in ranges
        self._has_ended = False
        self._unread_head = b""
        self.head = self.read(_HEAD)
        self._unread_head = self.head

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        """Return `size` bytes, or fewer only at the end."""
        if size is None or size < 0:
            return b"".join(iter(partial(self.read, BLOCK), b""))
        parts = []
        if self._unread_head:
            parts.append(self._unread_head[:size])
            self._unread_head = self._unread_head[size:]
            size -= len(parts[0])
        try:
            while size > 0 and not self._has_ended:
                part = self._read(size)
                parts.append(part)
                size -= len(part)
                self._has_ended = not part
        except (Error, MemoryError):
            raise
        except Exception as error:  # each decompressor and file system has errors of its own
            raise Error(f"{self._explain()}: {error}") from error
        return b"".join(parts)

    def read1(self, size: int = -1) -> bytes:
        return self.read(size)


@contextmanager
def opened(span: Span, notes: Notes) -> Iterator[Stream]:
    """Open the bytes of a span, decompressed. `notes.share_read` follows the reading."""
    file = span.file
    with open_binary(file.path, seeks=span.start > 0) as raw:
        if span.start:
            raw.seek(span.start)
        is_decoded = isinstance(raw, gzip.GzipFile)  # from a web server's Content-Encoding, whatever the name says
        most = sys.maxsize if span.stop is None else span.stop - span.start
        least = 0
        if is_url(file.path) and not is_decoded:  # a download must be as long as it was listed
            least = min(most, (file.size or 0) - span.start)
        done = 0

        def read(size: int) -> bytes:
            nonlocal done
            block = raw.read(min(size, most - done)) if done < most else b""
            done += len(block)
            if not block and done < least:
                raise EOFError(f"it ends at byte {span.start + done:,} of {file.size:,}")
            notes.share_read = done / (file.size or sys.maxsize)
            return block

        stream = Stream(read, lambda: f"{file.name} is unreadable", is_file=file.size is not None and not is_decoded)
        is_plain = span.start > 0 or (is_decoded and not compression_of(stream.head))
        yield stream if is_plain else decompressed(stream, file)


def decompressed(stream: Stream, file: InputFile) -> Stream:
    """Return a stream decompressed, as its first bytes say or, failing that, its name."""
    compression = compression_of(stream.head) or file.compression
    if not compression or is_lfs_pointer(stream.head):
        return stream
    read_decompressed = decompressing_reader(stream, compression)
    lines = 0

    def read(size: int) -> bytes:
        nonlocal lines
        block = read_decompressed(size)
        lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        return block

    return Stream(read, lambda: f"{file.name} is cut off or damaged, at or after line {lines + 1:,}")


def is_lfs_pointer(head: bytes) -> bool:
    """Return whether a file is only the stub that Git LFS leaves in place of data that it has not fetched."""
    return len(head) <= _LONGEST_LFS_POINTER and head.startswith(b"version https://git-lfs.github.com/spec/")


def blocks(stream: Stream, file: InputFile, notes: Notes, is_start: bool = True) -> Iterator[bytes]:
    """Yield the text of a stream as UTF-8, less the BOM if it `is_start` of its file.

    Bytes that are not UTF-8 pass, with one note for the file.
    """
    encoding = file.parsing.encoding
    read: Callable[[int], str | bytes] = stream.read
    is_checking = True
    if encoding:
        read = io.TextIOWrapper(cast(BinaryIO, stream), encoding, newline="").read
        is_checking = False
    elif is_start and b"\0" in stream.head[:SEARCHED_FOR_NUL]:
        _note_encoding(file, "has NUL bytes, as UTF-16 does", notes)
        is_checking = False
    unchecked = b""  # the start of a character that the last block cut off
    try:
        while block := utf8(read(BLOCK)):
            if is_checking:
                text = unchecked + block
                unchecked = text[valid_utf8_length(as_text(text)) :]
                if len(unchecked) > _LONGEST_CUT_CHARACTER:
                    _note_encoding(file, _NOT_UTF8, notes)
                    is_checking = False
            yield block.removeprefix(codecs.BOM_UTF8) if is_start else block
            is_start = False
    except UnicodeError as error:
        raise Error(f"{file.name} is not {encoding} text: {error}") from error
    if is_checking and unchecked:
        _note_encoding(file, _NOT_UTF8, notes)


def _note_encoding(file: InputFile, problem: str, notes: Notes) -> None:
    advice = "If it has another encoding, name that with --encoding (such as utf-16 or cp1252)"
    notes.add(f"{{files}} {problem}; its bytes are taken as they are. {advice}", file.name)


def too_long(file: InputFile, longest: int) -> Error:
    return Error(
        f"{file.name} has a record of over {longest:,} bytes, a sixteenth of the memory limit: "
        "raise --max-memory, or give the text as a plain file"
    )


def whole_lines(source: Iterable[bytes], file: InputFile, longest: int) -> Iterator[bytes | memoryview]:
    """Yield the same bytes in blocks that end in LF. The last gets one in any case."""
    open_line: list[bytes] = []  # the parts of the line that earlier blocks began
    for block in source:
        first_end = block.find(b"\n") + 1  # 0 if the block has no LF
        last_end = block.rfind(b"\n") + 1
        length_here = first_end - 1 if first_end else len(block)
        if sum(map(len, open_line)) + length_here > longest:
            raise too_long(file, longest)
        if not first_end:
            open_line.append(block)
            continue
        open_line.append(block[:first_end])
        yield _drained(open_line)
        open_line.append(block[last_end:])
        if first_end < last_end:
            yield memoryview(block)[first_end:last_end]
    yield b"".join([*open_line, b"\n"])


def _drained(parts: list[bytes]) -> bytes:
    """Join the parts and empty the list, so that a long line is not held twice."""
    joined = b"".join(parts)
    parts.clear()
    return joined


def head_of_file(file: InputFile) -> bytes:
    """Return the first bytes of a file, decompressed."""
    with opened(Span(file), Notes()) as stream:
        return stream.head


def head_as_text(head: bytes, file: InputFile) -> str:
    """Decode the first bytes of a file, well enough to guess what it holds."""
    return head.decode(file.parsing.encoding or "utf-8", "replace").removeprefix("\ufeff")


@contextmanager
def with_random_access(stream: Stream, file: InputFile) -> Iterator[BinaryIO]:
    """Open a stream for seeking, as a format that ends in its index needs. A pipe, say, is first copied to disk."""
    if stream.is_file and can_seek(file.path):
        with open_binary(file.path, seeks=True) as original:
            yield original
    else:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy, BLOCK)
            yield cast(BinaryIO, copy)
