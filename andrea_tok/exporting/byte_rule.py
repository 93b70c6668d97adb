"""The split rule rewritten over GPT-2's byte alphabet, with its classes spelt out at Unicode 16.0."""

import itertools
from collections.abc import Iterable

import numpy as np

from ..native.arrays import Flags
from ..splitting.marking import ALL_MARKS
from ..splitting.pattern import LONG_S, respelt
from ..splitting.rules import SplitRule
from ..text.byte_alphabet import LETTERS, to_alphabet

# For each width of UTF-8: the bits of a lead byte, and the code points that take that width.
_WIDTHS = ((0x00, 0, 0x80), (0xC0, 0x80, 0x800), (0xE0, 0x800, 0x10000), (0xF0, 0x10000, 0x110000))


def byte_rule(rule: SplitRule) -> str:
    pattern = rule.token_pattern.replace(r"(?!\S)", r"(?=\s|$)")  # the same, in a far shorter set
    pattern = respelt(pattern, rule.marks, _sequences)
    for mark in ALL_MARKS:  # these stand outside any set
        pattern = pattern.replace(chr(mark), LETTERS[mark])
    return pattern.replace("(?i:'s|", f"'{to_alphabet(LONG_S.encode())}|(?i:'s|")


def _sequences(members: Flags) -> str:
    """A pattern for the UTF-8 of any one of some code points."""
    branches = []
    for tails, (lead, first, stop) in enumerate(_WIDTHS):
        of_width = np.zeros(-(-stop // 64**tails) * 64**tails, np.bool_)
        of_width[first:stop] = members[first:stop]
        branches += _branches(of_width, lead, tails)
    return f"(?:{'|'.join(branches)})"


def _branches(members: Flags, base: int, tails: int) -> list[str]:
    """The alternatives for one byte, counted from `base`, and `tails` more. Bytes with equal subtrees share one."""
    by_subtree: dict[bytes, list[int]] = {}
    for value, subtree in enumerate(members.reshape(-1, 64**tails), base):
        if subtree.any():
            by_subtree.setdefault(subtree.tobytes(), []).append(value)
    branches = []
    for key, values in by_subtree.items():
        rest = _branches(np.frombuffer(key, np.bool_), 0x80, tails - 1) if tails else [""]
        branches.append(_one_of(values) + (rest[0] if len(rest) == 1 else f"(?:{'|'.join(rest)})"))
    return branches


def _one_of(values: Iterable[int]) -> str:
    codes = sorted(ord(LETTERS[value]) for value in values)
    runs = [[code for _, code in run] for _, run in itertools.groupby(enumerate(codes), lambda pair: pair[1] - pair[0])]
    inside = "".join(_escaped(run[0]) + (f"-{_escaped(run[-1])}" if len(run) > 1 else "") for run in runs)
    return inside if len(codes) == 1 else f"[{inside}]"


def _escaped(code: int) -> str:
    return f"\\x{code:02x}" if code < 0x80 and not chr(code).isalnum() else chr(code)
