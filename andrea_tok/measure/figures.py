"""The figures that audit, compare and sweep report for a tokenizer on a text."""

from dataclasses import dataclass, field

import numpy as np

from ..errors import check_whole
from ..native.arrays import Flags, Ints
from ..reading.corpus import Corpus
from ..text.unicode import scripts, visible
from . import usage as columns
from .adapter import Adapter
from .usage import Usage

GOOD_PERCENT, POOR_PERCENT = 5, 20  # of the segments, unused beyond chance
RENYI_ORDER = 2.5
BYTES_PER_PARAMETER = 4
_EXAMPLES = 12
_SAMPLE_BYTES = 700
_NOT_IN_JSON = {"json": False}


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
    segment_uses: Ints = field(repr=False, compare=False, metadata=_NOT_IN_JSON)
    sample: list[str] = field(repr=False, compare=False, metadata=_NOT_IN_JSON)

    @property
    def unused_percent(self) -> float:
        return 100 * self.unused_segments / max(1, self.segments)

    @property
    def excess_percent(self) -> float:
        """The unused segments that chance does not explain."""
        return 100 * (self.unused_segments - self.unused_by_chance) / max(1, self.segments)


def figures(adapter: Adapter, usage: Usage, model: Model, sample: bytes) -> Figures:
    uses, total = usage.uses, usage.total
    is_segment, is_byte = adapter.lengths > 1, adapter.lengths == 1
    unused = is_segment & (uses == 0)
    unreachable = unused.copy()
    unreachable[unused] = ~adapter.reachable(np.flatnonzero(unused))
    kinds = {"unreachable": unreachable, "unused": unused, "rare": is_segment & (uses > 0) & (uses < model.rare_below)}
    tokens = int(uses.sum())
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
        examples={kind: _examples(adapter, flags) for kind, flags in kinds.items()},
        costs={
            "all": model.cost(len(uses)),
            **{kind: model.cost(int(flags.sum())) for kind, flags in kinds.items()},
        },
        bytes=total(columns.BYTES),
        tokens=tokens,
        bytes_per_token=Ratio(total(columns.BYTES), tokens).value,
        tokens_per_word=Ratio(total(columns.WORD_TOKENS), total(columns.WORDS)),
        split_word_tokens=Ratio(total(columns.SPLIT_WORDS), total(columns.WORDS)),
        split_word_types=Ratio(total(columns.SPLIT_TYPES), total(columns.TYPES)),
        unknown_tokens=Ratio(0 if adapter.unknown_id is None else int(uses[adapter.unknown_id]), tokens),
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
    )


def unused_by_chance(entries: int, segments: int, tokens: int) -> int:
    """How many segments so many tokens would miss if the vocabulary suited the text, by Zipf's law."""
    shares = 1 / np.arange(1, entries + 1)
    return round(float(np.exp(-tokens * shares / shares.sum())[entries - segments :].sum()))


def renyi_efficiency(uses: Ints) -> float:
    """The Renyi entropy of the tokens, over that of an even use of every entry (Zouhar et al., 2023)."""
    if not uses.any() or len(uses) < 2:
        return 0.0
    entropy = np.log(((uses / uses.sum()) ** RENYI_ORDER).sum()) / (1 - RENYI_ORDER)
    return abs(float(entropy / np.log(len(uses))))


def _examples(adapter: Adapter, flags: Flags) -> list[str]:
    tokens = np.flatnonzero(flags)
    return [adapter.label(token) for token in tokens[:: max(1, len(tokens) // _EXAMPLES)][:_EXAMPLES].tolist()]


def sample_of(corpus: Corpus) -> bytes:
    """A few lines from inside the text, to show in pieces. Counts and pipes give none."""
    if any(span.file.size is None for unit in corpus.units for span in unit.spans):
        return b""
    batch = next((batch for batch in corpus.batches() if len(batch.starts)), None)
    if batch is None:
        return b""
    middle = len(batch.starts) // 2
    passage = batch.data[batch.starts[middle] : batch.ends[middle]]
    return passage[: corpus.rule.capped.find_cut(passage, 0, _SAMPLE_BYTES)].tobytes()
