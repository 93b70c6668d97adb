"""Work units: parts of a corpus that can each be read alone, by a thread here or a worker elsewhere."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import running_total
from ..splitting.rules import ANDREA, SplitRule
from ..vocabulary.chat import ChatFormat
from ..vocabulary.entries import Vocabulary
from .batches import Batch, batches, with_document_hashes
from .documents import fragments
from .fragments import Fragment, texts_only
from .input_file import InputFile, Span
from .notes import Notes
from .ranges import Cut, find_cuts
from .selection import Selection

UNIT = 1 << 25  # bytes on disk, about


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
        """The rule whose chunks no passage may cut."""
        return self.rule if self.is_for_encoding else self.rule.capped

    @staticmethod
    def of(vocabulary: Vocabulary) -> "Cutting":
        """Return the cutting that gives the text as a model with this vocabulary would meet it."""
        return Cutting(vocabulary.rule, chat=vocabulary.chat)


class TextSize(NamedTuple):
    passages: int  # the turns of a conversation count as one
    bytes: int

    @staticmethod
    def total(sizes: Sequence["TextSize"]) -> "TextSize":
        return TextSize(sum(size.passages for size in sizes), sum(size.bytes for size in sizes))


@dataclass(frozen=True)
class Unit:
    """Several small files, or one range of a large one."""

    spans: tuple[Span, ...]
    cutting: Cutting
    longest_record: int  # bytes
    size: int  # bytes on disk, about
    offset: int = 0  # how far into its document the text starts
    # These are applied in turn. Each comes with the number that it knows the unit's first passage by.
    selections: tuple[tuple[Selection, int], ...] = ()
    source: int = 0  # its number among the corpus's sources

    def batches(self, notes: Notes) -> Iterator[Batch]:
        """Read the unit. What the readers notice goes to `notes`."""
        read = partial(fragments, notes=notes, longest=self.longest_record, chat=self.cutting.chat)
        documents: Iterable[Fragment] = itertools.chain.from_iterable(map(read, self.spans))
        if self.cutting.chat and not self.cutting.is_for_encoding:
            documents = texts_only(documents)
        stream = batches(documents, self.cutting.passage_rule, self.offset, self.cutting.markers)
        if self.cutting.is_traced:
            stream = with_document_hashes(stream)
        for selection, first in self.selections:
            stream = _selected(stream, selection, first)
        return map(partial(Batch._replace, source=self.source), stream)  # a generator would keep each batch alive

    def measure(self) -> TextSize:
        """Read the unit, only to learn how much text it has."""
        sizes = [TextSize(int((~batch.sequels).sum()), batch.size) for batch in self.batches(Notes())]
        return TextSize.total(sizes)


def batches_of(units: Iterable[Unit], notes: Notes | None = None) -> Iterator[Batch]:
    """Read some units in turn. Give `notes` to only one reading of a text, or its warnings count twice."""
    return itertools.chain.from_iterable(unit.batches(notes or Notes()) for unit in units)


def _selected(stream: Iterable[Batch], selection: Selection, first: int) -> Iterator[Batch]:
    """Yield the passages that a selection takes, when they are numbered from `first`.

    A passage whose neighbour was left out opens a document of its own. A sequel goes with the text before it.
    """
    for batch in stream:
        # These two arrays start with one more entry, for the last passage before the batch.
        numbers = running_total((~batch.sequels).astype(np.int64))
        count = int(numbers[-1])
        chosen = selection.chosen(first - 1, count + 1)[numbers]
        follows_gap = ~chosen[:-1]
        yield batch._replace(opens=batch.opens | follows_gap).select(chosen[1:])
        first += count


def plan(files: Sequence[InputFile], cutting: Cutting, longest_record: int, map_files: Any = map) -> Iterator[Unit]:
    """Yield units that cover the files in order. `map_files` is the `map` that looks into the large ones."""
    large_files = [file for file in files if _is_large(file)]
    look_into = partial(find_cuts, rule=cutting.passage_rule, has_markers=bool(cutting.markers), range_size=UNIT)
    forms_and_cuts = map_files(look_into, large_files)
    small_files: list[Span] = []  # gathered for the next unit
    gathered_size = 0
    for file in files:
        size = file.size or 0
        if small_files and gathered_size + size > UNIT:
            yield Unit(tuple(small_files), cutting, longest_record, gathered_size)
            small_files = []
            gathered_size = 0
        if _is_large(file):
            form, cuts = next(forms_and_cuts)
            for span, offset in _ranges(file, form, cuts):
                yield Unit((span,), cutting, longest_record, size // (len(cuts) + 1), offset)
        else:
            small_files.append(Span(file))
            gathered_size += size
    if small_files:
        yield Unit(tuple(small_files), cutting, longest_record, gathered_size)


def _is_large(file: InputFile) -> bool:
    return file.size is not None and file.size > UNIT


def _ranges(file: InputFile, form: str, cuts: list[Cut]) -> Iterator[tuple[Span, int]]:
    """Yield the spans between the cuts, each with its offset in its document."""
    if cuts:
        file = dataclasses.replace(file, form=form)  # a later range cannot see the first bytes, which tell it
    previous = Cut(start=0)
    for cut in cuts:
        yield Span(file, previous.start, cut.start), previous.offset
        previous = cut
    yield Span(file, previous.start), previous.offset
