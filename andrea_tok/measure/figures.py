"""The figures that audit, compare and sweep report for a tokenizer on a text."""

from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from ..errors import check_whole
from ..native.arrays import Flags, Ints
from ..text.token_view import Piece
from ..text.unicode import scripts, visible
from . import tally as columns
from .adapter import Adapter
from .chance import rare_by_chance, unused_by_chance
from .tally import LOSSES, Usage

# Shares of the segments that are unused beyond chance. Under the first, little is wasted; from the second, much.
GOOD_PERCENT = 5
POOR_PERCENT = 20
RENYI_ORDER = 2.5  # as Zouhar et al. (2023) chose it
BYTES_PER_PARAMETER = 4
EXAMPLES = 12  # segments that a report lists of each kind
NOT_IN_JSON = {"json": False}  # the metadata of a field that `to_dict` leaves out


@dataclass(frozen=True)
class Ratio:
    """A rate with its numerator and denominator."""

    part: int
    whole: int
    value: float = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", self.part / self.whole if self.whole else 0.0)


@dataclass(frozen=True)
class Cost:
    """What some slots take in the embedding matrices, at 32 bits a parameter."""

    parameters: int
    megabytes: float


@dataclass(frozen=True)
class Missing:
    """A string that is not one token, with how often it occurs and what making it one would save."""

    text: str
    count: int
    tokens_saved: int


@dataclass(frozen=True)
class Model:
    """What is known of the model, and when a segment counts as rare."""

    d_model: int = 768
    tied: bool = True
    rare_below: int = 10

    def __post_init__(self) -> None:
        object.__setattr__(self, "d_model", check_whole("d_model", self.d_model, 1))
        object.__setattr__(self, "tied", bool(self.tied))
        object.__setattr__(self, "rare_below", check_whole("the threshold for rare segments", self.rare_below, 1))

    def cost(self, slots: int) -> Cost:
        parameters = slots * self.d_model * (1 if self.tied else 2)
        return Cost(parameters, parameters * BYTES_PER_PARAMETER / 1e6)


@dataclass(frozen=True)
class Figures:
    """What one tokenizer does to one text. docs/measuring.md defines each figure."""

    vocab_size: int
    segments: int
    unused_segments: int  # the unreachable ones among them
    unreachable_segments: int
    rare_segments: int
    unused_by_chance: int
    byte_tokens: int
    unused_byte_tokens: int
    special_tokens: int
    examples: dict[str, list[str]]
    costs: dict[str, Cost]
    bytes: int
    tokens: int
    bytes_per_token: float
    tokens_per_word: Ratio
    split_word_tokens: Ratio
    split_word_types: Ratio
    unknown_tokens: Ratio
    unknown_word_types: Ratio
    single_bytes: Ratio
    single_bytes_by_script: dict[str, Ratio]
    renyi_efficiency: float
    missing: list[Missing]
    segment_uses: Ints = field(repr=False, compare=False, metadata=NOT_IN_JSON)
    sample: list[str] = field(repr=False, compare=False, metadata=NOT_IN_JSON)
    _: KW_ONLY
    rare_by_chance: int = 0
    lost: dict[str, Ratio] = field(default_factory=dict)
    special_tokens_in_text: int = 0
    segment_ids: list[int] = field(default_factory=list, repr=False, compare=False, metadata=NOT_IN_JSON)
    segment_labels: list[str] = field(default_factory=list, repr=False, compare=False, metadata=NOT_IN_JSON)
    sample_pieces: list[Piece] = field(default_factory=list, repr=False, compare=False, metadata=NOT_IN_JSON)

    @property
    def unused_percent(self) -> float:
        return 100 * self.unused_segments / max(1, self.segments)

    @property
    def excess_percent(self) -> float:
        """The unused segments that chance does not explain."""
        return 100 * (self.unused_segments - self.unused_by_chance) / max(1, self.segments)

    @property
    def lost_text(self) -> Ratio:
        """All that the tokenizer drops, changes or calls unknown."""
        return Ratio(sum(ratio.part for ratio in self.lost.values()), self.bytes)


