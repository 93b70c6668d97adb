"""Decoding ids as they arrive."""

import codecs
import re
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, TypeAlias

from numpy.typing import NDArray

from ..splitting.marking import ALL_MARKS

IdsLike: TypeAlias = Iterable[SupportsIndex] | NDArray[Any]
# At the end of some bytes: the start of a character of two, three or four bytes, or else nothing.
_UNFINISHED_CHARACTER = re.compile(rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})?\Z")
_LONGEST_UNFINISHED = 3  # bytes


class Unmarker:
    """Takes the marks out of bytes as they arrive. It holds back a mark until the letter that it is about has come."""

    def __init__(self, unmarked: Callable[[bytes], bytes] | None = None) -> None:
        """`unmarked` takes the marks out of whole text. For a vocabulary with no marks it is None."""
        self._unmarked = unmarked
        self._held = b""

    def take(self, token_bytes: bytes) -> bytes:
        """Add the bytes of some tokens, and return the text that is now certain."""
        if not self._unmarked:
            return token_bytes
        data = self._held + token_bytes
        settled = _settled_length(data)
        self._held = data[settled:]
        return self._unmarked(data[:settled])

    def flush(self) -> bytes:
        """Return the text of what is still held back."""
        held = self._held
        self._held = b""
        return self._unmarked(held) if self._unmarked else held


def _settled_length(data: bytes) -> int:
    """Return how many of some marked bytes mean the same whatever follows them.

    That is all but any marks at the end that have nothing after them but spaces and the start of a character.
    """
    unfinished = _UNFINISHED_CHARACTER.search(data, max(0, len(data) - _LONGEST_UNFINISHED))
    assert unfinished  # it can be empty
    whole = data[: unfinished.start()]
    marks_and_spaces = whole[len(whole.rstrip(ALL_MARKS + b" ")) :]
    from_first_mark = marks_and_spaces.lstrip(b" ")
    return len(whole) - len(from_first_mark) if from_first_mark else len(data)


class StreamDecoder:
    """Turns ids into text as they arrive, holding back the bytes of an unfinished character.

    Get one from `Tokenizer.stream_decoder`.

    >>> stream = tok.stream_decoder()
    >>> [stream.decode(byte) for byte in "€".encode()]
    ['', '', '€']
    """

    def __init__(self, decode_bytes: Callable[[IdsLike], bytes], errors: str, unmarker: Unmarker | None = None) -> None:
        self._decode_bytes = decode_bytes
        self._unmarker = unmarker or Unmarker()
        self._utf8 = codecs.getincrementaldecoder("utf-8")(errors)

    def decode(self, ids: SupportsIndex | IdsLike) -> str:
        """Return the text that more ids complete.

        >>> stream.decode([104, 105])
        'hi'

        Args:
            ids: One id, or a list, array or tensor of them.
        """
        is_single = not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) == 0
        several: Any = [ids] if is_single else ids
        token_bytes = self._decode_bytes(several)
        return self._utf8.decode(self._unmarker.take(token_bytes))

    def flush(self) -> str:
        """Return what is still held back, such as half a character. The decoder can then start anew.

        >>> stream.decode(0xE2), stream.flush()
        ('', '�')
        """
        return self._utf8.decode(self._unmarker.flush(), final=True)
