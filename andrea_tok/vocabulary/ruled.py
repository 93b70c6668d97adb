"""Telling a piece of a ruled line, such as ----- or =-=-=-, from other segments."""

import re
from collections.abc import Iterable

_RULED = re.compile(r"(?=\S{4})(([^\w\s]|_)(?:[^\w\s]|_)?)\1+\2?")


def are_ruled(pieces: Iterable[bytes]) -> list[bool]:
    return [bool(_RULED.fullmatch(piece.decode("utf-8", "ignore").strip())) for piece in pieces]
