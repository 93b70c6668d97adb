"""The second step of packing: each token file is copied from the pieces that hold its tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Ints, running_total
from ..storage.access import open_binary
from .job import Job
from .manifest import ManifestFile, ManifestPart
from .masks import MaskWriter, mask_name
from .pieces import Piece
from .splits import PASSAGE_ROW, passages_name
from .writer import Layout
from .written import Output, finish

_BLOCK = 1 << 22  # tokens that are copied at a time
_PASSAGE_BLOCK = 1 << 18  # rows that are read at a time


class Section(NamedTuple):
    """What one piece holds of one split."""

    folder: str
    split: str
    start: int  # how many tokens the split has before it
    tokens: int
    documents: int
    mask_length: int  # the tokens that its mask covers; all later ones are to be learnt

    @property
    def stop(self) -> int:
        return self.start + self.tokens

    def passages(self) -> Iterator[Any]:
        """Read its passages, in blocks of PASSAGE_ROW."""
        with open_binary(f"{self.folder}/{passages_name(self.split)}") as file:
            while block := file.read(_PASSAGE_BLOCK * PASSAGE_ROW.itemsize):
                yield np.frombuffer(block, PASSAGE_ROW)

    def document_starts(self) -> Ints:
        """Find where its documents start, counted from the start of the split."""
        passages = np.concatenate(list(self.passages()))
        passage_starts = self.start + running_total(passages["tokens"])[:-1]
        starts: Ints = passage_starts[passages["opens"]]
        return starts

    def read(self, name: str, dtype: np.dtype[Any], start: int, stop: int) -> Any:
        """Read from one of its files the values for tokens `start` to `stop` - 1 of the split."""
        with open_binary(f"{self.folder}/{name}", seeks=True) as file:
            file.seek((start - self.start) * dtype.itemsize)
            return np.frombuffer(file.read((stop - start) * dtype.itemsize), dtype, stop - start)


class Shard(NamedTuple):
    """One token file, and the sections that it needs."""

    split: str
    number: int
    start: int
    stop: int
    sections: Sequence[Section]


def sections_of(pieces: Iterable[Piece], split: str) -> list[Section]:
    sections: list[Section] = []
    for piece in pieces:
        total = piece.splits[split].total
        start = sections[-1].stop if sections else 0
        if total.tokens:
            mask_length = piece.mask_lengths[split]
            sections.append(Section(piece.folder, split, start, total.tokens, total.documents, mask_length))
    return sections


def plan_shards(layout: Layout, split: str, sections: Sequence[Section]) -> Iterator[Shard]:
    starts = [section.start for section in sections]
    tokens = sections[-1].stop if sections else 0
    for number, (start, stop) in enumerate(layout.writer.shard_spans(layout, tokens)):
        first = max(0, bisect_right(starts, start) - 1)
        last = bisect_left(starts, stop)
        while layout.writer.keeps_documents_whole and last < len(sections) and not sections[last].documents:
            last += 1  # the shard's last document goes on
        yield Shard(split, number, start, stop, sections[first : last + 1])


def write_shard(job: Job, has_masks: bool, shard: Shard) -> tuple[list[ManifestPart], dict[str, ManifestFile]]:
    """Write one token file with any mask and index. Give its part of the manifest, and describe its files."""
    layout = job.layout
    start = shard.start
    stop = shard.stop
    if layout.writer.keeps_documents_whole:
        start = _next_document(shard.sections, start)
        stop = _next_document(shard.sections, stop)
    with job.stage.draft() as folder, closing(layout.writer(folder, shard.split, layout, shard.number)) as writer:
        output = Output(writer, MaskWriter(folder, shard.split))
        copy_tokens(shard.sections, start, stop, output)
        return writer.parts, finish(folder, [output], has_masks)


def _next_document(sections: Sequence[Section], place: int) -> int:
    """Find the start of the first document at or after a place, or else the end."""
    for section in sections:
        if section.stop > place:
            starts = section.document_starts()
            later = starts[starts >= place]
            if len(later):
                return int(later[0])
    return sections[-1].stop


def copy_tokens(sections: Iterable[Section], start: int, stop: int, output: Output) -> None:
    """Copy tokens `start` to `stop` - 1 of a split, with their mask."""
    writer = output.ids
    for section in sections:
        documents = section.document_starts() if writer.keeps_documents_whole else np.empty(0, np.int64)
        mask_stop = section.start + section.mask_length
        for block_start in range(max(start, section.start), min(stop, section.stop), _BLOCK):
            block_stop = min(block_start + _BLOCK, stop, section.stop)
            if block_start < mask_stop:
                masked_stop = min(block_stop, mask_stop)
                mask = section.read(mask_name(section.split), np.dtype(np.uint8), block_start, masked_stop)
                output.mask.write(writer.tokens, mask)
            ids = section.read(f"{section.split}.bin", writer.dtype, block_start, block_stop)
            first, last = np.searchsorted(documents, [block_start, block_stop])
            writer.write(ids, documents[first:last] - block_start)
