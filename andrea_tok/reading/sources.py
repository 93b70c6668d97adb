"""The sources that a command's inputs name: each with its files and, in a mix, its weight."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from ..errors import Error
from ..files import PathLike
from ..storage.access import STDIN, shown
from .forms.memory import Texts, in_memory, paths_or_texts
from .input_file import InputFile, Paths
from .listing import Listing
from .mix import Mix, MixSource, read_mix, sources_of
from .notes import MOST_NAMED, some_of
from .options import Parsing, ReadOptions

Inputs: TypeAlias = PathLike | Iterable[PathLike] | Texts | Mix | Iterable[Any]
_MOST_SOURCES = 32  # more inputs than this are reported as one source


class Group(NamedTuple):
    name: str
    share: Fraction | None
    files: list[InputFile]
    folder: str = ""  # the name of the one above it


def find_groups(inputs: Inputs, options: ReadOptions, listing: Listing) -> list[Group]:
    parsing = Parsing().updated(options)
    if isinstance(inputs, Mix):
        return [_group_of(source, listing, "") for source in sources_of(inputs, parsing)]
    if isinstance(inputs, list | tuple) and any(isinstance(item, Mix) for item in inputs):
        raise Error("a Mix must be the only input, and not in a list: name the others in it, with weights")
    names = paths_or_texts(inputs)
    if isinstance(names, Texts):
        return [Group("texts", None, [in_memory(names, parsing)])]
    mixes = [name for name in names if name.lower().endswith(".toml") and os.path.isfile(name)]
    if mixes and (len(names) == 1 or not parsing.input_format):
        if len(names) > 1:
            raise Error(f"the mix {mixes[0]} must be the only input: name the others in it, with weights")
        return [_group_of(source, listing, os.path.dirname(mixes[0])) for source in read_mix(mixes[0], parsing)]
    try:
        groups = [
            Group(_source_name(name), None, listing.files(name, parsing), _source_name(os.path.join(name, "..")))
            for name in names
        ]
    except Error as error:
        if isinstance(inputs, Paths) or not str(error).startswith("no file or folder"):
            raise
        raise Error(f"{error}. If these are documents and not paths, wrap them in andrea_tok.Texts") from error
    if len(names) > _MOST_SOURCES:
        return [Group(f"{len(names)} inputs", None, [file for group in groups for file in group.files])]
    return groups


def _group_of(source: MixSource, listing: Listing, folder: str) -> Group:
    """Relative paths start from `folder`."""
    if source.texts:
        files = [dataclasses.replace(in_memory(source.texts, source.parsing), name=source.name)]
    else:
        files = [file for path in source.paths for file in listing.files(path, source.parsing, folder, may_repeat=True)]
    return Group(source.name, source.share, files)


def told_apart(groups: list[Group]) -> Iterator[Group]:
    """Sources of one name get that of their folder too and, failing that, a number."""
    plain = [group.name for group in groups]
    names = [os.path.join(group.folder, group.name) if plain.count(group.name) > 1 else group.name for group in groups]
    for number, (name, group) in enumerate(zip(names, groups, strict=True)):
        same = names[:number].count(name)
        yield group._replace(name=f"{name} ({same + 1})" if same else name)


def _source_name(name: str) -> str:
    """What the vocabulary file calls an input: never a whole path."""
    return "standard input" if name == STDIN else os.path.basename(os.path.abspath(shown(name)))


def skipped_lines(skipped: dict[str, list[str]]) -> list[str]:
    return [f"Skipped {len(names):,} as {reason}: {some_of(names, MOST_NAMED)}" for reason, names in skipped.items()]


def note_unmatched(listing: Listing, groups: Iterable[Group]) -> None:
    """A pattern may still match inside an archive."""
    has_archive = any(file.form == "tar" for group in groups for file in group.files)
    for name in listing.exclusions.unmatched:
        if not (has_archive and name in listing.exclusions.patterns):
            listing.notes.add("--exclude {files} matches nothing in the input", name)
