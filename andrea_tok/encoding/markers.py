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
_CONTROL_BYTES = 2  # CONTROL, and then its code


class Markers(NamedTuple):
    """The places in some bytes where special tokens stand.

    Marker i is data[starts[i] : ends[i]]. It ends one span of text, and its id leads the next.
    """

    starts: Ints
    ends: Ints
    ids: Ints  # NO_BOS for none
    codes: Ints  # the flags of a control, which say what is trained on

    @staticmethod
    def of_names(text: bytes | bytearray, pattern: re.Pattern[bytes] | None, specials: Mapping[str, int]) -> "Markers":
        """Find the names of special tokens that a pattern matches."""
        matches = pattern.finditer(text) if pattern else ()
        rows = [(match.start(), match.end(), specials[match[0].decode()], _ALL_TRAINED) for match in matches]
        table = np.array(rows, np.int64).reshape(-1, len(Markers._fields))
        return Markers(*table.T)

    @staticmethod
    def of_controls(data: Bytes, vocabulary: Vocabulary) -> "Markers":
        """Find the controls of rendered conversations."""
        assert vocabulary.chat
        # The low bits of a code are the index of a name in the chat format. All of them together are NO_TOKEN.
        id_of_index = np.full(NO_TOKEN + 1, NO_BOS)
        for index, name in enumerate(vocabulary.chat.names):
            id_of_index[index] = vocabulary.specials.get(name, NO_BOS)
        starts = np.flatnonzero(data[:-1] == CONTROL)
        codes = data[starts + 1].astype(np.int64)
        return Markers(starts, starts + _CONTROL_BYTES, id_of_index[codes & NO_TOKEN], codes)

    def within(self, starts: Ints, ends: Ints) -> "Markers":
        """Return the markers that lie inside one of some texts, which are in order."""
        texts = _last_at_or_before(starts, self.starts)
        text_ends = np.append(ends, 0)[texts]  # a marker before all the texts gets the index -1, and so this 0
        return _select(self, self.ends <= text_ends)

    def in_messages(self, controls: "Markers", vocabulary: Vocabulary) -> "Markers":
        """Return those of some names in conversations that cannot forge a turn.

        Each is trained on if the text around it is.
        """
        control_before = _last_at_or_before(controls.starts, self.starts)
        turn_ids = [vocabulary.specials[name] for name in vocabulary.turn_names]
        marks_a_turn = np.isin(self.ids, turn_ids)
        starts_in_a_control = self.starts < controls.ends[control_before]
        codes = np.where(controls.codes[control_before] & TEXT_TRAINED, _ALL_TRAINED, 0)
        return _select(self._replace(codes=codes), ~marks_a_turn & ~starts_in_a_control)

    def merged(self, other: "Markers") -> "Markers":
        """Return the markers of both, in order."""
        both = Markers(*(np.concatenate(columns) for columns in zip(self, other, strict=True)))
        return _select(both, np.argsort(both.starts, kind="stable"))


def _select(markers: Markers, which: Flags | Ints) -> Markers:
    return Markers(*(column[which] for column in markers))


class MaskedIds(NamedTuple):
    """The ids of some texts, end to end."""

    ids: Ids
    bounds: Ints  # of each text's ids
    mask: Bytes  # 1 for each id that is trained on; empty if none of the texts is a conversation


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
    """Encode texts with their markers. Text i is data[starts[i] : ends[i]], after the id leads[i].

    The markers cut the texts into *spans*, each of which is encoded as a text of its own.
    All of a text that is not among the `chats` is trained on. `lengths` are those of the tokens.
    """
    texts_of_markers = _last_at_or_before(starts, markers.starts)
    span_starts = np.insert(starts, texts_of_markers + 1, markers.ends)
    span_ends = np.insert(ends, texts_of_markers, markers.starts)
    span_leads = np.insert(leads, texts_of_markers + 1, markers.ids)
    ids, span_bounds = encoder.encode(data, span_starts, span_ends, span_leads)

    mask = np.empty(0, np.uint8)
    if chats.any():
        text_codes = np.where(chats, 0, _ALL_TRAINED)
        span_codes = np.insert(text_codes, texts_of_markers + 1, markers.codes)
        mask = _mask(ids, span_bounds, span_leads != NO_BOS, span_codes, lengths)

    texts = np.arange(len(starts) + 1)
    markers_before = np.searchsorted(texts_of_markers, texts)
    return MaskedIds(ids, span_bounds[texts + markers_before], mask)


def _last_at_or_before(sorted_places: Ints, places: Ints) -> Ints:
    """Return for each place the index of the last of `sorted_places` that is not after it, or -1."""
    return np.searchsorted(sorted_places, places, "right") - 1


def _mask(ids: Ids, bounds: Ints, has_lead: Flags, codes: Ints, lengths: Ints) -> Bytes:
    """Return 1 for each id that is trained on.

    Span i is ids[bounds[i] : bounds[i + 1]]. It has three runs: its leading token, any role's line, and its text.
    """
    role_starts = bounds[:-1] + has_lead
    text_starts = _after_roles(ids, role_starts, codes, lengths)
    run_lengths = np.stack([has_lead, text_starts - role_starts, bounds[1:] - text_starts], axis=1)

    is_lead_trained = (codes & TOKEN_TRAINED) != 0
    is_role_trained = np.zeros(len(codes), np.bool_)
    is_text_trained = (codes & TEXT_TRAINED) != 0
    is_run_trained = np.stack([is_lead_trained, is_role_trained, is_text_trained], axis=1)
    return np.repeat(is_run_trained.astype(np.uint8), run_lengths.ravel())


def _after_roles(ids: Ids, role_starts: Ints, codes: Ints, lengths: Ints) -> Ints:
    """Return where each span's text starts: in a reply, that is after the role's line.

    A token that holds both the end of that line and the start of the reply counts as text, as in Hugging Face.
    """
    text_starts = role_starts.copy()
    spans = np.flatnonzero(codes & AFTER_ROLE)
    bytes_left = np.full(len(spans), len(REPLY_ROLE))
    while len(spans):  # pass over one token in each
        bytes_left = bytes_left - lengths[ids[text_starts[spans]]]
        text_starts[spans[bytes_left >= 0]] += 1
        is_unfinished = bytes_left > 0
        spans = spans[is_unfinished]
        bytes_left = bytes_left[is_unfinished]
    return text_starts
