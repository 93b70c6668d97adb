"""Finding encoded data, such as base64 and hex, in a text: strings where digits and letters keep taking turns."""

import numpy as np

from ..native.arrays import Bytes, Ints
from ..native.jit import inline, kernel, number, unsigned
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
# Scoring takes as long as counting, so it skips blocks with few turns. Base64 has 16 in one, and a hex dump 10.
_BLOCK, _FEWEST_TURNS = 64, 3
_LEAD = 16  # bytes before a block, where a string that has turns in it may have begun


def encoded_in(batch: Batch) -> Batch:
    """The spans of a batch that look like encoded data, as its passages."""
    spans = _spans(batch.data, batch.starts, batch.ends)
    numbers, flags = np.zeros(len(spans), np.int64), np.zeros(len(spans), np.bool_)
    return Batch(batch.data, spans[:, 0].copy(), spans[:, 1].copy(), flags, numbers, flags, numbers, flags)


def _spans(data: Bytes, starts: Ints, ends: Ints) -> Ints:
    spans = np.empty((len(data) // (_ENOUGH // int(_GAIN.max())) + 1, 2), np.int64)
    return spans[: _find_spans(data, starts, ends, spans)]


@inline
def _is_digit(byte: int) -> bool:
    return np.uint8(byte - ord("0")) < 10  # type: ignore[return-value]


@inline
def _is_letter(byte: int) -> bool:
    return np.uint8((byte | 0x20) - ord("a")) < 26  # type: ignore[return-value]


@inline
def _next_suspect(data: Bytes, at: int, end: int) -> int:
    """The start of the first block from `at` on where digits and letters take turns, or `end`."""
    while at < end:
        stop = min(at + _BLOCK, end - 1)
        turns = np.uint8(0)  # in bytes and with no branch, so that the compiler looks at many places at once
        for place in range(at, stop):
            one = data[unsigned(place)]
            other = data[unsigned(place + 1)]
            turns = np.uint8(turns + (_is_digit(one) & _is_letter(other) | _is_letter(one) & _is_digit(other)))
        if turns >= _FEWEST_TURNS:
            return at
        at += _BLOCK
    return end


@kernel
def _find_spans(data: Bytes, starts: Ints, ends: Ints, spans: Ints) -> int:
    found = number(0)
    for passage in range(len(starts)):
        at = starts[passage]
        end = ends[passage]
        while at < end:
            suspect = _next_suspect(data, at, end)
            if suspect == end:
                break
            at, found = _score(data, max(at, suspect - _LEAD), suspect + _BLOCK, end, spans, found)
    return found


@inline
def _score(data: Bytes, start: int, least: int, end: int, spans: Ints, found: int) -> tuple[int, int]:
    """Go on to `least`, and until the score is zero. Returns that place, and how many spans there now are.

    A span runs from where the score leaves zero to its peak, if that is high enough.
    """
    first = last = start
    score = peak = digits = 0
    before = number(_SPACE)
    for at in range(start, end):
        flags = number(_KIND[data[unsigned(at)]])
        kind = flags & ~_HEX
        ends_pair = (kind == _SPACE) & (digits == 2)
        score += _GAIN[unsigned(before), unsigned(kind)] + _GAIN_OF_A_PAIR * ends_pair - 1
        before = kind
        digits = 0 if kind == _SPACE else digits + (1 if flags & _HEX else 3)
        if score > peak:
            peak = score
            last = at + 1
        if score <= max(0, peak - 2 * _ENOUGH) or at + 1 == end:
            if peak >= _ENOUGH:
                spans[found, 0] = first
                spans[found, 1] = last
                found += 1
            if at >= least:
                return at + 1, found
            score = peak = 0
            first = at
    return end, found
