"""Writing marks, and taking them out, in kernels. Each chunk of the text becomes one or more marked chunks."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Flags, Ints, as_text
from ..native.characters import character
from ..native.jit import helper, inline, kernel, number, unsigned
from ..native.strings import Strings
from ..text.unicode import LETTER
from .andrea import LONGEST_RUN, AndreaScanner
from .marked import word_start
from .marking import CAPITAL, ESCAPE, ESCAPED, NO_SPACE, Marking, unescaped
from .parts import SPACE, WIDEST, run_of
from .rules import LONGEST_COUNTED, MOST_DIGITS, SplitRule

MOST_GROWTH = 4  # bytes of marked text for one of the text: `A` becomes `⌫⇧ a`
MARKED_ROOM = LONGEST_COUNTED  # for one marked chunk
_ESCAPE, _CAPITAL, _NO_SPACE = map(ord, (ESCAPE, CAPITAL, NO_SPACE))
_SIGNS = np.array([ord(ESCAPED[chr(mark)][1]) for mark in range(_ESCAPE, _NO_SPACE + 1)], np.uint8)


class Marker(NamedTuple):
    """A `Marking` for kernels. A table has a row for each code point up to the last letter, and one for the rest."""

    is_folded: Flags
    is_capital: Flags
    other_case: Bytes  # the UTF-8 of each letter's partner

    @staticmethod
    def of(marking: Marking) -> "Marker":
        rows = max(map(ord, marking.letters), default=0) + 2
        marker = Marker(np.zeros(rows, np.bool_), np.zeros(rows, np.bool_), np.zeros((rows, WIDEST), np.uint8))
        for capital, small in marking.small_of.items():
            marker.is_folded[[ord(capital), ord(small)]] = True
            marker.is_capital[ord(capital)] = True
            marker.other_case[ord(capital)] = list(small.encode().ljust(WIDEST))
            marker.other_case[ord(small)] = list(capital.encode().ljust(WIDEST))
        return marker


def marked_chunks(chunks: Strings, marking: Marking) -> tuple[Strings, Ints]:
    """The marked chunks, and for each chunk of the text the bounds of those that it became."""
    room = len(chunks.data) + chunks.size
    data = np.empty(MOST_GROWTH * len(chunks.data), np.uint8)
    bounds = np.zeros(room + 1, np.int64)
    groups = np.zeros(chunks.size + 1, np.int64)
    _mark_each(Marker.of(marking), chunks, data, bounds, groups)
    bounds = bounds[: groups[-1] + 1].copy()
    return Strings(as_text(data[: bounds[-1]].copy()), bounds), groups


def marked_texts(texts: Strings, rule: SplitRule, marking: Marking) -> Strings:
    """`Marking.marked` for each text."""
    chunks, chunks_of_texts = rule.split_each(texts)
    marked, groups = marked_chunks(chunks, marking)
    return Strings(marked.data, marked.bounds[groups[chunks_of_texts]])


def unmarked(data: bytes, marker: Marker) -> bytes:
    """`Marking.unmarked`, for much text."""
    out = np.empty(len(data), np.uint8)
    size = _unmark(marker, as_text(data), out)
    return unescaped(out[:size].tobytes())


@kernel
def _unmark(marker: Marker, data: Bytes, out: Bytes) -> int:
    at, to, end = 0, 0, len(data)
    while at < end:
        byte = data[unsigned(at)]
        at += 1
        if byte != _CAPITAL and byte != _NO_SPACE:
            out[unsigned(to)] = byte
            to += 1
            continue
        while at < end and data[at] == _CAPITAL:
            at += 1
        if at == end or data[at] != SPACE:
            continue  # these marks stand before no word
        has_capital = data[at - 1] == _CAPITAL
        at += 1
        if byte != _NO_SPACE:
            out[to] = SPACE
            to += 1
        first, width = _row_of(marker, data, at, end)
        if has_capital and marker.is_folded[first] and not marker.is_capital[first]:
            for i in range(width):
                out[to + i] = marker.other_case[first, i]
            at += width
            to += width
    return to


@kernel
def _mark_each(marker: Marker, chunks: Strings, out: Bytes, bounds: Ints, groups: Ints) -> None:
    found = 0
    for chunk in range(len(groups) - 1):
        at, end = chunks.bounds[chunk], chunks.bounds[chunk + 1]
        if at < end:
            lead_end, word_end, at = write_marked_word(marker, chunks.data, at, end, out, bounds[found])
            if word_end > lead_end:
                bounds[found + 1] = lead_end
                bounds[found + 2] = word_end
                found += 2
        while at < end:
            bounds[found + 1], at = write_plain_chunk(chunks.data, at, end, out, bounds[found])
            found += 1
        groups[chunk + 1] = found


@inline
def is_plain_word(marker: Marker, data: Bytes, at: int, end: int) -> bool:
    """Whether the chunk data[at:end] is a space and a short word with a small letter, which stays as it is."""
    if data[at] != SPACE or end - at > LONGEST_RUN:
        return False
    first, _ = _row_of(marker, data, at + 1, end)
    return bool(marker.is_folded[first] and not marker.is_capital[first])


@helper
def write_marked_word(marker: Marker, data: Bytes, at: int, end: int, out: Bytes, to: int) -> tuple[int, int, int]:
    """If the chunk data[at:end] needs marks, write two marked chunks at out[to:]: the one with the marks, and the word.

    Returns where each ends, and how far the text has been read. Only a very long word has letters left after that.
    """
    word = word_start(data, at, end)
    first, width = _row_of(marker, data, word, end)
    has_space = word > at and data[word - 1] == SPACE
    has_capital = marker.is_capital[first] and not marker.is_capital[_row_of(marker, data, word + width, end)[0]]
    if not marker.is_folded[first] or (has_space and not has_capital):
        return to, to, at

    to = _write_escaped(data, at, word - 1 if has_space else word, out, to)
    if not has_space:
        out[to] = _NO_SPACE
        to += 1
    if has_capital:
        out[to] = _CAPITAL
        to += 1

    stop, _ = run_of(data, word, end, number(LETTER), number(LONGEST_RUN), number(LETTER))
    out[to] = SPACE
    word_end = _write_escaped(data, word, stop, out, to + 1)
    if has_capital:
        for i in range(width):
            out[to + 1 + i] = marker.other_case[first, i]
    return to, word_end, stop


@helper
def write_plain_chunk(data: Bytes, at: int, end: int, out: Bytes, to: int) -> tuple[int, int]:
    """Write one chunk that needs no mark. Returns where it ends in `out`, and in the text."""
    stop = AndreaScanner(number(LONGEST_COUNTED), number(MOST_DIGITS)).chunk_end(data, at, end)
    return _write_escaped(data, at, stop, out, to), stop


@inline
def _row_of(marker: Marker, data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The row of the character at `at` in the marker's tables, and its width."""
    last_row = len(marker.is_folded) - 1
    if at >= end:
        return last_row, 0
    code, width = character(data, at, end)
    return min(code, last_row), width


@inline
def _write_escaped(data: Bytes, at: int, end: int, out: Bytes, to: int) -> int:
    for i in range(at, end):
        if _ESCAPE <= data[i] <= _NO_SPACE:
            out[to] = _ESCAPE
            out[to + 1] = _SIGNS[data[i] - _ESCAPE]
            to += 2
        else:
            out[to] = data[i]
            to += 1
    return to
