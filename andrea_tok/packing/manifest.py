"""The manifest of a folder of token files. A folder without one is not finished."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from ..errors import Error
from ..files import PathLike, make_folder, write_atomic

NAME = "manifest.json"
FORMAT = "andrea-tok tokens"
VERSION = 1
_STAGING = ".andrea-tok-partial-"


class ManifestPart(TypedDict):
    """A file of ids."""

    name: str
    tokens: int


class ManifestSplit(TypedDict):
    tokens: int
    documents: int
    bytes: int  # of text
    parts: list[ManifestPart]


class ManifestFile(TypedDict):
    bytes: int
    sha256: str


class Manifest(TypedDict):
    """manifest.json, which docs/formats.md describes."""

    format: str
    version: int
    layout: str
    fingerprint: str
    vocab_size: int
    bos_id: int
    dtype: str
    header_bytes: int
    val: float
    seed: int
    splits: dict[str, ManifestSplit]
    files: dict[str, ManifestFile]


def read_manifest(folder: PathLike) -> Manifest:
    path = Path(folder, NAME)
    try:
        manifest: Manifest = json.loads(path.read_bytes())
        is_ours, is_later = manifest["format"] == FORMAT, manifest["version"] > VERSION
    except FileNotFoundError as error:
        raise Error(f"{folder} has no {NAME}: it is not the output of `pack`, or that run did not finish") from error
    except (ValueError, KeyError, TypeError) as error:
        raise Error(f"{path} is damaged, or comes from another tool") from error
    if not is_ours:
        raise Error(f"{path} comes from another tool")
    if is_later:
        raise Error(f"{path} has a later format (version {manifest['version']}): upgrade andrea-tok")
    return manifest


def describe(path: Path) -> ManifestFile:
    with open(path, "rb") as file:
        return {"bytes": path.stat().st_size, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def seal(path: Path) -> ManifestFile:
    """Describe a new file, and meanwhile wait for it to reach the disk."""
    with open(path, "r+b") as file, ThreadPoolExecutor(1) as pool:
        description = pool.submit(describe, path)
        os.fsync(file.fileno())
        return description.result()


@contextmanager
def staging(folder: PathLike) -> Iterator[Path]:
    """A hidden folder inside the output, so that earlier token files stay whole while new ones are written."""
    output = make_folder(folder)
    if (output / NAME).exists():
        read_manifest(output)  # refuse now to replace a file that is not ours
    for stale in output.glob(f"{_STAGING}*"):  # from a run that was killed
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_STAGING, dir=output) as name:
        os.chmod(name, output.stat().st_mode)  # workers of a cluster may run as another user
        yield Path(name).absolute()


def publish(stage: Path, manifest: Manifest) -> None:
    """Move finished files into the output, the manifest last. If a move fails, all are undone."""
    output, new = stage.parent, [*manifest["files"], NAME]
    write_atomic(stage / NAME, json.dumps(manifest, indent=1).encode() + b"\n")
    earlier = read_manifest(output).get("files", ()) if (output / NAME).exists() else ()
    doomed = {*new, *earlier}
    old = sorted(
        (path for path in output.iterdir() if path.name in doomed and path.is_file()),
        key=lambda path: path.name != NAME,
    )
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
