"""Encoding texts in which special tokens stand: as their names, or as the controls of a rendered conversation."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..native.arrays import Bytes, Flags, Ids, Ints
from ..vocabulary.chat import AFTER_ROLE, CONTROL, NO_TOKEN, REPLY_ROLE, TEXT_TRAINED, TOKEN_TRAINED
from ..vocabulary.entries import NO_BOS, Vocabulary
from .interpreted import InterpretedEncoder

if TYPE_CHECKING:
    from .encoder import Encoder

_ALL_TRAINED = TOKEN_TRAINED | TEXT_TRAINED


class Markers(NamedTuple):
    """Marker i is data[starts[i] : ends[i]]. It ends one span of text, and its id leads the next."""

    starts: Ints
    ends: Ints
    ids: Ints  # NO_BOS for none
    codes: Ints  # the flags of a control

    @staticmethod
    def of_names(text: bytes | bytearray, pattern: re.Pattern[bytes] | None, specials: Mapping[str, int]) -> "Markers":
        matches = pattern.finditer(text) if pattern else ()
        rows = [(*match.span(), specials[match[0].decode()], _ALL_TRAINED) for match in matches]
        return Markers(*np.array(rows, np.int64).reshape(-1, 4).T)

    @staticmethod
    def of_controls(data: Bytes, vocabulary: Vocabulary) -> "Markers":
        assert vocabulary.chat
        ids = np.full(NO_TOKEN + 1, NO_BOS)
        ids[: len(vocabulary.chat.names)] = [vocabulary.specials.get(name, NO_BOS) for name in vocabulary.chat.names]
        starts = np.flatnonzero(data[:-1] == CONTROL)
        codes = data[starts + 1].astype(np.int64)
        return Markers(starts, starts + 2, ids[codes & NO_TOKEN], codes)

    def within(self, starts: Ints, ends: Ints) -> "Markers":
        """Those that lie inside one of some texts, which are in order."""
        inside = self.ends <= np.append(ends, 0)[np.searchsorted(starts, self.starts, "right") - 1]
        return Markers(*(column[inside] for column in self))

    def in_messages(self, controls: "Markers", vocabulary: Vocabulary) -> "Markers":
        """Of names in conversations, those that cannot forge a turn. Each is trained on if the text around it is."""
        before = np.searchsorted(controls.starts, self.starts, "right") - 1
        turns = [vocabulary.specials[name] for name in vocabulary.turn_names]
        is_kept = ~np.isin(self.ids, turns) & (self.starts >= controls.ends[before])
        codes = np.where(controls.codes[before] & TEXT_TRAINED, _ALL_TRAINED, 0)
        return Markers(*(column[is_kept] for column in self._replace(codes=codes)))

    def merged(self, other: "Markers") -> "Markers":
        order = np.argsort(np.concatenate([self.starts, other.starts]), kind="stable")
        return Markers(*(np.concatenate(columns)[order] for columns in zip(self, other, strict=True)))


class MaskedIds(NamedTuple):
    ids: Ids
    bounds: Ints  # of each text's ids
    mask: Bytes  # empty if none of the texts is a conversation


def encode_with_markers(
    encoder: "Encoder | InterpretedEncoder",
    data: Bytes,
    starts: Ints,
    ends: Ints,
    leads: Ints,
    chats: Flags,
    markers: Markers,
    lengths: Ints,
) -> MaskedIds:
    """Text i is data[starts[i] : ends[i]] after the id leads[i]. `lengths` are those of the tokens.

    All of a text that is not among the `chats` is trained on.
    """
    owners = np.searchsorted(starts, markers.starts, "right") - 1
    span_starts, span_leads = np.insert(starts, owners + 1, markers.ends), np.insert(leads, owners + 1, markers.ids)
    ids, bounds = encoder.encode(data, span_starts, np.insert(ends, owners, markers.starts), span_leads)
    mask = np.empty(0, np.uint8)
    if chats.any():
        codes = np.insert(np.where(chats, 0, _ALL_TRAINED), owners + 1, markers.codes)
        mask = _mask(ids, bounds, span_leads != NO_BOS, codes, lengths)
    places = np.arange(len(starts) + 1)
    return MaskedIds(ids, bounds[places + np.searchsorted(owners, places)], mask)


def _mask(ids: Ids, bounds: Ints, is_led: Flags, codes: Ints, lengths: Ints) -> Bytes:
    """Span i is ids[bounds[i] : bounds[i + 1]]: its leading token, the tokens of any role, and those of its text."""
    firsts = bounds[:-1] + is_led
    replies = firsts.copy()
    # Pass over the role's line a token at a time. A token that also holds the start of the reply is trained on,
    # as in Hugging Face.
    spans = np.flatnonzero(codes & AFTER_ROLE)
    bytes_left = np.full(len(spans), len(REPLY_ROLE))
    while len(spans):
        bytes_left = bytes_left - lengths[ids[replies[spans]]]
        replies[spans[bytes_left >= 0]] += 1
        spans, bytes_left = spans[bytes_left > 0], bytes_left[bytes_left > 0]
    flags = np.stack([codes & TOKEN_TRAINED != 0, np.zeros(len(codes), np.bool_), codes & TEXT_TRAINED != 0], axis=1)
    return np.repeat(flags.astype(np.uint8), np.stack([is_led, replies - firsts, bounds[1:] - replies], axis=1).ravel())
