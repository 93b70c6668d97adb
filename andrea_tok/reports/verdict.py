"""An audit in plain words: the judgement, what to do next, and the figures behind it."""

from collections.abc import Iterator
from typing import NamedTuple

from ..measure.audit import AuditResult
from ..measure.figures import GOOD_PERCENT, POOR_PERCENT
from ..measure.fit import GOOD_SAVING, POOR_SAVING, Fit
from ..measure.forecast import TESTED_RUN_TO_SAMPLE_RATIO
from ..sizes import format_size
from .drawing import percent
from .price import SMALLER, cure_for_size, cures_for_mismatch, price, roughly, shortage

JUNK_NAMES = {"encoded": "encoded data", "ruled": "ruled lines", "few_documents": "a handful of documents"}
_NOTABLE_LOSS = 0.05  # of the text; from there, the loss matters more than any waste
_STILL_NEEDED = 0.005  # of the tokens in new text; from there, more text would use many of the unused segments
_NOTABLE_GAP = 0.8  # of bytes per token, between two sources
_NOTABLE_PERCENT = 1  # of the segments; fewer rare ones, or less junk, get no sentence
_NOTABLE_FALLBACK = 0.5  # of the text, in single bytes
_JUNK_GROUPS_NAMED = 3
_ROUGH_RUN_TO_SAMPLE_RATIO = 2 * TESTED_RUN_TO_SAMPLE_RATIO


class _Finding(NamedTuple):
    judgement: str
    advice: str = ""


_LOSSY = _Finding("The tokenizer loses some of this text.", "Use one that keeps all of it, as ours do.")
_TOO_LITTLE = _Finding("This is too little text to judge the waste.", "Audit more, or give the run's --token-budget.")
_LITTLE_WASTED = _Finding("Little is wasted.")
_LITTLE_IN_THE_RUN = _Finding("Little will be wasted in the run.")
_NOT_PRICED = _Finding(
    "Few segments go unused, but that does not show that the vocabulary fits.", "Without --no-fit, audit finds out."
)
_ALL_IS_WELL = (_LITTLE_WASTED, _LITTLE_IN_THE_RUN)
_TOO_LARGE = "The vocabulary is too large for this text."


def opening(audit: AuditResult) -> list[str]:
    """The first sentences: what a mismatch costs, then what else is wrong, each with its cure."""
    finding = _finding_by_use(audit)
    if audit.fit:
        sentences = _with_price(audit, audit.fit, finding)
    elif finding in _ALL_IS_WELL:
        sentences = list(_NOT_PRICED)
    else:
        sentences = list(finding)
    return list(dict.fromkeys(filter(None, sentences)))  # two findings may have one cure


def _with_price(audit: AuditResult, fit: Fit, finding: _Finding) -> list[str]:
    """Join the finding to what a fitted vocabulary would save. Some of the sentences may be empty."""
    cost = price(fit, audit.segments)
    caveat = shortage(fit, audit.segments) if fit.is_lower_bound else ""
    cures = cures_for_mismatch(audit) if fit.tokens_saved >= GOOD_SAVING else []
    is_too_large = finding.judgement == _TOO_LARGE
    if finding == _LOSSY:
        return [finding.judgement, f"For the text that it keeps, {cost}.", finding.advice, *cures, caveat]
    if is_too_large and fit.tokens_saved < POOR_SAVING:
        return [f"The vocabulary's size does not suit this text: {cost}.", finding.advice, *cures, caveat]
    if cures:
        how = "does not suit this text" if fit.tokens_saved >= POOR_SAVING else "suits this text fairly well"
        sentences = [f"The vocabulary {how}: {cost}.", *cures, caveat]
        adds_nothing = is_too_large or finding in (*_ALL_IS_WELL, _TOO_LITTLE)
        return sentences if adds_nothing else [*sentences, *finding]
    if fit.is_lower_bound:  # a small saving on so little text says little, so it does not lead
        return [finding.judgement, f"As far as this text shows, {cost}.", caveat, finding.advice]
    return [f"The vocabulary fits this text: {cost}.", *finding]


def details(audit: AuditResult) -> Iterator[str]:
    """The sentences with the figures behind the opening."""
    cost = audit.costs["unused"]
    yield (
        f"{audit.unused_segments:,} of {audit.segments:,} segments ({audit.unused_percent:.1f}%) are never used on "
        f"this text: {cost.parameters:,} parameters, or {cost.megabytes:.1f} MB, at d_model {audit.model.d_model}."
    )
    if audit.unused_by_chance:
        yield f"On {format_size(audit.bytes)}, chance alone would leave about {audit.unused_by_chance:,} unused."
    unseen = audit.unseen
    if unseen and unseen.tokens:
        where = "" if unseen.passages is None else f", in about {unseen.passages:.0%} of its passages"
        yield f"New text like this would still need them for about 1 token in {roughly(1 / unseen.tokens):,}{where}."
    if _percent_of_segments(audit, audit.rare_segments) >= _NOTABLE_PERCENT:
        yield f"{audit.rare_segments:,} more segments are used fewer than {audit.model.rare_below:,} times."
    if _percent_of_segments(audit, audit.junk_segments) >= _NOTABLE_PERCENT:
        yield _on_the_junk(audit)
    yield from _on_the_text(audit)
    yield from _on_the_run(audit)


