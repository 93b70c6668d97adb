"""Taking the text out of many rows of CSV or TSV, in a kernel. It stops at a row that needs any judgement."""

from typing import NamedTuple

import numpy as np

from ...native.arrays import Bytes, Ints, as_text
from ...native.characters import character, class_of
from ...native.intrinsics import bytes_between, count_bits, lowest_bit
from ...native.jit import helper, inline, kernel, number, unsigned
from ...native.strings import copy_bytes
from ...text.unicode import BLANK
from ..batches import Documents
from .feed import Taken

UNFAMILIAR = -1  # in place of a column's key
_QUOTE, _LF, _CR, _SPACE, _OPEN_LIST = b'"\n\r ['
_UNSURE = -1  # in place of a position
_WINDOW = 64
_LOOKED_PAST = 2  # bytes after a window: CRLF may follow a closing quotation mark
_SHORTEST_ROW = 2  # bytes


class Table(NamedTuple):
    """What the kernel must know of a file."""

    delimiter: int
    has_quotes: bool
    skips_spaces: bool  # at the start of a cell
    suspect_lines: int  # a quoted row of so many lines is left to Python, if each of them looks like a row
    title: Bytes  # of the text's column. A row that has it may be the header again
    keys: Ints  # for each column, its place among `Records.familiar_keys`


def take_rows(block: bytes, table: Table) -> Taken:
    text = Documents(len(block) + _WINDOW)
    ends, held = np.empty((2, len(block) // _SHORTEST_ROW), np.int64)
    rows, size, lines = _take_rows(as_text(block), table, np.frombuffer(text, np.uint8), ends, held)
    return Taken(text.ending_at(ends[:rows].copy()), held[:rows], size, lines)


@kernel
def _take_rows(data: Bytes, table: Table, out: Bytes, ends: Ints, held: Ints) -> tuple[int, int, int]:
    """Returns the rows, the bytes and the lines that were taken."""
    rows = 0
    lines = 0
    at = number(0)
    to = number(0)
    while True:
        after, stop, keys = _row(data, at, table, out, to)
        if after == _UNSURE or not _is_plain_text(out[to:stop], table.title):
            return rows, at, lines
        own_lines = _count_lines(data, at, after)
        if own_lines >= table.suspect_lines and _may_hide_rows(data, at, after, table):
            return rows, at, lines
        ends[rows] = stop
        held[rows] = keys
        rows += 1
        lines += own_lines
        at = after
        to = stop


@inline
def _row(data: Bytes, at: int, table: Table, out: Bytes, to: int) -> tuple[int, int, int]:
    """Write its text at out[to:]. Returns where the row and the text end, and a bit for each key that holds something.

    The other cells are written after the text, and then written over.
    """
    held = 0
    for column in range(len(table.keys)):
        at, stop = _cell(data, at, table, out, to)
        is_last = column == len(table.keys) - 1
        if at == _UNSURE or not (_is_break(data, at) if is_last else data[at] == table.delimiter):
            return _UNSURE, to, held
        at += 1
        key = table.keys[column]
        if stop > to:
            if key == UNFAMILIAR:
                return _UNSURE, to, held
            held |= 1 << key
        if key == 0:
            to = stop
    return at + number(data[at - 1] == _CR and data[at] == _LF), to, held


@inline
def _cell(data: Bytes, at: int, table: Table, out: Bytes, to: int) -> tuple[int, int]:
    """Write a cell at out[to:]. Returns where it and its copy end."""
    while table.skips_spaces and at < len(data) and data[at] == _SPACE:
        at += 1
    is_quoted = table.has_quotes and at < len(data) and data[at] == _QUOTE
    at += is_quoted
    while at + _WINDOW + _LOOKED_PAST <= len(data):  # so a block's last row waits for the next, or for Python
        if is_quoted:
            stops = bytes_between(data, at, _QUOTE, _QUOTE)
        else:
            stops = bytes_between(data, at, table.delimiter, table.delimiter)
            stops |= bytes_between(data, at, _LF, _LF) | bytes_between(data, at, _CR, _CR)
        plain = lowest_bit(stops)
        copy_bytes(out, to, data, at, number(_WINDOW))
        at += plain
        to += plain
        if not stops:
            continue
        if not (is_quoted and data[at + 1] == _QUOTE):
            return at + is_quoted, to
        at += 2  # a doubled quotation mark, of which one has been copied
        to += 1
    return _UNSURE, to


@inline
def _is_break(data: Bytes, at: int) -> bool:
    return bool(data[unsigned(at)] == _LF or data[unsigned(at)] == _CR)


@helper
def _first_visible(data: Bytes, at: int, end: int) -> int:
    """The place of the first character that is surely no white space, or else `end`."""
    while at < end:
        code, width = character(data, at, end)
        if code > _SPACE and class_of(code) < BLANK:
            break
        at += width
    return at


@inline
def _is_plain_text(text: Bytes, title: Bytes) -> bool:
    """Not blank, nor a list of messages as JSON, nor the title of its column."""
    first = _first_visible(text, number(0), len(text))
    if first == len(text) or text[first] == _OPEN_LIST:
        return False
    same = 0
    while len(text) == len(title) and same < len(text) and text[same] == title[same]:
        same += 1
    return same < len(text)


@inline
def _count_lines(data: Bytes, at: int, end: int) -> int:
    """CRLF ends one line, and so does CR or LF alone."""
    lines = 0
    while at + _WINDOW < len(data) and at < end:
        breaks = bytes_between(data, at, _CR, _CR) & ~bytes_between(data, at + 1, _LF, _LF)
        breaks |= bytes_between(data, at, _LF, _LF)
        lines += count_bits(breaks & ((1 << (end - at)) - 1) if end - at < _WINDOW else breaks)
        at += _WINDOW
    for place in range(at, end):
        lines += data[place] == _LF or (data[place] == _CR and data[place + 1] != _LF)
    return lines


@inline
def _may_hide_rows(data: Bytes, at: int, end: int, table: Table) -> bool:
    """False if one of the row's lines has text, and the wrong number of cells for a row."""
    while at < end:
        start = at
        cells = 1
        while not _is_break(data, at):
            cells += data[unsigned(at)] == table.delimiter
            at += 1
        if cells != len(table.keys) and _first_visible(data, start, at) < at:
            return False
        at += 1
    return True
