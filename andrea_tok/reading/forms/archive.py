"""The files in a tar archive, as it streams by. Nothing is unpacked."""

import tarfile
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, Self, cast

from ...errors import Error
from ...storage.locations import HIDDEN, is_hidden
from ..data_sets import MIXED_SPLITS, mixed_splits
from ..exclusions import ends_like
from ..input_file import InputFile
from ..notes import Notes
from ..streams import Stream, decompressed
from .sifting import reason_by_contents

_MOST_NAMES = 100_000  # of members, among which to look for a test split
_BUFFER = 1 << 16  # bytes that `tarfile` reads at a time
_END_BLOCK = "end of file header"  # what `tarfile` says of a block of zeros, which closes an archive
_NO_BLOCK = "empty header"  # what it says when there are no more bytes


def members(stream: Stream, archive: InputFile, notes: Notes) -> Iterator[tuple[Stream, InputFile]]:
    """Yield each member that would be read if the archive were a folder, with its decompressed bytes."""
    names_read: list[str] = []
    damaged = f"{archive.name} is cut off or damaged"
    try:
        # With `ignore_zeros`, archives that were joined are read as one.
        with tarfile.open(
            fileobj=stream, mode="r|", tarinfo=_strict_header(), ignore_zeros=True, bufsize=_BUFFER
        ) as tar:
            while member := tar.next():
                vars(tar)["members"].clear()  # it would keep every header
                if member.isdir():
                    continue
                file = InputFile.named("", f"{archive.name}/{member.name}", archive.parsing, size=None)
                reason = _reason_by_name(member, archive)
                if not reason:
                    raw = cast(BinaryIO, tar.extractfile(member))
                    contents = decompressed(Stream(raw.read, lambda: damaged), file)
                    reason = reason_by_contents(file, read_head=partial(bytes, contents.head))
                if reason:
                    notes.add(f"skipped {{count}} in archives as {reason}: {{files}}", file.name)
                    continue
                if len(names_read) < _MOST_NAMES:
                    names_read.append(member.name)
                yield contents, file
    except tarfile.TarError as error:
        raise Error(f"{damaged}: {error}") from error
    for name in mixed_splits(names_read):
        notes.add(MIXED_SPLITS, f"{archive.name}/{name}")


def _strict_header() -> type[tarfile.TarInfo]:
    """Return a header class for one archive. `tarfile`'s own takes a damaged or missing header for the end."""
    is_closed = False  # whether a block of zeros has come since the last member

    class Header(tarfile.TarInfo):
        @classmethod
        def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
            nonlocal is_closed
            try:
                header = super().fromtarfile(tar)
            except tarfile.HeaderError as error:
                if str(error) == _END_BLOCK:
                    is_closed = True
                if is_closed and str(error) in (_END_BLOCK, _NO_BLOCK):
                    raise  # a proper end, which `tarfile` deals with
                raise tarfile.ReadError(str(error)) from error
            is_closed = False
            return header

    return Header


def _reason_by_name(member: tarfile.TarInfo, archive: InputFile) -> str | None:
    if any(map(is_hidden, member.name.split("/"))):
        return HIDDEN
    if any(ends_like(member.name, pattern) for pattern in archive.excluded):
        return "excluded"
    return None if member.isfile() else "not a regular file"
