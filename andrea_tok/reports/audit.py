"""`audit`, and the tables of its result."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Unpack

from .. import progress
from ..files import PathLike
from ..measure.audit import AuditResult, Request, measure_audits
from ..measure.figures import Figures, Model, Ratio
from ..measure.fit import Fit
from ..measure.loading import several
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import format_size, parse_count
from ..tokenizer import Tokenizer
from . import beside
from .assumed import ASSUMED_TIED, ASSUMED_WIDTH
from .drawing import Drawing, Table, percent, quoted, short_names
from .meanings import notes_on
from .report import Report
from .verdict import JUNK_NAMES, details, opening

_SCRIPTS_SHOWN, _EXAMPLES_SHOWN, _GROUPS_SHOWN = 6, 6, 10


@dataclass(frozen=True)
class AuditReport(AuditResult, Report):
    against: dict[str, "AuditReport"] = field(default_factory=dict, kw_only=True)

    @property
    def verdict(self) -> str:
        (name, _), *others = self._all().items()
        standings = [beside.standing(name, self, *other) for other in others]
        return " ".join([*opening(self), *standings, *details(self)])

    def _all(self) -> dict[str, "AuditReport"]:
        named = {self.name: self, **self.against}
        return {short: named[name] for name, short in short_names(named).items()}

    def _drawing(self) -> Drawing:
        named = self._all()
        tables = [self._fit(), self._segments(), self._examples(), self._junk()]
        tables += [*self._sources(), self._text(), self._missing()]
        if self.against:
            tables = [*self._beside(), *tables]
        return Drawing("Audit", tables, beside.charts(named) if self.against else [], dict[str, Figures](named))

    def _beside(self) -> list[Table]:
        named = self._all()
        rows: dict[str, Callable[[Any], str]] = {**beside.ROWS, "junk": lambda audit: f"{audit.junk_segments:,}"}
        if self.fit:
            rows["fitting saves"] = lambda audit: f"{audit.fit.tokens_saved:.1%}"
            rows["equivalent segments"] = lambda audit: _equivalent(audit.fit)
        if self.forecast:
            rows["never seen"] = lambda audit: f"{audit.forecast.never:,}"
            rows["seldom seen"] = lambda audit: f"{audit.forecast.seldom:,}"
        if self.diet_overlap:
            rows["diet overlap"] = lambda audit: percent(audit.diet_overlap)
        sources = [
            [row[0].name, *(f"{source.bytes_per_token:.3f}" for source in row)]
            for row in zip(*(audit.by_source for audit in named.values()), strict=True)
        ]
        return [
            beside.side_by_side("Side by side", named, rows),
            Table("Bytes per token, by source", ["", *named], sources if len(sources) > 1 else []),
        ]

    def _fit(self) -> Table:
        rows = []
        if fit := self.fit:
            sizes = f"{format_size(fit.training_bytes)} to fit, {format_size(fit.heldout_bytes)} held out"
            rows = [
                ["fitting saves", f"{fit.tokens_saved:.1%}", sizes],
                ["equivalent segments", _equivalent(fit), f"{fit.fitted_segments:,} fitted, {self.segments:,} audited"],
            ]
        return Table("Beside a fitted vocabulary", ["", "value", "from"], rows, notes_on(row[0] for row in rows))

    def _segments(self) -> Table:
        counts = {
            "unused": self.unused_segments,
            "unreachable": self.unreachable_segments,
            "rare": self.rare_segments,
            "junk": self.junk_segments,
            **({"never seen": self.forecast.never, "seldom seen": self.forecast.seldom} if self.forecast else {}),
        }
        rows = [
            [label, f"{count:,}", percent(Ratio(count, self.segments)), f"{cost.parameters:,}", f"{cost.megabytes:.1f}"]
            for label, count in counts.items()
            for cost in [self.model.cost(count)]
        ]
        whose = f" of {next(iter(self._all()))}" if self.against else ""
        title = f"Segments{whose} (d_model {self.model.d_model}, {'tied' if self.model.tied else 'untied'}, 32-bit)"
        header = ["", "count", "share", "parameters", "MB"]
        return Table(title, header, rows, notes_on([*counts, *header]))

    def _examples(self) -> Table:
        rows = [[kind, quoted(labels[:_EXAMPLES_SHOWN])] for kind, labels in self.examples.items() if labels]
        return Table("Examples", ["", "segments"], rows)

    def _junk(self) -> Table:
        rows = [
            [
                JUNK_NAMES[group.kind],
                group.source or "(unused)",
                f"{group.segments:,}",
                quoted([e[:16] for e in group.examples[:4]]),
            ]
            for group in self.junk[:_GROUPS_SHOWN]
        ]
        return Table("Junk", ["from", "mostly in", "count", "examples"], rows)

    def _sources(self) -> list[Table]:
        if len(self.by_source) < 2:
            return []
        header = ["source", "text", "bytes per token", "single bytes", "unused", "only here"]
        rows = [
            [
                source.name, format_size(source.bytes), f"{source.bytes_per_token:.3f}", percent(source.single_bytes),
                percent(Ratio(source.unused_segments, self.segments)), f"{source.only_here:,}",
            ]
            for source in self.by_source
        ]  # fmt: skip
        if self.fit:
            header.insert(2, "fitting saves")
            for row in rows:
                row.insert(2, f"{self.fit.by_source[row[0]]:.1%}" if row[0] in self.fit.by_source else "")
        own = [[s.name, quoted(s.only_here_examples[:_EXAMPLES_SHOWN])] for s in self.by_source if s.only_here]
        return [
            Table("By source", header, rows, notes_on(header[-1:])),
            Table("Segments that only one source uses", ["source", "the most used"], own),
        ]

    def _text(self) -> Table:
        scripts = list(self.single_bytes_by_script.items())[:_SCRIPTS_SHOWN]
        rates = [
            ("split words", self.split_word_tokens, "words"),
            ("split distinct words", self.split_word_types, "distinct words"),
            *((f"{kind} text", ratio, "bytes") for kind, ratio in self.lost.items() if self.lost_text.part),
            ("unknown tokens", self.unknown_tokens, "tokens"),
            ("single bytes", self.single_bytes, "bytes"),
            *((f"  {name}", ratio, "bytes") for name, ratio in scripts),
            ("unused byte tokens", Ratio(self.unused_byte_tokens, self.byte_tokens), "byte tokens"),
            *([("diet overlap", self.diet_overlap, "segments")] if self.diet_overlap else []),
        ]
        words, kept = self.tokens_per_word, self.bytes - self.lost_text.part
        rows = [
            ["bytes per token", f"{self.bytes_per_token:.3f}", f"{kept:,} bytes in {self.tokens:,} tokens"],
            ["tokens per word", f"{words.value:.3f}", f"{words.part:,} tokens in {words.whole:,} words"],
            ["Renyi efficiency", f"{self.renyi_efficiency:.3f}", f"over {self.vocab_size:,} entries"],
            *([label, percent(ratio), f"{ratio.part:,} of {ratio.whole:,} {unit}"] for label, ratio, unit in rates),
            ["special tokens", f"{self.special_tokens:,}", ""],
        ]
        return Table("Text", ["", "value", "from"], rows, notes_on(row[0] for row in rows))

    def _missing(self) -> Table:
        rows = [[quoted([row.text]), f"{row.count:,}", f"{row.tokens_saved:,}"] for row in self.missing[:10]]
        header = ["string", "count", "tokens saved"]
        return Table("Missing strings that would save most", header, rows, notes_on(header))


def _equivalent(fit: Fit) -> str:
    return f"over {fit.fitted_segments:,}" if fit.equivalent_segments is None else f"{fit.equivalent_segments:,}"


@progress.reported
def audit(
    vocabulary: Tokenizer | PathLike,
    inputs: Inputs,
    *,
    against: Tokenizer | PathLike | Iterable[Tokenizer | PathLike] = (),
    token_budget: int | str | None = None,
    d_model: int = ASSUMED_WIDTH,
    tied: bool = ASSUMED_TIED,
    rare_below: int = 10,
    overlap: bool = False,
    fit: bool = True,
    **options: Unpack[ReadOptions],
) -> AuditReport:
    """Measure a tokenizer on the text that a model will read: ours, a tokenizer.json, a model's folder or a hub name.

    >>> audit("andrea-8449-v2", "books/").fit.tokens_saved  # the share of tokens that a fitted vocabulary would save

    `fit=False` skips that fitting. Unless `d_model` and `tied` are given, a model's config.json decides them.
    Those in `against` are measured beside it. `token_budget`, such as "2B", adds a forecast for a run of that length.
    `overlap` also trains a vocabulary on this text, to see how many segments the two share.
    """
    model = Model(d_model, tied, rare_below)
    request = Request(
        d_model=None if d_model is ASSUMED_WIDTH else model.d_model,
        tied=None if tied is ASSUMED_TIED else model.tied,
        rare_below=model.rare_below,
        fit=bool(fit),
        overlap=bool(overlap),
        token_budget=None if token_budget is None else parse_count("the token budget", token_budget),
    )
    first, *others = measure_audits([vocabulary, *several(against)], inputs, request, options)
    return AuditReport(**vars(first), against={other.name: AuditReport(**vars(other)) for other in others})
