"""Reading a mapping key by key, so that whatever was not read can be named."""

import enum
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

# The last word of a key such as id, tool_call_id or createdAt. A table's row numbers may have no name at all.
_ID_OR_TIME = re.compile(
    r"(.*(\b|_|(?-i:(?=[A-Z][a-z]))))?"  # any words before the last
    r"(ids?|uid|uuid|guid|idx|index|hash|md5|sha\d*|date|time|datetime|timestamp|ts|created|updated|modified|at|utc)"
    r"|__index_level_\d+__|unnamed: \d+|",  # what pandas calls its row numbers
    re.IGNORECASE,
)
_LONGEST_NAME = 80  # characters of a user's key or value in a message to the user
CACHED_KEYS = 256  # the size of the caches by key: a file has the same few keys in each record
_LEFT_OUT = "left out {subject}"
FROM_MESSAGE = "left out {subject} from chat messages"
_CONTAINERS = (str, bytes, list, tuple, dict)


class Gravity(enum.IntEnum):
    """How much it matters that something is left out."""

    LABEL = 0  # an id or a timestamp
    DETAIL = 1  # the user should know
    KEY_OF_MESSAGE = 2  # the user should know, and `encode_chat` refuses it
    CONTENT = 3  # without it, a conversation would teach something false


class Loss(NamedTuple):
    """Something that a record holds, and that is not read."""

    subject: str  # as in "the key 'title'"
    gravity: Gravity
    action: str = _LEFT_OUT  # what was done about it, for a warning
    key: Any = None  # the key itself, if it is at the top of the record

    @staticmethod
    @lru_cache(CACHED_KEYS)
    def of_key(key: Any, gravity: Gravity, action: str = _LEFT_OUT) -> "Loss":
        """Return the loss of a key. One that is named like an id or a time is only a label, whatever `gravity` says."""
        is_label = _ID_OR_TIME.fullmatch(str(key)[-_LONGEST_NAME:])
        return Loss(f"the key {quoted(key)}", Gravity.LABEL if is_label else gravity, action)

    def __str__(self) -> str:
        return self.action.format(subject=self.subject)


def quoted(value: Any) -> str:
    return repr(value)[:_LONGEST_NAME]


def holds(value: Any) -> bool:
    """Return whether a value holds something. Null, what is empty and the NaN of pandas do not, but a zero does."""
    if isinstance(value, _CONTAINERS):
        return bool(value)
    is_nan = isinstance(value, float) and value != value
    return value is not None and not is_nan


class Keys:
    """Reads a message, a part of one or a tool call, and keeps track of the keys that were not taken.

    >>> keys = Keys({"value": "Hi", "mood": "glad", "name": None})
    >>> keys.take("content", "value")
    'Hi'
    >>> [loss.subject for loss in keys.losses()]
    ["the key 'mood'"]
    """

    def __init__(self, mapping: Mapping[str, Any]) -> None:
        self._mapping = mapping
        self.unread = {key: value for key, value in mapping.items() if holds(value)}

    def take(self, *names: str) -> Any:
        """Return the value under the first of some synonyms that has one. Another that differs stays unread."""
        present = [name for name in names if name in self.unread]
        if not present:
            return "" if any(self._mapping.get(name) == "" for name in names) else None
        value = self.unread[present[0]]
        for name in present:
            if self.unread[name] == value:
                del self.unread[name]
        return value

    def losses(self, gravity: Gravity = Gravity.DETAIL) -> Iterator[Loss]:
        """Give a loss for each key that holds something and was not taken."""
        return (Loss.of_key(key, gravity, FROM_MESSAGE) for key in self.unread)
