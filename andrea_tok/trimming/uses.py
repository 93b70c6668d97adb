"""How often a tokenizer gives each id on a text. It encodes the text itself, so that no needed entry is missed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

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
from ..vocabulary.chat import ChatFormat
from ..vocabulary.messages import Dialogue, Message

_LAST_WORD_GAP = re.compile(rb".*[A-Za-z\x80-\xff](?= [A-Za-z\xc3-\xe0\xe4-\xed])", re.DOTALL)  # every rule cuts there
_MOST_UNCUT = 8 * BATCH  # bytes of a document that are held while waiting for such a gap
_TURNS = (["user"], ["user", "assistant", "user"], ["system", "user", "assistant"], ["user", "assistant", "tool"])


def count_uses(adapter: Adapter, corpus: Corpus, notes: Notes) -> Ints:
    """Scaled by a mix's weights, but never down to 0."""
    if any(source.counted for source in corpus.sources):
        by_source = _in_counts(adapter, corpus)
    else:
        by_source = _in_text(adapter, corpus, notes)
    total = sum(size for _, _, size in by_source)
    if not total:
        notes.warn()
        raise corpus.no_text()
    scaled = (np.ceil(uses * (share * total / size if share else 1)) for uses, share, size in by_source)
    return np.sum(list(scaled), axis=0).astype(np.int64)  # type: ignore[no-any-return]


def _in_counts(adapter: Adapter, corpus: Corpus) -> list[tuple[Ints, float, int]]:
    counted = count_corpus(corpus)
    uses = {id(pool): np.zeros(len(adapter.pieces), np.int64) for pool in counted.pools.values()}
    for pools in counted.parts():
        for pool, counts in pools:
            ids, bounds = adapter.encode_chunks(counts.chunks)
            np.add.at(uses[id(pool)], ids, np.repeat(counts.sums[:, OCCURRENCES], np.diff(bounds)))
    return [(uses[id(pool)], float(pool.share or 0), pool.extent.bytes) for pool in counted.pools.values()]


def _in_text(adapter: Adapter, corpus: Corpus, notes: Notes) -> list[tuple[Ints, float, int]]:
    def encoded(texts: list[bytes]) -> tuple[Ints, int]:
        return uses_in(adapter, texts), sum(map(len, texts))

    found = []
    with progress.stage("Encoding", corpus.size, "B") as advance:
        for source in corpus.sources:
            uses, size = np.zeros(len(adapter.pieces), np.int64), 0
            for more, read in thread_map(encoded, whole_texts(batches_of(source.units, notes)), corpus.budget.threads):
                uses += more
                size += read
                advance(read)
            if source.share and not size:
                notes.warn()
                raise corpus.no_text(f"the source {source.name!r}")
            found.append((uses, float(source.share or 0), size))
    return found


def uses_in(adapter: Adapter, texts: list[bytes]) -> Ints:
    return np.bincount(adapter.encode(Strings.of(texts))[0], minlength=len(adapter.pieces))


def whole_texts(batches: Iterable[Batch]) -> Iterator[list[bytes]]:
    """The texts of each batch. A long document is cut only between two words, where that changes no token."""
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
        gap = _LAST_WORD_GAP.match(last)
        cut = gap.end() if gap else 0 if len(last) < _MOST_UNCUT else len(last)
        held = last[cut:]
        yield [*texts, last[:cut]]
    yield [held]


def frame_texts(chat: ChatFormat | None) -> list[bytes]:
    """What a chat format itself writes around messages: the roles, and any default system message."""
    texts: list[bytes] = []
    for roles in _TURNS if chat else ():
        assert chat
        with suppress(Error):  # not every format has every role
            texts += chat.render(Dialogue([Message(role, "1") for role in roles], []), True).texts()
    return texts
