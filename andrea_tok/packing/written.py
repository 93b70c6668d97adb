"""The account of what has been written of a split, and completing its files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..native.threads import thread_map
from .manifest import ManifestFile, ManifestPart, seal
from .masks import MaskWriter
from .writer import Writer


@dataclass(frozen=True)
class Amount:
    """How much there is of a source in a split."""

    tokens: int = 0
    documents: int = 0
    size: int = 0  # bytes of text
    masked_out: int = 0  # tokens that are not to be learnt

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(
            self.tokens + other.tokens,
            self.documents + other.documents,
            self.size + other.size,
            self.masked_out + other.masked_out,
        )


@dataclass
class Written:
    """The account of a split, or of some of it."""

    amounts: defaultdict[int, Amount] = field(default_factory=lambda: defaultdict(Amount))  # by the source's number
    parts: list[ManifestPart] = field(default_factory=list)  # empty until the files are in their final layout
    is_scattered: bool = False  # whether the sources are shuffled together, or else follow each other

    @property
    def total(self) -> Amount:
        return sum(self.amounts.values(), Amount())


class Output(NamedTuple):
    """The files of one split in a draft."""

    ids: Writer
    mask: MaskWriter


def finish(folder: Path, outputs: Sequence[Output], has_masks: bool, threads: int = 1) -> dict[str, ManifestFile]:
    """Complete the token files of a draft, and describe them by their paths in the stage."""
    for output in outputs:
        output.ids.finish()
        output.ids.close()
        if has_masks:
            output.mask.finish(output.ids.parts)
    paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]  # hidden files are scratch
    names = [f"{folder.name}/{path.name}" for path in paths]
    known = {name: file.description for output in outputs for name, file in output.ids.sealed.items()}
    descriptions = thread_map(lambda path: seal(path, known.get(path.name)), paths, threads)
    return dict(zip(names, descriptions, strict=True))
