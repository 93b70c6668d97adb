"""Where segments come from: which source uses them, and which are junk."""

from dataclasses import dataclass

import numpy as np

from ..counting.corpus_counts import CorpusCounts
from ..counting.counts import OCCURRENCES, SPREAD
from ..counting.tracing import ENCODED
from ..native.arrays import Flags, Ints
from ..vocabulary.ruled import are_ruled_lines
from . import tally
from .adapter import Adapter
from .figures import EXAMPLES, Model, Ratio, bytes_per_token, examples
from .tally import Usage

JUNK_KINDS = ("encoded", "ruled", "few_documents")
NOT_JUNK = -1  # in place of an index into JUNK_KINDS
NO_SOLE_USER = -1  # in place of a source's number
_ENCODED_SHARE = 0.75  # a segment is junk if more of its uses than this are in encoded data
_HANDFUL_ONE_IN = 10  # a handful is at most one in so many of the spread's bits: 3 documents, or 1 of 10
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


def sole_users(usage: Usage) -> Ints:
    """For each id, the number of the only source that uses it, or NO_SOLE_USER. It takes two sources to have one."""
    is_used = np.array([source.uses > 0 for source in usage.by_source.values()])  # [source, id]
    has_sole_user = (is_used.sum(axis=0) == 1) & (len(is_used) > 1)
    return np.where(has_sole_user, is_used.argmax(axis=0), NO_SOLE_USER)


def by_source(
    adapter: Adapter, usage: Usage, sole_user: Ints, counted: CorpusCounts, model: Model
) -> list[SourceFigures]:
    found = []
    for number, (name, source) in enumerate(usage.by_source.items()):
        segment_uses = source.uses[adapter.is_segment]
        text_bytes = source.total(tally.BYTES)
        share = counted.pools[name].share
        only_here = np.flatnonzero(adapter.is_segment & (sole_user == number))
        most_used_first = only_here[np.argsort(-source.uses[only_here], kind="stable")]
        found.append(
            SourceFigures(
                name=name,
                weight=round(float(share), 6) if share else None,
                bytes=text_bytes,
                tokens=int(source.uses.sum()),
                bytes_per_token=bytes_per_token(source),
                tokens_per_word=Ratio(source.total(tally.WORD_TOKENS), source.total(tally.KNOWN_WORDS)),
                single_bytes=Ratio(source.total(tally.SINGLE_BYTES), text_bytes),
                lost_text=Ratio(int(source.lost.sum()), text_bytes),
                unused_segments=int((segment_uses == 0).sum()),
                rare_segments=int(((segment_uses > 0) & (segment_uses < model.rare_below)).sum()),
                only_here=len(only_here),
                only_here_examples=[adapter.label(token) for token in most_used_first[:EXAMPLES].tolist()],
            )
        )
    return found


def junk_kinds(adapter: Adapter, usage: Usage, counted: CorpusCounts) -> Ints:
    """For each id, its place in JUNK_KINDS, or NOT_JUNK."""
    origins = sum((source.origins for source in usage.by_source.values()), np.zeros_like(usage.origins))
    uses = origins[:, OCCURRENCES]
    is_ruled = np.array(are_ruled_lines(adapter.pieces))
    is_encoded = origins[:, ENCODED] > _ENCODED_SHARE * uses

    # A source of a mix was given its weight on purpose, so it is judged by its own documents.
    is_mix = any(pool.share for pool in counted.pools.values())
    judged_apart = usage.by_source.values() if is_mix else [usage]
    is_in_a_handful = np.logical_and.reduce([_is_in_a_handful(text) for text in judged_apart])
    median_uses = np.median(uses[adapter.is_segment]) if adapter.segments else 0
    is_in_a_handful &= uses >= max(_LEAST_USES, median_uses)

    kinds = np.select(  # the first that holds
        [is_ruled, is_encoded, is_in_a_handful],
        [JUNK_KINDS.index("ruled"), JUNK_KINDS.index("encoded"), JUNK_KINDS.index("few_documents")],
        NOT_JUNK,
    )
    return np.where(adapter.is_segment, kinds, NOT_JUNK)


def _is_in_a_handful(usage: Usage) -> Flags:
    """For each id, whether only a handful of the text's documents use it."""
    spreads = usage.origins[:, SPREAD]
    bits_of_the_text = int(np.bitwise_or.reduce(spreads)).bit_count()
    return _HANDFUL_ONE_IN * np.bitwise_count(spreads).astype(np.int64) <= bits_of_the_text


def junk_groups(adapter: Adapter, usage: Usage, kinds: Ints) -> list[Junk]:
    """Group the junk by its kind and by the source that uses it most. The largest group comes first."""
    source_names = [None, *usage.by_source]  # the first takes the segments that no source uses
    uses = np.array([np.zeros_like(usage.uses), *(source.uses for source in usage.by_source.values())])
    main_source = uses.argmax(axis=0)
    groups = []
    for kind_number, kind in enumerate(JUNK_KINDS):
        for source_number, source_name in enumerate(source_names):
            in_group = (kinds == kind_number) & (main_source == source_number)
            if in_group.any():
                groups.append(Junk(kind, source_name, int(in_group.sum()), examples(adapter, in_group)))
    return sorted(groups, key=lambda group: -group.segments)


def segment_notes(adapter: Adapter, usage: Usage, kinds: Ints, sole_user: Ints) -> list[tuple[str, str]]:
    """For each segment, its kind of junk and the only source that uses it. Either may be ""."""
    kind_names = {NOT_JUNK: "", **dict(enumerate(JUNK_KINDS))}
    source_names = {NO_SOLE_USER: "", **dict(enumerate(usage.by_source))}
    pairs = zip(kinds[adapter.is_segment].tolist(), sole_user[adapter.is_segment].tolist(), strict=True)
    return [(kind_names[kind], source_names[source]) for kind, source in pairs]
