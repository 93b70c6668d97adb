"""The output folder: what may be replaced in it."""

import re
from functools import partial
from pathlib import Path

from ..errors import Error
from ..files import PathLike, check_replaceable
from .layouts import WRITERS, Layout
from .manifest import NAME, ManifestFile, describe, read_manifest

_HASHED_BYTES = 1 << 24


def names_of(layout: Layout) -> str:
    """A pattern for the files that a layout may have."""
    return WRITERS[layout.format].names.format(name=re.escape(layout.name))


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
    names = re.compile(names_of(layout))
    doomed = [path for path in sorted(output.iterdir()) if path.name in earlier or names.fullmatch(path.name)]
    for path in doomed:
        check_replaceable(path, "a token file", partial(_is_unchanged, earlier.get(path.name)), overwrite)
        shard = re.fullmatch(r"(.+)_train_\d+\.bin", path.name)
        if shard and layout.format == "llmc" and shard[1] != layout.name and not overwrite:
            raise Error(f"{folder} holds the shards named {shard[1]!r}, and a folder has one manifest: {advice}")
    return [output / NAME, *doomed]


def _is_unchanged(described: ManifestFile | None, path: Path) -> bool:
    """Hashing would take too long for a large file, and another tool's hardly has the very same size."""
    if not described or path.stat().st_size != described["bytes"]:
        return False
    return described["bytes"] > _HASHED_BYTES or describe(path) == described
