"""The bytes of a file, decompressed and decoded, a block at a time."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, BinaryIO, NamedTuple

from ..errors import Error, require, warn
from ..native.arrays import as_text
from ..native.characters import valid_utf8_length
from ..text.unicode import utf8
from .batches import Fragment
from .listing import STDIN, InputFile

BLOCK = 1 << 20


class Span(NamedTuple):
    """A file, or a range of its bytes (of its row groups, for Parquet)."""

    file: InputFile
    start: int = 0
    stop: int | None = None


def open_binary(path: str) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb")


def blocks(span: Span) -> Iterator[bytes]:
    """The text of a span, less the file's BOM."""
    name, is_checked = span.file.name, not span.file.parsing.encoding
    held = b""  # the start of a character that the last block cut off
    for number, block in enumerate(_read(span)):
        is_head = number == 0 and span.start == 0
        if is_checked:
            text = held + block
            held = text[valid_utf8_length(as_text(text)) :]
            if len(held) > 3 or (is_head and b"\0" in block[:4096]):
                _warn_of_encoding(name, "is not valid UTF-8" if len(held) > 3 else "has NUL bytes, as UTF-16 does")
                is_checked = False
        yield block.removeprefix(codecs.BOM_UTF8) if is_head else block
    if is_checked and held:
        _warn_of_encoding(name, "is not valid UTF-8")


def _warn_of_encoding(name: str, problem: str) -> None:
    advice = "If it has another encoding, name that with --encoding (such as utf-16 or cp1252)"
    warn(f"{name} {problem}; its bytes are taken as they are. {advice}")


def _read(span: Span) -> Iterator[bytes]:
    file, encoding = span.file, span.file.parsing.encoding
    failures: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error, lzma.LZMAError)
    lines = 0
    with open_binary(file.path) as raw:
        stream: Any = raw
        if span.start:
            stream.seek(span.start)
        if file.compression.startswith(".zst"):
            home = "compression" if sys.version_info >= (3, 14) else "backports"
            zstd = require(f"{home}.zstd", "zstd", f"reading {file.name}")
            stream, failures = zstd.open(stream), (*failures, zstd.ZstdError)
        elif file.compression:
            stream = {".gz": gzip, ".bz2": bz2, ".xz": lzma}[file.compression].open(stream)
        if encoding:
            stream = io.TextIOWrapper(stream, encoding, newline="")
        left = sys.maxsize if span.stop is None else span.stop - span.start
        try:
            while block := utf8(stream.read(min(BLOCK, left))):
                left -= len(block)
                lines += block.count(b"\n") if file.compression else 0
                yield block
        except UnicodeError as error:
            raise Error(f"{file.name} is not {encoding} text: {error}") from error
        except failures as error:
            problem = f"is cut off or damaged, at or after line {lines + 1:,}" if file.compression else "is unreadable"
            raise Error(f"{file.name} {problem}: {error}") from error


def cut_at(separator: bytes, source: Iterable[bytes]) -> Iterator[Fragment]:
    """A stream cut at a separator, which is dropped."""
    held = b""  # the end of a block, which may begin a separator
    for block in source:
        *whole, rest = (held + block).split(separator)
        for part in whole:
            yield part, True
        keep = max(0, len(rest) - len(separator) + 1)
        held = rest[keep:]
        yield rest[:keep], False
    yield held, True


def lines(span: Span, longest: int) -> Iterator[bytes]:
    """The lines of a span, without their LF."""
    parts: list[bytes] = []
    size = 0
    for part, is_last in cut_at(b"\n", blocks(span)):
        if is_last and not parts:
            yield part
            continue
        parts.append(part)
        size += len(part)
        if size > longest:
            raise Error(
                f"{span.file.name} has a line of over {longest:,} bytes, a sixteenth of the memory limit: "
                "raise --max-memory, or give the text as a plain file"
            )
        if is_last:
            yield b"".join(parts)
            parts, size = [], 0
