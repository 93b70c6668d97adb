"""An audit in plain words: the judgement, the figures behind it, and what to do next."""

from collections.abc import Iterator

from ..measure.audit import AuditResult
from ..measure.figures import GOOD_PERCENT, POOR_PERCENT
from ..measure.forecast import TESTED_STRETCH
from ..sizes import format_size
from .drawing import percent

JUNK_NAMES = {"encoded": "encoded data", "ruled": "ruled lines", "few_documents": "a handful of documents"}
_NOTABLE_LOSS = 0.05
_NOTABLE_GAP = 0.8  # of bytes per token, between two sources


def sentences(audit: AuditResult) -> Iterator[str]:
    judgement, advice = _judged(audit)
    cost = audit.costs["unused"]
    yield judgement
    yield (
        f"{audit.unused_segments:,} of {audit.segments:,} segments ({audit.unused_percent:.1f}%) are never used on "
        f"this text: {cost.parameters:,} parameters, or {cost.megabytes:.1f} MB, at d_model {audit.model.d_model}."
    )
    if audit.unused_by_chance:
        yield f"On {format_size(audit.bytes)}, chance alone would leave about {audit.unused_by_chance:,} unused."
    if _share(audit, audit.rare_segments) >= 1:
        yield f"{audit.rare_segments:,} more are used fewer than {audit.model.rare_below:,} times."
    if _share(audit, audit.junk_segments) >= 1:
        groups = [
            f"{g.segments:,} from {JUNK_NAMES[g.kind]}{f' in {g.source}' if g.source else ''}" for g in audit.junk
        ]
        yield f"{audit.junk_segments:,} are junk: {', '.join(groups[:3])}{', and others' * (len(groups) > 3)}."
    yield from _on_the_text(audit)
    yield from _on_the_run(audit)
    if advice:
        yield advice


def _share(audit: AuditResult, segments: int) -> float:
    return 100 * segments / max(1, audit.segments)


def _judged(audit: AuditResult) -> tuple[str, str]:
    excess, junk = audit.excess_percent, _share(audit, audit.junk_segments)
    rare, run = _share(audit, audit.rare_segments - audit.rare_by_chance), audit.forecast
    retrain, smaller = "Train one on what the model will read.", "Train a smaller one: `sweep` finds a size."
    if audit.lost_text.value >= _NOTABLE_LOSS:
        return "The tokenizer loses some of this text.", "Use one that keeps all of it, as ours do."
    if junk >= max(GOOD_PERCENT, excess):
        amount = "Much" if junk >= POOR_PERCENT else "Some"
        return f"{amount} of this vocabulary is junk.", "Remove that text, or --exclude its files, and train again."
    if run and run.tokens > audit.tokens:  # it knows better than the sample what the model will meet
        waste = _share(audit, run.never + run.seldom)
        if waste >= POOR_PERCENT:
            return (
                "Much of this vocabulary will be wasted in the run.",
                "Train a smaller one, on what the model will read.",
            )
        if waste + junk < GOOD_PERCENT:
            return "Little will be wasted in the run.", ""
        return "Some of this vocabulary will be wasted in the run.", smaller
    if excess >= POOR_PERCENT:
        return "The vocabulary does not suit this text.", retrain
    if _share(audit, audit.unused_by_chance) > GOOD_PERCENT:
        return "This is too little text to judge the waste.", "Audit more, or give the run's --token-budget."
    if _share(audit, audit.rare_segments) >= POOR_PERCENT:
        return (
            "Many segments are too rare in this text to be learnt.",
            "If the model will read more, give the run's --token-budget. If not, train a smaller vocabulary.",
        )
    if excess + junk + rare >= GOOD_PERCENT:
        return "There is some waste.", "A vocabulary trained on this text, or a smaller one, would have less."
    if run and _share(audit, run.never + run.seldom) >= GOOD_PERCENT:
        return "The run is too short for this vocabulary.", smaller
    return "Little is wasted.", ""


def _on_the_text(audit: AuditResult) -> Iterator[str]:
    if audit.lost_text.part:
        kinds = ", ".join(f"{percent(ratio)} {kind}" for kind, ratio in audit.lost.items() if ratio.part)
        yield f"{percent(audit.lost_text)} of the text is lost ({kinds}), and does not count as compression."
    if audit.special_tokens_in_text:
        yield f"The text spells {audit.special_tokens_in_text:,} special tokens, and each counts as one token."
    if audit.single_bytes.value > 0.5:
        yield f"{percent(audit.single_bytes)} of the text falls back to single bytes."
    served = sorted((source for source in audit.by_source if source.tokens), key=lambda source: source.bytes_per_token)
    if served and served[0].bytes_per_token < _NOTABLE_GAP * served[-1].bytes_per_token:
        yield (
            f"{served[0].name} is served worst, at {served[0].bytes_per_token:.2f} bytes per token; "
            f"{served[-1].name} has {served[-1].bytes_per_token:.2f}."
        )
    if audit.saturates_at is not None:
        yield f"This text saturates at {audit.saturates_at:,} segments."


def _on_the_run(audit: AuditResult) -> Iterator[str]:
    if not (run := audit.forecast):
        return
    parameters = sum(cost.parameters for cost in run.costs.values())
    yield (
        f"A run of {run.tokens:,} tokens like these will meet about {run.never:,} segments never, and {run.seldom:,} "
        f"fewer than {audit.model.rare_below:,} times: {parameters:,} parameters."
    )
    if run.tokens > audit.tokens and run.never < audit.unused_segments:
        yield f"If it only repeats this text, it will meet none of the {audit.unused_segments:,} unused."
    if run.tokens > 2 * TESTED_STRETCH * audit.tokens:
        yield f"That is a rough guess from so little text: audit 1/{TESTED_STRETCH} of the run's tokens or more."
