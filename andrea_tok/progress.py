"""Progress, on stderr or to a callback. The library is silent until the command line, or a caller, turns it on."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, ParamSpec, TypeVar

from .errors import Error


class Progress(NamedTuple):
    """What a `progress` callback gets when a stage starts, and each time that it moves on."""

    stage: str
    done: int
    total: int | None  # None if it is not known
    unit: str  # "B" for bytes


_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_callback: ContextVar[Callable[[Progress], object] | None] = ContextVar("callback", default=None)
compiling_seconds = 0.0  # that this process has waited for kernels
_shown = False
_quiet = False  # of stages, but not of what `say` says


def show_progress(shown: bool = True) -> None:
    """Report long stages on stderr: bars on a terminal, one plain line a stage elsewhere."""
    global _shown
    _shown = shown


def say(line: str) -> None:
    if _shown:
        write(line)


def write(line: str) -> None:
    """A line on stderr, above any bar. A file's name in it cannot drive the terminal."""
    from tqdm import tqdm

    from .text.unicode import visible

    tqdm.write(visible(line), file=sys.stderr, nolock=True)


def reported(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Send the stages of a public function to its keyword argument `progress`."""

    @functools.wraps(function)
    def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        callback = options.get("progress")
        if callback is not None and not callable(callback):
            raise Error(f"progress must be a function of one argument, not {callback!r}")
        token = _callback.set(callback)
        try:
            return function(*arguments, **options)
        finally:
            _callback.reset(token)

    return call


@contextmanager
def stage(title: str, total: int | None = None, unit: str = "") -> Iterator[Callable[[int], object]]:
    """Announce a stage, and give the function that moves it on. With no unit there is only the title."""
    callback, done = None if _quiet else _callback.get(), 0
    with _shown_stage(title, total, unit) as move_bar:

        def advance(step: int) -> None:
            nonlocal done
            done += step
            move_bar(step)
            if callback:
                callback(Progress(title, done, total, unit))

        advance(0)
        yield advance


@contextmanager
def _shown_stage(title: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    if _shown and not _quiet and sys.stderr.isatty():
        from tqdm import tqdm

        layout = None if unit else "{desc}..."
        with tqdm(desc=title, total=total, unit=unit, unit_scale=unit == "B", bar_format=layout, leave=False) as bar:
            yield bar.update
    else:
        if not _quiet:
            say(title)
        yield lambda _: None


@contextmanager
def hidden() -> Iterator[None]:
    """Announce no stages for a while: they are details of a larger one."""
    global _quiet
    before, _quiet = _quiet, True
    try:
        yield
    finally:
        _quiet = before
