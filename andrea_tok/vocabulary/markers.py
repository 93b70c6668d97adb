"""Finding the names of special tokens in a text."""

import itertools
import re
from functools import lru_cache


@lru_cache(maxsize=8)  # every call of `encode` that allows a special token asks
def marker_pattern(names: frozenset[str]) -> re.Pattern[bytes] | None:
    """Make a pattern for some names, or None for none. Where several start at one place, it finds the longest."""
    return re.compile(_any_of(sorted(names)).encode()) if names else None


def _any_of(names: list[str]) -> str:
    """Write sorted names as a trie, so that a match takes no longer among thousands: <a>, <ab> gives <a(?:>|b>)."""
    start = _common_start(names[0], names[-1])
    if len(names) == 1:
        return re.escape(start)
    rests = [name.removeprefix(start) for name in names]
    groups = itertools.groupby(filter(None, rests), lambda rest: rest[0])
    branches = "|".join(_any_of(list(group)) for _, group in groups)
    optional = "?" if start == names[0] else ""
    return f"{re.escape(start)}(?:{branches}){optional}"


def _common_start(first: str, last: str) -> str:
    """What two names start with. All that sort between them start with it too."""
    shared = 0
    while shared < min(len(first), len(last)) and first[shared] == last[shared]:
        shared += 1
    return first[:shared]
