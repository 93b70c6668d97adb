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
    **{first: f"Indic or Thai at {first:X}" for first in range(0x0900, 0x0F00, 0x80)},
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
_FIRSTS = np.array(list(_RANGES))
_NUMBERS = np.array([_NAMES.index(name) for name in _RANGES.values()], np.uint8)
SCRIPTS = len(_NAMES)


def scripts_of(words: Words, rows: Ints | slice = slice(-1)) -> Bytes:
    """A number below SCRIPTS for each word, or for some, by its first letter. None of them may be empty."""
    first_letters = words.letters[words.bounds[rows]]
    return _NUMBERS[np.searchsorted(_FIRSTS, first_letters, "right") - 1]
