"""The checksums of an export's files, by which a later export knows that nobody has changed them.

The record is one line of text, so it can stand in a string of JSON or in a comment. docs/formats.md describes it.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from ..files import sha256_of

MARK = "andrea-tok export 1"  # the format and its version
_RECORD = re.compile(re.escape(MARK.encode()) + rb"(?P<checksums>(?: [\w.-]+=[0-9a-f]{64})+)")


def write_record(record_path: Path, files: Iterable[Path]) -> None:
    """Put the checksums after the MARK in `record_path`, which is made if need be. Its own is taken before that."""
    if not record_path.exists():
        record_path.write_bytes(MARK.encode() + b"\n")
    record = MARK + "".join(f" {path.name}={sha256_of(path)}" for path in files)
    record_path.write_bytes(record_path.read_bytes().replace(MARK.encode(), record.encode(), 1))


def read_record(record_path: Path) -> dict[str, str]:
    """Read the checksums, by file name. There are none if there is no record."""
    found = _RECORD.search(record_path.read_bytes()) if record_path.is_file() else None
    if not found:
        return {}
    return dict(pair.split("=") for pair in found["checksums"].decode().split())


def is_as_recorded(path: Path, record_path: Path) -> bool:
    recorded = read_record(record_path).get(path.name)
    if path != record_path:
        return sha256_of(path) == recorded
    without_checksums = _RECORD.sub(MARK.encode(), path.read_bytes(), count=1)
    return hashlib.sha256(without_checksums).hexdigest() == recorded
