"""A batch of text as the ids of a token file."""

import re
from typing import NamedTuple

import numpy as np

from ..encoding.codec import Codec
from ..encoding.markers import Markers, encode_with_markers
from ..native.arrays import Bytes, Flags, Ids, Ints, running_total
from ..native.keys import hash_spans
from ..native.strings import find_all
from ..reading.batches import Batch
from ..vocabulary.entries import NO_BOS
from ..vocabulary.markers import marker_pattern

_BEGINNING = 3  # bytes of a name
_MOST_BEGINNINGS = 32


class Encoded(NamedTuple):
    """Passage i is ids[bounds[i] : bounds[i + 1]], with BOS first if it opens a document."""

    ids: Ids
    bounds: Ints
    opens: Flags
    sizes: Ints  # bytes of text
    hashes: Ints  # of the text; empty unless they were asked for
    specials_left_as_text: Ints  # the special tokens whose names would have become ids if they were allowed
    mask: Bytes  # of the ids; empty if the batch has no conversation
    source: int

    def select(self, chosen: Flags) -> "Encoded":
        """Only these passages, of which there must be one at least. The hashes stay those of the whole batch."""
        if chosen.all():
            return self
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))  # of each run of chosen passages
        spans = self.bounds[edges].reshape(-1, 2).tolist()
        return self._replace(
            ids=np.concatenate([self.ids[start:stop] for start, stop in spans]),
            bounds=running_total(np.diff(self.bounds)[chosen]),
            opens=self.opens[chosen],
            sizes=self.sizes[chosen],
            mask=np.concatenate([self.mask[start:stop] for start, stop in spans]),
        )

    def with_bos(self, chosen: Flags, bos: int) -> "Encoded":
        """The chosen passages get BOS, and so open a document."""
        if not chosen.any():
            return self
        places = self.bounds[:-1][chosen]
        return self._replace(
            ids=np.insert(self.ids, places, bos),
            bounds=running_total(np.diff(self.bounds) + chosen),
            opens=self.opens | chosen,
            mask=np.insert(self.mask, places, 1) if len(self.mask) else self.mask,  # only plain text is ever cut
        )


class BatchEncoder:
    def __init__(self, codec: Codec, allowed: frozenset[str], with_hashes: bool) -> None:
        self._codec, self._with_hashes = codec, with_hashes
        others = codec.vocabulary.special_names - allowed
        self._allowed, self._others = marker_pattern(allowed), marker_pattern(others)
        self._beginnings = {name[:_BEGINNING].encode() for name in others}

    def __call__(self, batch: Batch) -> Encoded:
        codec = self._codec
        data, starts, ends, opens, chats = batch.data, batch.starts, batch.ends, batch.opens, batch.chats
        controls = (
            Markers.of_controls(data, codec.vocabulary).within(starts[chats], ends[chats]) if chats.any() else None
        )
        markers, sizes = self._names(batch, self._allowed, controls), ends - starts
        bos = codec.vocabulary.bos_id
        has_bos = np.isin(starts, markers.starts[markers.ids == bos])  # ready-formatted text may bring its own
        if controls:
            sizes -= 2 * (np.searchsorted(controls.starts, ends) - np.searchsorted(controls.starts, starts))
            markers = markers.merged(controls)
        leads = np.where(opens & ~has_bos, bos, NO_BOS)
        ids, bounds, mask = encode_with_markers(codec.encoder, data, starts, ends, leads, chats, markers, codec.lengths)
        hashes = hash_spans(data, starts, ends) if self._with_hashes else np.empty(0, np.int64)
        left_as_text = self._names(batch, self._others if self._may_spell(data) else None, controls)
        return Encoded(ids, bounds, opens, sizes, hashes, np.unique(left_as_text.ids), mask, batch.source)

    def _may_spell(self, data: Bytes) -> bool:
        """A kernel finds a few beginnings much faster than the pattern finds the names."""
        beginnings = self._beginnings
        return len(beginnings) > _MOST_BEGINNINGS or any(len(find_all(data, start)) for start in beginnings)

    def _names(self, batch: Batch, pattern: re.Pattern[bytes] | None, controls: Markers | None) -> Markers:
        """Those of the pattern's names that could be special tokens where they stand."""
        vocabulary, chats = self._codec.vocabulary, batch.chats
        names = Markers.of_names(batch.text, pattern, vocabulary.specials)
        in_plain = names.within(batch.starts[~chats], batch.ends[~chats])
        if not controls:
            return in_plain
        return in_plain.merged(names.within(batch.starts[chats], batch.ends[chats]).in_messages(controls, vocabulary))
