"""A batch of text as the ids of a token file."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..encoding.codec import Codec
from ..encoding.marked import Marks, encode_marked
from ..native.arrays import Bytes, Flags, Ids, Ints
from ..native.keys import hash_spans
from ..native.strings import find_all
from ..reading.batches import Batch
from ..vocabulary.entries import NO_BOS, marker_pattern


class Encoded(NamedTuple):
    """Passage i is ids[bounds[i] : bounds[i + 1]], with BOS first if it opens a document."""

    ids: Ids
    bounds: Ints
    opens: Flags
    sizes: Ints  # bytes of text
    hashes: Ints  # of the text; empty unless they were asked for
    spelt: Ints  # the special tokens whose names stand in plain text as text
    mask: Bytes  # of the ids; empty if the batch has no conversation


class BatchEncoder:
    def __init__(self, codec: Codec, allowed: Collection[str], with_hashes: bool) -> None:
        self._codec, self._with_hashes = codec, with_hashes
        others = codec.vocabulary.specials.keys() - set(allowed)
        self._allowed, self._others = marker_pattern(allowed), marker_pattern(others)
        self._beginnings = {name[:3].encode() for name in others}

    def __call__(self, batch: Batch) -> Encoded:
        codec = self._codec
        data, starts, ends, opens, chats = batch.data, batch.starts, batch.ends, batch.opens, batch.chats
        bos, plain = codec.vocabulary.bos_id, (starts[~chats], ends[~chats])
        marks, sizes = self._names(batch, self._allowed).within(*plain), ends - starts
        has_bos = np.isin(starts, marks.starts[marks.ids == bos])  # ready-formatted text may bring its own
        if chats.any():
            controls = Marks.of_controls(data, codec.vocabulary).within(starts[chats], ends[chats])
            sizes -= 2 * (np.searchsorted(controls.starts, ends) - np.searchsorted(controls.starts, starts))
            marks = marks.merged(controls)
        leads = np.where(opens & ~has_bos, bos, NO_BOS)
        ids, bounds, mask = encode_marked(codec.encoder, data, starts, ends, leads, chats, marks, codec.lengths)
        hashes = hash_spans(data, starts, ends) if self._with_hashes else np.empty(0, np.int64)
        may_spell = any(len(find_all(data, beginning)) for beginning in self._beginnings)
        spelt = np.unique(self._names(batch, self._others if may_spell else None).within(*plain).ids)
        return Encoded(ids, bounds, opens, sizes, hashes, spelt, mask)

    def _names(self, batch: Batch, pattern: re.Pattern[bytes] | None) -> Marks:
        return Marks.of_names(batch.text, pattern, self._codec.vocabulary.specials)
