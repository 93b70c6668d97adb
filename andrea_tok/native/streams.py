"""Several threads reading several streams."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from .threads import BEFORE_ALL, shared_map

_Item = TypeVar("_Item")


def consume(
    work: Callable[[_Item], object],
    streams: Sequence[Iterator[_Item]],
    threads: int,
    most_open: int,
    between: Callable[[], object],
) -> None:
    """Do the work on every item, in any order. The caller works too, and calls `between` after each of its items.

    A thread works on what it has just read, which is still in its cache. It reads a stream of its own while there are
    some, and then takes turns at another's. Of several errors, that of the earliest stream is raised.
    """
    caller = threading.get_ident()
    shared = _SharedStreams(streams, most_open)

    def work_on(item: _Item) -> None:
        work(item)
        if threading.get_ident() == caller:
            between()

    try:
        shared_map(lambda _: shared.read_all(work_on), range(threads), threads)
    except BaseException as error:  # Ctrl-C stops the others too
        shared.errors[BEFORE_ALL] = error
    if shared.errors:
        raise shared.errors[min(shared.errors)]


class _SharedStreams(Generic[_Item]):
    """Hands out streams, by number, to the threads that read them."""

    def __init__(self, streams: Sequence[Iterator[_Item]], most_open: int) -> None:
        self.errors: dict[int, BaseException] = {}
        self._streams = streams
        self._stream_locks = [threading.Lock() for _ in streams]
        self._most_open = most_open
        self._lock = threading.Lock()  # of the two below
        self._unopened = iter(range(len(streams)))
        self._readers: dict[int, int] = {}  # how many each open stream has

    def read_all(self, work: Callable[[_Item], None]) -> None:
        """Read one stream after another on this thread, until none is left."""
        for number in iter(self._choose, None):
            try:
                self._read(number, work)
            except Exception as error:
                self.errors.setdefault(number, error)
            with self._lock:
                self._readers.pop(number, None)

    def _choose(self) -> int | None:
        """Open the next stream if that is allowed, or else join the open one with the fewest readers."""
        with self._lock:
            may_open = len(self._readers) < self._most_open and not self.errors
            number = next(self._unopened, None) if may_open else None
            if number is None and self._readers:
                number = min(self._readers, key=self._readers.__getitem__)
            if number is not None:
                self._readers[number] = self._readers.get(number, 0) + 1
            return number

    def _read(self, number: int, work: Callable[[_Item], None]) -> None:
        """Work on a stream's items until it ends, or it or an earlier one has failed."""
        while not any(failed <= number for failed in list(self.errors)):
            with self._stream_locks[number]:
                drawn = list(itertools.islice(self._streams[number], 1))
            if not drawn:
                return
            work(drawn.pop())  # popped, so that the item is freed before the next one is read
