"""Work units: parts of a corpus that can each be read alone, by a thread here or a worker elsewhere."""

import codecs
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..native.arrays import as_text
from ..splitting.rules import SplitRule
from .batches import LOOK_AHEAD, STRETCH, Batch, batches
from .blocks import Span
from .documents import fragments, open_parquet
from .listing import InputFile
from .selection import Selection

UNIT = 1 << 25  # bytes on disk, about
_PROBE = 1 << 16  # how much is read in search of a place to cut a file


@dataclass(frozen=True)
class Unit:
    """Several small files, or one range of a large one."""

    spans: tuple[Span, ...]
    rule: SplitRule
    longest_line: int
    size: int
    offset: int = 0  # how far into its document the text starts
    selections: tuple[tuple[Selection, int], ...] = ()  # in turn; each with the number of the first passage

    def batches(self) -> Iterator[Batch]:
        documents = itertools.chain.from_iterable(fragments(span, self.longest_line) for span in self.spans)
        stream = batches(documents, self.rule, self.offset)
        for selection, first in self.selections:
            stream = _selected(stream, selection, first)
        return stream

    def measure(self) -> tuple[int, int]:
        """The number of passages, and of bytes in them."""
        sizes = [(len(batch.starts), batch.size) for batch in self.batches()]
        return sum(passages for passages, _ in sizes), sum(size for _, size in sizes)


def batches_of(units: Iterable[Unit]) -> Iterator[Batch]:
    return itertools.chain.from_iterable(unit.batches() for unit in units)


def _selected(stream: Iterable[Batch], selection: Selection, first: int) -> Iterator[Batch]:
    for batch in stream:
        yield batch.select(selection.chosen(first, len(batch.starts)))
        first += len(batch.starts)


def plan(files: Iterable[InputFile], rule: SplitRule, longest_line: int) -> Iterator[Unit]:
    """Units that cover the files in order."""
    small: list[Span] = []
    size = 0
    for file in files:
        if small and size + (file.size or 0) > UNIT:
            yield Unit(tuple(small), rule, longest_line, size)
            small, size = [], 0
        if file.size is None or file.size <= UNIT:
            small.append(Span(file))
            size += file.size or 0
            continue
        cuts = [(0, 0), *_cuts(file, rule)]
        stops = [start for start, _ in cuts[1:]]
        for (start, offset), stop in zip(cuts, [*stops, None], strict=True):
            yield Unit((Span(file, start, stop),), rule, longest_line, file.size // len(cuts), offset)
    if small:
        yield Unit(tuple(small), rule, longest_line, size)


def _cuts(file: InputFile, rule: SplitRule) -> Iterator[tuple[int, int]]:
    """Where units of a large file can start, each with its offset in its document.

    A place that a probe cannot settle is passed over, which only makes one unit longer.
    """
    if file.form == "parquet":
        with open_parquet(file) as table:
            groups = table.num_row_groups
        step = 1 + groups * UNIT // (file.size or 1)
        yield from ((group, 0) for group in range(step, groups, step))
        return
    if file.compression or file.parsing.encoding:
        return
    separator = b"\n" if file.form == "jsonl" else file.parsing.separator
    step, margin = -(-UNIT // STRETCH) * STRETCH, LOOK_AHEAD * rule.longest_chunk
    with open(file.path, "rb") as stream:
        bom = len(codecs.BOM_UTF8) if stream.read(3) == codecs.BOM_UTF8 else 0
        for mark in range(bom + step, (file.size or 0) - margin, step):
            start = mark - _PROBE
            stream.seek(start)
            if separator is None:
                cut = rule.find_cut(as_text(stream.read(_PROBE + margin)), -1, _PROBE)
                if cut >= 0:
                    yield start + cut, start + cut - bom
            elif cut := _after_separator(stream.read(STRETCH), separator):
                yield start + cut, 0


def _after_separator(probe: bytes, separator: bytes) -> int:
    """The end of a separator that no other one overlaps, so that it counts whatever came before; or 0."""
    size = len(separator)
    at = probe.find(separator, size)
    while at >= 0 and separator in probe[at - size + 1 : at + size - 1]:
        at = probe.find(separator, at + 1)
    return at + size if at >= 0 else 0
