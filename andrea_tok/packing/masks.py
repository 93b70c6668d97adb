"""The loss mask of a split: one byte a token, in a file beside each file of ids."""

import shutil
from pathlib import Path

import numpy as np

from ..native.arrays import Bytes
from .manifest import ManifestPart

_BLOCK = 1 << 22  # bytes that are written at a time
_LEARNT = b"\1"


def mask_name(split: str) -> str:
    """Name the file that holds a whole split's mask, until it is cut up."""
    return f".{split}.mask"


class MaskWriter:
    """Writes a split's mask. Plain text is all trained on, so nothing is written until the first conversation."""

    def __init__(self, folder: Path, split: str) -> None:
        self._folder = folder
        self._path = folder / mask_name(split)
        self.length = 0  # the tokens that the file covers

    def write(self, first_token: int, mask: Bytes) -> None:
        """Append the mask of the tokens from `first_token` on. Any that were passed over are plain text."""
        with open(self._path, "ab") as file:
            for start in range(self.length, first_token, _BLOCK):
                file.write(_LEARNT * min(_BLOCK, first_token - start))
            file.write(mask.data)
        self.length = first_token + len(mask)

    def finish(self, parts: list[ManifestPart]) -> None:
        """Cut the mask up as the ids are, and name its files in the parts."""
        all_tokens = sum(part["tokens"] for part in parts)
        self.write(all_tokens, np.empty(0, np.uint8))
        for part in reversed(parts):  # from the end, so that it takes little more room
            part["mask"] = part["name"].removesuffix(".bin") + ".mask"
            self.length -= part["tokens"]
            if part is parts[0]:
                self._path.rename(self._folder / part["mask"])
            else:
                self._move_tail_to(self._folder / part["mask"])

    def _move_tail_to(self, path: Path) -> None:
        with open(self._path, "r+b") as source, open(path, "wb") as target:
            source.seek(self.length)
            shutil.copyfileobj(source, target, _BLOCK)
            source.truncate(self.length)
