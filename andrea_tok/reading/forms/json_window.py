"""Parsing a JSON text of any length, one value at a time."""

import codecs
import itertools
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, cast

from ...errors import Error
from ..records import Records
from ..streams import too_long
from .feed import PIECE, Feed, Taken
from .json_lines import kernel_keys, take_items

DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[ \t\r\n]*")
_LONGEST_LITERAL = 16  # characters. An error this near the end of what was read may be only a token that is cut off
_SEARCHED_FOR_NUL = 100  # characters


def is_cut_off(error: json.JSONDecodeError) -> bool:
    """Return whether more of the text might mend an error."""
    return error.msg.startswith("Unterminated") or error.pos + _LONGEST_LITERAL > len(error.doc)


def encoding_advice(text: str) -> str:
    """Return what to add to an error about this text, if it looks like UTF-16."""
    return "; if the file is UTF-16, set --encoding utf-16" if "\0" in text[:_SEARCHED_FOR_NUL] else ""


class Window:
    """The part of a JSON text that is being parsed."""

    def __init__(self, source: Iterator[bytes], records: Records) -> None:
        self._feed = Feed(source, records)
        self._records = records
        self._utf8 = codecs.getincrementaldecoder("utf-8")()
        self._text = ""
        self._at = 0  # where the parser stands in the text
        self._counted = 0  # how far into the text the lines have been counted
        self._line = 1  # the line at that place
        self.errors = "surrogatepass"  # how the surrogates in the values turn back into bytes

    def items(self) -> Iterator[Any]:
        """Yield the items of each array at the top, and each other value there. Many plain ones come as one `Taken`."""
        while start := self._peek():
            if start == "[":
                yield from self._array_items()
            else:
                yield self._value()

    def line(self) -> int:
        """Return the number of the line that the parser has reached."""
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _array_items(self) -> Iterator[Any]:
        self._at += 1  # past the [
        while self._peek() != "]":
            yield self._value()
            following = self._peek()
            if following == ",":
                self._at += 1
                if self._feed.is_kernels_turn:
                    yield from self._plain_items()
            elif following != "]":
                raise self._invalid("a comma is missing" if following else "it is cut off")
        self._at += 1  # past the ]

    def _plain_items(self) -> Iterator[Taken]:
        """Hand what is left to the kernel, and yield the items that it takes."""
        partial_character, _ = self._utf8.getstate()
        self._utf8.reset()
        unread = self._take_unparsed().encode("utf-8", "surrogateescape") + partial_character
        take = partial(take_items, keys=kernel_keys(self._records))
        for taken in self._feed.plain_records(unread, take):
            self._line += taken.lines
            yield taken

    def _take_unparsed(self) -> str:
        """Empty the window, and return the part of it that has not been parsed."""
        self._line = self.line()
        unparsed = self._text[self._at :]
        self._text = ""
        self._at = 0
        self._counted = 0
        return unparsed

    def _read_more(self) -> bool:
        """Double the unparsed text, so that a long record is parsed only a few times. Return False at the end."""
        unparsed = self._take_unparsed()
        if len(unparsed) > self._records.longest:
            raise too_long(self._records.file, self._records.longest)
        pieces = itertools.islice(self._feed, 1 + len(unparsed) // PIECE)
        more = [self._decoded(piece) for piece in pieces]
        self._text = "".join([unparsed, *more])
        return bool(more)

    def _decoded(self, piece: bytes) -> str:
        try:
            return self._utf8.decode(piece)
        except UnicodeDecodeError:  # from now on, stray bytes are kept as they are
            self.errors = "surrogateescape"
            self._utf8.errors = self.errors
            return self._utf8.decode(piece)

    def _peek(self) -> str:
        """Move on to the next character that is not a space, and return it. At the end, return an empty string."""
        while True:
            self._at = cast(re.Match[str], _SPACE.match(self._text, self._at)).end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        """Parse the next value, reading as much more as it needs."""
        while True:
            try:
                value, self._at = DECODER.raw_decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                ahead = error.pos - self._at  # since reading more moves the window
                if not is_cut_off(error) or not self._read_more():
                    self._at += ahead
                    raise self._invalid(error.msg.removesuffix(" at")) from error
            except (ValueError, RecursionError) as error:
                raise self._invalid(str(error)) from error

    def _invalid(self, problem: str) -> Error:
        advice = encoding_advice(self._text)
        return Error(f"{self._records.file.name}, line {self.line()}: it is not valid JSON ({problem}){advice}")
