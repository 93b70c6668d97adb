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


def _excluded_in(options: Any) -> list[Any]:
    """Return the option `exclude` as a list."""
    given = options.get("exclude") or []
    return [given] if isinstance(given, str | bytes | os.PathLike) else list(given)


def without_own_files(options: Any, *paths: PathLike | None, is_replaced: bool = False) -> Any:
    """Return the options, with some of the job's own files kept out of its inputs."""
    own = [OwnFile(os.path.realpath(path), is_replaced) for path in paths if path]
    return {**options, "exclude": [*_excluded_in(options), *own]}


def ends_like(path: str, pattern: str) -> bool:
    """Return whether a glob matches the last parts of a path, or of a folder above it: "b/c*" matches a/b/cd/e.txt."""
    pattern = pattern.removeprefix("./").rstrip("/").replace("**/", "*")
    return any(fnmatch.fnmatchcase(f"/{path}/", f"{start}/{pattern}/*") for start in ("", "*"))


class Exclusions:
    """Tests paths against --exclude, and keeps track of the names that have matched none."""

    def __init__(self, options: ReadOptions) -> None:
        given = _excluded_in(options)
        self.own = {item.path: item for item in given if isinstance(item, OwnFile)}
        names = [os.path.expanduser(os.fsdecode(item)) for item in given if not isinstance(item, OwnFile)]
        # A name that exists means just that file or folder. Any other is a pattern.
        self._prefixes = {name: _real_with_slash(name) for name in names if os.path.exists(name)}
        self.patterns = tuple(name for name in names if name not in self._prefixes)
        self.unmatched = dict.fromkeys(names)

    def excludes(self, path: str) -> bool:
        if not (self._prefixes or self.patterns):
            return False
        real = _real_with_slash(path)
        matched = [name for name, prefix in self._prefixes.items() if real.startswith(prefix)]
        for pattern in self.patterns:
            if ends_like(real if os.path.isabs(pattern) else path, pattern):
                matched.append(pattern)
        for name in matched:
            self.unmatched.pop(name, None)
        return bool(matched)


def _real_with_slash(path: str) -> str:
    """Return the real path with a closing slash, so that a/b is a prefix of a/b/c and not of a/bc."""
    return os.path.join(os.path.realpath(path), "")
