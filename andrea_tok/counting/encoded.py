"""Finding encoded data, such as base64 and hex, in a text. It is for reports: no vocabulary depends on it."""

import numpy as np

from ..native.arrays import Bytes, Ints
from ..native.jit import kernel, number, unsigned
from ..reading.batches import Batch

_OTHER, _SPACE, _DIGIT, _UPPER, _LOWER, _KINDS = range(6)
_HEX = 8  # a flag beside the kind
_KIND = np.zeros(256, np.uint8)
for _kind, _bytes in ((_SPACE, b" \n"), (_DIGIT, range(48, 58)), (_UPPER, range(65, 91)), (_LOWER, range(97, 123))):
    _KIND[list(_bytes)] = _kind
_KIND[list(b"0123456789abcdefABCDEF")] |= _HEX
# Each byte takes a point from a running score, and the changes of kind that language seldom makes add some.
_GAIN = np.zeros((_KINDS, _KINDS), np.int64)
_GAIN[_DIGIT, _UPPER:] = _GAIN[_UPPER:, _DIGIT] = 7
_GAIN[_LOWER, _UPPER] = 3
_GAIN_OF_A_PAIR = 5  # of hex digits between spaces
_ENOUGH = 40  # about 35 bytes of base64
_PROBE, _BETWEEN_PROBES, _MOST_PROBES = 256, 4096, 64


def encoded_in(batch: Batch) -> Batch:
    """The spans of a batch that look like encoded data, as its passages."""
    spans = _spans(batch.data, batch.starts, batch.ends)
    numbers, flags = np.zeros(len(spans), np.int64), np.zeros(len(spans), np.bool_)
    return Batch(batch.data, spans[:, 0].copy(), spans[:, 1].copy(), flags, numbers, flags, numbers, flags)


def estimate_encoded(batch: Batch) -> int:
    """About how many bytes `encoded_in` would find, from a few probes."""
    starts = np.arange(0, len(batch.data), max(_BETWEEN_PROBES, len(batch.data) // _MOST_PROBES))
    ends = np.minimum(starts + _PROBE, len(batch.data))
    return int(np.diff(_spans(batch.data, starts, ends)).sum()) * batch.size // max(1, int((ends - starts).sum()))


def _spans(data: Bytes, starts: Ints, ends: Ints) -> Ints:
    spans = np.empty((len(data) // (_ENOUGH // int(_GAIN.max())) + 1, 2), np.int64)
    return spans[: _find_spans(data, starts, ends, spans)]


@kernel
def _find_spans(data: Bytes, starts: Ints, ends: Ints, spans: Ints) -> int:
    """A span runs from where the score leaves zero to its peak, if that is high enough."""
    found = 0
    for passage in range(len(starts)):
        first = last = starts[passage]
        score, peak, before, digits = 0, 0, number(_SPACE), 0
        for at in range(starts[passage], ends[passage]):
            flags = number(_KIND[data[unsigned(at)]])
            kind = flags & ~_HEX
            score += _GAIN[unsigned(before), unsigned(kind)] + _GAIN_OF_A_PAIR * ((kind == _SPACE) & (digits == 2)) - 1
            before, digits = kind, 0 if kind == _SPACE else digits + (1 if flags & _HEX else 3)
            if score > peak:
                peak, last = score, at + 1
            has_ended = score <= max(0, peak - 2 * _ENOUGH) or at + 1 == ends[passage]
            if has_ended & (peak >= _ENOUGH):
                spans[found, 0], spans[found, 1] = first, last
                found += 1
            score, peak, first = (0, 0, at) if has_ended else (score, peak, first)
    return found
