"""What another tool's tokenizer does to running text, read from the offsets of its tokens."""

import numpy as np

from ..native.arrays import Flags, Ints, as_text, running_total
from ..native.strings import Strings
from ..splitting.rules import SplitRule
from .hugging_face import HuggingFaceAdapter, as_str
from .tally import Usage

_SPACE, _STRAY_BYTES = 0x20, range(0xDC80, 0xDD00)


def usage_in_texts(adapter: HuggingFaceAdapter, texts: list[bytes], rule: SplitRule) -> Usage:
    strings = list(map(as_str, texts))
    ids, bounds, spans = adapter.encode_with_spans(strings)
    codes, firsts = _codes("".join(strings)), running_total(np.fromiter(map(len, strings), np.int64))
    spans += np.repeat(firsts[:-1], np.diff(bounds))[:, None]

    usage = Usage.empty(adapter)
    usage.uses += np.bincount(ids, minlength=len(usage.uses))
    given_back = _codes(as_str(adapter.spellings.take(ids.astype(np.int64)).data.tobytes()))
    usage.lost += _losses(codes, spans, ids == adapter.unknown_id, given_back)

    chunks = Strings.join([rule.capped.split(as_text(text)) for text in texts])
    starts, stops = np.maximum.accumulate(running_total(_widths(codes))[spans]).T
    own = (
        np.searchsorted(np.maximum(stops, starts + 1), chunks.bounds[:-1], "right"),
        np.searchsorted(starts, chunks.bounds[1:]),
    )
    usage.add_words(adapter, chunks, np.ones(chunks.size, np.int64), ids, np.column_stack(own))
    return usage


def _losses(codes: Ints, spans: Ints, is_unknown: Flags, given_back: Ints) -> tuple[int, int, int]:
    """The bytes that no token covers; those that tokens cover and do not give back; and those called unknown.

    A gap between tokens is taken to give back one space, as in BERT.
    """
    widths = _widths(codes)
    is_covered = _covered(spans, len(codes))
    gaps = len(np.unique(np.cumsum(is_covered)[~is_covered & (codes == _SPACE)]))
    dropped = int(widths[~is_covered].sum()) - gaps
    unknown = int(widths[_covered(spans[is_unknown], len(codes))].sum())
    had = np.bincount(codes, minlength=_SPACE + 1)
    back = np.bincount(given_back, minlength=len(had))[: len(had)]
    back[_SPACE] = max(back[_SPACE], gaps)
    absent = int(np.maximum(0, had - back) @ _widths(np.arange(len(had))))
    dropped = min(dropped, absent)  # offsets can miss what a token does hold, such as a mark joined to its letter
    return dropped, max(0, absent - dropped - unknown), unknown


def _covered(spans: Ints, size: int) -> Flags:
    starts, stops = (np.bincount(column, minlength=size + 1) for column in spans.T)
    return np.cumsum(starts - stops)[:size] > 0


def _codes(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


def _widths(codes: Ints) -> Ints:
    """The bytes that each character stands for."""
    is_stray = (codes >= _STRAY_BYTES.start) & (codes < _STRAY_BYTES.stop)
    return np.where(is_stray, 1, np.searchsorted([0, 0x80, 0x800, 0x10000], codes, "right"))
