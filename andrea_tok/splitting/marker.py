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
# What follows ESCAPE for each mark. The three have consecutive bytes, so `mark - _ESCAPE` is the index.
_ESCAPE_SIGNS = np.array([ord(ESCAPED[mark].removeprefix(ESCAPE)) for mark in (ESCAPE, CAPITAL, NO_SPACE)], np.uint8)


class Marker(NamedTuple):
    """A `Marking` for kernels. A table has a row for each code point up to the last letter, and one for the rest."""

    is_folded: Flags
    is_capital: Flags
    other_case: Bytes  # the UTF-8 of each letter's partner

    @staticmethod
    def of(marking: Marking) -> "Marker":
        last_letter = max(map(ord, marking.letters), default=0)
        rows = last_letter + 2
        marker = Marker(
            is_folded=np.zeros(rows, np.bool_),
            is_capital=np.zeros(rows, np.bool_),
            other_case=np.zeros((rows, WIDEST), np.uint8),
        )
        for capital, small in marking.small_of.items():
            marker.is_folded[[ord(capital), ord(small)]] = True
            marker.is_capital[ord(capital)] = True
            marker.other_case[ord(capital)] = list(small.encode().ljust(WIDEST))
            marker.other_case[ord(small)] = list(capital.encode().ljust(WIDEST))
        return marker


def marked_chunks(chunks: Strings, marking: Marking) -> tuple[Strings, Ints]:
    """Return the marked chunks, and for each chunk of the text the bounds of those that it became."""
    most_chunks = len(chunks.data) + chunks.size
    data = np.empty(MOST_GROWTH * len(chunks.data), np.uint8)
    bounds = np.zeros(most_chunks + 1, np.int64)
    groups = np.zeros(chunks.size + 1, np.int64)
    _mark_each(Marker.of(marking), chunks, data, bounds, groups)
    bounds = bounds[: groups[-1] + 1].copy()
    return Strings(as_text(data[: bounds[-1]].copy()), bounds), groups


def marked_texts(texts: Strings, rule: SplitRule, marking: Marking) -> Strings:
    """Return each text with its marks written, as `Marking.marked` does."""
    chunks, chunks_of_texts = rule.split_each(texts)
    marked, groups = marked_chunks(chunks, marking)
    return Strings(marked.data, marked.bounds[groups[chunks_of_texts]])


def unmarked(data: bytes, marker: Marker) -> bytes:
    """Take the marks out, as `Marking.unmarked` does. This is the quicker one for much text."""
    out = np.empty(len(data), np.uint8)
    size = _unmark(marker, as_text(data), out)
    return unescaped(out[:size].tobytes())


@kernel
def _unmark(marker: Marker, data: Bytes, out: Bytes) -> int:
    """Undo CAPITAL and NO_SPACE, but not the escapes. Returns the length of the result."""
    at = 0
    to = 0
    end = len(data)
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
        at = chunks.bounds[chunk]
        end = chunks.bounds[chunk + 1]
        if at < end:
            lead_end, word_end, at = write_marked_word(marker, chunks.data, at, end, out, bounds[found])
            if word_end > lead_end:
                bounds[found + 1] = lead_end
                bounds[found + 2] = word_end
                found += 2
        while at < end:
            chunk_end, at = write_plain_chunk(chunks.data, at, end, out, bounds[found])
            found += 1
            bounds[found] = chunk_end
        groups[chunk + 1] = found


@inline
def is_plain_word(marker: Marker, data: Bytes, at: int, end: int) -> bool:
    """Return whether the chunk data[at:end] is a space and a short word with a small letter, which stays as it is."""
    if data[at] != SPACE or end - at > LONGEST_RUN:
        return False
    first, _ = _row_of(marker, data, at + 1, end)
    return bool(marker.is_folded[first] and not marker.is_capital[first])


@helper
def write_marked_word(marker: Marker, data: Bytes, at: int, end: int, out: Bytes, to: int) -> tuple[int, int, int]:
    """If the chunk data[at:end] needs marks, write two marked chunks at out[to:]: the one with the marks, and the word.

    So `. The` gives `.⇧` and ` the`. Returns where each ends, and how far the text has been read. Only a very long word
    has letters left after that. If the chunk needs no mark, nothing is read, and both end at `to`.
    """
    word = word_start(data, at, end)
    first, width = _row_of(marker, data, word, end)
    has_space = word > at and data[word - 1] == SPACE
    has_capital = False
    if marker.is_capital[first]:
        second, _ = _row_of(marker, data, word + width, end)
        has_capital = not marker.is_capital[second]  # a word such as BBC keeps its capitals
    if not marker.is_folded[first] or (has_space and not has_capital):
        return to, to, at

    lead_stop = word - 1 if has_space else word
    to = _write_escaped(data, at, lead_stop, out, to)
    if not has_space:
        out[to] = _NO_SPACE
        to += 1
    if has_capital:
        out[to] = _CAPITAL
        to += 1

    accent_class = number(LETTER)
    stop, _ = run_of(data, word, end, number(LETTER), number(LONGEST_RUN), accent_class)
    out[to] = SPACE
    word_end = _write_escaped(data, word, stop, out, to + 1)
    if has_capital:
        for i in range(width):
            out[to + 1 + i] = marker.other_case[first, i]
    return to, word_end, stop


@helper
def write_plain_chunk(data: Bytes, at: int, end: int, out: Bytes, to: int) -> tuple[int, int]:
    """Write one chunk that needs no mark. Returns where it ends in `out`, and in the text."""
    scanner = AndreaScanner(number(LONGEST_COUNTED), number(MOST_DIGITS))  # digits are in their groups already
    stop = scanner.chunk_end(data, at, end)
    return _write_escaped(data, at, stop, out, to), stop


@inline
def _row_of(marker: Marker, data: Bytes, at: int, end: int) -> tuple[int, int]:
    """Return the row of the character at `at` in the marker's tables, and its width."""
    last_row = len(marker.is_folded) - 1
    if at >= end:
        return last_row, 0
    code, width = character(data, at, end)
    return min(code, last_row), width


@inline
def _write_escaped(data: Bytes, at: int, end: int, out: Bytes, to: int) -> int:
    """Copy data[at:end] to out[to:], with each byte that is a mark escaped. Returns where it ends."""
    for i in range(at, end):
        if _ESCAPE <= data[i] <= _NO_SPACE:
            out[to] = _ESCAPE
            out[to + 1] = _ESCAPE_SIGNS[data[i] - _ESCAPE]
            to += 2
        else:
            out[to] = data[i]
            to += 1
    return to
