"""Finishing many runs: side by side, with an estimate of the time first, and only those that never finished before.

Small models train faster on a core each than one after another on all cores.
"""

import itertools
import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import torch

from .. import progress
from ..errors import Error, warn
from ..sizes import format_duration, format_size
from .learner import Learner, memory_needed
from .run import Curve, Run, recall, remember, results_folder

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.2  # between two looks at the progress, and for Ctrl-C
_TIMING_SECONDS = 1.0  # for each tokenizer, before the runs start


def finish_all(runs: list[Run], threads: int, memory: int) -> list[Curve]:
    """Give each run's curve, from the disk or by training. `memory` is in bytes."""
    distinct: dict[str, Run] = {}
    for run in runs:
        distinct.setdefault(run.key, run)  # two tokenizers may give the same ids
    recalled = {key: recall(run) for key, run in distinct.items()}
    curves = {key: curve for key, curve in recalled.items() if curve}
    if curves:
        progress.say(f"{len(curves)} of {len(distinct)} runs finished earlier, and are read from {results_folder()}")
    left = [run for run in distinct.values() if run.key not in curves]
    if left:
        left.sort(key=lambda run: run.seed)  # whatever stops it, the tokenizers have had the same seeds
        with _workers(_at_once(left, threads, memory), threads) as workers:
            curves |= workers.train(left)
    return [curves[run.key] for run in runs]


def _at_once(runs: list[Run], threads: int, memory: int) -> int:
    """Decide how many runs are trained side by side."""
    if runs[0].device != "cpu":
        return 1
    needed = max(map(memory_needed, runs))
    if needed > memory:
        warn(f"one model of this size takes about {format_size(needed)}, which is more than --max-memory leaves for it")
    return max(1, min(len(runs), threads, memory // needed))


class _Workers:
    def __init__(self, count: int, threads_each: int) -> None:
        self.pool = ThreadPoolExecutor(count, initializer=_prepare_thread, initargs=(threads_each,))
        self.stop = threading.Event()
        self._count = count
        self._steps_done: dict[Run, int] = {}

    def train(self, runs: list[Run]) -> dict[str, Curve]:
        total = sum(run.steps for run in runs)
        title = _title(runs, self._estimate(runs))
        curves: dict[str, Curve] = {}
        with progress.stage(title, total, "step") as advance:
            futures = {self.pool.submit(self._finish, run): run for run in runs}
            shown = 0
            for finished in _as_they_finish(list(futures)):
                for future in finished:
                    run = futures[future]
                    curves[run.key] = future.result()
                    remember(run, curves[run.key])
                    loss = f"{curves[run.key][-1]:.4f} bits per byte"
                    progress.say(f"Model {len(curves)} of {len(runs)}: {run.name}, seed {run.seed}: {loss}")
                done = sum(self._steps_done.copy().values())
                advance(done - shown)
                shown = done
        return curves

    def _finish(self, run: Run) -> Curve:
        learner = Learner(run)
        for step in learner.steps():
            self._steps_done[run] = step
            if self.stop.is_set():
                raise InterruptedError
        return learner.curve()

    def _estimate(self, runs: list[Run]) -> float:
        """Estimate the seconds for all the runs, from a few steps with each tokenizer while every worker is busy."""
        examples = list({run.name: run for run in runs}.values())
        rounds = math.ceil(len(examples) / self._count)
        timed = list(itertools.islice(itertools.cycle(examples), rounds * self._count))
        with progress.stage("Timing a few steps"):
            timings = self.pool.map(_seconds_for, timed)
            seconds = {run.name: timing for run, timing in zip(timed, timings, strict=True)}
        busy_until = [0.0] * self._count
        for run in runs:
            first_free = busy_until.index(min(busy_until))
            busy_until[first_free] += seconds[run.name]
        return max(busy_until)


def _title(runs: list[Run], seconds: float) -> str:
    device = "CPU" if runs[0].device == "cpu" else "GPU"
    models = "1 model" if len(runs) == 1 else f"{len(runs)} models"
    return f"Training {models} on the {device}, which will take about {format_duration(seconds)}"


def _seconds_for(run: Run) -> float:
    """Estimate how long a whole run takes, by timing its first steps."""
    learner = Learner(run)
    steps = learner.steps(with_curve=False)
    next(steps)  # the first is slow
    started = time.perf_counter()
    taken = 0
    for _ in steps:
        taken += 1
        if time.perf_counter() - started > _TIMING_SECONDS:
            break
    seconds_per_step = (time.perf_counter() - started) / max(1, taken)
    return seconds_per_step * learner.work_in_steps


def _as_they_finish(futures: list[Future[_Result]]) -> Iterator[set[Future[_Result]]]:
    """Yield the futures that have just finished, and an empty set now and then, for the progress bar and Ctrl-C."""
    pending = set(futures)
    while pending:
        finished, pending = wait(pending, _POLL_SECONDS, FIRST_COMPLETED)
        yield finished


def _prepare_thread(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # tiny chances would slow a CPU down many times


@contextmanager
def _workers(count: int, threads: int) -> Iterator[_Workers]:
    callers_threads = torch.get_num_threads()
    workers = _Workers(count, threads // count)
    try:
        yield workers
    except RuntimeError as error:
        if "memory" not in str(error):  # on a CPU, PyTorch has no class for it
            raise
        raise Error("the model does not fit in memory: lower --d-model or --layers") from error
    finally:
        workers.stop.set()
        workers.pool.shutdown(wait=False, cancel_futures=True)
        torch.set_num_threads(callers_threads)
