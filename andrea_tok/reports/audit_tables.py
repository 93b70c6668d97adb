"""The tables of an audit."""

from collections.abc import Callable, Mapping
from typing import Any

from ..measure.audit import AuditResult
from ..measure.figures import Ratio
from ..measure.fit import Fit
from ..sizes import format_size
from ..text.terminal import Table
from . import beside
from .drawing import percent, quoted
from .meanings import notes_on
from .verdict import JUNK_NAMES

# How much of each list fits a terminal. The JSON has more.
_SCRIPTS_SHOWN = 6
_EXAMPLES_SHOWN = 6
_MISSING_SHOWN = 10
_JUNK_GROUPS_SHOWN = 10
_JUNK_EXAMPLES_SHOWN = 4
_JUNK_CHARACTERS_SHOWN = 16


def audit_tables(audits: Mapping[str, AuditResult]) -> list[Table]:
    """The first audit in full, after all of them side by side if there are several."""
    name, audit = next(iter(audits.items()))
    has_others = len(audits) > 1
    tables = [_side_by_side(audits), _sources_side_by_side(audits)] if has_others else []
    tables += [_fit(audit), _segments(audit, f" of {name}" if has_others else ""), _examples(audit), _junk(audit)]
    if len(audit.by_source) > 1:
        tables += [_sources(audit), _only_in_one_source(audit)]
    return [*tables, _text(audit), _missing(audit)]


def _side_by_side(audits: Mapping[str, AuditResult]) -> Table:
    first = next(iter(audits.values()))
    rows: dict[str, Callable[[Any], str]] = dict(beside.ROWS)
    rows["junk"] = lambda audit: f"{audit.junk_segments:,}"
    if first.fit:
        rows["fitting saves"] = lambda audit: f"{audit.fit.tokens_saved:.1%}"
        rows["equivalent segments"] = lambda audit: _equivalent(audit.fit)
    if first.forecast:
        rows["never seen"] = lambda audit: f"{audit.forecast.never:,}"
        rows["seldom seen"] = lambda audit: f"{audit.forecast.seldom:,}"
    if first.diet_overlap:
        rows["diet overlap"] = lambda audit: percent(audit.diet_overlap)
    return beside.side_by_side("Side by side", audits, rows)


def _sources_side_by_side(audits: Mapping[str, AuditResult]) -> Table:
    rows = []
    for in_each_audit in zip(*(audit.by_source for audit in audits.values()), strict=True):
        source_name = in_each_audit[0].name
        rows.append([source_name, *(f"{source.bytes_per_token:.3f}" for source in in_each_audit)])
    return Table("Bytes per token, by source", ["", *audits], rows if len(rows) > 1 else [])


def _fit(audit: AuditResult) -> Table:
    fit = audit.fit
    rows = []
    if fit:
        texts = f"{format_size(fit.training_bytes)} to fit, {format_size(fit.heldout_bytes)} held out"
        sizes = f"{fit.fitted_segments:,} fitted, {audit.segments:,} audited"
        rows.append(["fitting saves", f"{fit.tokens_saved:.1%}", texts])
        rows.append(["equivalent segments", _equivalent(fit), sizes])
    return Table("Beside a fitted vocabulary", ["", "value", "from"], rows, notes_on(row[0] for row in rows))


def _equivalent(fit: Fit) -> str:
    return f"over {fit.fitted_segments:,}" if fit.equivalent_segments is None else f"{fit.equivalent_segments:,}"


def _segments(audit: AuditResult, whose: str) -> Table:
    counts = {
        "unused": audit.unused_segments,
        "unreachable": audit.unreachable_segments,
        "rare": audit.rare_segments,
        "junk": audit.junk_segments,
    }
    if audit.forecast:
        counts["never seen"] = audit.forecast.never
        counts["seldom seen"] = audit.forecast.seldom
    rows = []
    for label, count in counts.items():
        share = percent(Ratio(count, audit.segments))
        cost = audit.model.cost(count)
        rows.append([label, f"{count:,}", share, f"{cost.parameters:,}", f"{cost.megabytes:.1f}"])
    tying = "tied" if audit.model.tied else "untied"
    title = f"Segments{whose} (d_model {audit.model.d_model}, {tying}, 32-bit)"
    header = ["", "count", "share", "parameters", "MB"]
    return Table(title, header, rows, notes_on([*counts, *header]))


