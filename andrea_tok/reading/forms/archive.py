"""The files in a tar archive, as it streams by. Nothing is unpacked."""

import tarfile
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, Self, cast

from ...errors import Error
from ...storage.locations import is_hidden
from ..data_sets import MIXED_SPLITS, mixed_splits
from ..exclusions import ends_like
from ..input_file import InputFile
from ..notes import Notes
from ..streams import Stream, decompressed
from .sifting import reason_to_skip

_MOST_NAMES = 100_000


def members(stream: Stream, archive: InputFile, notes: Notes) -> Iterator[tuple[Stream, InputFile]]:
    """Each file that a folder of them would give, decompressed."""
    has_ended = False

    class Header(tarfile.TarInfo):
        """`tarfile` takes a damaged or missing header for the end of the archive."""

        @classmethod
        def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
            nonlocal has_ended
            try:
                header, has_ended = super().fromtarfile(tar), False
            except tarfile.HeaderError as error:
                has_ended |= str(error) == "end of file header"
                if not has_ended or str(error) not in ("end of file header", "empty header"):
                    raise tarfile.ReadError(str(error)) from error
                raise
            return header

    read: list[str] = []  # the first names, among which to look for splits
    damaged = f"{archive.name} is cut off or damaged"
    try:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=Header, ignore_zeros=True, bufsize=1 << 16) as tar:
            while member := tar.next():
                vars(tar)["members"].clear()  # it would keep every header
                if member.isdir():
                    continue
                file = InputFile.named("", f"{archive.name}/{member.name}", archive.parsing, None)
                reason = _reason_by_name(member, archive)
                if not reason:
                    inner = Stream(cast(BinaryIO, tar.extractfile(member)).read, lambda: damaged)
                    inner = decompressed(inner, file)
                    reason = reason_to_skip(file, partial(bytes, inner.head))
                if reason:
                    notes.add(f"skipped {{count}} in archives as {reason}: {{files}}", file.name)
                else:
                    read += [member.name] if len(read) < _MOST_NAMES else []
                    yield inner, file
    except tarfile.TarError as error:
        raise Error(f"{damaged}: {error}") from error
    for name in mixed_splits(read):
        notes.add(MIXED_SPLITS, f"{archive.name}/{name}")


def _reason_by_name(member: tarfile.TarInfo, archive: InputFile) -> str | None:
    if any(map(is_hidden, member.name.split("/"))):
        return "hidden or made by the system"
    if any(ends_like(member.name, pattern) for pattern in archive.excluded):
        return "excluded"
    return None if member.isfile() else "not a regular file"
