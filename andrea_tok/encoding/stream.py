"""Decoding ids as they arrive."""

import codecs
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, TypeAlias

from numpy.typing import NDArray

IdsLike: TypeAlias = Iterable[SupportsIndex] | NDArray[Any]


class StreamDecoder:
    """Turns ids into text as they arrive, holding back the bytes of an unfinished character.

    >>> stream = tok.stream_decoder()
    >>> [stream.decode(byte) for byte in "€".encode()]
    ['', '', '€']
    """

    def __init__(self, decode_bytes: Callable[[IdsLike], bytes], errors: str) -> None:
        self._decode_bytes = decode_bytes
        self._utf8 = codecs.getincrementaldecoder("utf-8")(errors)

    def decode(self, ids: SupportsIndex | IdsLike) -> str:
        """The text that one more id, or several, complete."""
        is_single = not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) == 0
        several: Any = [ids] if is_single else ids
        return self._utf8.decode(self._decode_bytes(several))

    def flush(self) -> str:
        """What is still held back, which is not valid UTF-8. The decoder can then start anew."""
        return self._utf8.decode(b"", final=True)
