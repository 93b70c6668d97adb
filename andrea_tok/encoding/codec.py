"""A vocabulary with its encoder and decoder: what the package's own code uses of a Tokenizer."""

import operator
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..errors import check_whole
from ..native.arrays import Bytes, Flags, Ids, Ints, as_text, id_type, running_total
from ..native.threads import thread_count
from ..splitting.marking import NO_SPACE, text_length
from ..text.unicode import utf8
from ..vocabulary.chat import Conversation
from ..vocabulary.entries import NO_BOS, Vocabulary
from ..vocabulary.markers import marker_pattern
from .decoder import Decoder
from .dropout import ANYWHERE, Dropout
from .interpreted import Allowance, InterpretedEncoder
from .markers import Markers, encode_with_markers
from .stream import IdsLike, Unmarker

if TYPE_CHECKING:
    from ..splitting.marker import Marker
    from .encoder import Encoder
    from .sampling import Spellings

_KERNEL_BYTES = 200  # fewer are unmarked sooner than a kernel is called
_THREADED_BYTES = 1 << 22  # a longer text is shared between threads


class Codec:
    """Each part is built on first use, and numba is imported only once there is much text."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    @cached_property
    def encoder(self) -> "Encoder":
        from .encoder import Encoder

        return Encoder(self.vocabulary)

    @cached_property
    def interpreted(self) -> InterpretedEncoder:
        return InterpretedEncoder(self.vocabulary)

    def _encoder_for(self, size: int) -> "Encoder | InterpretedEncoder":
        return self.interpreted if Allowance.covers(size) else self.encoder

    def spellings(self, dropout_at: str) -> "Spellings":
        return self._spellings_anywhere if dropout_at == ANYWHERE else self._spellings_at_morphemes

    @cached_property
    def _spellings_anywhere(self) -> "Spellings":
        from ..vocabulary.joints import even_joints
        from .sampling import Spellings

        pieces = self.vocabulary.pieces
        return Spellings.of(pieces, list(even_joints(pieces)), self.encoder).for_any_token()

    @cached_property
    def _spellings_at_morphemes(self) -> "Spellings":
        from ..vocabulary.joints import joints
        from .sampling import Spellings

        pieces = self.vocabulary.pieces
        return Spellings.of(pieces, list(joints(pieces)), self.encoder)

    def sampled(self, encoded: list[Ids], dropout: Dropout, seed: int | None) -> list[Ids]:
        """Each text's ids, cut anew by lot."""
        if not dropout.share:
            return encoded
        draw = np.random.default_rng(None if seed is None else check_whole("the seed", seed, 0))
        return [self.spellings(dropout.at).lengthened(ids, dropout.share, draw) for ids in encoded]

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.vocabulary.pieces)

    @cached_property
    def _naming_decoder(self) -> Decoder:
        """One that gives each special token's name."""
        return Decoder([entry.data or entry.name.encode() for entry in self.vocabulary.entries])

    @cached_property
    def lengths(self) -> Ints:
        """The bytes of text that each token stands for."""
        length = text_length if self.vocabulary.marking else len
        lengths = np.array([length(piece) for piece in self.vocabulary.pieces], np.int64)
        lengths.flags.writeable = False
        return lengths

    def bounds_in_text(self, ids: Ids, has_bos: bool) -> Ints:
        """Where each token starts, and the last one ends. A special token covers its name, but `has_bos` is no text."""
        entries = self.vocabulary.entries
        lengths = self.lengths[ids]
        for place in np.flatnonzero(self.is_special[ids])[has_bos:]:
            lengths[place] = len(entries[ids[place]].name)
        bounds = running_total(lengths)
        if self.vocabulary.marking:  # the space that NO_SPACE takes back belongs to the word, and comes later
            bounds[1:] += self._takes_back_a_space[ids]
            np.maximum.accumulate(bounds, out=bounds)
        return bounds

    @cached_property
    def is_special(self) -> Flags:
        return np.array([not piece for piece in self.vocabulary.pieces])

    @cached_property
    def _takes_back_a_space(self) -> Flags:
        return np.array([NO_SPACE.encode() in piece for piece in self.vocabulary.pieces])

    def decode(self, ids: IdsLike, skip_invalid: bool, skip_special: bool) -> bytes | memoryview:
        spelt = self.spelt(ids, skip_invalid, skip_special)
        return self.unmarked(bytes(spelt)) if self.vocabulary.marking else spelt

    def unmarked(self, spelt: bytes) -> bytes:
        assert self.vocabulary.marking
        if len(spelt) < _KERNEL_BYTES or Allowance.left > 0:
            return self.vocabulary.marking.unmarked(spelt)
        from ..splitting.marker import unmarked

        return unmarked(spelt, self._marker)

    @cached_property
    def _marker(self) -> "Marker":
        from ..splitting.marker import Marker

        assert self.vocabulary.marking
        return Marker.of(self.vocabulary.marking)

    def unmarker(self) -> Unmarker:
        return Unmarker(self.unmarked if self.vocabulary.marking else None)

    def spelt(self, ids: IdsLike, skip_invalid: bool, skip_special: bool, first: int = 0) -> memoryview:
        """The tokens' bytes end to end, with any marks still in them."""
        return (self._decoder if skip_special else self._naming_decoder).decode(ids, skip_invalid, first)

    def encode(self, text: bytes, bos: int, threads: int | None) -> Ids:
        """The ids of a text, after the id `bos` unless that is NO_BOS."""
        if len(text) > _THREADED_BYTES:
            return self.encode_all([text], bos, threads)[0]
        return self._encoder_for(len(text)).encode_one(text, bos)

    def encode_all(self, texts: Sequence[str | bytes], bos: int, threads: int | None) -> list[Ids]:
        workers = thread_count(threads)
        if Allowance.left > 0 and Allowance.covers(sum(map(operator.length_hint, texts))):
            return [self.interpreted.encode_one(utf8(text), bos) for text in texts]
        from .parallel import encode_all

        return encode_all(self.encoder, self.vocabulary.rule, texts, bos, workers)

    def encode_allowing(
        self, texts: Sequence[str | bytes], bos: int, allowed: frozenset[str], threads: int | None
    ) -> list[Ids]:
        """Like `encode_all`, where the names in `allowed` give their ids."""
        pattern = marker_pattern(allowed)
        if not pattern:
            return self.encode_all(texts, bos, threads)
        data, dtype = list(map(utf8, texts)), id_type(len(self.vocabulary.entries))
        between = iter(self.encode_all([part for text in data for part in pattern.split(text)], NO_BOS, threads))
        encoded = []
        for text in data:
            tokens = np.array([self.vocabulary.specials[name.decode()] for name in pattern.findall(text)], dtype)
            parts = [np.array([] if bos == NO_BOS else [bos], dtype), next(between)]
            for place in range(len(tokens)):
                parts += tokens[place : place + 1], next(between)
            encoded.append(np.concatenate(parts))
        return encoded

    def encode_conversation(self, conversation: Conversation, allowed: frozenset[str]) -> tuple[Ids, Bytes]:
        data = as_text(conversation)
        start, end, lead = np.array([[0], [len(data)], [self.vocabulary.bos_id]])
        markers = Markers.of_controls(data, self.vocabulary)
        if allowed:
            names = Markers.of_names(conversation, marker_pattern(allowed), self.vocabulary.specials)
            markers = markers.merged(names.in_messages(markers, self.vocabulary))
        encoder = self._encoder_for(len(data))
        ids, _, mask = encode_with_markers(encoder, data, start, end, lead, np.ones(1, np.bool_), markers, self.lengths)
        return ids, mask