def _percent_of_segments(audit: AuditResult, segments: int) -> float:
    return 100 * segments / max(1, audit.segments)


def _finding_by_use(audit: AuditResult) -> _Finding:
    """Judge by how much the segments are used. The first case that holds is the one that matters most."""
    unused = audit.excess_percent
    junk = _percent_of_segments(audit, audit.junk_segments)
    rare = _percent_of_segments(audit, audit.rare_segments - audit.rare_by_chance)
    run = audit.forecast
    wasted_in_run = _percent_of_segments(audit, run.never + run.seldom) if run else 0

    if audit.lost_text.value >= _NOTABLE_LOSS:
        return _LOSSY
    if junk >= max(GOOD_PERCENT, unused):
        advice = "Remove that text, or --exclude its files, and train again."
        return _Finding(f"{_some_or_much(junk)} of this vocabulary is junk.", advice)
    if run and run.tokens > audit.tokens:  # the forecast knows better than the sample what the model will meet
        if wasted_in_run + junk < GOOD_PERCENT:
            return _LITTLE_IN_THE_RUN
        return _Finding(f"{_some_or_much(wasted_in_run)} of this vocabulary will be wasted in the run.", SMALLER)
    if unused >= POOR_PERCENT:
        return _finding_on_many_unused(audit)
    if _is_little_text(audit):
        return _TOO_LITTLE
    if _percent_of_segments(audit, audit.rare_segments) >= POOR_PERCENT:
        return _Finding(
            "Many segments are too rare in this text to be learnt, which matters only if the model reads no more.",
            "If it will read more, give the run's --token-budget.",
        )
    if unused + junk + rare >= GOOD_PERCENT:
        return _Finding("There is some waste in segments that are seldom or never used.")
    if wasted_in_run >= GOOD_PERCENT:
        return _Finding("The run is too short for this vocabulary.", SMALLER)
    return _LITTLE_WASTED


def _finding_on_many_unused(audit: AuditResult) -> _Finding:
    if not audit.fit:
        return _Finding("The vocabulary does not suit this text.", " ".join(cures_for_mismatch(audit)))
    are_still_needed = audit.unseen is not None and audit.unseen.tokens >= _STILL_NEEDED
    if are_still_needed or (_is_little_text(audit) and audit.fit.is_lower_bound):
        return _TOO_LITTLE
    return _Finding(_TOO_LARGE, cure_for_size(audit))


def _is_little_text(audit: AuditResult) -> bool:
    return _percent_of_segments(audit, audit.unused_by_chance) > GOOD_PERCENT


def _some_or_much(percent_of_segments: float) -> str:
    return "Much" if percent_of_segments >= POOR_PERCENT else "Some"


def _on_the_junk(audit: AuditResult) -> str:
    groups = []
    for group in audit.junk[:_JUNK_GROUPS_NAMED]:
        where = f" in {group.source}" if group.source else ""
        groups.append(f"{group.segments:,} from {JUNK_NAMES[group.kind]}{where}")
    if len(audit.junk) > _JUNK_GROUPS_NAMED:
        groups.append("and others")
    return f"{audit.junk_segments:,} are junk: {', '.join(groups)}."


def _on_the_text(audit: AuditResult) -> Iterator[str]:
    if audit.lost_text.part:
        kinds = ", ".join(f"{percent(ratio)} {kind}" for kind, ratio in audit.lost.items() if ratio.part)
        yield f"{percent(audit.lost_text)} of the text is lost ({kinds}), and does not count as compression."
    if audit.special_tokens_in_text:
        yield f"The text spells {audit.special_tokens_in_text:,} special tokens, and each counts as one token."
    if audit.single_bytes.value > _NOTABLE_FALLBACK:
        yield f"{percent(audit.single_bytes)} of the text falls back to single bytes."
    sources = [source for source in audit.by_source if source.tokens]
    if len(sources) > 1:
        worst, *_, best = sorted(sources, key=lambda source: source.bytes_per_token)
        if worst.bytes_per_token < _NOTABLE_GAP * best.bytes_per_token:
            yield (
                f"{worst.name} is served worst, at {worst.bytes_per_token:.2f} bytes per token; "
                f"{best.name} has {best.bytes_per_token:.2f}."
            )
    if audit.saturates_at is not None:
        yield f"This text saturates at {audit.saturates_at:,} segments."


def _on_the_run(audit: AuditResult) -> Iterator[str]:
    run = audit.forecast
    if not run:
        return
    parameters = sum(cost.parameters for cost in run.costs.values())
    yield (
        f"A run of {run.tokens:,} tokens like these will meet about {run.never:,} segments never, and {run.seldom:,} "
        f"fewer than {audit.model.rare_below:,} times: {parameters:,} parameters."
    )
    if run.tokens > audit.tokens and run.never < audit.unused_segments:
        yield f"If it only repeats this text, it will meet none of the {audit.unused_segments:,} unused."
    if run.tokens > _ROUGH_RUN_TO_SAMPLE_RATIO * audit.tokens:
        enough = f"1/{TESTED_RUN_TO_SAMPLE_RATIO}"
        yield f"That is a rough guess from so little text: audit {enough} of the run's tokens or more."
