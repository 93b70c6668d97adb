"""The script of each word, roughly. Each script of a corpus gets its own thresholds.

In a mix of English and Chinese, most distinct words are Chinese. One threshold for both would suit neither.
"""

import numpy as np

from ..native.arrays import Bytes, Ints
from .words import Words

# The first code point of each range, and the script that it is counted with.
_RANGES = {
    0x0000: "Latin",
    0x0370: "Greek",
    0x0400: "Cyrillic",
    0x0530: "Armenian",
    0x0590: "Hebrew",
    0x0600: "Arabic",
    0x0900: "Devanagari",
    0x0980: "Bengali",
    0x0A00: "Gurmukhi",
    0x0A80: "Gujarati",
    0x0B00: "Oriya",
    0x0B80: "Tamil",
    0x0C00: "Telugu",
    0x0C80: "Kannada",
    0x0D00: "Malayalam",
    0x0D80: "Sinhala",
    0x0E00: "Thai",
    0x0E80: "Lao",
    0x0F00: "Tibetan",
    0x1000: "Myanmar",
    0x10A0: "Georgian",
    0x1100: "Hangul",
    0x1200: "Ethiopic",
    0x13A0: "others",
    0x1E00: "Latin",
    0x1F00: "Greek",
    0x2000: "others",
    0x3000: "Han and kana",
    0xA000: "others",
    0xAC00: "Hangul",
    0xD800: "others",
}
_NAMES = list(dict.fromkeys(_RANGES.values()))
_RANGE_STARTS = np.array(list(_RANGES))
_SCRIPT_OF_RANGE = np.array([_NAMES.index(name) for name in _RANGES.values()], np.uint8)
SCRIPTS = len(_NAMES)


def scripts_of(words: Words, rows: Ints | None = None) -> Bytes:
    """Return a number below SCRIPTS for each word, or for some, by its first letter. None of them may be empty."""
    starts = words.bounds[:-1] if rows is None else words.bounds[rows]
    ranges = np.searchsorted(_RANGE_STARTS, words.letters[starts], "right") - 1
    return _SCRIPT_OF_RANGE[ranges]
