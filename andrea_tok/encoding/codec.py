"""A vocabulary with its encoder and decoder: what the package's own code uses of a Tokenizer."""

from functools import cached_property
from typing import TYPE_CHECKING

from ..native.arrays import Ids
from ..vocabulary.entries import Vocabulary

if TYPE_CHECKING:
    from .decoder import Decoder
    from .encoder import Encoder

_THREADED_BYTES = 1 << 22  # a longer text is shared between threads


class Codec:
    """Each half is built, and numba imported, on first use."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    @cached_property
    def encoder(self) -> "Encoder":
        from .encoder import Encoder

        return Encoder(self.vocabulary)

    @cached_property
    def decoder(self) -> "Decoder":
        from .decoder import Decoder

        return Decoder(self.vocabulary.pieces)

    def encode(self, text: bytes, bos: int, threads: int | None) -> Ids:
        """The ids of a text, after the id `bos` unless that is NO_BOS."""
        if len(text) > _THREADED_BYTES:
            return self.encode_all([text], bos, threads)[0]
        return self.encoder.encode_one(text, bos)

    def encode_all(self, texts: list[bytes], bos: int, threads: int | None) -> list[Ids]:
        from .parallel import encode_all

        return encode_all(self.encoder, self.vocabulary.rule, texts, bos, threads)
