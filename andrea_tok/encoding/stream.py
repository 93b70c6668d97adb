"""Decoding ids as they arrive."""

import codecs
import re
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, TypeAlias

from numpy.typing import NDArray

from ..splitting.marking import ALL_MARKS

IdsLike: TypeAlias = Iterable[SupportsIndex] | NDArray[Any]
_UNFINISHED_CHARACTER = re.compile(rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})?\Z")
_LONGEST_UNFINISHED = 3


class Unmarker:
    """Takes the marks out of bytes as they arrive. It holds back a mark until the letter that it is about has come."""

    def __init__(self, unmarked: Callable[[bytes], bytes] | None = None) -> None:
        """With no function, it changes nothing."""
        self._unmarked = unmarked
        self._held = b""

    def take(self, spelt: bytes) -> bytes:
        if not self._unmarked:
            return spelt
        data = self._held + spelt
        settled = _settled_length(data)
        self._held = data[settled:]
        return self._unmarked(data[:settled])

    def flush(self) -> bytes:
        held = self._held
        self._held = b""
        return self._unmarked(held) if self._unmarked else held


def _settled_length(data: bytes) -> int:
    """Up to any marks at the end that have nothing after them but spaces and the start of a character."""
    unfinished = _UNFINISHED_CHARACTER.search(data, max(0, len(data) - _LONGEST_UNFINISHED))
    assert unfinished  # it can be empty
    whole = data[: unfinished.start()]
    marks_and_spaces = whole[len(whole.rstrip(ALL_MARKS + b" ")) :]
    from_first_mark = marks_and_spaces.lstrip(b" ")
    return len(whole) - len(from_first_mark) if from_first_mark else len(data)


class StreamDecoder:
    """Turns ids into text as they arrive, holding back the bytes of an unfinished character.

    >>> stream = tok.stream_decoder()
    >>> [stream.decode(byte) for byte in "€".encode()]
    ['', '', '€']
    """

    def __init__(self, decode_bytes: Callable[[IdsLike], bytes], errors: str, unmarker: Unmarker | None = None) -> None:
        self._decode_bytes = decode_bytes
        self._unmarker = unmarker or Unmarker()
        self._utf8 = codecs.getincrementaldecoder("utf-8")(errors)

    def decode(self, ids: SupportsIndex | IdsLike) -> str:
        """The text that one more id, or several, complete."""
        is_single = not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) == 0
        several: Any = [ids] if is_single else ids
        return self._utf8.decode(self._unmarker.take(self._decode_bytes(several)))

    def flush(self) -> str:
        """What is still held back, such as half a character. The decoder can then start anew."""
        return self._utf8.decode(self._unmarker.flush(), final=True)
