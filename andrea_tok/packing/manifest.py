"""The manifest of a folder of token files. A folder without one is not finished."""

import json
import os
import typing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np

from ..errors import Error
from ..files import PathLike, sha256_of

NAME = "manifest.json"
FORMAT = "andrea-tok tokens"
VERSION = 2  # with masks, which a reader of version 1 would pass over in silence; without, it is still 1
SPAN_ROW = np.dtype([("start", "<i8"), ("before", "<i8")])  # a place in the split; the source's tokens before it
SPANS_PATTERN = r"source_\d{3}\.spans"


class ManifestPart(TypedDict):
    """A file of ids."""

    name: str
    tokens: int
    mask: NotRequired[str]  # the name of its loss mask


class ManifestSource(TypedDict):
    """What a split holds of one source."""

    name: str
    weight: float  # its share of the bytes in the mix; without a mix, in the training text
    tokens: int
    documents: int
    bytes: int  # of text
    start: NotRequired[int]  # the place in the split of its first token, if the rest follow that
    spans: NotRequired[str]  # or else the name of a file with a SPAN_ROW for each of its documents
    epochs: NotRequired[float]  # with a budget of tokens: how many times its training text is in the split


class ManifestSplit(TypedDict):
    """What the training or the validation split holds."""

    tokens: int
    documents: int
    bytes: int  # of text
    parts: list[ManifestPart]
    learnt: NotRequired[int]  # with masks: the tokens on which they are 1
    sources: NotRequired[list[ManifestSource]]  # older manifests have none


class ManifestFile(TypedDict):
    """The size and the checksum of a file."""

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
    """Read a folder's manifest, and refuse one that is damaged, foreign or of a later format."""
    path = Path(folder, NAME)
    try:
        manifest: Manifest = json.loads(path.read_bytes())
        is_ours = manifest["format"] == FORMAT
        is_later = manifest["version"] > VERSION
    except FileNotFoundError as error:
        raise Error(f"{folder} has no {NAME}: it is not the output of `pack`, or that run did not finish") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise Error(f"{path} is damaged, or comes from another tool") from error
    if not is_ours:
        raise Error(f"{path} comes from another tool")
    if is_later:
        raise Error(f"{path} has a later format (version {manifest['version']}): upgrade andrea-tok")
    _check_contents(manifest, path)
    return manifest


def _check_contents(manifest: Manifest, path: Path) -> None:
    if not _has_type(manifest, Manifest) or manifest["dtype"] not in ("uint16", "int32"):
        raise Error(f"{path} is damaged: a key is missing or has the wrong type")
    for split in manifest["splits"].values():
        if any(name not in manifest["files"] for part in split["parts"] for name in files_of(part)):
            raise Error(f"{path} is damaged: a part is not among its files")
    for split in manifest["splits"].values():
        if not all(_lies_within(source, split, manifest) for source in split.get("sources", [])):
            raise Error(f"{path} is damaged: a source does not lie within its split")


def _lies_within(source: ManifestSource, split: ManifestSplit, manifest: Manifest) -> bool:
    if "spans" in source:
        return source["spans"] in manifest["files"]
    return "start" in source and 0 <= source["start"] <= split["tokens"] - source["tokens"]


def spans_name(source: int) -> str:
    return f"source_{source:03}.spans"


def files_of(part: ManifestPart) -> list[str]:
    return [part["name"], part["mask"]] if "mask" in part else [part["name"]]


def _has_type(value: Any, declared: Any) -> bool:
    """Say whether some JSON has one of the types that are declared above."""
    if typing.is_typeddict(declared):
        if not isinstance(value, dict) or not declared.__required_keys__ <= value.keys():
            return False
        hints = typing.get_type_hints(declared)
        return all(_has_type(value[key], hints[key]) for key in hints.keys() & value.keys())
    if container := typing.get_origin(declared):  # list[X] or dict[str, X]
        if type(value) is not container:
            return False
        item_type = typing.get_args(declared)[-1]
        items = value.values() if isinstance(value, dict) else value
        return all(_has_type(item, item_type) for item in items)
    if declared is float:
        return type(value) in (float, int)
    return type(value) is declared


def describe(path: Path) -> ManifestFile:
    return {"bytes": path.stat().st_size, "sha256": sha256_of(path)}


def seal(path: Path, known: ManifestFile | None = None) -> ManifestFile:
    """Describe a new file unless that is `known`, and meanwhile wait for it to reach the disk."""
    with open(path, "r+b") as file, ThreadPoolExecutor(1) as pool:
        description = pool.submit(lambda: known or describe(path))
        os.fsync(file.fileno())
        return description.result()
