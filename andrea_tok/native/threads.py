"""Running kernels on threads."""

import contextvars
import itertools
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
BEFORE_ALL = -1  # the number of an error that belongs to no item, such as Ctrl-C, so that it is the one raised
_ITEMS_AHEAD_PER_THREAD = 3
_WAKE_SECONDS = 0.2  # how often a waiting thread wakes, so that it can notice Ctrl-C


def thread_count(threads: int | None) -> int:
    """Return the number asked for, or else that of the cores that this process may use."""
    if threads is not None:
        return check_whole("threads", threads, 1, MOST_THREADS)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_order(
    submit: Callable[[_Item], "Future[_Result]"],
    items: Iterable[_Item],
    ahead: int,
    result: Callable[["Future[_Result]"], _Result] = Future.result,
    weight: Callable[[_Item], int] = lambda _: 1,
) -> Iterator[_Result]:
    """Submit each item, and yield the results in order, with at most `ahead` of them in flight.

    A large item can count as several, by its `weight`.
    """
    pending: deque[Future[_Result]] = deque()
    weights: deque[int] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            weights.append(weight(item))
            while pending and sum(weights) >= ahead:
                weights.popleft()
                yield result(pending.popleft())
        while pending:
            yield result(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


def thread_map(
    work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int, weight: Callable[[_Item], int] = lambda _: 1
) -> Iterator[_Result]:
    """Yield the result of the work on each item, in order, using threads.

    The items are drawn on the caller's thread, only a few ahead.
    """
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        ahead = _ITEMS_AHEAD_PER_THREAD * threads
        yield from in_order(lambda item: pool.submit(work, item), items, ahead, weight=weight)
    finally:
        pool.shutdown(wait=False)  # Ctrl-C need not wait for a thread that is compiling


def shared_map(work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int) -> list[_Result]:
    """Return the result of the work on each item, in order, using threads.

    The caller works too, and each thread draws its own items, so none waits to be woken.
    Of several errors, that of the earliest item is raised.
    """
    source = iter(items)
    numbers = itertools.count()
    lock = threading.Lock()
    results: dict[int, _Result] = {}
    errors: dict[int, BaseException] = {}

    def run() -> None:
        number = BEFORE_ALL
        try:
            while not errors:
                with lock:
                    number = next(numbers)
                    drawn = list(itertools.islice(source, 1))
                if not drawn:
                    return
                results[number] = work(drawn.pop())
        except Exception as error:
            errors[number] = error

    others = [
        threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True) for _ in range(threads - 1)
    ]
    try:
        for thread in others:
            thread.start()
        run()
        for thread in others:
            thread.join()
    except BaseException as error:  # Ctrl-C need not wait for the others
        errors[BEFORE_ALL] = error
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(len(results))]


def started(work: Callable[[], _Result]) -> "Future[_Result]":
    """Start some work on a thread of its own, which Ctrl-C need not wait for."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def interruptible(work: Callable[[], _Result]) -> _Result:
    """Run a long call into a library on another thread and wait for it, so that Ctrl-C works meanwhile."""
    future = started(work)
    while not wait([future], _WAKE_SECONDS).done:
        pass
    return future.result()
