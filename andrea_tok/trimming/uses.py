"""How often a tokenizer gives each id on a text. It encodes the text itself, so that no needed entry is missed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from .. import progress
from ..counting.count import count_corpus
from ..counting.counts import OCCURRENCES
from ..errors import Error
from ..measure.adapter import Adapter
from ..native.arrays import Ints
from ..native.strings import Strings
from ..native.threads import thread_map
from ..reading.batches import BATCH, Batch
from ..reading.corpus import Corpus
from ..reading.notes import Notes
from ..reading.units import batches_of
from ..records.dialogue import Dialogue
from ..records.messages import Message
from ..vocabulary.chat import ChatFormat

# Up to the last single space between two words, where every split rule cuts. No other space starts with these bytes.
_TO_LAST_GAP = re.compile(rb".*[A-Za-z\x80-\xff](?= [A-Za-z\xc3-\xe0\xe4-\xed])", re.DOTALL)
_MOST_UNCUT = 8 * BATCH  # bytes of a document that are held while waiting for such a gap
# The roles of some conversations that, between them, make a chat format write all of its own words.
_SAMPLE_ROLES = (
    ["user"],
    ["user", "assistant", "user"],
    ["system", "user", "assistant"],
    ["user", "assistant", "tool"],
)


class _SourceUses(NamedTuple):
    uses: Ints
    share: Fraction | None  # its weight, in a mix
    bytes: int


def count_uses(adapter: Adapter, corpus: Corpus, notes: Notes) -> Ints:
    """Count how often each id is given. A mix's weights scale the counts, but never down to 0."""
    has_counts = any(source.counts_files for source in corpus.sources)
    sources = _uses_in_counts(adapter, corpus) if has_counts else _uses_in_text(adapter, corpus, notes)
    all_bytes = sum(source.bytes for source in sources)
    if not all_bytes:
        notes.warn()
        raise corpus.no_text_error()
    total = np.zeros(len(adapter.pieces), np.int64)
    for source in sources:
        scale = float(source.share * all_bytes / source.bytes) if source.share else 1
        total += np.ceil(source.uses * scale).astype(np.int64)
    return total


def _uses_in_counts(adapter: Adapter, corpus: Corpus) -> list[_SourceUses]:
    counted = count_corpus(corpus)
    entries = len(adapter.pieces)
    found = [_SourceUses(np.zeros(entries, np.int64), pool.share, pool.extent.bytes) for pool in counted.pools.values()]
    for pools in counted.parts():
        for source, (_, counts) in zip(found, pools, strict=True):
            ids, bounds = adapter.encode_chunks(counts.chunks)
            np.add.at(source.uses, ids, np.repeat(counts.sums[:, OCCURRENCES], np.diff(bounds)))
    return found


def _uses_in_text(adapter: Adapter, corpus: Corpus, notes: Notes) -> list[_SourceUses]:
    def encoded(texts: list[bytes]) -> tuple[Ints, int]:
        return uses_in(adapter, texts), sum(map(len, texts))

    # Hugging Face has threads of its own.
    threads = corpus.budget.threads if adapter.follows_split_rule else 1
    found = []
    with progress.stage("Encoding", corpus.size, "B") as advance:
        for source in corpus.sources:
            uses = np.zeros(len(adapter.pieces), np.int64)
            size = 0
            texts = whole_texts(batches_of(source.units, notes))
            for batch_uses, batch_size in thread_map(encoded, texts, threads):
                uses += batch_uses
                size += batch_size
                advance(batch_size)
            if source.share and not size:
                notes.warn()
                raise corpus.no_text_error(f"the source {source.name!r}")
            found.append(_SourceUses(uses, source.share, size))
    return found


def uses_in(adapter: Adapter, texts: list[bytes]) -> Ints:
    ids, _ = adapter.encode(Strings.of(texts))
    return np.bincount(ids, minlength=len(adapter.pieces))


def whole_texts(batches: Iterable[Batch]) -> Iterator[list[bytes]]:
    """Yield the texts of each batch. A long document is cut only between two words, where that changes no token."""
    held = b""  # the end of the batch before, which the next may go on with
    for batch in batches:
        if not len(batch.starts):
            continue
        texts = batch.texts()
        if batch.opens[0] or batch.sequels[0]:
            texts.insert(0, held)
        else:
            texts[0] = held + texts[0]
        last = texts.pop()
        if before_gap := _TO_LAST_GAP.match(last):
            cut = before_gap.end()
        else:
            cut = 0 if len(last) < _MOST_UNCUT else len(last)
        held = last[cut:]
        yield [*texts, last[:cut]]
    yield [held]


def frame_texts(chat: ChatFormat | None) -> list[bytes]:
    """List what a chat format itself writes around messages: the roles, and any default system message."""
    if chat is None:
        return []
    texts: list[bytes] = []
    for roles in _SAMPLE_ROLES:
        with suppress(Error):  # not every format has every role
            dialogue = Dialogue([Message(role, "1") for role in roles], tools=[])
            texts += chat.render(dialogue, add_generation_prompt=True).texts()
    return texts
