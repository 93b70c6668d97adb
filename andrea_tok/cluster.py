"""Running work units on a Dask cluster. Dask schedules; this checks the workers and waits for them."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from .errors import Error, require, warn
from .native.threads import in_order
from .version import __version__

CONNECT_SECONDS = 4  # how long a scheduler has to answer
WORKER_SECONDS = 3  # how long a cluster may have no workers before the user is told
_TASKS_PER_SLOT = 3  # that `map` keeps submitted at a time
_FEWEST_SLOTS = 2  # that `map` submits tasks for, however few workers there are at its start
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Cluster:
    """The workers behind a Dask client."""

    def __init__(self, client: Any) -> None:
        self.client = client

    @property
    def slots(self) -> int:
        """How many tasks can run at once."""
        return max(1, sum(self.client.nthreads().values()))

    def check(self, sizes: dict[str, int]) -> None:
        """Refuse at once a worker with another release of this package, or without files of these paths and sizes."""

        # Dask sends a nested function by value, so this runs even where the package is missing.
        def find_problem(version: str, sizes: dict[str, int]) -> str | None:
            import importlib.util

            if not importlib.util.find_spec("andrea_tok"):
                return f"does not have andrea-tok: install version {version} there"
            theirs = importlib.import_module("andrea_tok").__version__
            if theirs != version:
                return f"has andrea-tok {theirs}, not {version}: install the same version everywhere"
            for path, size in sizes.items():
                if not os.access(path, os.R_OK) or os.path.getsize(path) != size:
                    return f"cannot see {path} ({size:,} bytes): every worker needs the inputs at the same paths"
            return None

        if not self.client.nthreads():
            empty_task = self.client.submit(int, pure=False)  # it makes an adaptive cluster start a worker
            self.result(empty_task)
        for worker, problem in self.client.run(find_problem, __version__, sizes).items():
            if problem:
                raise Error(f"the worker {worker} {problem}")

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Start a task. It must give the same result if it runs again after its worker dies."""
        return self.client.submit(_run_on_worker, __version__, work, *arguments, pure=False)

    def result(self, future: Any) -> Any:
        """Wait for a task. A cluster may have no workers for a while, or start them only once it has tasks."""
        seconds_with_no_workers = 0
        has_ended = threading.Event()
        future.add_done_callback(lambda _: has_ended.set())  # Dask's own timeout can race with the result
        while not (future.done() or has_ended.wait(timeout=1)):
            if self.client.nthreads():
                seconds_with_no_workers = 0
            else:
                seconds_with_no_workers += 1
            if seconds_with_no_workers == WORKER_SECONDS:
                warn("the cluster has no workers: waiting for workers to join. Ctrl-C stops the job")
        return future.result()

    def map(self, work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[_Result]:
        """Run `work` for each item on the workers, and give the results in order."""
        most_pending = _TASKS_PER_SLOT * max(_FEWEST_SLOTS, self.slots)
        return in_order(partial(self.submit, work), items, most_pending, self.result)


def _run_on_worker(version: str, work: Callable[..., _Result], *arguments: Any) -> _Result:
    """Run a task. It repeats the checks of `Cluster.check`, for a worker that joined later."""
    if version != __version__:
        raise Error(f"a worker has andrea-tok {__version__}, not {version}: install the same version everywhere")
    try:
        return work(*arguments)
    except FileNotFoundError as error:
        raise Error(f"a worker cannot see {error.filename}: every worker needs the same paths") from error


@contextmanager
def connect(scheduler: Any) -> Iterator[Cluster]:
    """Connect to a cluster by its scheduler's address, or through the caller's client, which stays open afterwards."""
    distributed = require("distributed", "dask", "running on a cluster")
    client = scheduler
    if isinstance(scheduler, str):
        try:
            client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Error(f"cannot reach the scheduler at {scheduler}: {error}") from error
    elif not isinstance(scheduler, distributed.Client):
        raise Error(f"the scheduler must be an address or a distributed.Client, not {type(scheduler).__name__}")
    try:
        yield Cluster(client)
    except distributed.KilledWorker as error:
        raise Error("one task ended several workers, most likely for lack of memory: give them more") from error
    except distributed.client.FutureCancelledError as error:
        raise Error(f"the cluster dropped the job: {error}") from error
    finally:
        if client is not scheduler:
            client.close()
