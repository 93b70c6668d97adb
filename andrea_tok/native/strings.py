"""Many byte strings in two arrays, the form in which they pass between stages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Bytes, Ints, as_text, running_total, span_of
from .intrinsics import COPY_BYTES, MASK_BYTES, bytes_between, copy_16, lowest_bit
from .jit import inline, kernel, unsigned

_BYTES_PER_MATCH = 64  # a guess; with more matches than that, `find_all` searches a second time


class Strings(NamedTuple):
    """String i is data[bounds[i] : bounds[i + 1]]."""

    data: Bytes
    bounds: Ints

    @staticmethod
    def of(items: Sequence[bytes]) -> "Strings":
        lengths = np.fromiter(map(len, items), np.int64)
        return Strings(as_text(b"".join(items)), running_total(lengths))

    @staticmethod
    def gather(data: Bytes, starts: Ints, lengths: Ints) -> "Strings":
        """Copy spans of `data`, which may overlap and come in any order."""
        bounds = running_total(lengths)
        out = np.empty(bounds[-1], np.uint8)
        _gather(as_text(data), np.ascontiguousarray(starts, np.int64), bounds, out)
        return Strings(as_text(out), bounds)

    @staticmethod
    def join(parts: Sequence["Strings"]) -> "Strings":
        data = np.concatenate([part.data for part in parts])
        lengths = np.concatenate([part.lengths for part in parts])
        return Strings(as_text(data), running_total(lengths))

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    def item(self, index: int) -> bytes:
        return self.data[self.bounds[index] : self.bounds[index + 1]].tobytes()

    def tolist(self) -> list[bytes]:
        data = self.data.tobytes()
        bounds = self.bounds.tolist()
        return [data[bounds[i] : bounds[i + 1]] for i in range(self.size)]

    def take(self, indices: Ints) -> "Strings":
        """Copy the strings at some indices."""
        starts = self.bounds[indices]
        return Strings.gather(self.data, starts, self.bounds[indices + 1] - starts)

    def span(self, first: int, stop: int) -> "Strings":
        """Return strings first to stop - 1, without copying their bytes."""
        members, bounds = span_of(first, stop, self.bounds)
        return Strings(as_text(self.data[members]), bounds)


@inline
def copy_bytes(target: Bytes, to: int, source: Bytes, at: int, length: int) -> None:
    """Copy source[at : at + length] to target[to:]. Most spans are short, and take one move that leaves junk after."""
    if length <= COPY_BYTES and to + COPY_BYTES <= len(target) and at + COPY_BYTES <= len(source):
        copy_16(target, to, source, at)
    elif length >= COPY_BYTES:
        last_move = length - COPY_BYTES  # it may overlap the one before
        done = 0
        while done < last_move:
            copy_16(target, to + done, source, at + done)
            done += COPY_BYTES
        copy_16(target, to + last_move, source, at + last_move)
    else:
        for i in range(length):
            target[to + i] = source[at + i]


@kernel
def _gather(data: Bytes, starts: Ints, bounds: Ints, out: Bytes) -> None:
    for i in range(len(starts)):
        copy_bytes(out, bounds[i], data, starts[i], bounds[i + 1] - bounds[i])


def find_all(data: Bytes, wanted: bytes) -> Ints:
    """Return where some bytes stand, from the left and with no overlap. It is many times faster than `bytes.split`."""
    places = np.empty(len(data) // _BYTES_PER_MATCH, np.int64)
    while True:
        found = _find_all(data, as_text(wanted), places)
        if found <= len(places):
            return places[:found]
        places = np.empty(found, np.int64)


@kernel
def _find_all(data: Bytes, wanted: Bytes, places: Ints) -> int:
    """Write as many matches as `places` has room for, and return how many there are in all."""
    found = 0
    last_match_end = 0
    last = len(wanted) - 1
    for window in range(0, len(data) - last, MASK_BYTES):
        if window + last + MASK_BYTES <= len(data):
            first_byte_matches = bytes_between(data, window, wanted[0], wanted[0])
            last_byte_matches = bytes_between(data, window + last, wanted[last], wanted[last])
            candidates = first_byte_matches & last_byte_matches
        else:
            candidates = (1 << (len(data) - last - window)) - 1  # every place that is left
        while candidates:
            at = window + lowest_bit(candidates)
            candidates &= candidates - 1
            matched = 0
            while matched <= last and data[unsigned(at + matched)] == wanted[unsigned(matched)]:
                matched += 1
            if matched > last and at >= last_match_end:
                if found < len(places):
                    places[found] = at
                found += 1
                last_match_end = at + matched
    return found
