"""Taking the text out of many rows of CSV or TSV, in a kernel. It stops at a row that needs any judgement."""

from typing import NamedTuple

import numpy as np

from ...native.arrays import Bytes, Ints, as_text
from ...native.characters import character, class_of
from ...native.intrinsics import bytes_between, count_bits, lowest_bit
from ...native.jit import helper, inline, kernel, number, unsigned
from ...native.strings import copy_bytes
from ...text.unicode import BLANK
from ..fragments import Documents
from .feed import Taken

UNFAMILIAR = -1  # in place of a column's key
_TEXT_KEY = 0
_QUOTE = ord('"')
_LF = ord("\n")
_CR = ord("\r")
_SPACE = ord(" ")
_OPEN_LIST = ord("[")
_UNSURE = -1  # in place of a position: the row is left to Python
_WINDOW = 64  # bytes that are searched and copied at once, so the output needs that much spare room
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
    """Take the plain rows at the start of a block."""
    text = Documents(len(block) + _WINDOW)
    ends, key_masks = np.empty((2, len(block) // _SHORTEST_ROW), np.int64)
    rows, size, lines = _take_rows(as_text(block), table, np.frombuffer(text, np.uint8), ends, key_masks)
    return Taken(text.ending_at(ends[:rows].copy()), key_masks[:rows], size, lines)


@kernel
def _take_rows(data: Bytes, table: Table, out: Bytes, ends: Ints, key_masks: Ints) -> tuple[int, int, int]:
    """Fill in `ends` and `key_masks`, up to the first row that is not plain. Return the rows, bytes and lines taken."""
    rows = 0
    lines = 0
    at = number(0)
    to = number(0)
    while True:
        after, stop, key_mask = _row(data, at, table, out, to)
        if after == _UNSURE or not _is_plain_text(out[to:stop], table.title):
            return rows, at, lines
        own_lines = _count_lines(data, at, after)
        if own_lines >= table.suspect_lines and _may_hide_rows(data, at, after, table):
            return rows, at, lines
        ends[rows] = stop
        key_masks[rows] = key_mask
        rows += 1
        lines += own_lines
        at = after
        to = stop


@inline
def _row(data: Bytes, at: int, table: Table, out: Bytes, to: int) -> tuple[int, int, int]:
    """Write the text of the row at `at` to out[to:]. Return where the row and the text end, and its key mask.

    The other cells are written after the text, and then written over.
    """
    key_mask = 0
    for column in range(len(table.keys)):
        at, stop = _cell(data, at, table, out, to)
        is_last = column == len(table.keys) - 1
        if at == _UNSURE:
            return _UNSURE, to, key_mask
        ends_rightly = _is_break(data, at) if is_last else data[at] == table.delimiter
        if not ends_rightly:
            return _UNSURE, to, key_mask
        at += 1
        key = table.keys[column]
        if stop > to:
            if key == UNFAMILIAR:
                return _UNSURE, to, key_mask
            key_mask |= 1 << key
        if key == _TEXT_KEY:
            to = stop
    is_crlf = data[at - 1] == _CR and data[at] == _LF
    return at + number(is_crlf), to, key_mask


@inline
def _cell(data: Bytes, at: int, table: Table, out: Bytes, to: int) -> tuple[int, int]:
    """Write the cell at `at` to out[to:], unquoted. Return where it and its copy end."""
    while table.skips_spaces and at < len(data) and data[at] == _SPACE:
        at += 1
    is_quoted = table.has_quotes and at < len(data) and data[at] == _QUOTE
    if is_quoted:
        at += 1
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
        if not is_quoted:
            return at, to
        if data[at + 1] != _QUOTE:
            return at + 1, to
        at += 2  # a doubled quotation mark, of which one has been copied
        to += 1
    return _UNSURE, to


@inline
def _is_break(data: Bytes, at: int) -> bool:
    return bool(data[unsigned(at)] == _LF or data[unsigned(at)] == _CR)


@helper
def _first_visible(data: Bytes, at: int, end: int) -> int:
    """Return the place of the first character that is surely no white space, or else `end`."""
    while at < end:
        code, width = character(data, at, end)
        if code > _SPACE and class_of(code) < BLANK:
            break
        at += width
    return at


@inline
def _is_plain_text(text: Bytes, title: Bytes) -> bool:
    """Return False for a text that is blank, may be a list of messages as JSON, or is the title of its column."""
    first = _first_visible(text, number(0), len(text))
    if first == len(text) or text[first] == _OPEN_LIST:
        return False
    same = 0
    while len(text) == len(title) and same < len(text) and text[same] == title[same]:
        same += 1
    return same < len(text)


@inline
def _count_lines(data: Bytes, at: int, end: int) -> int:
    """Return how many lines end in data[at:end]. CRLF ends one, and so does CR or LF alone."""
    lines = 0
    while at + _WINDOW < len(data) and at < end:
        breaks = bytes_between(data, at, _CR, _CR) & ~bytes_between(data, at + 1, _LF, _LF)
        breaks |= bytes_between(data, at, _LF, _LF)
        if end - at < _WINDOW:
            breaks &= (1 << (end - at)) - 1  # only those before the end
        lines += count_bits(breaks)
        at += _WINDOW
    for place in range(at, end):
        lines += data[place] == _LF or (data[place] == _CR and data[place + 1] != _LF)
    return lines


@inline
def _may_hide_rows(data: Bytes, at: int, end: int, table: Table) -> bool:
    """Return False if one of the row's lines has text, and the wrong number of cells for a row."""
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
