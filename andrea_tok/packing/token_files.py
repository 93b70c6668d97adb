"""Reading the ids and masks of a folder that `pack` wrote: all of a split, or one source in it."""

import bisect
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import Error
from ..files import PathLike
from ..vocabulary.entries import Vocabulary
from .manifest import NAME, SPAN_ROW, Manifest, ManifestSource, describe, files_of, read_manifest

_MOST_MAPS = 200  # each holds a file open, and some systems allow only 256
_UNNAMED = "all"  # the one source of a manifest that records none
_MASK = np.dtype(np.uint8)


class TokenFiles:
    """The files of one split. They are mapped into memory when first read, and pickling leaves the maps behind."""

    def __init__(self, folder: Path, manifest: Manifest, split: str) -> None:
        self.folder = folder
        self.manifest = manifest
        self.split = split
        self._parts = manifest["splits"][split]["parts"]
        self._bounds = list(itertools.accumulate((part["tokens"] for part in self._parts), initial=0))
        self._dtype = np.dtype(manifest["dtype"]).newbyteorder("<")
        self._maps: dict[str, Any] = {}
        self._checked_text: bytes | None = None  # of the manifest

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_maps": {}}

    @property
    def has_masks(self) -> bool:
        return any("mask" in part for part in self._parts)

    @property
    def sources(self) -> list[ManifestSource]:
        split = self.manifest["splits"][self.split]
        return split.get("sources") or [self._as_one_source()]

    @property
    def names(self) -> list[str]:
        """The names of all the files that reading may need."""
        spans = [source["spans"] for source in self.sources if "spans" in source]
        ids_and_masks = [name for part in self._parts for name in files_of(part)]
        return ids_and_masks + spans

    def _as_one_source(self) -> ManifestSource:
        split = self.manifest["splits"][self.split]
        return {
            "name": _UNNAMED,
            "weight": 1.0,
            "tokens": self._bounds[-1],
            "documents": split["documents"],
            "bytes": split["bytes"],
            "start": 0,
        }

    def tokens(self, name: str | None = None) -> "Tokens":
        """Give the tokens of the source with this name, or else all the tokens."""
        if name is None:
            return Tokens(self, self._as_one_source(), f"the {self.split} split")
        for source in self.sources:
            if source["name"] == name:
                return Tokens(self, source, f"the source {name!r} in the {self.split} split")
        if "sources" not in self.manifest["splits"][self.split]:
            raise Error(f"{self.folder} was packed by a release that recorded no sources: pack it again")
        names = ", ".join(repr(source["name"]) for source in self.sources)
        raise Error(f"{self.folder} has no source {name!r}: its sources are {names}")

    def slices(self, start: int, stop: int, is_mask: bool) -> Iterator[Any]:
        """Yield the ids or the mask from `start` to `stop` - 1, in one array for each shard that they touch."""
        while start < stop:
            number = bisect.bisect_right(self._bounds, start) - 1
            part = self._parts[number]
            if is_mask:
                values = self.mapped(part["mask"], _MASK)
            else:
                values = self.mapped(part["name"], self._dtype, self.manifest["header_bytes"])
            yield values[start - self._bounds[number] : stop - self._bounds[number]]
            start = self._bounds[number + 1]

    def mapped(self, name: str, dtype: np.dtype[Any], header: int = 0) -> Any:
        if name not in self._maps:
            self._check_unchanged()
            if len(self._maps) >= _MOST_MAPS:
                oldest = next(iter(self._maps))
                self._maps.pop(oldest)
            values = np.memmap(self.folder / name, dtype, "r", header)
            self._maps[name] = np.asarray(values)  # a plain array slices faster
        return self._maps[name]

    def _check_unchanged(self) -> None:
        """Refuse a folder that was packed again. This may run for most windows, so only new text is parsed."""
        path = self.folder / NAME
        text = path.read_bytes() if path.exists() else None
        if text is None or text != self._checked_text:
            if read_manifest(self.folder) != self.manifest:
                raise Error(f"{self.folder} was packed again after this dataset was opened")
            self._checked_text = text


class Tokens(NamedTuple):
    """The tokens of one source, as if they followed each other."""

    files: TokenFiles
    source: ManifestSource
    label: str  # for messages

    @property
    def length(self) -> int:
        return self.source["tokens"]

    def read(self, start: int, stop: int, is_mask: bool = False) -> Any:
        """Read the ids or the mask from `start` to `stop` - 1, which must not be empty. The array may be read-only."""
        slices: list[Any] = []
        for span_start, span_stop in self._spans(start, stop):
            slices += self.files.slices(span_start, span_stop, is_mask)
        return slices[0] if len(slices) == 1 else np.concatenate(slices)

    def _spans(self, start: int, stop: int) -> list[tuple[int, int]]:
        """Find where the source's tokens `start` to `stop` - 1 lie in the split."""
        if "spans" not in self.source:
            return [(self.source["start"] + start, self.source["start"] + stop)]
        table = self.files.mapped(self.source["spans"], SPAN_ROW)
        first, last = np.searchsorted(table["before"], [start, stop - 1], "right") - 1
        documents = table[first : last + 1].tolist()
        ends = [before for _, before in documents[1:]] + [stop]  # counted in the source, as `before` is
        spans = []
        for (place, before), end in zip(documents, ends, strict=True):
            skipped = max(0, start - before)
            spans.append((place + skipped, place + end - before))
        return spans


def open_split(folder: PathLike, vocabulary: Vocabulary, split: str, verify: bool) -> TokenFiles:
    """Open files that are whole and this vocabulary's. `verify` reads them to check their checksums."""
    manifest = read_manifest(folder)
    _check_vocabulary(folder, manifest["fingerprint"], vocabulary)
    if split not in manifest["splits"]:
        raise Error(f"the split must be {' or '.join(manifest['splits'])}, not {split!r}")
    files = TokenFiles(Path(folder).absolute(), manifest, split)
    for name in files.names:
        path = files.folder / name
        wanted = manifest["files"][name]
        has_right_size = path.is_file() and path.stat().st_size == wanted["bytes"]
        if not has_right_size or (verify and describe(path) != wanted):
            raise Error(f"{path} is missing, cut off or changed: it does not match the manifest")
    return files


def _check_vocabulary(folder: PathLike, packed_with: str, vocabulary: Vocabulary) -> None:
    if vocabulary.descends_from(packed_with):
        return
    other = f"{folder} was packed with another vocabulary (fingerprint {packed_with[:12]})"
    this = f"this one ({vocabulary.fingerprint[:12]})"
    for origin in vocabulary.made_from:
        if origin.fingerprint == packed_with:
            raise Error(
                f"{other}, from which `{origin.command}` made {this}. "
                "Its ids now mean other tokens: pack the text again with the new vocabulary"
            )
    raise Error(f"{other}, which {this} does not extend")
