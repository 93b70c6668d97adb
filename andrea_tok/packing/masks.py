"""The loss mask of a split: one byte a token, in a file beside each file of ids."""

import shutil
from pathlib import Path

import numpy as np

from ..native.arrays import Bytes
from .manifest import ManifestPart

_BLOCK = 1 << 22


def mask_name(split: str) -> str:
    """Of the whole split's mask, until it is cut up."""
    return f".{split}.mask"


class MaskWriter:
    """Plain text is all trained on, so nothing is written until the first conversation."""

    def __init__(self, folder: Path, split: str) -> None:
        self._folder, self.path = folder, folder / mask_name(split)
        self.written = 0

    def write(self, at: int, mask: Bytes) -> None:
        """The mask of the tokens from `at` on."""
        with open(self.path, "ab") as file:
            for first in range(self.written, at, _BLOCK):
                file.write(b"\1" * min(_BLOCK, at - first))
            file.write(mask.data)
        self.written = at + len(mask)

    def finish(self, parts: list[ManifestPart]) -> None:
        """Cut it up as the ids are, from the end so that it takes little more room, and name it in the parts."""
        self.write(sum(part["tokens"] for part in parts), np.empty(0, np.uint8))
        for part in reversed(parts):
            part["mask"] = part["name"].removesuffix(".bin") + ".mask"
            self.written -= part["tokens"]
            if part is parts[0]:
                self.path.rename(self._folder / part["mask"])
                break
            with open(self.path, "r+b") as source, open(self._folder / part["mask"], "wb") as target:
                source.seek(self.written)
                shutil.copyfileobj(source, target, _BLOCK)
                source.truncate(self.written)
