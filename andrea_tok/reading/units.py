"""Work units: parts of a corpus that can each be read alone, by a thread here or a worker elsewhere."""

import codecs
import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..native.arrays import as_text, running_total
from ..splitting.rules import ANDREA, SplitRule
from ..storage.access import can_seek, open_binary
from ..vocabulary.chat import ChatFormat
from ..vocabulary.entries import Vocabulary
from .batches import LOOK_AHEAD, STRETCH, Batch, Fragment, batches, named_by_document, texts_only
from .documents import form_of, fragments
from .forms.arrow import open_parquet
from .forms.json_records import is_json_lines
from .input_file import InputFile, Span
from .notes import Notes
from .selection import Selection
from .streams import opened

UNIT = 1 << 25  # bytes on disk, about
_PROBE = 1 << 16  # how much is read in search of a place to cut a file


@dataclass(frozen=True)
class Cutting:
    """How a job wants its text cut into passages."""

    rule: SplitRule = ANDREA
    markers: re.Pattern[bytes] | None = None  # the names of special tokens that the text may hold
    chat: ChatFormat | None = None
    is_for_encoding: bool = False  # then no chunk or conversation is ever cut; counting takes both in parts
    is_traced: bool = False  # for an audit: count by source and by document, and mark encoded data

    @property
    def passage_rule(self) -> SplitRule:
        return self.rule if self.is_for_encoding else self.rule.capped

    @staticmethod
    def of(vocabulary: Vocabulary) -> "Cutting":
        """The text as a model with this vocabulary would meet it."""
        return Cutting(vocabulary.rule, chat=vocabulary.chat)


@dataclass(frozen=True)
class Unit:
    """Several small files, or one range of a large one."""

    spans: tuple[Span, ...]
    cutting: Cutting
    longest_record: int
    size: int
    offset: int = 0  # how far into its document the text starts
    selections: tuple[tuple[Selection, int], ...] = ()  # in turn; each with the number of the first passage
    source: int = 0  # its number among the corpus's sources

    def batches(self, notes: Notes) -> Iterator[Batch]:
        read = partial(fragments, notes=notes, longest=self.longest_record, chat=self.cutting.chat)
        documents: Iterable[Fragment] = itertools.chain.from_iterable(map(read, self.spans))
        if self.cutting.chat and not self.cutting.is_for_encoding:
            documents = texts_only(documents)
        stream = batches(documents, self.cutting.passage_rule, self.offset, self.cutting.markers)
        if self.cutting.is_traced:
            stream = named_by_document(stream)
        for selection, first in self.selections:
            stream = _selected(stream, selection, first)
        return map(partial(Batch._replace, source=self.source), stream)  # a generator would keep each batch alive

    def measure(self) -> tuple[int, int]:
        """The number of passages, and of bytes in them. The turns of a conversation count as one passage."""
        sizes = [(int((~batch.sequels).sum()), batch.size) for batch in self.batches(Notes())]
        return sum(passages for passages, _ in sizes), sum(size for _, size in sizes)


def batches_of(units: Iterable[Unit], notes: Notes | None = None) -> Iterator[Batch]:
    """Only one reading of a text needs to keep its notes."""
    return itertools.chain.from_iterable(unit.batches(notes or Notes()) for unit in units)


def _selected(stream: Iterable[Batch], selection: Selection, first: int) -> Iterator[Batch]:
    """A passage whose neighbour was left out opens a document of its own. A sequel goes with the text before it."""
    for batch in stream:
        numbers = running_total((~batch.sequels).astype(np.int64))  # from 1; 0 is the passage before the batch
        chosen = selection.chosen(first - 1, int(numbers[-1]) + 1)[numbers]
        yield batch._replace(opens=batch.opens | ~chosen[:-1]).select(chosen[1:])
        first += int(numbers[-1])


def plan(files: Sequence[InputFile], cutting: Cutting, longest_record: int, each: Any = map) -> Iterator[Unit]:
    """Units that cover the files in order. `each` is the `map` that looks into the large ones."""
    all_cuts = each(partial(_cuts, cutting=cutting, unit=UNIT), [file for file in files if (file.size or 0) > UNIT])
    small: list[Span] = []
    size = 0
    for file in files:
        if small and size + (file.size or 0) > UNIT:
            yield Unit(tuple(small), cutting, longest_record, size)
            small, size = [], 0
        if file.size is None or file.size <= UNIT:
            small.append(Span(file))
            size += file.size or 0
            continue
        form, cuts = next(all_cuts)
        part, stops = dataclasses.replace(file, form=form) if cuts else file, [start for start, _ in cuts]
        for (start, offset), stop in zip([(0, 0), *cuts], [*stops, None], strict=True):
            yield Unit((Span(part, start, stop),), cutting, longest_record, file.size // (1 + len(cuts)), offset)
    if small:
        yield Unit(tuple(small), cutting, longest_record, size)


def _cuts(file: InputFile, cutting: Cutting, unit: int) -> tuple[str, list[tuple[int, int]]]:
    """The form of a large file, and where its units can start, each with its offset in its document."""
    with opened(Span(file), Notes()) as stream:
        form = form_of(file, stream.head)
        if not stream.is_file or not can_seek(file.path):
            return form, []
        if form == "parquet":
            with open_parquet(stream, file) as table:
                step = 1 + table.num_row_groups * unit // (file.size or 1)
                return form, [(group, 0) for group in range(step, table.num_row_groups, step)]
    is_lines = form in ("json", "jsonl") and is_json_lines(stream.head)
    separator = b"\n" if is_lines else file.parsing.separator
    if file.parsing.encoding or not (is_lines or form == "text") or (cutting.markers and not separator):
        return form, []
    bom = len(codecs.BOM_UTF8) if stream.head.startswith(codecs.BOM_UTF8) else 0
    return form, list(_byte_cuts(file, separator, bom, cutting.passage_rule, unit))


def _byte_cuts(
    file: InputFile, separator: bytes | None, bom: int, rule: SplitRule, unit: int
) -> Iterator[tuple[int, int]]:
    """A place that a probe cannot settle is passed over, which only makes one unit longer."""
    step, margin = -(-unit // STRETCH) * STRETCH, LOOK_AHEAD
    with open_binary(file.path, seeks=True) as stream:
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
