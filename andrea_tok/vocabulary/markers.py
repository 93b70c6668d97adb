"""Finding the names of special tokens in a text."""

import itertools
import os
import re
from functools import lru_cache


@lru_cache(maxsize=8)  # every call of `encode` that allows a special token asks
def marker_pattern(names: frozenset[str]) -> re.Pattern[bytes] | None:
    """Make a pattern for some names, or None for none. Where several start at one place, it finds the longest."""
    return re.compile(_any_of(sorted(names)).encode()) if names else None


def _any_of(names: list[str]) -> str:
    """Write sorted names as a trie, so that a match takes no longer among thousands: <a>, <ab> gives <a(?:>|b>)."""
    start = os.path.commonprefix(names)  # noqa: RUF071 (these are not paths)
    if len(names) == 1:
        return re.escape(start)
    rests = [name.removeprefix(start) for name in names]
    groups = itertools.groupby(filter(None, rests), lambda rest: rest[0])
    branches = "|".join(_any_of(list(group)) for _, group in groups)
    optional = "?" if start == names[0] else ""
    return f"{re.escape(start)}(?:{branches}){optional}"
