"""A stream of records with two readers: a kernel takes the plain ones, and Python all that it is not sure of."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...native.arrays import Ints
from ..fragments import Documents
from ..records import Records

PIECE = 1 << 15  # bytes: Python reads at least this much between the kernel's turns, so a vain try costs little


class Taken(NamedTuple):
    """The plain records at the start of some bytes."""

    documents: Documents  # one for each
    key_masks: Ints  # one for each: bit i is set if `Records.familiar_keys[i]` holds something
    size: int  # in bytes
    lines: int


class Feed:
    """The bytes of a file, for Python's parser and the kernel in turn.

    Python takes small pieces with `next`. Between two records it asks `is_kernels_turn`, and if so hands what it has
    not parsed to `plain_records`. Afterwards `next` goes on from the first record that the kernel did not take.
    """

    def __init__(self, source: Iterable[bytes], records: Records) -> None:
        self._source = iter(source)
        self._records = records
        self._block = b""
        self._at = 0  # how much of the block has been given out
        self._pieces = 0  # given out since the kernel's last turn

    def __iter__(self) -> "Feed":
        return self

    def __next__(self) -> bytes:
        while self._at >= len(self._block):
            self._block = next(self._source)
            self._at = 0
        self._pieces += 1
        start = self._at
        self._at += PIECE
        return self._block[start : self._at]

    @property
    def is_kernels_turn(self) -> bool:
        return self._pieces > 1 and self._records.text_key is not None

    def plain_records(self, unread: bytes, take: Callable[[bytes], Taken]) -> Iterator[Taken]:
        """Yield what `take` takes, up to the first record that is not plain. `unread` is what Python has left over."""
        self._block = unread + self._block[self._at :]
        self._at = 0
        self._pieces = 0
        while True:
            taken = take(self._block)
            self._block = self._block[taken.size :]
            if taken.size:
                self._records.count_familiar(taken.key_masks)
                yield taken
            if len(self._block) > PIECE:  # more than the start of a record that the block cut off
                return
            more = next(self._source, None)
            if more is None:
                return
            self._block += more
