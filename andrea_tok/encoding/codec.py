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

_WORTH_A_KERNEL = 200  # bytes: Python unmarks fewer in less time than it takes to call a kernel
_THREADED_BYTES = 1 << 22  # a longer text is shared between threads


class Codec:
    """Encodes and decodes for one vocabulary.

    Each part is built on first use, and numba is imported only once there is much text.
    """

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
        """Return the other ways to spell each token, for sampled segmentation."""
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
        """Return each text's ids with some tokens cut into smaller ones, at random."""
        if not dropout.share:
            return encoded
        if seed is not None:
            seed = check_whole("the seed", seed, 0)
        draw = np.random.default_rng(seed)
        return [self.spellings(dropout.at).lengthened(ids, dropout.share, draw) for ids in encoded]

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.vocabulary.pieces)

    @cached_property
    def _naming_decoder(self) -> Decoder:
        """The decoder that writes a special token's name, where the other writes nothing."""
        return Decoder([entry.data or entry.name.encode() for entry in self.vocabulary.entries])

    @cached_property
    def lengths(self) -> Ints:
        """The bytes of text that each token stands for."""
        length = text_length if self.vocabulary.marking else len
        lengths = np.array([length(piece) for piece in self.vocabulary.pieces], np.int64)
        lengths.flags.writeable = False
        return lengths

    def bounds_in_text(self, ids: Ids, has_bos: bool) -> Ints:
        """Return the offset in the text's bytes at which each token starts, and that at which the last one ends.

        A special token covers its name. With `has_bos`, the first token is a BOS that was not in the text.
        """
        entries = self.vocabulary.entries
        lengths = self.lengths[ids]
        named = np.flatnonzero(self.is_special[ids])
        if has_bos:
            named = named[1:]
        for place in named:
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
        """Return the bytes of the text that some ids stand for."""
        token_bytes = self.joined_tokens(ids, skip_invalid, skip_special)
        return self._unmarked(bytes(token_bytes)) if self.vocabulary.marking else token_bytes

    def _unmarked(self, marked: bytes) -> bytes:
        assert self.vocabulary.marking
        if len(marked) < _WORTH_A_KERNEL or Allowance.left > 0:
            return self.vocabulary.marking.unmarked(marked)
        from ..splitting.marker import unmarked

        return unmarked(marked, self._marker)

    @cached_property
    def _marker(self) -> "Marker":
        from ..splitting.marker import Marker

        assert self.vocabulary.marking
        return Marker.of(self.vocabulary.marking)

    def unmarker(self) -> Unmarker:
        """Return a new `Unmarker`, for one stream of tokens."""
        return Unmarker(self._unmarked if self.vocabulary.marking else None)

    def joined_tokens(self, ids: IdsLike, skip_invalid: bool, skip_special: bool, first: int = 0) -> memoryview:
        """Return the tokens' bytes end to end, with any marks still in them. Messages count positions from `first`."""
        decoder = self._decoder if skip_special else self._naming_decoder
        return decoder.decode(ids, skip_invalid, first)

    def encode(self, text: bytes, bos: int, threads: int | None) -> Ids:
        """Return the ids of a text, after the id `bos` unless that is NO_BOS."""
        if len(text) > _THREADED_BYTES:
            (ids,) = self.encode_all([text], bos, threads)
            return ids
        return self._encoder_for(len(text)).encode_one(text, bos)

    def encode_all(self, texts: Sequence[str | bytes], bos: int, threads: int | None) -> list[Ids]:
        """Return the ids of each text, as `encode` does."""
        workers = thread_count(threads)
        if Allowance.left > 0 and Allowance.covers(sum(map(operator.length_hint, texts))):
            return [self.interpreted.encode_one(utf8(text), bos) for text in texts]
        from .parallel import encode_all

        return encode_all(self.encoder, self.vocabulary.rule, texts, bos, workers)

    def encode_allowing(
        self, texts: Sequence[str | bytes], bos: int, allowed: frozenset[str], threads: int | None
    ) -> list[Ids]:
        """Return the ids of each text. Where a name in `allowed` stands, it gives its special token."""
        pattern = marker_pattern(allowed)
        if not pattern:
            return self.encode_all(texts, bos, threads)
        raw_texts = list(map(utf8, texts))
        between_names = [part for text in raw_texts for part in pattern.split(text)]
        ids_between_names = iter(self.encode_all(between_names, NO_BOS, threads))

        dtype = id_type(len(self.vocabulary.entries))
        lead = np.array([] if bos == NO_BOS else [bos], dtype)
        encoded = []
        for text in raw_texts:
            specials = np.array([self.vocabulary.specials[name.decode()] for name in pattern.findall(text)], dtype)
            parts = [lead, next(ids_between_names)]
            for i in range(len(specials)):
                parts.append(specials[i : i + 1])
                parts.append(next(ids_between_names))
            encoded.append(np.concatenate(parts))
        return encoded

    def encode_conversation(self, conversation: Conversation, allowed: frozenset[str]) -> tuple[Ids, Bytes]:
        """Return the ids of a rendered conversation, BOS first, and a mask that is 1 on what is trained on."""
        data = as_text(conversation)
        markers = Markers.of_controls(data, self.vocabulary)
        if allowed:
            names = Markers.of_names(conversation, marker_pattern(allowed), self.vocabulary.specials)
            markers = markers.merged(names.in_messages(markers, self.vocabulary))
        encoded = encode_with_markers(
            self._encoder_for(len(data)),
            data,
            starts=np.array([0]),
            ends=np.array([len(data)]),
            leads=np.array([self.vocabulary.bos_id]),
            chats=np.array([True]),
            markers=markers,
            lengths=self.lengths,
        )
        return encoded.ids, encoded.mask
