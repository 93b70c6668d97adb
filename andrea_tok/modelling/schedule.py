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
_POLL_SECONDS = 0.2
_TIMING_SECONDS = 1.0  # for each tokenizer, before the runs start


def finish_all(runs: list[Run], threads: int, memory: int) -> list[Curve]:
    distinct = {run.key: run for run in reversed(runs)}  # two tokenizers may give the same ids
    curves = {key: curve for key, run in distinct.items() if (curve := recall(run))}
    if curves:
        progress.say(f"{len(curves)} of {len(distinct)} runs finished earlier, and are read from {results_folder()}")
    left = [run for run in runs if run.key not in curves and distinct[run.key] is run]
    if left:
        left.sort(key=lambda run: run.seed)  # whatever stops it, the tokenizers have had the same seeds
        with _workers(_at_once(left, threads, memory), threads) as workers:
            curves |= workers.train(left)
    return [curves[run.key] for run in runs]


def _at_once(runs: list[Run], threads: int, memory: int) -> int:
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
        device = "CPU" if runs[0].device == "cpu" else "GPU"
        models = "1 model" if len(runs) == 1 else f"{len(runs)} models"
        title = f"Training {models} on the {device}, which will take about {format_duration(self._estimate(runs))}"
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
        """The seconds until all have finished, from a few steps with each tokenizer while every worker is busy."""
        examples = list({run.name: run for run in runs}.values())
        timed = list(itertools.islice(itertools.cycle(examples), math.ceil(len(examples) / self._count) * self._count))
        with progress.stage("Timing a few steps"):
            seconds = dict(zip((run.name for run in timed), self.pool.map(_seconds_for, timed), strict=True))
        busy_until = [0.0] * self._count
        for run in runs:  # each goes to the first worker that is free
            busy_until[busy_until.index(min(busy_until))] += seconds[run.name]
        return max(busy_until)


def _seconds_for(run: Run) -> float:
    learner = Learner(run)
    steps = learner.steps(with_curve=False)
    next(steps)  # the first is slow
    started = time.perf_counter()
    taken = 0
    for _ in steps:
        taken += 1
        if time.perf_counter() - started > _TIMING_SECONDS:
            break
    return (time.perf_counter() - started) / max(1, taken) * learner.work_in_steps


def _as_they_finish(futures: list[Future[_Result]]) -> Iterator[set[Future[_Result]]]:
    """It also gives an empty set now and then, for the progress bar and Ctrl-C."""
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
