"""The price of a mismatch in plain words, and the commands that cure it."""

from ..measure.audit import AuditResult
from ..measure.fit import Fit
from ..sizes import format_size

_NOTHING_SAVED = 0.0005  # it would show as 0.0%
_REFIT = "`andrea-tok refit VOCAB INPUT -o NEW` swaps the least useful segments for the missing ones."
_TRAIN = "For a new model, `andrea-tok train INPUT -o VOCAB` makes a vocabulary that fits."
_TRIM = "`andrea-tok trim {} INPUT -o OUT` drops the entries that this text does not need."
SMALLER = "Train a smaller one: `andrea-tok sweep INPUT` finds a size."


def roughly(number: float) -> int:
    """Round to two digits: 1,816 becomes 1,800."""
    return round(float(f"{number:.2g}"))


def price(fit: Fit, segments: int) -> str:
    """A clause such as "a fitted vocabulary would need 25.0% fewer tokens, and about ...", with no full stop."""
    if fit.tokens_saved < _NOTHING_SAVED or fit.equivalent_segments is None:
        return "a fitted vocabulary would save no tokens"
    saving = f"a fitted vocabulary would need {fit.tokens_saved:.1%} fewer tokens"
    if not fit.equivalent_segments:
        return f"{saving}, and plain bytes do about as well as these {segments:,} segments"
    about = min(segments, roughly(fit.equivalent_segments))
    return f"{saving}, and about {about:,} fitted segments would do the work of these {segments:,}"


def shortage(fit: Fit, segments: int) -> str:
    """Why the price is only a lower bound."""
    text = format_size(fit.training_bytes)
    if fit.fitted_segments < segments:
        why = f"The text is too small to fill {segments:,} segments: {text} of it gave {fit.fitted_segments:,}"
    else:
        why = f"The text is small for {segments:,} segments, with {text} to fit them to"
    return f"{why}. More of it may show a larger saving."


def cures_for_mismatch(audit: AuditResult) -> list[str]:
    """Another tool's model cannot be refitted, but it may at least shed the entries that it has no use for."""
    if "refit" in audit.cures:
        return [_REFIT]
    return [_TRAIN, cure_for_size(audit)] if "trim" in audit.cures else [_TRAIN]


def cure_for_size(audit: AuditResult) -> str:
    if "trim" not in audit.cures:
        return SMALLER
    is_ours = "refit" in audit.cures
    return _TRIM.format("VOCAB" if is_ours else "MODEL")
