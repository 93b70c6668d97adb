"""A corpus: the sources that a command's inputs name, ready to be read."""

import dataclasses
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from .. import progress
from ..cluster import Cluster, connect
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..sizes import parse_size
from ..splitting.rules import ANDREA, SplitRule
from ..text.unicode import utf8
from .batches import Batch
from .blocks import open_binary
from .listing import STDIN, InputFile, Listing
from .mix import read_mix
from .options import Budget, Parsing, ReadOptions
from .selection import Selection
from .units import Unit, batches_of, plan

Inputs: TypeAlias = PathLike | Iterable[PathLike]
_MOST_NAMED = 32  # more inputs than this are reported as one source
_SKIPPED_NAMES = 3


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

    @property
    def units(self) -> list[Unit]:
        return [unit for source in self.sources for unit in source.units]

    @property
    def size(self) -> int | None:
        """About how many bytes of text there are, if the sizes on disk tell."""
        files = {span.file for unit in self.units for span in unit.spans}
        is_plain = all(file.form == "text" and file.size is not None and not file.compression for file in files)
        is_whole = not any(unit.selections for unit in self.units)
        return sum(unit.size for unit in self.units) if is_plain and is_whole else None

    def batches(self) -> Iterator[Batch]:
        return batches_of(self.units)

    def need_text(self, purpose: str) -> None:
        for source in self.sources:
            for file in source.counted:
                raise Error(f"{purpose} needs text, and {file.name} holds only counts")

    def no_text(self) -> Error:
        return Error(" ".join(["there is no text in the input.", *skipped_lines(self.skipped)]).rstrip("."))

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

    def unweighted(self, purpose: str) -> "Corpus":
        """The same text, for a job that can follow a mix's weights only by sampling."""
        if any(source.share for source in self.sources) and not any(unit.selections for unit in self.units):
            warn(f"{purpose} takes all of each source, whatever its weight; add --sample SIZE to follow the weights")
        sources = tuple(dataclasses.replace(source, share=None) for source in self.sources)
        return dataclasses.replace(self, sources=sources)

    def held_out(self) -> tuple["Corpus", "Corpus"] | None:
        """The text to train on, and a tenth of the passages to measure on; None if it cannot be split."""
        if any(source.counted for source in self.sources):
            return None
        sizes = self.measure()
        passages = [sum(count for count, _ in units) for units in sizes]
        if not sum(passages):
            raise self.no_text()
        counts = [own if source.share else sum(passages) for source, own in zip(self.sources, passages, strict=True)]
        if min(counts) < 2:
            return None
        held = [Selection(Fraction(1, min(10, count)), self.seed) for count in counts]
        return self.narrowed([~selection for selection in held], sizes), self.narrowed(held, sizes)

    def sampled(self, size: int) -> "Corpus":
        """About `size` bytes, spread over all the text; in a mix, each source's share of them."""
        self.need_text("--sample")
        sizes = self.measure()
        totals = [[sum(unit[i] for unit in units) for i in (0, 1)] for units in sizes]
        pooled = [sum(total[i] for total in totals) for i in (0, 1)]
        selections = []
        for source, total in zip(self.sources, totals, strict=True):
            passages, available = total if source.share else pooled
            rate = max(size * (source.share or Fraction(1)) / max(1, available), Fraction(1, max(1, passages)))
            selections.append(Selection(min(rate, Fraction(1)), self.seed))
        return self.narrowed(selections, sizes)


@contextmanager
def open_corpus(
    inputs: Inputs,
    options: ReadOptions,
    rule: SplitRule = ANDREA,
    *,
    rereads: bool = False,
    held_out: Iterable[str] = (),
) -> Iterator[Corpus]:
    """Find and plan the inputs. With `rereads`, a pipe is first copied to a temporary file."""
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    budget, seed, sample = Budget.of(options), options.get("seed", 0), options.get("sample")
    check_whole("the seed", seed, 0)
    sample = None if sample is None else parse_size("the sample", sample)
    listing = Listing(options.get("exclude", ()), held_out)
    groups = _groups(inputs, options, listing)
    with ExitStack() as stack:
        cluster = None if options.get("scheduler") is None else stack.enter_context(connect(options["scheduler"]))
        if cluster:
            cluster.check(dict(_shared(file) for _, _, files in groups for file in files))
        sources = []
        for name, share, files in groups:
            if rereads or sample:
                files = [_spooled(file, stack) for file in files]
            counted = tuple(file for file in files if file.form in ("counts", "table"))
            units = plan((file for file in files if file.form not in ("counts", "table")), rule, budget.longest_line)
            sources.append(Source(name, share, tuple(units), counted))
        corpus = Corpus(tuple(sources), rule, budget, seed, cluster, listing.skipped)
        if any(source.units or source.counted for source in sources):
            for line in skipped_lines(listing.skipped):
                progress.say(line)
        yield corpus.sampled(sample) if sample else corpus


def skipped_lines(skipped: dict[str, list[str]]) -> list[str]:
    return [
        f"Skipped {len(names):,} as {reason}: {', '.join(names[:_SKIPPED_NAMES])}"
        + (", ..." if len(names) > _SKIPPED_NAMES else "")
        for reason, names in skipped.items()
    ]


def _groups(
    inputs: Inputs, options: ReadOptions, listing: Listing
) -> list[tuple[str, Fraction | None, list[InputFile]]]:
    """The name, share and files of each source."""
    names = [os.fsdecode(name) for name in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    separator = options.get("separator")
    parsing = Parsing(
        options.get("input_format"),
        options.get("field"),
        None if separator is None else utf8(separator),
        options.get("encoding"),
    )
    mixes = [name for name in names if name.lower().endswith(".toml") and os.path.isfile(name)]
    if mixes and (len(names) == 1 or not parsing.input_format):
        if len(names) > 1:
            raise Error(f"the mix {mixes[0]} must be the only input: name the others in it, with weights")
        folder = os.path.dirname(mixes[0])
        return [
            (item.name, item.share, [f for path in item.paths for f in listing.files(path, item.parsing, folder)])
            for item in read_mix(mixes[0], parsing)
        ]
    if len(names) > _MOST_NAMED:
        return [(f"{len(names)} inputs", None, [file for name in names for file in listing.files(name, parsing)])]
    return [(_source_name(name), None, listing.files(name, parsing)) for name in names]


def _source_name(name: str) -> str:
    """What the vocabulary file calls an input: never a whole path."""
    return "standard input" if name == STDIN else os.path.basename(os.path.abspath(name))


def _shared(file: InputFile) -> tuple[str, int]:
    if file.size is None:
        raise Error(f"workers cannot read {file.name}: save it to a file that they can see")
    return file.path, file.size


def _spooled(file: InputFile, stack: ExitStack) -> InputFile:
    if file.size is not None:
        return file
    copy = os.path.join(stack.enter_context(tempfile.TemporaryDirectory(prefix="andrea-tok-")), "input")
    with open(copy, "wb") as target, open_binary(file.path) as source:
        shutil.copyfileobj(source, target)
    return dataclasses.replace(file, path=copy, size=os.path.getsize(copy))
