"""The sources that a command's inputs name: each with its files and, in a mix, its weight."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from ..errors import Error
from ..files import PathLike
from ..storage.access import STDIN, without_secrets
from .forms.memory import Texts, in_memory, paths_or_texts
from .input_file import InputFile, Paths
from .listing import Listing
from .mix import Mix, MixSource, read_mix, sources_of
from .notes import MOST_NAMED, first_few
from .options import Parsing, ReadOptions

Inputs: TypeAlias = PathLike | Iterable[PathLike] | Texts | Mix | Iterable[Any]
_MOST_SOURCES = 32  # more inputs than this are reported as one source


class Group(NamedTuple):
    """The files of one input, or of one source of a mix."""

    name: str
    share: Fraction | None  # its weight, in a mix
    files: list[InputFile]
    folder: str = ""  # the name of the folder that holds the input


def find_groups(inputs: Inputs, options: ReadOptions, listing: Listing) -> list[Group]:
    """Return the groups that the inputs name, whether they are a mix, texts in memory or paths."""
    parsing = Parsing().updated(options)
    if isinstance(inputs, Mix):
        return [_group_of(source, listing, folder="") for source in sources_of(inputs, parsing)]
    if isinstance(inputs, list | tuple) and any(isinstance(item, Mix) for item in inputs):
        raise Error("a Mix must be the only input, and not in a list: name the others in it, with weights")
    given = paths_or_texts(inputs)
    if isinstance(given, Texts):
        return [Group("texts", share=None, files=[in_memory(given, parsing)])]
    mix_file = _mix_file_among(given, parsing)
    if mix_file:
        return [_group_of(source, listing, os.path.dirname(mix_file)) for source in read_mix(mix_file, parsing)]
    try:
        return _groups_of_paths(given, parsing, listing)
    except Error as error:
        if isinstance(inputs, Paths) or not str(error).startswith("no file or folder"):
            raise
        raise Error(f"{error}. If these are documents and not paths, wrap them in andrea_tok.Texts") from error


def _mix_file_among(paths: list[str], parsing: Parsing) -> str | None:
    """Return the mix file, if the input is one. Among several inputs, --input-format makes a .toml file plain data."""
    mixes = [path for path in paths if path.lower().endswith(".toml") and os.path.isfile(path)]
    if not mixes:
        return None
    if len(paths) == 1:
        return mixes[0]
    if parsing.input_format:
        return None
    raise Error(f"the mix {mixes[0]} must be the only input: name the others in it, with weights")


def _groups_of_paths(paths: list[str], parsing: Parsing, listing: Listing) -> list[Group]:
    groups = []
    for path in paths:
        folder = _source_name(os.path.join(path, ".."))
        groups.append(Group(_source_name(path), share=None, files=listing.files(path, parsing), folder=folder))
    if len(groups) <= _MOST_SOURCES:
        return groups
    all_files = [file for group in groups for file in group.files]
    return [Group(f"{len(paths)} inputs", share=None, files=all_files)]


def _group_of(source: MixSource, listing: Listing, folder: str) -> Group:
    """Return the group of a mix's source. Its relative paths start from `folder`."""
    files = []
    if source.texts:
        files.append(dataclasses.replace(in_memory(source.texts, source.parsing), name=source.name))
    for path in source.paths:
        files += listing.files(path, source.parsing, folder, may_repeat=True)
    return Group(source.name, source.share, files)


def with_distinct_names(groups: list[Group]) -> Iterator[Group]:
    """Rename groups that share a name: to "en/train" and "cs/train" or, failing that, with a number as in "a (2)"."""
    uses = Counter(group.name for group in groups)
    seen: Counter[str] = Counter()
    for group in groups:
        name = os.path.join(group.folder, group.name) if uses[group.name] > 1 else group.name
        seen[name] += 1
        if seen[name] > 1:
            name = f"{name} ({seen[name]})"
        yield group._replace(name=name)


def _source_name(name: str) -> str:
    """Return what the vocabulary file calls an input: never a whole path."""
    return "standard input" if name == STDIN else os.path.basename(os.path.abspath(without_secrets(name)))


def skipped_lines(skipped: dict[str, list[str]]) -> list[str]:
    """Return a line for each reason why files were skipped."""
    return [f"Skipped {len(names):,} as {reason}: {first_few(names, MOST_NAMED)}" for reason, names in skipped.items()]


def note_unmatched(listing: Listing, groups: Iterable[Group]) -> None:
    """Note each --exclude that matched nothing, unless it is a pattern that may still match inside an archive."""
    has_archive = any(file.form == "tar" for group in groups for file in group.files)
    for name in listing.exclusions.unmatched:
        if not (has_archive and name in listing.exclusions.patterns):
            listing.notes.add("--exclude {files} matches nothing in the input", name)
