"""Which files an INPUT names, and what is skipped."""

import dataclasses
import glob
import os
from collections.abc import Iterable
from functools import cache, partial

from ..errors import Error
from ..files import sha256_of
from ..storage import locations
from ..storage.access import STDIN, is_url, open_binary, size_of, without_secrets
from ..storage.locations import Found
from .data_sets import MIXED_SPLITS, mixed_splits, not_for_training
from .exclusions import Exclusions
from .forms.count_columns import as_counts_or_text
from .forms.sifting import reason_by_contents
from .input_file import InputFile, Suffixes, is_counts, suffixes
from .notes import Notes
from .options import Parsing, ReadOptions
from .streams import head_of_file

# These reasons to skip a file need no warning.
HELD_OUT = "held out"
_EXCLUDED = "excluded"
_OWN = "this job's own file"
ASKED_FOR = (HELD_OUT, _EXCLUDED, _OWN)

_LONGEST_SHOWN = 200  # characters of a path in a message. It may be a whole text, given by mistake
_COUNTS_HEAD = 100  # bytes, which are enough to know a counts file


class Listing:
    """Finds the files of inputs, and remembers what it passed over."""

    def __init__(self, options: ReadOptions, held_out: Iterable[InputFile] = ()) -> None:
        self.exclusions = Exclusions(options)
        self.skipped: dict[str, list[str]] = {}  # names, by reason
        self.notes = Notes()
        self._real_folder = cache(os.path.realpath)
        self._held_out: dict[int | None, set[str]] = {}  # paths, by size
        for file in held_out:
            self._held_out.setdefault(file.size, set()).add(file.path)
        self._held_out_digests = cache(lambda size: set(map(_digest, self._held_out[size])))
        self._first_reached: dict[str, tuple[str, str]] = {}  # for each real path: by which input, under which name

    def files(self, name: str, parsing: Parsing, folder: str = "", *, may_repeat: bool = False) -> list[InputFile]:
        """Return the files of one input, in a fixed order. A relative name starts from `folder`."""
        if "\0" in name:
            raise Error(f"the path {name!r} has a NUL character")
        if name == STDIN:
            files = [InputFile(STDIN, "standard input", parsing.input_format or "text", parsing, size=None)]
        elif is_url(name):
            files = self._find(name, parsing, folder="")
        else:
            files = self._find(os.path.expanduser(name), parsing, folder)
        return [file for file in files if not self._is_held_out(file) and self._is_wanted(file, name, may_repeat)]

    def _find(self, name: str, parsing: Parsing, folder: str) -> list[InputFile]:
        path = os.path.join(folder, name)
        kind = locations.kind_of(path) if name else "glob"
        if kind == "folder":
            return self._worth_reading(self._walk(path), parsing)
        if kind == "file":
            return self._named_file(path, parsing)
        pattern = os.path.join(glob.escape(folder), name)
        matches = locations.matches(pattern, self._skip) if name else []
        if not matches:
            verb = "matches" if glob.has_magic(name) else "is named"
            raise Error(f"no file or folder {verb} {path[:_LONGEST_SHOWN]!r}")
        return self._worth_reading(self._with_folders_walked(matches), parsing, named_suffix=suffixes(name).form)

    def _named_file(self, path: str, parsing: Parsing) -> list[InputFile]:
        """Return the file that the user named, whatever it holds, or none if it is excluded."""
        own = self.exclusions.own.get(os.path.realpath(path))
        if own and own.is_replaced:
            raise Error(f"{path} is an input, but it is also the output: choose another, or add --overwrite")
        if self._is_excluded(path):
            return []
        return [as_counts_or_text(self._describe(Found(path, size_of(path)), parsing))]

    def _with_folders_walked(self, matches: list[Found]) -> list[Found]:
        """Return the distinct files that a glob matched, or that lie in the folders that it matched."""
        found: list[Found] = []
        for match in matches:
            if not os.path.isdir(match.path):
                found.append(match)
            elif not self._is_left_out(match.path):
                found += self._walk(match.path)
        return list(dict.fromkeys(found))

    def _real_path(self, path: str) -> str:
        """Return `realpath`, quickly for the many files of one folder."""
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(self._real_folder(folder), name)

    def _skip(self, path: str, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(without_secrets(path))

    def _is_excluded(self, path: str) -> bool:
        """Return whether --exclude names a path, and if so record it as skipped."""
        is_excluded = self.exclusions.excludes(path)
        if is_excluded:
            self._skip(path, _EXCLUDED)
        return is_excluded

    def _is_left_out(self, path: str) -> bool:
        """Return whether a path is excluded or the job's own, and if so record it as skipped."""
        if self._real_path(path) in self.exclusions.own:
            self._skip(path, _OWN)
            return True
        return self._is_excluded(path)

    def _walk(self, folder: str) -> list[Found]:
        """Return the files under a folder, less those that a data set there does not give for training."""
        found = list(locations.walk(folder, self._skip, self._is_left_out))
        reasons = not_for_training([item.path for item in found if item.size is not None])
        for path, reason in reasons.items():
            if not self._is_excluded(path):
                self._skip(path, reason)
        found = [item for item in found if item.path not in reasons]
        kept = [item.path.removeprefix(folder) for item in found if not self.exclusions.excludes(item.path)]
        if not self._held_out:  # a user who holds text out has seen to the splits
            for path in mixed_splits(kept):
                self.notes.add(MIXED_SPLITS, without_secrets(folder + path))
        return found

    def _describe(self, found: Found, parsing: Parsing) -> InputFile:
        path = found.path if is_url(found.path) else os.path.abspath(found.path)
        file = InputFile.named(path, without_secrets(found.path), parsing, found.size)
        # A counts file can have any name. Behind a URL, each look costs a request, so fewer get one.
        may_be_counts = not is_url(path) or (file.form == "text" and suffixes(file.name) != Suffixes(".txt"))
        if found.size and may_be_counts and is_counts(_raw_head(path)):
            return dataclasses.replace(file, form="counts")
        if self.exclusions.patterns:
            return dataclasses.replace(file, excluded=self.exclusions.patterns)
        return file

    def _worth_reading(self, found: Iterable[Found], parsing: Parsing, named_suffix: str = "") -> list[InputFile]:
        """Choose among the files of a folder or a glob. Those with the glob's own suffix count as named by the user."""
        files = []
        for item in found:
            if self._is_left_out(item.path):
                continue
            file = self._describe(item, parsing)
            reason = _reason_to_skip(file, named_suffix)
            if reason:
                self._skip(item.path, reason)
            else:
                files.append(as_counts_or_text(file))
        texts = [file for file in files if file.form != "counts"]
        if not texts:
            return files
        for file in files:
            if file.form == "counts":  # most likely the counts of the text beside it
                self._skip(file.name, "a counts file among text")
        return texts

    def _is_held_out(self, file: InputFile) -> bool:
        """Return whether a file is held out, under any name or as a copy, and if so record it as skipped."""
        same_size = self._held_out.get(file.size)
        if not same_size:
            return False
        if file.path in same_size or (file.size and _digest(file.path) in self._held_out_digests(file.size)):
            self._skip(file.name, HELD_OUT)
            return True
        return False

    def _is_wanted(self, file: InputFile, input_name: str, may_repeat: bool) -> bool:
        """Return False for a file that was reached before, unless that is meant: in a mix, or by one name twice."""
        real = self._real_path(file.path)
        route = (input_name, file.name)
        if real not in self._first_reached:
            self._first_reached[real] = route
            return True
        is_meant = may_repeat or self._first_reached[real] == route
        how_often = "each time" if is_meant else "once"
        self.notes.add(f"{{files}} is reached twice, and is read {how_often}", file.name)
        return is_meant


def _reason_to_skip(file: InputFile, named_suffix: str) -> str | None:
    if file.size is None:
        return "not a regular file"
    if file.form == "counts" or (named_suffix and suffixes(file.name).form == named_suffix):
        return None
    return reason_by_contents(file, partial(head_of_file, file))


def _digest(path: str) -> str:
    """Return what tells a file from others of its size: its hash or, behind a URL, only its address."""
    return path if is_url(path) else sha256_of(path)


def _raw_head(path: str) -> bytes:
    with open_binary(path) as stream:
        return stream.read(_COUNTS_HEAD)
