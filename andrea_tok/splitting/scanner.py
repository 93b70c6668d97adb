"""What a rule's scanner offers to kernels, and the kernels that work with any scanner."""

from typing import Protocol

import numpy as np

from ..native.arrays import Bytes, Flags, Ints
from ..native.jit import kernel
from ..native.keys import SCAN_ROOM
from ..native.strings import Strings


class Scanner(Protocol):
    """A NamedTuple whose methods only kernels call. The text ends at `end`."""

    @property
    def longest_chunk(self) -> int: ...

    def chunk_end(self, data: Bytes, at: int, end: int) -> int:
        """Return the end of the chunk that starts at `at`."""

    def scan(self, data: Bytes, at: int, end: int, bounds: Ints) -> int:
        """Split text from `at` on, until it ends or SCAN_ROOM bounds are nearly used. Returns the number of chunks.

        Chunk i is data[bounds[i] : bounds[i + 1]].
        """

    def is_safe(self, data: Bytes, at: int) -> bool:
        """Return whether a chunk starts at `at`, whatever came earlier."""

    def cut_after(self, data: Bytes, known: int, target: int, end: int) -> int:
        """Return the first place at or after `target` where the two sides, split apart, give the text's chunks.

        A chunk starts at `known`. The answer is less than two chunks past the target.
        """

    def is_settled(self, data: Bytes, at: int) -> bool:
        """Return whether a cut stands whatever follows `data`. Under a cap, the caller keeps clear of the end."""


@kernel
def find_cut(scanner: Scanner, data: Bytes, known: int, target: int) -> int:
    """Do `SplitRule.find_cut`."""
    if known >= 0:
        return scanner.cut_after(data, known, target, len(data))
    safe = target
    while safe > 0 and not scanner.is_safe(data, safe):
        safe -= 1
    cut = scanner.cut_after(data, safe, target, len(data))
    return cut if safe > 0 and scanner.is_settled(data, cut) else -1


@kernel
def _find_single_chunks(scanner: Scanner, strings: Strings, out: Flags) -> None:
    for i in range(len(out)):
        end = strings.bounds[i + 1]
        out[i] = scanner.chunk_end(strings.data, strings.bounds[i], end) == end


def are_single_chunks(scanner: Scanner, strings: Strings) -> Flags:
    """Do `SplitRule.are_single_chunks`."""
    out = np.empty(strings.size, np.bool_)
    _find_single_chunks(scanner, strings, out)
    return out


@kernel
def _split_each(scanner: Scanner, texts: Strings, bounds: Ints, groups: Ints) -> None:
    found = 0
    for text in range(len(groups) - 1):
        end = texts.bounds[text + 1]
        while bounds[found] < end:
            found += scanner.scan(texts.data, bounds[found], end, bounds[found:])
        groups[text + 1] = found


def split_each(scanner: Scanner, texts: Strings) -> tuple[Strings, Ints]:
    """Do `SplitRule.split_each`."""
    bounds = np.zeros(len(texts.data) + SCAN_ROOM, np.int64)
    groups = np.zeros(texts.size + 1, np.int64)
    _split_each(scanner, texts, bounds, groups)
    return Strings(texts.data, bounds[: groups[-1] + 1]), groups
