"""Character properties frozen at Unicode 16.0, so that nothing depends on the Python version."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import Error

OTHER, LETTER, NUMBER, BLANK, NEWLINE = range(5)  # the classes of the split rules
PAGE = 256  # code points

# Each property is stored as runs: `values[i]` holds for the next `lengths[i]` code points.
_TABLES = json.loads(Path(__file__).with_name("unicode16.json").read_bytes())


def paged_classes(accent_class: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The class table with equal pages stored once, which is small enough to compile into a kernel.

    It returns the number of the stored page for each page of code points, and the stored pages end to end.
    """
    flat = classes(accent_class).tobytes()
    pages: dict[bytes, int] = {}
    page_of = []
    for start in range(0, len(flat), PAGE):
        page = flat[start : start + PAGE]
        page_of.append(pages.setdefault(page, len(pages)))
    return np.array(page_of, np.uint8), np.frombuffer(b"".join(pages), np.uint8)


@cache
def classes(accent_class: int = LETTER) -> NDArray[np.uint8]:
    """The class of every code point. `accent_class` is the class to give to accents and vowel signs."""
    number = {"other": OTHER, "letter": LETTER, "number": NUMBER, "blank": BLANK, "newline": NEWLINE}
    table = _TABLES["class"]
    flat = np.repeat(np.array([number[name] for name in table["values"]], np.uint8), table["lengths"])
    flat[np.repeat(_TABLES["mark"]["values"], _TABLES["mark"]["lengths"])] = accent_class
    return flat


@cache
def folds() -> NDArray[np.int32]:
    """The simple case folding of every code point."""
    shifts = np.repeat(np.array(_TABLES["fold"]["values"], np.int32), _TABLES["fold"]["lengths"])
    shifts += np.arange(len(shifts), dtype=np.int32)
    return shifts


@cache
def capitals() -> NDArray[np.bool_]:
    """For every code point, whether it is a letter that folds to another."""
    is_shifted = np.repeat(np.array(_TABLES["fold"]["values"]) != 0, _TABLES["fold"]["lengths"])
    is_capital: NDArray[np.bool_] = is_shifted & (classes() == LETTER)
    return is_capital


@cache
def scripts() -> tuple[list[str], NDArray[np.uint8]]:
    """The names of the scripts, and the index among them of every code point."""
    names, numbers = np.unique(_TABLES["script"]["values"], return_inverse=True)
    return names.tolist(), np.repeat(numbers.astype(np.uint8), _TABLES["script"]["lengths"])


@cache
def _printable() -> bytes:
    return np.repeat(_TABLES["printable"]["values"], _TABLES["printable"]["lengths"]).tobytes()


def is_printable(character: str) -> bool:
    """False for control and format characters, unassigned ones, and every space but U+0020."""
    return bool(_printable()[ord(character)])


def utf8(text: str | bytes) -> bytes:
    """The bytes that stand for a text at every entry point."""
    if isinstance(text, str):
        return text.encode("utf-8", "surrogatepass")
    if isinstance(text, bytes | bytearray | memoryview):
        return bytes(text)
    raise Error(f"a text must be str or bytes, not {type(text).__name__}")


def visible(text: str | bytes) -> str:
    """Text that is safe to show: control characters and stray bytes become escapes."""
    decoded = text if isinstance(text, str) else text.decode("utf-8", "backslashreplace")
    return "".join(map(_visible_character, decoded))


def _visible_character(character: str) -> str:
    return character if is_printable(character) else character.encode("unicode_escape").decode()
