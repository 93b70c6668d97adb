"""Progress, on stderr or to a callback. The library is silent until the command line, or a caller, turns it on."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, ParamSpec, TypeVar

from .errors import Error


class Progress(NamedTuple):
    """What a `progress` callback gets when a stage starts, and each time that it moves on.

    >>> tok = train("books/", progress=lambda step: print(step.stage, step.done, step.total))

    Args:
        stage: The title of the stage, such as "Counting".
        done: How many units are done.
        total: How many units the stage has, or None if that is not known.
        unit: What is counted: "B" for bytes, or a word such as "round". It is empty if nothing is.
    """

    stage: str
    done: int
    total: int | None
    unit: str


_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_callback: ContextVar[Callable[[Progress], object] | None] = ContextVar("callback", default=None)
compiling_seconds = 0.0  # how long this process has waited for kernels to compile
_is_shown = False
_are_stages_hidden = False  # the lines of `say` are shown even then


def show_progress(shown: bool = True) -> None:
    """Report long stages on stderr: bars on a terminal, one plain line a stage elsewhere.

    >>> show_progress()

    Args:
        shown: False makes the library silent again.
    """
    global _is_shown
    _is_shown = shown


def say(line: str) -> None:
    """Write a line on stderr, if progress is shown."""
    if _is_shown:
        write(line)


def write(line: str) -> None:
    """Write a line on stderr, above any bar. Control characters, as in a file's name, are made harmless."""
    from tqdm import tqdm

    from .text.unicode import visible

    tqdm.write(visible(line), file=sys.stderr, nolock=True)


def reports_progress(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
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
    callback = None if _are_stages_hidden else _callback.get()
    done = 0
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
    """Show a stage on stderr, and give the function that moves its bar, if it has one."""
    if _is_shown and not _are_stages_hidden and sys.stderr.isatty():
        from tqdm import tqdm

        layout = None if unit else "{desc}..."
        with tqdm(desc=title, total=total, unit=unit, unit_scale=unit == "B", bar_format=layout, leave=False) as bar:
            yield bar.update
    else:
        if not _are_stages_hidden:
            say(title)
        yield lambda _: None


@contextmanager
def hidden() -> Iterator[None]:
    """Announce no stages for a while: they are details of a larger one."""
    global _are_stages_hidden
    were_hidden = _are_stages_hidden
    _are_stages_hidden = True
    try:
        yield
    finally:
        _are_stages_hidden = were_hidden
