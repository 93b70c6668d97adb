"""Guessing whether some strings are the paths of files, or the documents themselves."""

import os
import re
from typing import Any

from ...errors import warn
from ...storage.access import STDIN, is_url

LOOKED_AT = 100  # items at the start of an input
_LONGEST_NAME = 255  # characters of a file's name
_LONGEST_PATH = 4096  # characters
_LONGEST_SHOWN = 80  # characters of a string in a message
# One or two short strings, such as "My Documents", are taken for mistyped paths whatever they look like.
_FEW_STRINGS = 2
_LITTLE_PROSE = 40  # characters
_MOST_WORDS_IN_PATH = 3  # with more, a slash does not make a string a path
_LIKE_A_PATH = re.compile(
    r"\.[A-Za-z]\w{0,7}$"  # it ends in a suffix,
    r"|[/\\*]$"  # or as a folder or a glob does,
    r"|^[~.]*/"  # or starts from the root, the home or the working folder
)
_LIKE_A_SENTENCE = re.compile(r"\n|[.?!。？！]\W*$")


def are_texts(head: list[Any]) -> bool:
    """Return whether the first items of an input are documents. Warn if they could also be mistyped paths.

    Strings are paths, unless more of them are plainly prose than name something that exists.
    """
    if any(isinstance(item, os.PathLike) for item in head):
        return False
    if not all(isinstance(item, str | bytes) for item in head):
        return True
    strings = [os.fsdecode(item) for item in head]
    existing = [string for string in strings if _exists(string)]
    prose = [string for string in strings if string not in existing and _is_prose(string)]
    is_too_little = len(strings) <= _FEW_STRINGS and sum(map(len, prose)) <= _LITTLE_PROSE
    if len(prose) <= len(existing) or is_too_little:
        return False
    most_may_be_paths = 2 * sum(map(_may_be_path, strings)) > len(strings)
    if existing or most_may_be_paths:
        warn(
            f"{strings[0][:_LONGEST_SHOWN]!r} and the other strings are taken for the texts themselves, since most "
            "name no file. If they are paths, correct them. If they are texts, wrap them in andrea_tok.Texts"
        )
    return True


def _exists(string: str) -> bool:
    path = string.replace("\0", " ")  # the system's functions refuse a NUL
    return string == STDIN or os.path.exists(os.path.expanduser(path))


def _may_be_path(string: str) -> bool:
    return len(string) <= _LONGEST_NAME and not _LIKE_A_SENTENCE.search(string)


def _is_prose(string: str) -> bool:
    if "\n" in string or len(string) > _LONGEST_PATH:
        return True
    words = len(string.split())
    if _LIKE_A_PATH.search(string) or ("/" in string and words <= _MOST_WORDS_IN_PATH) or is_url(string):
        return False
    return words > 1 or not string.isascii()  # Chinese, say, has no spaces
