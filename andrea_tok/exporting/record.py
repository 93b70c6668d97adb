"""The checksums of an export's files, by which a later export knows that nobody has changed them.

The record is one line of text, so it can stand in a string of JSON or in a comment. docs/formats.md describes it.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from ..files import sha256_of

MARK = "andrea-tok export 1"  # the format and its version
_RECORD = re.compile(re.escape(MARK.encode()) + rb"((?: [\w.-]+=[0-9a-f]{64})+)")


def write_record(holder: Path, files: Iterable[Path]) -> None:
    """Put the checksums after the MARK in `holder`, which is made if need be. Its own is taken before that."""
    if not holder.exists():
        holder.write_bytes(MARK.encode() + b"\n")
    record = MARK + "".join(f" {path.name}={sha256_of(path)}" for path in files)
    holder.write_bytes(holder.read_bytes().replace(MARK.encode(), record.encode(), 1))


def read_record(holder: Path) -> dict[str, str]:
    """The checksums by file name; none if there is no record."""
    found = _RECORD.search(holder.read_bytes()) if holder.is_file() else None
    return dict(pair.split("=") for pair in found[1].decode().split()) if found else {}


def is_as_recorded(path: Path, holder: Path) -> bool:
    recorded = read_record(holder).get(path.name)
    if path != holder:
        return sha256_of(path) == recorded
    without_checksums = _RECORD.sub(MARK.encode(), path.read_bytes(), count=1)
    return hashlib.sha256(without_checksums).hexdigest() == recorded