def figures(adapter: Adapter, usage: Usage, model: Model, sample: bytes) -> Figures:
    uses = usage.uses
    total = usage.total
    entries = len(uses)
    tokens = int(uses.sum())
    unknown_tokens = 0 if adapter.unknown_id is None else int(uses[adapter.unknown_id])
    text_bytes = total(columns.BYTES)
    is_byte = adapter.lengths == 1
    is_special = adapter.lengths == 0
    segment_ids = np.flatnonzero(adapter.is_segment).tolist()

    wasted = _wasted_segments(adapter, uses, model.rare_below)
    counts = {kind: int(flags.sum()) for kind, flags in wasted.items()}
    reachable_unused = counts["unused"] - counts["unreachable"]
    return Figures(
        vocab_size=entries,
        segments=adapter.segments,
        unused_segments=counts["unused"],
        unreachable_segments=counts["unreachable"],
        rare_segments=counts["rare"],
        unused_by_chance=min(reachable_unused, unused_by_chance(entries, adapter.segments, tokens)),
        rare_by_chance=min(counts["rare"], rare_by_chance(entries, adapter.segments, tokens, model.rare_below)),
        byte_tokens=int(is_byte.sum()),
        unused_byte_tokens=int((is_byte & (uses == 0)).sum()),
        special_tokens=int(is_special.sum()),
        special_tokens_in_text=int(uses[is_special].sum()) - unknown_tokens,
        examples={kind: examples(adapter, flags) for kind, flags in wasted.items()},
        costs={kind: model.cost(count) for kind, count in {"all": entries, **counts}.items()},
        bytes=text_bytes,
        tokens=tokens,
        bytes_per_token=bytes_per_token(usage),
        tokens_per_word=Ratio(total(columns.WORD_TOKENS), total(columns.KNOWN_WORDS)),
        split_word_tokens=Ratio(total(columns.SPLIT_WORDS), total(columns.WORDS)),
        split_word_types=Ratio(total(columns.SPLIT_TYPES), total(columns.TYPES)),
        unknown_tokens=Ratio(unknown_tokens, tokens),
        unknown_word_types=Ratio(total(columns.UNKNOWN_TYPES), total(columns.TYPES)),
        single_bytes=Ratio(total(columns.SINGLE_BYTES), text_bytes),
        single_bytes_by_script=_single_bytes_by_script(usage),
        lost={kind: Ratio(size, text_bytes) for kind, size in zip(LOSSES, usage.lost.tolist(), strict=True)},
        renyi_efficiency=renyi_efficiency(uses),
        missing=[Missing(visible(row.chunk), row.count_in_text, row.tokens_saved) for row in usage.missing],
        segment_ids=segment_ids,
        segment_labels=list(map(adapter.label, segment_ids)),
        segment_uses=uses[adapter.is_segment],
        sample=adapter.cut(sample),
        sample_pieces=adapter.readable(sample),
    )


def _wasted_segments(adapter: Adapter, uses: Ints, rare_below: int) -> dict[str, Flags]:
    """For each kind of waste, which ids are of that kind. The unreachable ones are also unused."""
    is_unused = adapter.is_segment & (uses == 0)
    is_unreachable = is_unused.copy()
    is_unreachable[is_unused] = ~adapter.reachable(np.flatnonzero(is_unused))
    is_rare = adapter.is_segment & (uses > 0) & (uses < rare_below)
    return {"unreachable": is_unreachable, "unused": is_unused, "rare": is_rare}


def _single_bytes_by_script(usage: Usage) -> dict[str, Ratio]:
    """The scripts that occur, starting with the one that has the most text."""
    names, _ = scripts()
    ratios = {
        name: Ratio(sums[columns.SINGLE_BYTES], sums[columns.BYTES])
        for name, sums in zip(names, usage.by_script.tolist(), strict=True)
        if sums[columns.BYTES]
    }
    return dict(sorted(ratios.items(), key=lambda item: -item[1].whole))


def bytes_per_token(usage: Usage) -> float:
    """Only the text that comes back counts."""
    kept_bytes = max(0, usage.total(columns.BYTES) - int(usage.lost.sum()))
    return Ratio(kept_bytes, int(usage.uses.sum())).value


def renyi_efficiency(uses: Ints) -> float:
    """The Renyi entropy of the tokens, over that of an even use of every entry (Zouhar et al., 2023)."""
    if not uses.any() or len(uses) < 2:
        return 0.0
    shares = uses / uses.sum()
    entropy = np.log((shares**RENYI_ORDER).sum()) / (1 - RENYI_ORDER)
    return abs(float(entropy / np.log(len(uses))))


def examples(adapter: Adapter, flags: Flags) -> list[str]:
    """The labels of some flagged tokens, spread evenly over the ids."""
    tokens = np.flatnonzero(flags)
    step = max(1, len(tokens) // EXAMPLES)
    return [adapter.label(token) for token in tokens[::step][:EXAMPLES].tolist()]