def _examples(audit: AuditResult) -> Table:
    rows = [[kind, quoted(labels[:_EXAMPLES_SHOWN])] for kind, labels in audit.examples.items() if labels]
    return Table("Examples", ["", "segments"], rows)


def _junk(audit: AuditResult) -> Table:
    rows = []
    for group in audit.junk[:_JUNK_GROUPS_SHOWN]:
        examples = [label[:_JUNK_CHARACTERS_SHOWN] for label in group.examples[:_JUNK_EXAMPLES_SHOWN]]
        rows.append([JUNK_NAMES[group.kind], group.source or "(unused)", f"{group.segments:,}", quoted(examples)])
    return Table("Junk", ["from", "mostly in", "count", "examples"], rows)


def _sources(audit: AuditResult) -> Table:
    rows = []
    for source in audit.by_source:
        cells = {"source": source.name, "text": format_size(source.bytes)}
        if audit.fit:
            saving = audit.fit.by_source.get(source.name)
            cells["fitting saves"] = "" if saving is None else f"{saving:.1%}"
        cells["bytes per token"] = f"{source.bytes_per_token:.3f}"
        cells["single bytes"] = percent(source.single_bytes)
        cells["unused"] = percent(Ratio(source.unused_segments, audit.segments))
        cells["only here"] = f"{source.only_here:,}"
        rows.append(cells)
    header = list(rows[0])
    return Table("By source", header, [list(cells.values()) for cells in rows], notes_on(["only here"]))


def _only_in_one_source(audit: AuditResult) -> Table:
    sources = [source for source in audit.by_source if source.only_here]
    rows = [[source.name, quoted(source.only_here_examples[:_EXAMPLES_SHOWN])] for source in sources]
    return Table("Segments that only one source uses", ["source", "the most used"], rows)


def _text(audit: AuditResult) -> Table:
    words = audit.tokens_per_word
    kept_bytes = audit.bytes - audit.lost_text.part
    rows = [
        ["bytes per token", f"{audit.bytes_per_token:.3f}", f"{kept_bytes:,} bytes in {audit.tokens:,} tokens"],
        ["tokens per word", f"{words.value:.3f}", f"{words.part:,} tokens in {words.whole:,} words"],
        ["Renyi efficiency", f"{audit.renyi_efficiency:.3f}", f"over {audit.vocab_size:,} entries"],
        _rate_row("split words", audit.split_word_tokens, "words"),
        _rate_row("split distinct words", audit.split_word_types, "distinct words"),
    ]
    if audit.lost_text.part:
        rows += [_rate_row(f"{kind} text", ratio, "bytes") for kind, ratio in audit.lost.items()]
    rows.append(_rate_row("unknown tokens", audit.unknown_tokens, "tokens"))
    rows.append(_rate_row("single bytes", audit.single_bytes, "bytes"))
    for script, ratio in list(audit.single_bytes_by_script.items())[:_SCRIPTS_SHOWN]:
        rows.append(_rate_row(f"  {script}", ratio, "bytes"))
    rows.append(_rate_row("unused byte tokens", Ratio(audit.unused_byte_tokens, audit.byte_tokens), "byte tokens"))
    if audit.diet_overlap:
        rows.append(_rate_row("diet overlap", audit.diet_overlap, "segments"))
    rows.append(["special tokens", f"{audit.special_tokens:,}", ""])
    return Table("Text", ["", "value", "from"], rows, notes_on(row[0] for row in rows))


def _rate_row(label: str, ratio: Ratio, unit: str) -> list[str]:
    return [label, percent(ratio), f"{ratio.part:,} of {ratio.whole:,} {unit}"]


def _missing(audit: AuditResult) -> Table:
    header = ["string", "count", "tokens saved"]
    rows = [[quoted([row.text]), f"{row.count:,}", f"{row.tokens_saved:,}"] for row in audit.missing[:_MISSING_SHOWN]]
    return Table("Missing strings that would save most", header, rows, notes_on(header))
