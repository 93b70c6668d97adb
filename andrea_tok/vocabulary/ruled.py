"""Telling a piece of a ruled line, such as ----- or =-=-=-, from other segments."""

import re
from collections.abc import Iterable

_SYMBOL = r"(?:[^\w\s]|_)"
# Four characters or more: a unit of one or two symbols, its repeats, and perhaps half of another.
_RULED = re.compile(rf"(?=\S{{4}})(?P<unit>(?P<half>{_SYMBOL}){_SYMBOL}?)(?P=unit)+(?P=half)?")


def are_ruled_lines(pieces: Iterable[bytes]) -> list[bool]:
    return [bool(_RULED.fullmatch(piece.decode("utf-8", "ignore").strip())) for piece in pieces]
