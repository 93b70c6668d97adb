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

_PREFIX_BYTES = 3  # of a special token's name, for a quick first search
_MOST_PREFIXES = 32  # each takes a pass over the text, so with more the quick search is left out
_CONTROL_BYTES = 2  # 0xFF and a code, which stand for a special token in a rendered conversation


class Encoded(NamedTuple):
    """An encoded batch. Passage i is ids[bounds[i] : bounds[i + 1]], with BOS first if it opens a document."""

    ids: Ids
    bounds: Ints
    opens: Flags  # whether each passage is the first of its document
    sizes: Ints  # each passage's bytes of text
    hashes: Ints  # of each passage's text; empty unless they were asked for
    specials_left_as_text: Ints  # the special tokens whose names would have become ids if they were allowed
    mask: Bytes  # the loss mask of the ids; empty if the batch has no conversation
    source: int

    def select(self, chosen: Flags) -> "Encoded":
        """Keep the chosen passages, of which there must be one at least. The hashes stay those of the whole batch."""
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
        """Put BOS before the chosen passages, so that each opens a document."""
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
    """Encodes batches for a token file. `allowed` names the special tokens that the text may spell."""

    def __init__(self, codec: Codec, allowed: frozenset[str], with_hashes: bool) -> None:
        self._codec = codec
        self._with_hashes = with_hashes
        not_allowed = codec.vocabulary.special_names - allowed
        self._allowed_pattern = marker_pattern(allowed)
        self._not_allowed_pattern = marker_pattern(not_allowed)
        self._not_allowed_prefixes = {name[:_PREFIX_BYTES].encode() for name in not_allowed}

    def __call__(self, batch: Batch) -> Encoded:
        codec = self._codec
        controls = self._find_controls(batch)
        markers = self._find_names(batch, self._allowed_pattern, controls)

        bos = codec.vocabulary.bos_id
        has_bos = np.isin(batch.starts, markers.starts[markers.ids == bos])  # ready-formatted text may bring its own
        leads = np.where(batch.opens & ~has_bos, bos, NO_BOS)
        if controls:
            markers = markers.merged(controls)
        ids, bounds, mask = encode_with_markers(
            codec.encoder, batch.data, batch.starts, batch.ends, leads, batch.chats, markers, codec.lengths
        )
        return Encoded(
            ids=ids,
            bounds=bounds,
            opens=batch.opens,
            sizes=_text_sizes(batch, controls),
            hashes=hash_spans(batch.data, batch.starts, batch.ends) if self._with_hashes else np.empty(0, np.int64),
            specials_left_as_text=self._specials_left_as_text(batch, controls),
            mask=mask,
            source=batch.source,
        )

    def _find_controls(self, batch: Batch) -> Markers | None:
        """Find the controls in a batch's conversations. A batch of plain text gives None."""
        if not batch.chats.any():
            return None
        controls = Markers.of_controls(batch.data, self._codec.vocabulary)
        return controls.within(batch.starts[batch.chats], batch.ends[batch.chats])

    def _find_names(self, batch: Batch, pattern: re.Pattern[bytes] | None, controls: Markers | None) -> Markers:
        """Find those of the pattern's names that could be special tokens where they stand."""
        vocabulary = self._codec.vocabulary
        names = Markers.of_names(batch.text, pattern, vocabulary.specials)
        in_plain_text = names.within(batch.starts[~batch.chats], batch.ends[~batch.chats])
        if not controls:
            return in_plain_text
        in_conversations = names.within(batch.starts[batch.chats], batch.ends[batch.chats])
        return in_plain_text.merged(in_conversations.in_messages(controls, vocabulary))

    def _specials_left_as_text(self, batch: Batch, controls: Markers | None) -> Ints:
        pattern = self._not_allowed_pattern if self._may_hold_a_name(batch.data) else None
        return np.unique(self._find_names(batch, pattern, controls).ids)

    def _may_hold_a_name(self, data: Bytes) -> bool:
        """Rule out most text quickly: a kernel finds a few prefixes much faster than the pattern finds the names."""
        prefixes = self._not_allowed_prefixes
        return len(prefixes) > _MOST_PREFIXES or any(len(find_all(data, prefix)) for prefix in prefixes)


def _text_sizes(batch: Batch, controls: Markers | None) -> Ints:
    """Count the bytes of text in each passage. A control is not text."""
    sizes = batch.ends - batch.starts
    if controls:
        controls_in_each = np.searchsorted(controls.starts, batch.ends) - np.searchsorted(controls.starts, batch.starts)
        sizes -= _CONTROL_BYTES * controls_in_each
    return sizes
