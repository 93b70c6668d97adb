"""Progress on stderr. The library is silent until the command line, or a caller, turns it on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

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


@contextmanager
def stage(title: str, total: int | None = None, unit: str = "") -> Iterator[Callable[[int], object]]:
    """Announce a stage, and give the function that moves its bar on. With no unit there is only the title."""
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
