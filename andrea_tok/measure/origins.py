"""Where segments come from: which source uses them, and which are junk."""

from dataclasses import dataclass

import numpy as np

from ..counting.corpus_counts import CorpusCounts
from ..counting.counts import OCCURRENCES, SPREAD
from ..counting.tracing import ENCODED
from ..native.arrays import Flags, Ints
from ..vocabulary.ruled import are_ruled
from . import tally
from .adapter import Adapter
from .figures import EXAMPLES, Model, Ratio, bytes_per_token, examples
from .tally import Usage

JUNK_KINDS = ("encoded", "ruled", "few_documents")
_ENCODED_SHARE = 0.75  # of a segment's uses
_FEW = 10  # a handful is at most one in so many of the spread's bits: 3 documents, or 1 of 10
_LEAST_USES = 30  # with fewer, any word may keep to a few documents


@dataclass(frozen=True)
class SourceFigures:
    """One input, or one source of a mix, by itself and whatever its weight."""

    name: str
    weight: float | None
    bytes: int
    tokens: int
    bytes_per_token: float
    tokens_per_word: Ratio
    single_bytes: Ratio
    lost_text: Ratio
    unused_segments: int
    rare_segments: int
    only_here: int  # segments that no other source uses
    only_here_examples: list[str]


@dataclass(frozen=True)
class Junk:
    """The segments of one kind that come mostly from one source."""

    kind: str
    source: str | None  # None if this text does not use them
    segments: int
    examples: list[str]


def only_sources(usage: Usage) -> Ints:
    """For each id, the number of the one source that uses it, or -1."""
    is_used = np.array([own.uses > 0 for own in usage.by_source.values()])
    return np.where((is_used.sum(axis=0) == 1) & (len(is_used) > 1), is_used.argmax(axis=0), -1)


def by_source(adapter: Adapter, usage: Usage, owners: Ints, counted: CorpusCounts, model: Model) -> list[SourceFigures]:
    """`owners` comes from `only_sources`."""
    found, is_segment = [], adapter.lengths > 1
    for number, (name, own) in enumerate(usage.by_source.items()):
        uses, size, share = own.uses[is_segment], own.total(tally.BYTES), counted.pools[name].share
        is_only = is_segment & (owners == number)
        most_used = np.flatnonzero(is_only)[np.argsort(-own.uses[is_only], kind="stable")]
        found.append(
            SourceFigures(
                name=name,
                weight=round(float(share), 6) if share else None,
                bytes=size,
                tokens=int(own.uses.sum()),
                bytes_per_token=bytes_per_token(own),
                tokens_per_word=Ratio(own.total(tally.WORD_TOKENS), own.total(tally.KNOWN_WORDS)),
                single_bytes=Ratio(own.total(tally.SINGLE_BYTES), size),
                lost_text=Ratio(int(own.lost.sum()), size),
                unused_segments=int((uses == 0).sum()),
                rare_segments=int(((uses > 0) & (uses < model.rare_below)).sum()),
                only_here=int(is_only.sum()),
                only_here_examples=[adapter.label(token) for token in most_used[:EXAMPLES].tolist()],
            )
        )
    return found


def junk_kinds(adapter: Adapter, usage: Usage, counted: CorpusCounts) -> Ints:
    """For each id, its place in JUNK_KINDS, or -1."""
    origins = sum((own.origins for own in usage.by_source.values()), np.zeros_like(usage.origins))
    is_segment, uses = adapter.lengths > 1, origins[:, OCCURRENCES]
    is_encoded = origins[:, ENCODED] > _ENCODED_SHARE * uses
    # A source of a mix was given its weight on purpose, so it is judged by its own documents.
    is_mix = any(pool.share for pool in counted.pools.values())
    is_local = np.logical_and.reduce([_in_few(own) for own in (usage.by_source.values() if is_mix else [usage])])
    is_local &= uses >= max(_LEAST_USES, np.median(uses[is_segment]) if is_segment.any() else 0)
    is_ruled = np.array(are_ruled(adapter.pieces))
    kinds = np.select(
        [is_ruled, is_encoded, is_local],
        [JUNK_KINDS.index("ruled"), JUNK_KINDS.index("encoded"), JUNK_KINDS.index("few_documents")],
        -1,
    )
    return np.where(is_segment, kinds, -1)


def junk(adapter: Adapter, usage: Usage, kinds: Ints) -> list[Junk]:
    """The largest group first."""
    uses = np.array([np.zeros_like(usage.uses), *(own.uses for own in usage.by_source.values())])
    sources = uses.argmax(axis=0)
    groups = [
        Junk(kind, name, int(flags.sum()), examples(adapter, flags))
        for place, kind in enumerate(JUNK_KINDS)
        for number, name in enumerate([None, *usage.by_source])
        if (flags := (kinds == place) & (sources == number)).any()
    ]
    return sorted(groups, key=lambda group: -group.segments)


def _in_few(usage: Usage) -> Flags:
    spreads = usage.origins[:, SPREAD]
    return _FEW * np.bitwise_count(spreads).astype(np.int64) <= int(np.bitwise_or.reduce(spreads)).bit_count()
