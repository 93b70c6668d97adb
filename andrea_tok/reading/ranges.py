"""Where a large file can be cut into ranges that are each read alone."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

from ..native.arrays import as_text
from ..splitting.rules import SplitRule
from ..storage.access import can_seek, open_binary
from .batches import LOOK_AHEAD, STRETCH
from .documents import form_of
from .forms.arrow import open_parquet
from .forms.json_records import is_json_lines
from .input_file import InputFile, Span
from .notes import Notes
from .streams import opened

_LOOK_BACK = 1 << 16  # bytes that are read before a mark, in search of a place to cut near it


class Cut(NamedTuple):
    """The start of a range."""

    start: int  # a byte of the file or, in Parquet, a row group
    offset: int = 0  # how far into its document that is


def find_cuts(file: InputFile, rule: SplitRule, has_markers: bool, range_size: int) -> tuple[str, list[Cut]]:
    """Return the form of a file, and cuts about `range_size` bytes apart. There are none if it must be read whole.

    A text that `has_markers`, the names of special tokens, is cut only between documents.
    """
    with opened(Span(file), Notes()) as stream:
        form = form_of(file, stream.head)
        if not stream.is_file or not can_seek(file.path):
            return form, []
        if form == "parquet":
            with open_parquet(stream, file) as table:
                step = 1 + table.num_row_groups * range_size // (file.size or 1)
                return form, [Cut(group) for group in range(step, table.num_row_groups, step)]
    if form in ("json", "jsonl") and is_json_lines(stream.head):
        separator: bytes | None = b"\n"
    elif form == "text":
        separator = file.parsing.separator
    else:
        return form, []
    if file.parsing.encoding or (has_markers and not separator):
        return form, []
    bom_size = len(codecs.BOM_UTF8) if stream.head.startswith(codecs.BOM_UTF8) else 0
    return form, list(_byte_cuts(file, separator, bom_size, rule, range_size))


def _byte_cuts(
    file: InputFile, separator: bytes | None, bom_size: int, rule: SplitRule, range_size: int
) -> Iterator[Cut]:
    """Yield a cut near each of some evenly spaced marks: after a separator or, with none, between two chunks.

    A mark with no sure place near it is passed over, which only makes one range longer.
    """
    stretches_per_range = (range_size + STRETCH - 1) // STRETCH
    step = stretches_per_range * STRETCH
    with open_binary(file.path, seeks=True) as stream:
        for mark in range(bom_size + step, (file.size or 0) - LOOK_AHEAD, step):
            probe_start = mark - _LOOK_BACK
            stream.seek(probe_start)
            if separator is None:
                probe = stream.read(_LOOK_BACK + LOOK_AHEAD)
                place = rule.find_cut(as_text(probe), known=-1, target=_LOOK_BACK)
                if place >= 0:
                    yield Cut(probe_start + place, offset=probe_start + place - bom_size)
            else:
                end = _end_of_separator(stream.read(STRETCH), separator)
                if end is not None:
                    yield Cut(probe_start + end)


def _end_of_separator(probe: bytes, separator: bytes) -> int | None:
    """Return the end of the first separator that surely counts, whatever came before the probe.

    In `a---b`, the separator `--` is found at two places, and only the first counts. So one that is overlapped by
    an earlier one is passed over.
    """
    size = len(separator)
    at = probe.find(separator, size)
    while at >= 0 and separator in probe[at - size + 1 : at + size - 1]:
        at = probe.find(separator, at + 1)
    return at + size if at >= 0 else None
