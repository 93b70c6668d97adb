"""A mix: sources and their weights, from a TOML file or from Python."""

import numbers
import os
import tomllib
from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import Error
from .forms.memory import Texts
from .options import PARSING_KEYS, Parsing

MOST_SOURCES = 256
_LARGEST_WEIGHT = 1e300
_KEYS = ("path", "weight", "name", *PARSING_KEYS)
_STRING_KEYS = ("name", "input_format", "separator", "encoding")
_EXAMPLE = 'a [[source]] table for each source, with path = "books/" and weight = 0.6'


class MixSource(NamedTuple):
    """One source of a mix, checked."""

    name: str
    paths: list[str]  # from the mix file's folder, or else the working one
    texts: Texts | None  # in place of paths
    share: Fraction  # the shares of a mix add up to 1
    parsing: Parsing


class Mix:
    """Sources and their weights, built in Python. It is taken wherever a mix file is.

    >>> mix = Mix([{"path": "books/", "weight": 0.7}, {"name": "chat", "texts": conversations, "weight": 0.3}])

    Args:
        sources: A mapping for each source, with the keys of a mix file: `path`, `weight`, and optionally `name`,
            `input_format`, `field`, `separator`, `encoding` and `skip_bad_records`. In place of a `path`, a source
            with a `name` can have `texts` in memory.
    """

    def __init__(self, sources: Iterable[Mapping[str, Any]]) -> None:
        is_list = isinstance(sources, Iterable) and not isinstance(sources, str | Mapping)
        tables = list(sources) if is_list else []
        if not 1 <= len(tables) <= MOST_SOURCES or not all(isinstance(table, Mapping) for table in tables):
            raise Error(
                f'a Mix takes a list of 1 to {MOST_SOURCES} sources, such as {{"path": "books/", "weight": 0.6}}'
            )
        self._tables = [dict(table) for table in tables]
        sources_of(self, Parsing())  # so that a mistake shows where it is made

    def __repr__(self) -> str:
        shares = (f"{source.name} {float(source.share):.1%}" for source in sources_of(self, Parsing()))
        return f"<Mix of {', '.join(shares)}>"


def sources_of(mix: Mix, parsing: Parsing) -> list[MixSource]:
    """Return the sources of a Mix. `parsing` has the options for those that set none of their own."""
    return _sources("the mix", mix._tables, parsing, (*_KEYS, "texts"))  # noqa: SLF001


def read_mix(path: str, parsing: Parsing) -> list[MixSource]:
    """Return the sources of a mix file. `parsing` has the options for those that set none of their own."""
    try:
        document = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Error(f"{path} is not UTF-8, as TOML must be: save it as UTF-8") from error
    except RecursionError as error:
        raise Error(f"{path} is not a mix: its brackets are nested too deeply") from error
    except tomllib.TOMLDecodeError as error:
        raise Error(
            f"{path} is not valid TOML: {error}. Numbers take a decimal point, quotes must be straight, "
            "and a path with backslashes needs 'single quotes'"
        ) from error
    except ValueError as error:
        raise Error(f"{path} has a number with too many digits") from error
    tables = document.get("source")
    if set(document) != {"source"} or not isinstance(tables, list) or not 1 <= len(tables) <= MOST_SOURCES:
        raise Error(f"{path} is not a mix, which has only {_EXAMPLE} (at most {MOST_SOURCES} of them)")
    return _sources(path, tables, parsing, _KEYS)


def _sources(mix_name: str, tables: list[Any], parsing: Parsing, keys: tuple[str, ...]) -> list[MixSource]:
    """Check a mix's tables, which may have only these `keys`, and scale their weights to add up to 1."""
    sources: list[MixSource] = []
    for number, table in enumerate(tables, start=1):
        try:
            _check_keys(table, keys)
            source = _source(table, parsing)
            if any(other.name == source.name for other in sources):
                raise Error(f"another source has the name {source.name!r}: give each its own `name`")
        except Error as error:
            raise Error(f"{mix_name}, source {number}: {error}") from error
        sources.append(source)
    total = sum(source.share for source in sources)
    return [source._replace(share=source.share / total) for source in sources]


def _check_keys(table: Any, keys: tuple[str, ...]) -> None:
    if not isinstance(table, dict):
        raise Error(f"a mix has {_EXAMPLE}")
    for key, value in table.items():
        if key not in keys:
            raise Error(f"{key!r} is not a key; the keys are {', '.join(keys)}")
        if key == "skip_bad_records" and not isinstance(value, bool):
            raise Error(f"{key} must be true or false")
        if key in _STRING_KEYS and not isinstance(value, str):
            raise Error(f"{key} must be a string")


def _source(table: dict[str, Any], parsing: Parsing) -> MixSource:
    if "texts" in table:
        if "path" in table or not table.get("name"):
            raise Error("a source with texts needs a name, and has no path")
        paths = []
        texts = table["texts"] if isinstance(table["texts"], Texts) else Texts(table["texts"])
    else:
        paths = _paths(table.get("path"))
        texts = None
    weight = table.get("weight")
    if not _is_weight(weight):
        raise Error(f"weight must be a number above 0, and at most {_LARGEST_WEIGHT:g}")
    name = table.get("name") or Path(paths[0]).name or paths[0]
    share = Fraction(str(weight))  # by way of its text, so that 0.1 is exactly a tenth
    return MixSource(name, paths, texts, share, parsing.updated(table))


def _is_weight(value: Any) -> bool:
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        return False
    # A numpy float of few bits cannot be compared with the limit, nor can a huge integer become a float.
    number = value if isinstance(value, int) else float(value)
    return 0 < number <= _LARGEST_WEIGHT


def _paths(given: Any) -> list[str]:
    paths = list(given) if isinstance(given, list | tuple) else [given]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise Error("path must be a string or a list of strings")
    return [os.fspath(path).replace("\\", "/") for path in paths]  # a mix written on Windows works everywhere
