"""An audit in plain words: the judgement, what to do next, and the figures behind it."""

from collections.abc import Iterator
from typing import NamedTuple

from ..measure.audit import AuditResult
from ..measure.figures import GOOD_PERCENT, POOR_PERCENT
from ..measure.fit import GOOD_SAVING, POOR_SAVING, Fit
from ..measure.forecast import TESTED_STRETCH
from ..sizes import format_size
from .drawing import percent
from .price import SMALLER, cure_for_size, cures_for_mismatch, price, roughly, shortage

JUNK_NAMES = {"encoded": "encoded data", "ruled": "ruled lines", "few_documents": "a handful of documents"}
_NOTABLE_LOSS = 0.05
_STILL_NEEDED = 0.005  # of the tokens in new text; from there, more text would use many of the unused segments
_NOTABLE_GAP = 0.8  # of bytes per token, between two sources


class _Finding(NamedTuple):
    judgement: str
    advice: str = ""


_LOSSY = _Finding("The tokenizer loses some of this text.", "Use one that keeps all of it, as ours do.")
_TOO_LITTLE = _Finding("This is too little text to judge the waste.", "Audit more, or give the run's --token-budget.")
_LITTLE_WASTED, _LITTLE_IN_THE_RUN = _Finding("Little is wasted."), _Finding("Little will be wasted in the run.")
_NOT_PRICED = _Finding(
    "Few segments go unused, but that does not show that the vocabulary fits.", "Without --no-fit, audit finds out."
)
_SOUND = _LITTLE_WASTED, _LITTLE_IN_THE_RUN
_TOO_LARGE = "The vocabulary is too large for this text."


def opening(audit: AuditResult) -> list[str]:
    """What a mismatch costs, then what else is wrong; each with its cure."""
    slots = _judged(audit)
    unpriced = _NOT_PRICED if slots in _SOUND else slots
    sentences = _priced(audit, audit.fit, slots) if audit.fit else unpriced
    return list(dict.fromkeys(filter(None, sentences)))  # two findings may have one cure


def _priced(audit: AuditResult, fit: Fit, slots: _Finding) -> list[str]:
    cost = price(fit, audit.segments)
    caveat = shortage(fit, audit.segments) if fit.is_lower_bound else ""
    cures = cures_for_mismatch(audit) if fit.tokens_saved >= GOOD_SAVING else []
    is_too_large = slots.judgement == _TOO_LARGE
    if slots == _LOSSY:
        return [slots.judgement, f"For the text that it keeps, {cost}.", slots.advice, *cures, caveat]
    if is_too_large and fit.tokens_saved < POOR_SAVING:
        return [f"The vocabulary's size does not suit this text: {cost}.", slots.advice, *cures, caveat]
    if cures:
        how = "does not suit this text" if fit.tokens_saved >= POOR_SAVING else "suits this text fairly well"
        is_covered = is_too_large or slots in (*_SOUND, _TOO_LITTLE)
        return [f"The vocabulary {how}: {cost}.", *cures, caveat, *([] if is_covered else slots)]
    if fit.is_lower_bound:  # a small saving on so little text says little, so it does not lead
        return [slots.judgement, f"As far as this text shows, {cost}.", caveat, slots.advice]
    return [f"The vocabulary fits this text: {cost}.", *slots]


def details(audit: AuditResult) -> Iterator[str]:
    cost = audit.costs["unused"]
    yield (
        f"{audit.unused_segments:,} of {audit.segments:,} segments ({audit.unused_percent:.1f}%) are never used on "
        f"this text: {cost.parameters:,} parameters, or {cost.megabytes:.1f} MB, at d_model {audit.model.d_model}."
    )
    if audit.unused_by_chance:
        yield f"On {format_size(audit.bytes)}, chance alone would leave about {audit.unused_by_chance:,} unused."
    if (unseen := audit.unseen) and unseen.tokens:
        where = "" if unseen.passages is None else f", in about {unseen.passages:.0%} of its passages"
        yield f"New text like this would still need them for about 1 token in {roughly(1 / unseen.tokens):,}{where}."
    if _share(audit, audit.rare_segments) >= 1:
        yield f"{audit.rare_segments:,} more segments are used fewer than {audit.model.rare_below:,} times."
    if _share(audit, audit.junk_segments) >= 1:
        groups = [
            f"{g.segments:,} from {JUNK_NAMES[g.kind]}{f' in {g.source}' if g.source else ''}" for g in audit.junk
        ]
        yield f"{audit.junk_segments:,} are junk: {', '.join(groups[:3])}{', and others' * (len(groups) > 3)}."
    yield from _on_the_text(audit)
    yield from _on_the_run(audit)


def _share(audit: AuditResult, segments: int) -> float:
    return 100 * segments / max(1, audit.segments)


def _judged(audit: AuditResult) -> _Finding:
    """By how much the segments are used."""
    excess, junk = audit.excess_percent, _share(audit, audit.junk_segments)
    rare, run = _share(audit, audit.rare_segments - audit.rare_by_chance), audit.forecast
    if audit.lost_text.value >= _NOTABLE_LOSS:
        return _LOSSY
    if junk >= max(GOOD_PERCENT, excess):
        amount = "Much" if junk >= POOR_PERCENT else "Some"
        advice = "Remove that text, or --exclude its files, and train again."
        return _Finding(f"{amount} of this vocabulary is junk.", advice)
    if run and run.tokens > audit.tokens:  # it knows better than the sample what the model will meet
        waste = _share(audit, run.never + run.seldom)
        if waste + junk < GOOD_PERCENT:
            return _LITTLE_IN_THE_RUN
        amount = "Much" if waste >= POOR_PERCENT else "Some"
        return _Finding(f"{amount} of this vocabulary will be wasted in the run.", SMALLER)
    is_little_text = _share(audit, audit.unused_by_chance) > GOOD_PERCENT
    if is_little_text and excess < POOR_PERCENT:
        return _TOO_LITTLE
    if audit.fit and excess >= POOR_PERCENT:
        is_still_needed = audit.unseen is not None and audit.unseen.tokens >= _STILL_NEEDED
        if is_still_needed or (is_little_text and audit.fit.is_lower_bound):
            return _TOO_LITTLE
        return _Finding(_TOO_LARGE, cure_for_size(audit))
    if excess >= POOR_PERCENT:
        return _Finding("The vocabulary does not suit this text.", " ".join(cures_for_mismatch(audit)))
    if _share(audit, audit.rare_segments) >= POOR_PERCENT:
        return _Finding(
            "Many segments are too rare in this text to be learnt, which matters only if the model reads no more.",
            "If it will read more, give the run's --token-budget.",
        )
    if excess + junk + rare >= GOOD_PERCENT:
        return _Finding("There is some waste in segments that are seldom or never used.")
    if run and _share(audit, run.never + run.seldom) >= GOOD_PERCENT:
        return _Finding("The run is too short for this vocabulary.", SMALLER)
    return _LITTLE_WASTED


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
