"""A corpus: the sources that a command's inputs name, ready to be read."""

import dataclasses
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction

from .. import progress
from ..cluster import Cluster, connect
from ..errors import Error, check_whole, warn
from ..sizes import parse_size
from ..splitting.rules import SplitRule
from ..storage.access import is_url, open_binary
from .batches import Batch
from .forms.memory import Replay
from .input_file import COUNTED, InputFile
from .listing import ASKED_FOR, HELD_OUT, Listing
from .notes import Notes, some_of
from .options import Budget, ReadOptions, check_options
from .selection import Selection
from .sources import Inputs, find_groups, note_unmatched, skipped_lines, told_apart
from .units import Cutting, Unit, batches_of, plan


@dataclass(frozen=True)
class Source:
    name: str
    share: Fraction | None  # its weight, in a mix
    units: tuple[Unit, ...]
    counted: tuple[InputFile, ...]  # counts files and word-count tables


@dataclass(frozen=True)
class Corpus:
    sources: tuple[Source, ...]
    rule: SplitRule
    budget: Budget
    seed: int
    cluster: Cluster | None
    skipped: dict[str, list[str]]
    is_sampled: bool = False
    short: tuple[str, ...] = ()  # the sources of a mix that have less than their share of the sample
    is_traced: bool = False  # as in `Cutting`

    @property
    def is_mix(self) -> bool:
        return any(source.share for source in self.sources)

    @property
    def files(self) -> list[InputFile]:
        counted = [file for source in self.sources for file in source.counted]
        return [*(span.file for unit in self.units for span in unit.spans if not span.start), *counted]

    @property
    def units(self) -> list[Unit]:
        return [unit for source in self.sources for unit in source.units]

    @property
    def size(self) -> int | None:
        """About how many bytes of text there are, if the sizes on disk tell."""
        is_plain = all(file.form == "text" and file.size is not None and not file.compression for file in self.files)
        is_whole = not any(unit.selections for unit in self.units)
        return sum(unit.size for unit in self.units) if is_plain and is_whole else None

    def batches(self, notes: Notes | None = None) -> Iterator[Batch]:
        return batches_of(self.units, notes)

    def need_text(self, purpose: str) -> None:
        for source in self.sources:
            for file in source.counted:
                raise Error(f"{purpose} needs text, and {file.name} holds only counts")

    def no_text(self, where: str = "the input") -> Error:
        what = f"text in {where}" + (", apart from what is held out" if HELD_OUT in self.skipped else "")
        return Error(". ".join([f"there is no {what}", *skipped_lines(self.skipped)]))

    def measure(self) -> list[list[tuple[int, int]]]:
        """For each unit of each source, its passages and their bytes. It takes a reading of the text."""
        units = self.units
        with progress.stage("Measuring the text", len(units), "unit") as advance:
            sizes = []
            for size in self.cluster.map(Unit.measure, units) if self.cluster else map(Unit.measure, units):
                sizes.append(size)
                advance(1)
        each = iter(sizes)
        return [list(itertools.islice(each, len(source.units))) for source in self.sources]

    def narrowed(self, selections: Iterable[Selection], sizes: list[list[tuple[int, int]]]) -> "Corpus":
        """Only the passages that each source's selection takes. `sizes` comes from `measure`."""
        sources, first = [], 0
        for source, selection, unit_sizes in zip(self.sources, selections, sizes, strict=False):
            first = 0 if source.share else first  # the sources of a mix have a rate each
            units = []
            for unit, (passages, _) in zip(source.units, unit_sizes, strict=True):
                units.append(dataclasses.replace(unit, selections=(*unit.selections, (selection, first))))
                first += passages
            sources.append(dataclasses.replace(source, units=tuple(units)))
        return dataclasses.replace(self, sources=tuple(sources))

    def for_training(self, rule: SplitRule) -> "Corpus":
        """The same text with no tracing, to be counted with this rule."""

        def plain(unit: Unit) -> Unit:
            return dataclasses.replace(unit, cutting=dataclasses.replace(unit.cutting, is_traced=False))

        sources = tuple(dataclasses.replace(source, units=tuple(map(plain, source.units))) for source in self.sources)
        return dataclasses.replace(self, sources=sources, rule=rule, is_traced=False)

    def unweighted(self, purpose: str) -> "Corpus":
        """The same text, for a job that can follow a mix's weights only by sampling."""
        if self.is_mix and not self.is_sampled:
            warn(f"{purpose} takes all of each source, whatever its weight; add --sample SIZE to follow the weights")
        if self.short:
            warn(f"{some_of(self.short)} is too short for its weight, and {purpose} repeats no text: lower --sample")
        sources = tuple(dataclasses.replace(source, share=None) for source in self.sources)
        return dataclasses.replace(self, sources=sources)

    def sampled(self, size: int) -> "Corpus":
        """About `size` bytes, spread over all the text; in a mix, each source's share of them."""
        self.need_text("--sample")
        sizes = self.measure()
        totals = [[sum(unit[i] for unit in units) for i in (0, 1)] for units in sizes]
        pooled = [sum(total[i] for total in totals) for i in (0, 1)]
        selections, short = [], []
        for source, total in zip(self.sources, totals, strict=True):
            passages, available = total if source.share else pooled
            rate = max(size * (source.share or Fraction(1)) / max(1, available), Fraction(1, max(1, passages)))
            short += [source.name] if source.share and rate > Fraction(21, 20) else []
            selections.append(Selection(min(rate, Fraction(1)), self.seed))
        return dataclasses.replace(self.narrowed(selections, sizes), is_sampled=True, short=tuple(short))


