"""Running kernels on threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from ..errors import check_whole

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
MOST_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The number asked for, or every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return check_whole("threads", threads, 1, MOST_THREADS)


def in_order(
    submit: Callable[[_Item], "Future[_Result]"],
    items: Iterable[_Item],
    ahead: int,
    result: Callable[["Future[_Result]"], _Result] = Future.result,
) -> Iterator[_Result]:
    """The results of submitted items in their order, with at most `ahead` of them in flight."""
    pending: deque[Future[_Result]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= ahead:
                yield result(pending.popleft())
        while pending:
            yield result(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


def thread_map(work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int) -> Iterator[_Result]:
    """Like `map`, on threads. The items are drawn on the caller's thread, only a few ahead."""
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from in_order(lambda item: pool.submit(work, item), items, 3 * threads)
    finally:
        pool.shutdown(wait=False)  # Ctrl-C need not wait for a thread that is compiling


def interruptible(work: Callable[[], _Result]) -> _Result:
    """Wait for a long call into a library on another thread, so that Ctrl-C need not wait for it."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([future], 0.2).done:
        pass
    return future.result()
