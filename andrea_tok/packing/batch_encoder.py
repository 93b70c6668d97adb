"""A batch of text as the ids of a token file."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..encoding.codec import Codec
from ..native.arrays import Flags, Ids, Ints
from ..native.keys import hash_spans
from ..reading.batches import Batch
from ..vocabulary.entries import NO_BOS, marker_pattern


class Encoded(NamedTuple):
    """Passage i is ids[bounds[i] : bounds[i + 1]], with BOS first if it opens a document."""

    ids: Ids
    bounds: Ints
    opens: Flags
    sizes: Ints  # bytes of text
    hashes: Ints  # of the text; empty unless they were asked for
    spelt: Ints  # the special tokens whose names stand in the text as text


class BatchEncoder:
    def __init__(self, codec: Codec, allowed: Collection[str], with_hashes: bool) -> None:
        self._codec, self._with_hashes = codec, with_hashes
        self._bos, self._specials = codec.vocabulary.bos_id, codec.vocabulary.specials
        self._allowed, others = marker_pattern(allowed), self._specials.keys() - set(allowed)
        self._others, self._first_bytes = marker_pattern(others), {name[0].encode() for name in others}

    def __call__(self, batch: Batch) -> Encoded:
        starts, ends, leads = batch.starts, batch.ends, np.where(batch.opens, self._bos, NO_BOS)
        firsts = np.arange(len(starts) + 1)  # the first span of each passage
        if self._allowed:
            starts, ends, leads, firsts = self._cut_at_markers(batch, leads, self._allowed)
        ids, bounds = self._codec.encoder.encode(batch.data, starts, ends, leads)
        hashes = hash_spans(batch.data, batch.starts, batch.ends) if self._with_hashes else np.empty(0, np.int64)
        may_spell = any(first in batch.text for first in self._first_bytes)
        spelt = np.unique(self._markers(batch, self._others)[3]) if self._others and may_spell else hashes[:0]
        return Encoded(ids, bounds[firsts], batch.opens, batch.ends - batch.starts, hashes, spelt)

    def _markers(self, batch: Batch, pattern: re.Pattern[bytes]) -> tuple[Ints, Ints, Ints, Ints]:
        """The passage, start, end and id of each marker."""
        found = [(*match.span(), self._specials[match[0].decode()]) for match in pattern.finditer(batch.text)]
        starts, ends, ids = np.array(found, np.int64).reshape(-1, 3).T
        passages = np.searchsorted(batch.starts, starts, "right") - 1
        inside = ends <= np.append(batch.ends, 0)[passages]
        return passages[inside], starts[inside], ends[inside], ids[inside]

    def _cut_at_markers(self, batch: Batch, leads: Ints, pattern: re.Pattern[bytes]) -> tuple[Ints, Ints, Ints, Ints]:
        """Each marker ends a span, and its id leads the next one."""
        passages, starts, ends, ids = self._markers(batch, pattern)
        leads[passages[(ids == self._bos) & (starts == batch.starts[passages])]] = NO_BOS  # it brings its own
        places = np.arange(len(leads) + 1)
        return (
            np.insert(batch.starts, passages + 1, ends),
            np.insert(batch.ends, passages, starts),
            np.insert(leads, passages + 1, ids),
            places + np.searchsorted(passages, places),
        )
