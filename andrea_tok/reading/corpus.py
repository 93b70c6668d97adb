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
from .notes import Notes, first_few
from .options import Budget, ReadOptions, check_options
from .selection import Selection
from .sources import Group, Inputs, find_groups, note_unmatched, skipped_lines, with_distinct_names
from .units import Cutting, TextSize, Unit, batches_of, plan

_SHORT_RATE = Fraction(21, 20)  # a source is too short if its share of a sample is over 5% more than all its text


@dataclass(frozen=True)
class Source:
    """One input, or one source of a mix."""

    name: str
    share: Fraction | None  # its weight, in a mix
    units: tuple[Unit, ...]
    counts_files: tuple[InputFile, ...]  # counts files and word-count tables


@dataclass(frozen=True)
class Corpus:
    """The sources of a job, and its settings for reading them."""

    sources: tuple[Source, ...]
    rule: SplitRule
    budget: Budget
    seed: int
    cluster: Cluster | None
    skipped: dict[str, list[str]]  # the names of the files that are passed over, by reason
    is_sampled: bool = False
    short_sources: tuple[str, ...] = ()  # those of a mix that have less than their share of the sample
    is_traced: bool = False  # as in `Cutting`

    @property
    def is_mix(self) -> bool:
        return any(source.share for source in self.sources)

    @property
    def files(self) -> list[InputFile]:
        """The files of text, and then those of counts. One that is cut into ranges is listed once."""
        texts = [span.file for unit in self.units for span in unit.spans if span.start == 0]
        counted = [file for source in self.sources for file in source.counts_files]
        return texts + counted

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
        """Raise an Error if some input holds only counts."""
        for source in self.sources:
            if source.counts_files:
                raise Error(f"{purpose} needs text, and {source.counts_files[0].name} holds only counts")

    def no_text_error(self, where: str = "the input") -> Error:
        """Return the Error for an empty corpus, which says what was skipped."""
        problem = f"there is no text in {where}"
        if HELD_OUT in self.skipped:
            problem += ", apart from what is held out"
        return Error(". ".join([problem, *skipped_lines(self.skipped)]))

    def measure(self) -> list[list[TextSize]]:
        """Read all the text, and return the size of each unit of each source."""
        units = self.units
        sizes = []
        with progress.stage("Measuring the text", len(units), "unit") as advance:
            measured = self.cluster.map(Unit.measure, units) if self.cluster else map(Unit.measure, units)
            for size in measured:
                sizes.append(size)
                advance(1)
        remaining = iter(sizes)
        return [list(itertools.islice(remaining, len(source.units))) for source in self.sources]

    def narrowed(self, selections: Iterable[Selection], sizes: list[list[TextSize]]) -> "Corpus":
        """Return a corpus of the passages that each source's selection takes. `sizes` comes from `measure`."""
        sources = []
        first_passage = 0
        for source, selection, unit_sizes in zip(self.sources, selections, sizes, strict=False):
            if source.share:
                first_passage = 0  # each source of a mix has its own rate, and so its own numbering
            units = []
            for unit, size in zip(source.units, unit_sizes, strict=True):
                units.append(dataclasses.replace(unit, selections=(*unit.selections, (selection, first_passage))))
                first_passage += size.passages
            sources.append(dataclasses.replace(source, units=tuple(units)))
        return dataclasses.replace(self, sources=tuple(sources))

    def for_training(self, rule: SplitRule) -> "Corpus":
        """Return the corpus with no tracing, to be counted with this rule."""

        def untraced(unit: Unit) -> Unit:
            return dataclasses.replace(unit, cutting=dataclasses.replace(unit.cutting, is_traced=False))

        sources = [dataclasses.replace(source, units=tuple(map(untraced, source.units))) for source in self.sources]
        return dataclasses.replace(self, sources=tuple(sources), rule=rule, is_traced=False)

    def unweighted(self, purpose: str) -> "Corpus":
        """Return the corpus with no weights, for a job that can follow them only by sampling. Warn if it does not."""
        if self.is_mix and not self.is_sampled:
            warn(f"{purpose} takes all of each source, whatever its weight; add --sample SIZE to follow the weights")
        if self.short_sources:
            short = first_few(self.short_sources)
            warn(f"{short} is too short for its weight, and {purpose} repeats no text: lower --sample")
        sources = tuple(dataclasses.replace(source, share=None) for source in self.sources)
        return dataclasses.replace(self, sources=sources)

    def sampled(self, size: int) -> "Corpus":
        """Return a corpus of about `size` bytes, spread over all the text. In a mix, each source gives its share."""
        self.need_text("--sample")
        unit_sizes = self.measure()
        source_sizes = [TextSize.total(sizes) for sizes in unit_sizes]
        corpus_size = TextSize.total(source_sizes)
        selections = []
        short = []
        for source, source_size in zip(self.sources, source_sizes, strict=True):
            if source.share:
                rate = _sampling_rate(size * source.share, source_size)
                if rate > _SHORT_RATE:
                    short.append(source.name)
            else:
                rate = _sampling_rate(Fraction(size), corpus_size)
            selections.append(Selection(min(rate, Fraction(1)), self.seed))
        return dataclasses.replace(self.narrowed(selections, unit_sizes), is_sampled=True, short_sources=tuple(short))


