"""Finding encoded data, such as base64 and hex, in a text: strings where digits and letters keep taking turns.

Each byte takes a point from a running score, and the changes of kind that language seldom makes add some. So `a7F0`
gains, and `word` loses. A span of encoded data runs from where the score leaves zero to its peak.
"""

import string

import numpy as np

from ..native.arrays import Bytes, Ints
from ..native.jit import inline, kernel, number, unsigned
from ..reading.batches import Batch
from .passages import plain_batch

_OTHER, _SPACE, _DIGIT, _UPPER, _LOWER, _KINDS = range(6)
_HEX = 8  # a flag beside the kind
_KIND = np.full(256, _OTHER, np.uint8)  # by byte
_KIND[list(b" \n")] = _SPACE
_KIND[list(string.digits.encode())] = _DIGIT
_KIND[list(string.ascii_uppercase.encode())] = _UPPER
_KIND[list(string.ascii_lowercase.encode())] = _LOWER
_KIND[list(string.hexdigits.encode())] |= _HEX

_GAIN_OF_A_TURN = 7  # from a digit to a letter, or back
_GAIN_OF_A_CAPITAL = 3  # after a small letter
_GAIN_OF_A_PAIR = 5  # of hex digits between spaces, as in a hex dump
_PAIR = 2  # hex digits
_GAIN = np.zeros((_KINDS, _KINDS), np.int64)  # [kind before, kind]
_GAIN[_DIGIT, [_UPPER, _LOWER]] = _GAIN_OF_A_TURN
_GAIN[[_UPPER, _LOWER], _DIGIT] = _GAIN_OF_A_TURN
_GAIN[_LOWER, _UPPER] = _GAIN_OF_A_CAPITAL
_ENOUGH = 40  # the peak that makes a span: about 35 bytes of base64
_LARGEST_FALL = 2 * _ENOUGH  # a span is over once the score is this far below its peak
_SHORTEST_SPAN = _ENOUGH // _GAIN_OF_A_TURN  # bytes

# Scoring takes as long as counting, so it skips blocks with few turns. Base64 has 16 in one, and a hex dump 10.
_BLOCK = 64  # bytes
_FEWEST_TURNS = 3
_LEAD = 16  # bytes before a block, where a string that has turns in it may have begun
_CASE_BIT = 0x20  # of an ASCII letter


def encoded_in(batch: Batch) -> Batch:
    """Return a batch whose passages are the spans of `batch` that look like encoded data."""
    spans = np.empty((len(batch.data) // _SHORTEST_SPAN + 1, 2), np.int64)
    found = _find_spans(batch.data, batch.starts, batch.ends, spans)
    starts, ends = spans[:found].T.copy()
    return plain_batch(batch.data, starts, ends, stretches=np.zeros(found, np.int64))


@inline
def _is_digit(byte: int) -> bool:
    return np.uint8(byte - ord("0")) < 10  # type: ignore[return-value]


@inline
def _is_letter(byte: int) -> bool:
    return np.uint8((byte | _CASE_BIT) - ord("a")) < 26  # type: ignore[return-value]


@inline
def _next_suspect(data: Bytes, at: int, end: int) -> int:
    """Return the start of the first block from `at` on where digits and letters take turns, or `end`."""
    while at < end:
        stop = min(at + _BLOCK, end - 1)
        turns = np.uint8(0)  # in bytes and with no branch, so that the compiler looks at many places at once
        for place in range(at, stop):
            one = data[unsigned(place)]
            other = data[unsigned(place + 1)]
            is_turn = (_is_digit(one) & _is_letter(other)) | (_is_letter(one) & _is_digit(other))
            turns = np.uint8(turns + is_turn)
        if turns >= _FEWEST_TURNS:
            return at
        at += _BLOCK
    return end


@kernel
def _find_spans(data: Bytes, starts: Ints, ends: Ints, spans: Ints) -> int:
    """Write the start and the end of each span as a row of `spans`. Return how many there are."""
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
    """Score from `start` to at least `least`, and on until no span is open.

    Return the place where it stopped, and how many spans there now are.
    """
    span_start = start
    span_end = start
    score = 0
    peak = 0
    hex_digits = 0  # since the last space; any other byte takes it past a pair
    before = number(_SPACE)
    for at in range(start, end):
        flags = number(_KIND[data[unsigned(at)]])
        kind = flags & ~_HEX
        ends_pair = (kind == _SPACE) & (hex_digits == _PAIR)
        score += _GAIN[unsigned(before), unsigned(kind)] + _GAIN_OF_A_PAIR * ends_pair - 1
        before = kind
        step = 1 if flags & _HEX else _PAIR + 1
        hex_digits = 0 if kind == _SPACE else hex_digits + step
        if score > peak:
            peak = score
            span_end = at + 1
        if score <= max(0, peak - _LARGEST_FALL) or at + 1 == end:
            if peak >= _ENOUGH:
                spans[found, 0] = span_start
                spans[found, 1] = span_end
                found += 1
            if at >= least:
                return at + 1, found
            score = 0
            peak = 0
            span_start = at
    return end, found
