"""`audit`, and its report."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Unpack

from ..measure.audit import AuditResult, Request, measure_audits
from ..measure.figures import Figures, Model
from ..measure.loading import AnyTokenizer, as_list
from ..reading.decorator import reads_corpus
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import parse_count
from . import beside
from .assumed import ASSUMED_TIED, ASSUMED_WIDTH
from .audit_tables import audit_tables
from .drawing import Drawing, short_names
from .report import Report
from .rows import Row, check_per, figures_row, flat_row, segment_rows
from .verdict import details, opening


@dataclass(frozen=True, repr=False)
class AuditReport(Report, AuditResult):
    """What `audit` returns. Print it, or let a notebook draw it. Its fields are the keys of `audit --json`."""

    against: dict[str, "AuditReport"] = field(default_factory=dict, kw_only=True)

    @property
    def verdict(self) -> str:
        (own_name, _), *others = self._by_short_name().items()
        standings = [beside.standing(own_name, self, name, other) for name, other in others]
        return " ".join([*opening(self), *standings, *details(self)])

    def to_rows(self, per: Literal["tokenizer", "source", "segment"] = "tokenizer") -> list[Row]:
        """Flat rows for `pandas.DataFrame`: one for each tokenizer, or for each of its sources or segments."""
        check_per(per, "tokenizer", "source", "segment")
        audits = self._by_name()
        if per == "segment":
            return segment_rows(audits)
        if per == "source":
            return [row for audit in audits.values() for row in _source_rows(audit)]
        return [_tokenizer_row(audit) for audit in audits.values()]

    def _by_name(self) -> dict[str, "AuditReport"]:
        return {self.name: self, **self.against}

    def _by_short_name(self) -> dict[str, "AuditReport"]:
        audits = self._by_name()
        return {short: audits[name] for name, short in short_names(audits).items()}

    def _drawing(self) -> Drawing:
        audits = self._by_short_name()
        charts = beside.charts(audits) if self.against else []
        return Drawing("Audit", audit_tables(audits), charts, dict[str, Figures](audits))


def _tokenizer_row(audit: AuditResult) -> Row:
    row = figures_row(audit)
    return {"tokenizer": row.pop("name"), **row}


def _source_rows(audit: AuditResult) -> list[Row]:
    rows = []
    for source in audit.by_source:
        row = flat_row(source)
        if audit.fit:
            row["fit_tokens_saved"] = audit.fit.by_source.get(source.name)
        rows.append({"tokenizer": audit.name, "source": row.pop("name"), **row})
    return rows


@reads_corpus
def audit(
    vocabulary: AnyTokenizer,
    inputs: Inputs,
    *,
    against: AnyTokenizer | Iterable[AnyTokenizer] = (),
    token_budget: int | str | None = None,
    d_model: int = ASSUMED_WIDTH,
    tied: bool = ASSUMED_TIED,
    rare_below: int = 10,
    overlap: bool = False,
    fit: bool = True,
    **options: Unpack[ReadOptions],
) -> AuditReport:
    """Measure what a tokenizer wastes on the text that a model will read.

    >>> audit("andrea-8449-v2", "books/").fit.tokens_saved  # the share of tokens that a fitted vocabulary would save

    Args:
        vocabulary: one of ours, a tokenizer.json, a model's folder, a name on the Hugging Face hub, or a loaded
            tokenizer of `transformers`, `tokenizers` or tiktoken.
        inputs: files, folders, URLs, a mix, counts or texts.
        against: other tokenizers to measure beside it, given in any of the same ways.
        token_budget: the length of a training run, such as "2B". It adds a forecast of what the run will waste.
        d_model: the model's width, for what the waste costs. The default gives way to a model's config.json.
        tied: whether the output layer shares the embeddings. The default gives way to a model's config.json.
        rare_below: a segment is rare with fewer uses than this.
        overlap: also train a vocabulary on this text, and count the segments that the two share.
        fit: fit a vocabulary to a sample of the text, to show what a mismatch costs.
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
    first, *others = measure_audits([vocabulary, *as_list(against)], inputs, request, options)
    return AuditReport(**vars(first), against={other.name: AuditReport(**vars(other)) for other in others})
