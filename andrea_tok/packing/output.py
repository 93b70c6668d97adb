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
from .layouts import Layout
from .manifest import NAME, SPANS_NAMES, Manifest, ManifestFile, describe, read_manifest

_HASHED_BYTES = 1 << 24  # a file up to this size is hashed in a moment, so its time is not trusted


def names_of(layout: Layout) -> str:
    """A pattern for the files that a layout may have."""
    return f"{layout.writer.names.format(name=re.escape(layout.name))}|{SPANS_NAMES}"


def check_output(folder: PathLike, layout: Layout, overwrite: bool) -> list[Path]:
    """The files that packing would replace. Unless `overwrite`, they must all be an earlier run's, of this name."""
    output, advice = Path(folder), "choose another folder, or add --overwrite"
    if not output.is_dir():
        return []
    earlier: dict[str, ManifestFile] = {}
    try:
        earlier = read_manifest(output)["files"] if (output / NAME).exists() else {}
    except Error as error:
        if not overwrite:
            raise Error(f"{error}: {advice}") from error
    if earlier:
        check_replaceable(output / NAME, "a manifest", _is_unedited, overwrite)
    names = re.compile(names_of(layout))
    doomed = [path for path in sorted(output.iterdir()) if path.name in earlier or names.fullmatch(path.name)]
    for path in doomed:
        check_replaceable(path, "a token file", partial(_is_unchanged, earlier.get(path.name)), overwrite)
        shard = re.fullmatch(r"(.+)_train_\d+\.bin", path.name)
        if shard and layout.format == "llmc" and shard[1] != layout.name and not overwrite:
            raise Error(f"{folder} holds the shards named {shard[1]!r}, and a folder has one manifest: {advice}")
    return [output / NAME, *doomed]


def manifest_text(manifest: Manifest) -> bytes:
    return json.dumps(manifest, indent=1).encode() + b"\n"


def stamp(paths: Iterable[Path]) -> None:
    """Give a run's files and its manifest the very same time, which any later write to one of them breaks."""
    now = time.time_ns()
    for path in paths:
        with suppress(OSError):  # another user's file; the next run then hashes it
            os.utime(path, ns=(now, now))


def _is_unedited(path: Path) -> bool:
    """Whether a manifest has only our keys, in our layout."""
    manifest = read_manifest(path.parent)
    return manifest.keys() == Manifest.__required_keys__ and manifest_text(manifest) == path.read_bytes()


def _is_unchanged(described: ManifestFile | None, path: Path) -> bool:
    """Hashing a large file takes long, so that is left out while it bears the stamp of its run."""
    status = path.stat()
    if not described or status.st_size != described["bytes"]:
        return False
    if status.st_size > _HASHED_BYTES and status.st_mtime_ns == path.with_name(NAME).stat().st_mtime_ns:
        return True
    return describe(path) == described
