"""Many byte strings in two arrays, the form in which they pass between stages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Bytes, Ints, as_text, running_total
from .intrinsics import bytes_between, copy_16, lowest_bit
from .jit import inline, kernel, unsigned

_WINDOW = 64  # bytes that are compared at once


class Strings(NamedTuple):
    """String i is data[bounds[i] : bounds[i + 1]]."""

    data: Bytes
    bounds: Ints

    @staticmethod
    def of(items: Sequence[bytes]) -> "Strings":
        return Strings(as_text(b"".join(items)), running_total(np.fromiter(map(len, items), np.int64)))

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
        return Strings(as_text(data), running_total(np.concatenate([part.lengths for part in parts])))

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    def item(self, index: int) -> bytes:
        return self.data[self.bounds[index] : self.bounds[index + 1]].tobytes()

    def tolist(self) -> list[bytes]:
        data, bounds = self.data.tobytes(), self.bounds.tolist()
        return [data[bounds[i] : bounds[i + 1]] for i in range(self.size)]

    def take(self, indices: Ints) -> "Strings":
        starts = self.bounds[indices]
        return Strings.gather(self.data, starts, self.bounds[indices + 1] - starts)

    def span(self, first: int, stop: int) -> "Strings":
        """Strings first to stop - 1, without copying their bytes."""
        bounds = self.bounds[first : stop + 1]
        return Strings(as_text(self.data[bounds[0] : bounds[-1]]), bounds - bounds[0])


@inline
def copy_bytes(target: Bytes, to: int, source: Bytes, at: int, length: int) -> None:
    """Copy a span. Most are short, so move 16 bytes at once; what lands past the span is junk."""
    if length <= 16 and to + 16 <= len(target) and at + 16 <= len(source):
        copy_16(target, to, source, at)
    elif length >= 16:
        done = 0
        while done < length - 16:
            copy_16(target, to + done, source, at + done)
            done += 16
        copy_16(target, to + length - 16, source, at + length - 16)
    else:
        for i in range(length):
            target[to + i] = source[at + i]


@kernel
def _gather(data: Bytes, starts: Ints, bounds: Ints, out: Bytes) -> None:
    for i in range(len(starts)):
        copy_bytes(out, bounds[i], data, starts[i], bounds[i + 1] - bounds[i])


def find_all(data: Bytes, wanted: bytes) -> Ints:
    """Where some bytes stand, from the left and with no overlap. It is many times faster than `bytes.split`."""
    places = np.empty(len(data) // _WINDOW, np.int64)
    while (found := _find_all(data, as_text(wanted), places)) > len(places):
        places = np.empty(found, np.int64)
    return places[:found]


@kernel
def _find_all(data: Bytes, wanted: Bytes, places: Ints) -> int:
    found = 0
    free = 0  # the first place that no match covers
    last = len(wanted) - 1
    for window in range(0, len(data) - last, _WINDOW):
        if window + last + _WINDOW <= len(data):
            ends = bytes_between(data, window + last, wanted[last], wanted[last])
            suspects = bytes_between(data, window, wanted[0], wanted[0]) & ends
        else:
            suspects = (1 << (len(data) - last - window)) - 1
        while suspects:
            at = window + lowest_bit(suspects)
            suspects &= suspects - 1
            same = 0
            while same <= last and data[unsigned(at + same)] == wanted[unsigned(same)]:
                same += 1
            if same > last and at >= free:
                if found < len(places):
                    places[found] = at
                found += 1
                free = at + same
    return found
