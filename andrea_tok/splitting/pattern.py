"""A split rule's regex with its sets of characters spelt out at Unicode 16.0, for engines that have other tables."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from ..native.arrays import Flags
from ..text.unicode import BLANK, LETTER, NEWLINE, NUMBER, OTHER, capitals, classes

LONG_S = "\u017f"  # matches s where case is ignored
CAPITALS = r"\p{Capital}"  # our own name for the letters that fold to another. No exported pattern has it
_SET = re.compile(r"\[[^\]]*\]|\\p\{\w+\}|\\[sS]| ")  # a part of a pattern that matches one character
_IN_ASCII = {r"\p{L}": "A-Za-z", r"\p{M}": "A-Za-z", r"\p{N}": "0-9", CAPITALS: "A-Z"}
_STAND_INS = {OTHER: ".", LETTER: "a", NUMBER: "0", BLANK: "\t", NEWLINE: "\n"}


@cache
def _stand_ins(marks: int) -> bytes:
    """For each code point, an ASCII character that a rule treats as it does that one."""
    by_class = "".join(_STAND_INS[kind] for kind in sorted(_STAND_INS)).encode().ljust(256)
    stand_ins = bytearray(bytes(range(128)) + classes(marks)[128:].tobytes().translate(by_class))
    for code in np.flatnonzero(capitals() & (classes(marks) == LETTER)).tolist():
        if code >= 128:
            stand_ins[code] = ord("A")
    stand_ins[ord(LONG_S)] = ord("S")
    return bytes(stand_ins)


def as_ascii(data: bytes, marks: int) -> str:
    """A stand-in for each character. A byte that is not UTF-8 is one punctuation character."""
    return data.decode() if data.isascii() else data.decode("utf-8", "surrogateescape").translate(_stand_ins(marks))


@cache
def over_ascii(pattern: str) -> re.Pattern[str]:
    """The pattern for what `as_ascii` gives."""

    def respell(match: re.Match[str]) -> str:
        inside = match[0].removeprefix("[").removesuffix("]")
        for name, members in _IN_ASCII.items():
            inside = inside.replace(name, members)
        return f"[{inside}]"

    return re.compile(_SET.sub(respell, pattern), re.ASCII)


def chunks_by(pattern: str, marks: int, data: bytes) -> list[bytes]:
    """What a pattern matches, one after another."""
    text = data.decode("utf-8", "surrogateescape")
    matches = over_ascii(pattern).finditer(as_ascii(data, marks))
    return [text[match.start() : match.end()].encode("utf-8", "surrogateescape") for match in matches]


def respelt(pattern: str, marks: int, spell: Callable[[Flags], str]) -> str:
    """The pattern with each set as `spell` writes it, given a flag for every code point."""

    def respell(match: re.Match[str]) -> str:
        in_ascii = np.array([bool(over_ascii(match[0]).match(chr(code))) for code in range(128)])
        return spell(in_ascii[np.frombuffer(_stand_ins(marks), np.uint8)])

    return _SET.sub(respell, pattern)