@contextmanager
def open_corpus(
    inputs: Inputs,
    options: ReadOptions,
    cutting: Cutting | None = None,
    *,
    rereads: bool = False,
    held_out: Iterable[InputFile] = (),
    is_main: bool = True,
) -> Iterator[Corpus]:
    """Find and plan the inputs. With `rereads`, a pipe or a generator is first copied to a temporary file.

    A job's second corpus, which is not `is_main`, need not match each --exclude.
    """
    check_options(options)
    cutting = cutting or Cutting()
    budget, seed = Budget.of(options), check_whole("the seed", options.get("seed", 0), 0)
    sample = None if options.get("sample") is None else parse_size("the sample", options["sample"] or 0)
    listing = Listing(options, held_out)
    groups = find_groups(inputs, options, listing)
    if is_main:
        note_unmatched(listing, groups)
    listing.notes.warn()
    with ExitStack() as stack:
        cluster = None if options.get("scheduler") is None else stack.enter_context(connect(options["scheduler"]))
        if cluster:
            cluster.check(dict(_shared(file) for group in groups for file in group.files if not is_url(file.path)))
        sources: list[Source] = []
        needs_names = cutting.is_traced or cutting.is_for_encoding  # an audit and a manifest name each source
        for name, share, files, _ in told_apart(groups) if needs_names else groups:
            if rereads or sample:
                files = [_spooled(file, cutting, stack) for file in files]
            texts = [file for file in files if file.form not in COUNTED]
            planned = plan(texts, cutting, budget.longest_record, cluster.map if cluster else map)
            units = tuple(dataclasses.replace(unit, source=len(sources)) for unit in planned)
            sources.append(Source(name, share, units, tuple(file for file in files if file.form in COUNTED)))
        corpus = Corpus(
            tuple(sources), cutting.rule, budget, seed, cluster, listing.skipped, is_traced=cutting.is_traced
        )
        if corpus.files:
            for reason, line in zip(listing.skipped, skipped_lines(listing.skipped), strict=True):
                (progress.say if reason in ASKED_FOR else warn)(line)
        yield corpus.sampled(sample) if sample else corpus


def _shared(file: InputFile) -> tuple[str, int]:
    if file.size is None or file.items is not None:
        raise Error(f"workers cannot read {file.name}: save it to a file that they can see")
    return file.path, file.size


def _spooled(file: InputFile, cutting: Cutting, stack: ExitStack) -> InputFile:
    if file.size is not None or isinstance(file.items, Mapping):
        return file
    copy = os.path.join(stack.enter_context(tempfile.TemporaryDirectory(prefix="andrea-tok-")), "input")
    if file.items is not None:
        return dataclasses.replace(file, items=Replay.of(file, copy, cutting.chat), size=0)
    with open(copy, "wb") as target, open_binary(file.path) as source:
        shutil.copyfileobj(source, target)
    return dataclasses.replace(file, path=copy, size=os.path.getsize(copy))
