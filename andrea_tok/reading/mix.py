"""The mix file: sources and their weights, in TOML."""

import tomllib
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import Error
from .options import PARSING_KEYS, Parsing

MOST_SOURCES = 256
_HEAVIEST = 1e300
_KEYS = ("path", "weight", "name", *PARSING_KEYS)
_EXAMPLE = 'a [[source]] table for each source, with path = "books/" and weight = 0.6'


class MixSource(NamedTuple):
    name: str
    paths: list[str]  # from the mix file's folder
    share: Fraction  # the shares of a mix add up to 1
    parsing: Parsing


def read_mix(path: str, parsing: Parsing) -> list[MixSource]:
    """The sources of a mix file. `parsing` holds for those that set none of their own."""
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
    sources: list[MixSource] = []
    for number, table in enumerate(tables, 1):
        try:
            source = _source(table, parsing)
            if any(other.name == source.name for other in sources):
                raise Error(f"another source has the name {source.name!r}: give each its own `name`")
        except Error as error:
            raise Error(f"{path}, source {number}: {error}") from error
        sources.append(source)
    total = sum(source.share for source in sources)
    return [source._replace(share=source.share / total) for source in sources]


def _source(table: Any, parsing: Parsing) -> MixSource:
    if not isinstance(table, dict):
        raise Error(f"a mix has {_EXAMPLE}")
    for key, value in table.items():
        if key not in _KEYS:
            raise Error(f"{key!r} is not a key; the keys are {', '.join(_KEYS)}")
        if key not in ("path", "weight", "field") and not isinstance(value, bool if key == "skip_bad_records" else str):
            raise Error(f"{key} must be {'true or false' if key == 'skip_bad_records' else 'a string'}")
    paths, weight = table.get("path"), table.get("weight")
    paths = [paths] if isinstance(paths, str) else paths
    if not isinstance(paths, list) or not paths or not all(isinstance(item, str) for item in paths):
        raise Error("path must be a string or a list of strings")
    if not isinstance(weight, int | float) or isinstance(weight, bool) or not 0 < weight <= _HEAVIEST:
        raise Error(f"weight must be a number above 0, and at most {_HEAVIEST:g}")
    paths = [item.replace("\\", "/") for item in paths]  # a mix written on Windows works everywhere
    name = table.get("name") or Path(paths[0]).name or paths[0]
    return MixSource(name, paths, Fraction(str(weight)), parsing.updated(table))
