"""What another tool's tokenizer does to running text, read from the offsets of its tokens."""

import numpy as np

from ..native.arrays import Flags, Ints, as_text, running_total
from ..native.strings import Strings
from ..splitting.rules import SplitRule
from .foreign import ForeignAdapter, as_str
from .tally import Usage

_SPACE = ord(" ")
_STRAY_BYTES = range(0xDC80, 0xDD00)  # the code points that `as_str` gives them
_FIRST_CODE_POINTS = (0, 0x80, 0x800, 0x10000)  # that take 1, 2, 3 and 4 bytes in UTF-8


def usage_in_texts(adapter: ForeignAdapter, texts: list[bytes], rule: SplitRule) -> Usage:
    strings = list(map(as_str, texts))
    tokens = adapter.encode_with_spans(strings)
    ids = tokens.ids
    code_points = _code_points("".join(strings))
    text_starts = running_total(np.fromiter(map(len, strings), np.int64))[:-1]
    spans = tokens.spans + np.repeat(text_starts, np.diff(tokens.bounds))[:, None]  # in `code_points`

    usage = Usage.empty(adapter)
    usage.uses += np.bincount(ids, minlength=len(usage.uses))
    decoded = adapter.spellings.take(ids.astype(np.int64)).data.tobytes()
    usage.lost += _lost_bytes(code_points, spans, ids == adapter.unknown_id, _code_points(as_str(decoded)))

    chunks = Strings.join([rule.capped.split(as_text(text)) for text in texts])
    byte_spans = running_total(_widths(code_points))[spans]
    once_each = np.ones(chunks.size, np.int64)
    usage.add_words(adapter, chunks, once_each, ids, _tokens_of_chunks(chunks, byte_spans))
    return usage


def _tokens_of_chunks(chunks: Strings, byte_spans: Ints) -> Ints:
    """For each chunk, the first token that overlaps it, and the first that starts after it."""
    starts, stops = np.maximum.accumulate(byte_spans).T
    stops = np.maximum(stops, starts + 1)  # a token with no width belongs to the chunk that follows
    first = np.searchsorted(stops, chunks.bounds[:-1], "right")
    after = np.searchsorted(starts, chunks.bounds[1:])
    return np.column_stack([first, after])


def _lost_bytes(text: Ints, spans: Ints, is_unknown: Flags, decoded: Ints) -> tuple[int, int, int]:
    """The bytes that are dropped, changed and unknown. `text` and `decoded` are code points.

    BERT's tokens for `a  b` cover neither space, but its decoder writes `a b`. So one space of each gap between tokens
    counts as kept, and the other as dropped.
    """
    widths = _widths(text)
    is_covered = _covered(spans, len(text))
    gap_numbers = np.cumsum(is_covered)
    spaces_kept = len(np.unique(gap_numbers[~is_covered & (text == _SPACE)]))
    uncovered = int(widths[~is_covered].sum()) - spaces_kept
    unknown = int(widths[_covered(spans[is_unknown], len(text))].sum())

    times_in_text = np.bincount(text, minlength=_SPACE + 1)  # for each code point
    code_points = np.arange(len(times_in_text))
    times_decoded = np.bincount(decoded, minlength=len(code_points))[: len(code_points)]
    times_decoded[_SPACE] = max(times_decoded[_SPACE], spaces_kept)
    absent = int(np.maximum(0, times_in_text - times_decoded) @ _widths(code_points))

    dropped = min(uncovered, absent)  # offsets can miss what a token does hold, such as a mark joined to its letter
    changed = max(0, absent - dropped - unknown)
    return dropped, changed, unknown


def _covered(spans: Ints, size: int) -> Flags:
    """For each character, whether it is in some span."""
    opened = np.bincount(spans[:, 0], minlength=size + 1)
    closed = np.bincount(spans[:, 1], minlength=size + 1)
    return np.cumsum(opened - closed)[:size] > 0


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


def _widths(code_points: Ints) -> Ints:
    """The bytes that each character stands for."""
    is_stray = (code_points >= _STRAY_BYTES.start) & (code_points < _STRAY_BYTES.stop)
    return np.where(is_stray, 1, np.searchsorted(_FIRST_CODE_POINTS, code_points, "right"))