def _sampling_rate(wanted_bytes: Fraction, available: TextSize) -> Fraction:
    """Return the share of the passages that gives so many bytes, but at least one passage. It can be above 1."""
    one_passage = Fraction(1, max(1, available.passages))
    return max(wanted_bytes / max(1, available.bytes), one_passage)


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
    budget = Budget.of(options)
    seed = check_whole("the seed", options.get("seed", 0), least=0)
    sample = options.get("sample")
    sample_size = None if sample is None else parse_size("the sample", sample or 0)

    listing = Listing(options, held_out)
    groups = find_groups(inputs, options, listing)
    if is_main:
        note_unmatched(listing, groups)
    listing.notes.warn()
    if cutting.is_traced or cutting.is_for_encoding:  # an audit and a manifest name each source
        groups = list(with_distinct_names(groups))

    with ExitStack() as stack:
        cluster = None
        if options.get("scheduler") is not None:
            cluster = stack.enter_context(connect(options["scheduler"]))
            cluster.check(_sizes_on_shared_disk(groups))
        sources = []
        for number, group in enumerate(groups):
            if rereads or sample_size:
                group = group._replace(files=[_rereadable(file, cutting, stack) for file in group.files])
            sources.append(_planned_source(group, number, cutting, budget, cluster))
        corpus = Corpus(
            tuple(sources), cutting.rule, budget, seed, cluster, listing.skipped, is_traced=cutting.is_traced
        )
        if corpus.files:  # otherwise the Error of `no_text_error` says it
            _report_skipped(listing.skipped)
        yield corpus.sampled(sample_size) if sample_size else corpus


def _planned_source(group: Group, number: int, cutting: Cutting, budget: Budget, cluster: Cluster | None) -> Source:
    texts = [file for file in group.files if file.form not in COUNTED]
    counted = [file for file in group.files if file.form in COUNTED]
    planned = plan(texts, cutting, budget.longest_record, cluster.map if cluster else map)
    units = [dataclasses.replace(unit, source=number) for unit in planned]
    return Source(group.name, group.share, tuple(units), tuple(counted))


def _report_skipped(skipped: dict[str, list[str]]) -> None:
    for reason, line in zip(skipped, skipped_lines(skipped), strict=True):
        if reason in ASKED_FOR:
            progress.say(line)
        else:
            warn(line)


def _sizes_on_shared_disk(groups: list[Group]) -> dict[str, int]:
    """Return the size of each file that a cluster's workers must find at the same path."""
    sizes = {}
    for group in groups:
        for file in group.files:
            if is_url(file.path):
                continue
            if file.size is None or file.items is not None:
                raise Error(f"workers cannot read {file.name}: save it to a file that they can see")
            sizes[file.path] = file.size
    return sizes


def _rereadable(file: InputFile, cutting: Cutting, stack: ExitStack) -> InputFile:
    """Return an input that can be read twice. A pipe or a generator is copied to a file that lasts as `stack` does."""
    if file.size is not None or isinstance(file.items, Mapping):
        return file
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="andrea-tok-"))
    copy = os.path.join(folder, "input")
    if file.items is not None:
        return dataclasses.replace(file, items=Replay.of(file, copy, cutting.chat), size=0)
    with open(copy, "wb") as target, open_binary(file.path) as source:
        shutil.copyfileobj(source, target)
    return dataclasses.replace(file, path=copy, size=os.path.getsize(copy))
