"""The options of a training, and their checks."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from ..counting.weights import WeightedChunks
from ..errors import Error, check_whole, warn
from ..splitting.rules import DEFAULT_DIGITS, SplitRule, rule_with
from ..vocabulary.entries import BYTES
from .assembly import Assembler
from .classic import Classic
from .guided import Guided
from .portable import Portable

# For each method: its assembler, from the chunks, the options and the number of threads.
METHODS: dict[str, Callable[[WeightedChunks, "TrainingOptions", int], Assembler]] = {
    "guided": lambda weighted, options, threads: Guided(weighted, options.morphology, threads),
    "portable": lambda weighted, options, threads: Portable(weighted, options.morphology, threads),
    "classic": lambda weighted, options, threads: Classic(weighted),
}
DEFAULT_SEGMENTS = 8192
MOST_SEGMENTS = 1_000_000
MOST_MORPHOLOGY = 100


@dataclass(frozen=True)
class TrainingOptions:
    """The options that decide a vocabulary, apart from its size."""

    method: str = "guided"
    morphology: float = 1.0
    min_count: int = 1

    def __post_init__(self) -> None:
        if self.method not in tuple(METHODS):
            raise Error(f"the method must be one of {', '.join(METHODS)}, not {self.method!r}")
        if not isinstance(self.morphology, numbers.Real) or not 0 <= self.morphology <= MOST_MORPHOLOGY:
            raise Error(f"morphology must be a number from 0 to {MOST_MORPHOLOGY}, not {self.morphology!r}")
        check_whole("the minimum count", self.min_count, 1)

    @staticmethod
    def stored(options: Mapping[str, Any]) -> "TrainingOptions":
        """Return the options that a vocabulary records, or the defaults if this release cannot train with those."""
        names = [field.name for field in fields(TrainingOptions)]
        try:
            return TrainingOptions(**{name: options[name] for name in names if name in options})
        except Error:
            return TrainingOptions()

    def to_store(self, segments: int) -> dict[str, Any]:
        """Return the options as a vocabulary records them."""
        options = {"method": self.method, "segments": int(segments), "min_count": int(self.min_count)}
        if self.method != "classic":
            options["morphology"] = float(self.morphology)
        return options

    def rule(self, split: str | None, digits: int = DEFAULT_DIGITS) -> SplitRule:
        """Return the split rule to count with. Each method has its own default."""
        default = "llama3" if self.method == "portable" else "andrea"
        return rule_with(split or default, digits)

    def warn_if_unused(self) -> None:
        if self.method == "classic" and self.morphology != 1:
            warn("--morphology does not apply to the classic method")


def check_segments(segments: int) -> int:
    return check_whole("the number of segments", segments, 1, MOST_SEGMENTS)


def segments_wanted(segments: int, vocab_size: int | None, specials: int) -> int:
    """Return the number of segments, as given or from `vocab_size`. `specials` counts the tokens after BOS."""
    if vocab_size is None:
        return check_segments(segments)
    others = BYTES + 1 + specials  # the 1 is BOS
    total = check_whole("the vocabulary size", vocab_size, others + 1, others + MOST_SEGMENTS)
    wanted = total - others
    if segments not in (DEFAULT_SEGMENTS, wanted):
        raise Error("give the number of segments or the vocabulary size, not both")
    return wanted


def training_rule(rule: SplitRule, options: Mapping[str, Any]) -> SplitRule:
    """Return the rule that a vocabulary's segments were found with. It may allow fewer digits than its own `rule`."""
    return rule_with(rule.family, options.get("digits", rule.digits))
