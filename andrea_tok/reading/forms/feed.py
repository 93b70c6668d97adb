"""A stream of records with two readers: a kernel takes the plain ones, and Python all that it is not sure of."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...native.arrays import Ints
from ..batches import Documents
from ..records import Records

PIECE = 1 << 15  # bytes: Python reads at least this much between the kernel's turns, so a vain try costs little


class Taken(NamedTuple):
    """The plain records at the start of some bytes."""

    documents: Documents  # one for each
    held: Ints  # for each, a bit for each of `Records.familiar_keys` that holds something
    size: int  # in bytes
    lines: int


class Feed:
    """Python takes pieces from it with `next`. Between two records, it may give the kernel a turn."""

    def __init__(self, source: Iterable[bytes], records: Records) -> None:
        self._source = iter(source)
        self._records = records
        self._block = b""
        self._at = 0
        self._pieces = 0  # since the kernel's last turn

    def __iter__(self) -> "Feed":
        return self

    def __next__(self) -> bytes:
        while self._at >= len(self._block):
            self._block = next(self._source)
            self._at = 0
        self._pieces += 1
        self._at += PIECE
        return self._block[self._at - PIECE : self._at]

    @property
    def is_kernels_turn(self) -> bool:
        return self._pieces > 1 and self._records.plain_key is not None

    def plain_records(self, unread: bytes, take: Callable[[bytes], Taken]) -> Iterator[Taken]:
        """Until the first that is not plain. `unread` is what Python has left of its pieces."""
        self._block = unread + self._block[self._at :]
        self._at = self._pieces = 0
        while True:
            taken = take(self._block)
            self._block = self._block[taken.size :]
            if taken.size:
                self._records.count_familiar(taken.held)
                yield taken
            if len(self._block) > PIECE:  # more than the start of a record that the block cut off
                return
            more = next(self._source, None)
            if more is None:
                return
            self._block += more
