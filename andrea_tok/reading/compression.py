"""Recognising and undoing gzip, bzip2, xz and zstd."""

import bz2
import io
import lzma
import re
from collections.abc import Callable, Generator
from typing import Any, cast

_SIGNATURE = re.compile(
    rb"(?P<gz>\x1f\x8b\x08)"
    rb"|(?P<bz2>BZh[1-9]1AY&SY)"
    rb"|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18)"  # a frame, or a skippable one
)
_COMPRESSED_BLOCK = 1 << 16  # bytes that a decompressor is given at a time


def compression_of(head: bytes) -> str | None:
    """Return "gz", "bz2", "xz" or "zst" if a file's first bytes show one of them."""
    signature = _SIGNATURE.match(head)
    return signature.lastgroup if signature else None


def decompressing_reader(source: io.BufferedIOBase, compression: str) -> Callable[[int], bytes]:
    """Return a function that reads at most a given number of decompressed bytes."""
    if compression in ("xz", "bz2"):
        blocks = _joined_streams(source, lzma.LZMADecompressor if compression == "xz" else bz2.BZ2Decompressor)
        next(blocks)  # on to where it waits for a size
        return blocks.send
    from xopen import xopen

    file = xopen(cast(Any, source), "rb", threads=0, format=cast(Any, compression))
    return cast(Callable[[int], bytes], file.read)


def _joined_streams(source: io.BufferedIOBase, new_decompressor: Callable[[], Any]) -> Generator[bytes, int, None]:
    """Decompress one stream after another. For each size that is sent in, yield at most that many bytes.

    Python's own readers would stop in silence at padding, or at a later stream that is damaged.
    """
    size = yield b""
    compressed = b""
    while True:
        compressed = compressed or source.read(_COMPRESSED_BLOCK)
        if not compressed:
            break
        compressed = compressed.lstrip(b"\0")  # padding between two streams
        if not compressed:
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not compressed:
                compressed = source.read(_COMPRESSED_BLOCK)
                if not compressed:
                    raise EOFError("it ends before its end-of-stream marker")
            block = decompressor.decompress(compressed, size)
            compressed = b""
            if block:
                size = yield block
        compressed = decompressor.unused_data
    while True:
        yield b""
