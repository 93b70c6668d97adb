"""Several threads reading several streams."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from .threads import shared_map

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
    caller, lock, locks = threading.get_ident(), threading.Lock(), [threading.Lock() for _ in streams]
    readers: dict[int, int] = {}  # how many each open stream has
    errors: dict[int, BaseException] = {}
    unopened = iter(range(len(streams)))

    def choose() -> int | None:
        with lock:
            number = next(unopened, None) if len(readers) < most_open and not errors else None
            if number is None and readers:
                number = min(readers, key=readers.__getitem__)
            if number is not None:
                readers[number] = readers.get(number, 0) + 1
            return number

    def read(number: int) -> None:
        while min(list(errors), default=len(streams)) > number:
            with locks[number]:
                drawn = list(itertools.islice(streams[number], 1))
            if not drawn:
                return
            work(drawn.pop())
            if threading.get_ident() == caller:
                between()

    def run(_: int) -> None:
        for number in iter(choose, None):
            try:
                read(number)
            except Exception as error:
                errors.setdefault(number, error)
            with lock:
                readers.pop(number, None)

    try:
        shared_map(run, range(threads), threads)
    except BaseException as error:  # Ctrl-C stops the others too
        errors[-1] = error
    if errors:
        raise errors[min(errors)]
