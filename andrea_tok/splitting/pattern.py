"""Running a split rule's regex at Unicode 16.0, in engines that have other tables.

Python's `re` gets a text in which each character is replaced by an ASCII *stand-in* of its class, and a pattern that
names only ASCII: `čáp 7` is matched as `aap 7`. Other engines get the pattern with each set of characters spelt out.

`accent_class` is the class that a rule gives accents and vowel signs.
"""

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
_ASCII = 128  # characters
_TABLE_SIZE = 256  # that `bytes.translate` wants


@cache
def _stand_ins(accent_class: int) -> bytes:
    """Return for each code point an ASCII character that a rule treats as it does that one."""
    by_class = "".join(_STAND_INS[kind] for kind in sorted(_STAND_INS)).encode()
    stand_ins = bytearray(classes(accent_class).tobytes().translate(by_class.ljust(_TABLE_SIZE)))
    for code in np.flatnonzero(capitals() & (classes(accent_class) == LETTER)).tolist():
        stand_ins[code] = ord("A")
    stand_ins[:_ASCII] = range(_ASCII)
    stand_ins[ord(LONG_S)] = ord("S")
    return bytes(stand_ins)


def as_ascii(data: bytes, accent_class: int) -> str:
    """Return a stand-in for each character of a text. A byte that is not UTF-8 is one punctuation character."""
    if data.isascii():
        return data.decode()
    return data.decode("utf-8", "surrogateescape").translate(_stand_ins(accent_class))


@cache
def over_ascii(pattern: str) -> re.Pattern[str]:
    """Compile a rule's pattern for texts of stand-ins."""

    def respell(match: re.Match[str]) -> str:
        inside = match[0].removeprefix("[").removesuffix("]")
        for name, members in _IN_ASCII.items():
            inside = inside.replace(name, members)
        return f"[{inside}]"

    return re.compile(_SET.sub(respell, pattern), re.ASCII)


def chunks_by(pattern: str, accent_class: int, data: bytes) -> list[bytes]:
    """Return the chunks of a text: what a pattern matches, one after another."""
    text = data.decode("utf-8", "surrogateescape")
    matches = over_ascii(pattern).finditer(as_ascii(data, accent_class))
    return [text[match.start() : match.end()].encode("utf-8", "surrogateescape") for match in matches]


def with_sets_spelt_out(pattern: str, accent_class: int, spell: Callable[[Flags], str]) -> str:
    """Return a pattern with each set of characters as `spell` writes it. `spell` gets a flag for every code point."""

    def respell(match: re.Match[str]) -> str:
        one_set = over_ascii(match[0])
        has_ascii = np.array([bool(one_set.match(chr(code))) for code in range(_ASCII)])
        stand_ins = np.frombuffer(_stand_ins(accent_class), np.uint8)
        return spell(has_ascii[stand_ins])

    return _SET.sub(respell, pattern)
