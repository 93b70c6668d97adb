"""The split rule rewritten over GPT-2's byte alphabet, with its classes spelt out at Unicode 16.0."""

import math
from collections.abc import Iterable

import numpy as np

from ..native.arrays import Flags
from ..splitting.marking import ALL_MARKS
from ..splitting.pattern import LONG_S, with_sets_spelt_out
from ..splitting.rules import SplitRule
from ..text.byte_alphabet import LETTERS, to_alphabet

# For UTF-8 with 0, 1, 2 and 3 continuation bytes: the fixed bits of the lead byte, and the range of code points.
_UTF8_FORMS = (
    (0x00, 0, 0x80),
    (0xC0, 0x80, 0x800),
    (0xE0, 0x800, 0x10000),
    (0xF0, 0x10000, 0x110000),
)
_FIRST_CONTINUATION = 0x80
_CONTINUATIONS = 64  # the values that a continuation byte can have


def byte_rule(rule: SplitRule) -> str:
    """Give a pattern that splits text in the byte alphabet just where the rule splits the text itself."""
    pattern = rule.token_pattern.replace(r"(?!\S)", r"(?=\s|$)")  # it means the same, and \s is a far shorter set
    pattern = with_sets_spelt_out(pattern, rule.accent_class, _utf8_pattern)
    for mark in ALL_MARKS:  # these stand outside any set
        pattern = pattern.replace(chr(mark), LETTERS[mark])
    long_s = to_alphabet(LONG_S.encode())  # it matches s when case is ignored, but its bytes do not
    return pattern.replace("(?i:'s|", f"'{long_s}|(?i:'s|")


def _utf8_pattern(members: Flags) -> str:
    """Make a pattern for the UTF-8 of any code point that is flagged in `members`."""
    branches = []
    for continuations, (lead_bits, first, stop) in enumerate(_UTF8_FORMS):
        points_per_lead = _CONTINUATIONS**continuations
        leads = math.ceil(stop / points_per_lead)
        of_this_form = np.zeros(leads * points_per_lead, np.bool_)
        of_this_form[first:stop] = members[first:stop]
        branches += _branches(of_this_form, lead_bits, continuations)
    return _either(branches)


def _branches(members: Flags, first_byte: int, continuations: int) -> list[str]:
    """List the patterns for a byte, counted from `first_byte`, and the continuation bytes after it.

    Bytes that can be followed by the same things share a pattern.
    """
    bytes_by_subtree: dict[bytes, list[int]] = {}
    subtrees = members.reshape(-1, _CONTINUATIONS**continuations)
    for value, subtree in enumerate(subtrees, first_byte):
        if subtree.any():
            bytes_by_subtree.setdefault(subtree.tobytes(), []).append(value)

    branches = []
    for key, values in bytes_by_subtree.items():
        branch = _character_set(values)
        if continuations:
            endings = _branches(np.frombuffer(key, np.bool_), _FIRST_CONTINUATION, continuations - 1)
            branch += endings[0] if len(endings) == 1 else _either(endings)
        branches.append(branch)
    return branches


def _either(patterns: list[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


def _character_set(values: Iterable[int]) -> str:
    """Make a pattern for any one of some bytes, as letters of the byte alphabet: 97, 98, 99 and 120 give [a-cx]."""
    codes = sorted(ord(LETTERS[value]) for value in values)
    if len(codes) == 1:
        return _escaped(codes[0])
    runs: list[list[int]] = []
    for code in codes:
        if runs and code == runs[-1][-1] + 1:
            runs[-1].append(code)
        else:
            runs.append([code])
    return f"[{''.join(map(_range, runs))}]"


def _range(run: list[int]) -> str:
    return _escaped(run[0]) if len(run) == 1 else f"{_escaped(run[0])}-{_escaped(run[-1])}"


def _escaped(code: int) -> str:
    letter = chr(code)
    return f"\\x{code:02x}" if letter.isascii() and not letter.isalnum() else letter
