"""The output folder: what may be replaced in it."""

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..errors import Error
from ..files import PathLike, check_replaceable
from .manifest import NAME, SPANS_PATTERN, Manifest, ManifestFile, describe, read_manifest
from .writer import Layout

_HASHED_BYTES = 1 << 24  # a file up to this size is hashed in a moment, so its time is not trusted
_ADVICE = "choose another folder, or add --overwrite"


def names_of(layout: Layout) -> re.Pattern[str]:
    """Make a pattern for the names of the files that a layout may have."""
    own_files = layout.writer.name_pattern.format(name=re.escape(layout.name))
    return re.compile(f"{own_files}|{SPANS_PATTERN}")


def check_output(folder: PathLike, layout: Layout, overwrite: bool) -> list[Path]:
    """List the files that packing would replace. Unless `overwrite`, all must be an earlier run's, of this name."""
    output = Path(folder)
    if not output.is_dir():
        return []
    earlier = _earlier_files(output, overwrite)
    if earlier:
        check_replaceable(output / NAME, "a manifest", _is_unedited, overwrite)
    names = names_of(layout)
    to_replace = [path for path in sorted(output.iterdir()) if path.name in earlier or names.fullmatch(path.name)]
    for path in to_replace:
        check_replaceable(path, "a token file", partial(_is_unchanged, earlier.get(path.name)), overwrite)
        shard = re.fullmatch(r"(?P<name>.+)_train_\d+\.bin", path.name)
        if shard and layout.format == "llmc" and shard["name"] != layout.name and not overwrite:
            raise Error(f"{folder} holds the shards named {shard['name']!r}, and a folder has one manifest: {_ADVICE}")
    return [output / NAME, *to_replace]


def _earlier_files(output: Path, overwrite: bool) -> dict[str, ManifestFile]:
    """Give the files that the folder's manifest lists, if it has one."""
    if not (output / NAME).exists():
        return {}
    try:
        return read_manifest(output)["files"]
    except Error as error:
        if overwrite:
            return {}
        raise Error(f"{error}: {_ADVICE}") from error


def manifest_text(manifest: Manifest) -> bytes:
    return json.dumps(manifest, indent=1).encode() + b"\n"


def stamp(paths: Iterable[Path]) -> None:
    """Give a run's files and its manifest the very same time, which any later write to one of them breaks."""
    now = time.time_ns()
    for path in paths:
        with suppress(OSError):  # another user's file; the next run then hashes it
            os.utime(path, ns=(now, now))


def _is_unedited(path: Path) -> bool:
    """Say whether a manifest has only our keys, in our layout."""
    manifest = read_manifest(path.parent)
    return manifest.keys() == Manifest.__required_keys__ and manifest_text(manifest) == path.read_bytes()


def _is_unchanged(described: ManifestFile | None, path: Path) -> bool:
    """Say whether a file is as described. A large one is not hashed while it bears the stamp of its run."""
    status = path.stat()
    if not described or status.st_size != described["bytes"]:
        return False
    if status.st_size > _HASHED_BYTES and status.st_mtime_ns == path.with_name(NAME).stat().st_mtime_ns:
        return True
    return describe(path) == described
