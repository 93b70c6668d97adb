"""The figures that audit, compare and sweep report for a tokenizer on a text."""

from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..errors import check_whole
from ..native.arrays import Flags, Ints
from ..reading.corpus import Corpus
from ..reading.units import batches_of
from ..text.unicode import scripts, visible
from . import tally as columns
from .adapter import Adapter
from .tally import LOSSES, Usage

GOOD_PERCENT, POOR_PERCENT = 5, 20  # of the segments, unused beyond chance
RENYI_ORDER = 2.5
BYTES_PER_PARAMETER = 4
EXAMPLES = 12
_SAMPLE_BYTES, _SAMPLED_SOURCES = 700, 4
NOT_IN_JSON = {"json": False}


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
    """docs/measuring.md defines each."""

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
    uses, total = usage.uses, usage.total
    is_segment, is_byte = adapter.lengths > 1, adapter.lengths == 1
    unused = is_segment & (uses == 0)
    unreachable = unused.copy()
    unreachable[unused] = ~adapter.reachable(np.flatnonzero(unused))
    kinds = {"unreachable": unreachable, "unused": unused, "rare": is_segment & (uses > 0) & (uses < model.rare_below)}
    tokens, unknown = int(uses.sum()), 0 if adapter.unknown_id is None else int(uses[adapter.unknown_id])
    scripts_seen = sorted(
        zip(scripts()[0], usage.by_script.tolist(), strict=True), key=lambda pair: -pair[1][columns.BYTES]
    )
    return Figures(
        vocab_size=len(uses),
        segments=int(is_segment.sum()),
        unused_segments=int(kinds["unused"].sum()),
        unreachable_segments=int(kinds["unreachable"].sum()),
        rare_segments=int(kinds["rare"].sum()),
        unused_by_chance=min(
            int((unused & ~unreachable).sum()), unused_by_chance(len(uses), int(is_segment.sum()), tokens)
        ),
        byte_tokens=int(is_byte.sum()),
        unused_byte_tokens=int((is_byte & (uses == 0)).sum()),
        special_tokens=int((adapter.lengths == 0).sum()),
        examples={kind: examples(adapter, flags) for kind, flags in kinds.items()},
        costs={
            "all": model.cost(len(uses)),
            **{kind: model.cost(int(flags.sum())) for kind, flags in kinds.items()},
        },
        bytes=total(columns.BYTES),
        tokens=tokens,
        bytes_per_token=bytes_per_token(usage),
        tokens_per_word=Ratio(total(columns.WORD_TOKENS), total(columns.KNOWN_WORDS)),
        split_word_tokens=Ratio(total(columns.SPLIT_WORDS), total(columns.WORDS)),
        split_word_types=Ratio(total(columns.SPLIT_TYPES), total(columns.TYPES)),
        unknown_tokens=Ratio(unknown, tokens),
        unknown_word_types=Ratio(total(columns.UNKNOWN_TYPES), total(columns.TYPES)),
        single_bytes=Ratio(total(columns.SINGLE_BYTES), total(columns.BYTES)),
        single_bytes_by_script={
            name: Ratio(row[columns.SINGLE_BYTES], row[columns.BYTES])
            for name, row in scripts_seen
            if row[columns.BYTES]
        },
        renyi_efficiency=renyi_efficiency(uses),
        missing=[Missing(visible(chunk), count, saved) for saved, chunk, count in usage.missing],
        segment_uses=uses[is_segment],
        sample=adapter.cut(sample),
        rare_by_chance=min(
            int(kinds["rare"].sum()), rare_by_chance(len(uses), int(is_segment.sum()), tokens, model.rare_below)
        ),
        lost={kind: Ratio(size, total(columns.BYTES)) for kind, size in zip(LOSSES, usage.lost.tolist(), strict=True)},
        special_tokens_in_text=int(uses[adapter.lengths == 0].sum()) - unknown,
        segment_ids=(ids := np.flatnonzero(is_segment).tolist()),
        segment_labels=list(map(adapter.label, ids)),
    )


def bytes_per_token(usage: Usage) -> float:
    """Only the text that comes back counts."""
    return Ratio(max(0, usage.total(columns.BYTES) - int(usage.lost.sum())), int(usage.uses.sum())).value


def unused_by_chance(entries: int, segments: int, tokens: int) -> int:
    """How many segments so many tokens would miss if the vocabulary suited the text, by Zipf's law."""
    return round(float(np.exp(-_zipf(entries, segments, tokens)).sum()))


def rare_by_chance(entries: int, segments: int, tokens: int, rare_below: int) -> int:
    """The same for those that would be used, but seldom. Words come in bursts, so a count is taken as geometric."""
    expected = _zipf(entries, segments, tokens)
    under = segments - ((expected / (1 + expected)) ** rare_below).sum()
    return max(0, round(float(under)) - unused_by_chance(entries, segments, tokens))


def _zipf(entries: int, segments: int, tokens: int) -> NDArray[np.float64]:
    shares = 1 / np.arange(1, entries + 1)
    uses: NDArray[np.float64] = (tokens * shares / shares.sum())[entries - segments :]
    return uses


def renyi_efficiency(uses: Ints) -> float:
    """The Renyi entropy of the tokens, over that of an even use of every entry (Zouhar et al., 2023)."""
    if not uses.any() or len(uses) < 2:
        return 0.0
    entropy = np.log(((uses / uses.sum()) ** RENYI_ORDER).sum()) / (1 - RENYI_ORDER)
    return abs(float(entropy / np.log(len(uses))))


def examples(adapter: Adapter, flags: Flags) -> list[str]:
    tokens = np.flatnonzero(flags)
    return [adapter.label(token) for token in tokens[:: max(1, len(tokens) // EXAMPLES)][:EXAMPLES].tolist()]


def sample_of(corpus: Corpus) -> bytes:
    """A few lines from inside each of the first sources, to show in pieces. Counts and pipes give none."""
    samples = []
    for source in corpus.sources[:_SAMPLED_SOURCES]:
        if any(span.file.size is None for unit in source.units for span in unit.spans):
            continue
        if batch := next((batch for batch in batches_of(source.units) if len(batch.starts)), None):
            middle = len(batch.starts) // 2
            passage = batch.data[batch.starts[middle] : batch.ends[middle]]
            samples.append(passage[: corpus.rule.capped.find_cut(passage, 0, _SAMPLE_BYTES)].tobytes())
    return b"\n\n".join(samples)
