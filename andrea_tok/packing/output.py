"""The output folder: what may be replaced in it, and how new files take the place of old ones."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ..errors import Error
from ..files import PathLike, check_replaceable, make_folder, write_atomic
from .layouts import WRITERS, Layout
from .manifest import NAME, Manifest, ManifestFile, describe, read_manifest

_HASHED_BYTES = 1 << 24
_STAGING = ".andrea-tok-partial-"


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
    names = re.compile(WRITERS[layout.format].names.format(name=re.escape(layout.name)))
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


@contextmanager
def staging(folder: PathLike) -> Iterator[Path]:
    """A hidden folder inside the output, so that earlier token files stay whole while new ones are written."""
    output = make_folder(folder)
    for stale in output.glob(f"{_STAGING}*"):  # from a run that was killed
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_STAGING, dir=output) as name:
        os.chmod(name, output.stat().st_mode)  # workers of a cluster may run as another user
        yield Path(name).absolute()


def publish(stage: Path, manifest: Manifest, doomed: list[Path]) -> None:
    """Move finished files into the output in place of the `doomed`, the manifest last. A failure undoes all."""
    output, new = stage.parent, [*manifest["files"], NAME]
    write_atomic(stage / NAME, json.dumps(manifest, indent=1).encode() + b"\n")
    old = [path for path in doomed if path.exists()]
    # Renames take microseconds. Deleting the old files can take seconds, so that comes afterwards.
    moves = [(path, stage / f"old-{path.name}") for path in old] + [(stage / name, output / name) for name in new]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            os.replace(source, target)
    except BaseException:
        for source, target in reversed(begun):
            with suppress(OSError):
                if not source.exists():
                    os.replace(target, source)
        raise
