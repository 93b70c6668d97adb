"""What --exclude names, and the files that a job itself reads or writes."""

import fnmatch
import os
from typing import Any, NamedTuple

from ..files import PathLike
from .options import ReadOptions


class OwnFile(NamedTuple):
    """A job's output, vocabulary or gold words. It is passed over where a folder or a glob holds it."""

    path: str
    is_replaced: bool  # if so, naming it as an input is a mistake


def _listed(options: Any) -> list[Any]:
    given = options.get("exclude") or []
    return [given] if isinstance(given, str | bytes | os.PathLike) else list(given)


def excluding(options: Any, *paths: PathLike | None, is_replaced: bool = False) -> Any:
    """The options, with files of the job's own kept out of its inputs."""
    own = [OwnFile(os.path.realpath(path), is_replaced) for path in paths if path]
    return {**options, "exclude": [*_listed(options), *own]}


def ends_like(path: str, pattern: str) -> bool:
    """Whether a glob matches the last parts of a path, or of a folder above it."""
    pattern = pattern.removeprefix("./").rstrip("/").replace("**/", "*")
    return any(fnmatch.fnmatchcase(f"/{path}/", f"{start}/{pattern}/*") for start in ("", "*"))


class Exclusions:
    def __init__(self, options: ReadOptions) -> None:
        given = _listed(options)
        self.own = {item.path: item for item in given if isinstance(item, OwnFile)}
        names = [os.path.expanduser(os.fsdecode(item)) for item in given if not isinstance(item, OwnFile)]
        # A name that exists means just that file or folder. Any other is a pattern.
        self._paths = {name: os.path.join(os.path.realpath(name), "") for name in names if os.path.exists(name)}
        self.patterns = tuple(name for name in names if name not in self._paths)
        self.unmatched = dict.fromkeys(names)

    def excludes(self, path: str) -> bool:
        if not (self._paths or self.patterns):
            return False
        real = os.path.join(os.path.realpath(path), "")
        found = [name for name, start in self._paths.items() if real.startswith(start)]
        found += [name for name in self.patterns if ends_like(real if os.path.isabs(name) else path, name)]
        for name in found:
            self.unmatched.pop(name, None)
        return bool(found)
