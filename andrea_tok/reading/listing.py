"""Which files an INPUT names, and what is skipped."""

import dataclasses
import glob
import os
from collections.abc import Iterable
from functools import cache, partial

from ..errors import Error
from ..files import sha256_of
from ..storage import locations
from ..storage.access import STDIN, is_url, open_binary, shown, size_of
from ..storage.locations import Found
from .data_sets import MIXED_SPLITS, mixed_splits, not_for_training
from .exclusions import Exclusions
from .forms.sifting import reason_to_skip
from .forms.word_counts import settled
from .input_file import InputFile, is_counts, suffixes
from .notes import Notes
from .options import Parsing, ReadOptions
from .streams import head_of_file

HELD_OUT, _EXCLUDED, _OWN = ASKED_FOR = "held out", "excluded", "this job's own file"  # reasons that need no warning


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
        self._seen: dict[str, object] = {}  # for each real path, the input that first reached it

    def files(self, name: str, parsing: Parsing, folder: str = "", *, may_repeat: bool = False) -> list[InputFile]:
        """The files of one input, in a fixed order. A relative name starts from `folder`."""
        if "\0" in name:
            raise Error(f"the path {name!r} has a NUL character")
        if name == STDIN:
            files = [InputFile(STDIN, "standard input", parsing.input_format or "text", parsing, None)]
        else:
            files = self._files(name if is_url(name) else os.path.expanduser(name), parsing, folder)
        return [file for file in files if not self._is_held_out(file) and self._is_wanted(file, name, may_repeat)]

    def _files(self, name: str, parsing: Parsing, folder: str) -> list[InputFile]:
        path = name if is_url(name) else os.path.join(folder, name)
        kind = locations.kind_of(path) if name else "glob"
        if kind == "folder":
            return self._sifted(self._walk(path), parsing)
        if kind == "file":
            own = self.exclusions.own.get(os.path.realpath(path))
            if own and own.is_replaced:
                raise Error(f"{path} is an input, but it is also the output: choose another, or add --overwrite")
            if self._is_excluded(path):
                return []
            return [settled(self._describe(Found(path, size_of(path)), parsing))]
        pattern = path if is_url(name) else os.path.join(glob.escape(folder), name)
        matches = locations.matches(pattern, self._skip) if name else []
        if not matches:
            raise Error(f"no file or folder {'matches' if glob.has_magic(name) else 'is named'} {path[:200]!r}")
        found: list[Found] = []
        for match in matches:
            if not os.path.isdir(match.path):
                found.append(match)
            elif not self._is_closed(match.path):
                found += self._walk(match.path)
        return self._sifted(dict.fromkeys(found), parsing, named=suffixes(name)[0])

    def _real(self, path: str) -> str:
        """`realpath`, quickly for the many files of one folder."""
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(self._real_folder(folder), name)

    def _skip(self, path: str, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(shown(path))

    def _is_excluded(self, path: str) -> bool:
        if excluded := self.exclusions.excludes(path):
            self._skip(path, _EXCLUDED)
        return excluded

    def _is_closed(self, path: str) -> bool:
        if self._real(path) in self.exclusions.own:
            self._skip(path, _OWN)
            return True
        return self._is_excluded(path)

    def _walk(self, folder: str) -> list[Found]:
        found = list(locations.walk(folder, self._skip, self._is_closed))
        reasons = not_for_training([item.path for item in found if item.size is not None])
        for path, reason in reasons.items():
            if not self._is_excluded(path):
                self._skip(path, reason)
        found = [item for item in found if item.path not in reasons]
        kept = [item.path.removeprefix(folder) for item in found if not self.exclusions.excludes(item.path)]
        for path in [] if self._held_out else mixed_splits(kept):
            self.notes.add(MIXED_SPLITS, shown(folder + path))
        return found

    def _describe(self, found: Found, parsing: Parsing) -> InputFile:
        path = found.path if is_url(found.path) else os.path.abspath(found.path)
        file = InputFile.named(path, shown(found.path), parsing, found.size)
        # A counts file can have any name. Behind a URL, each look costs a request, so fewer get one.
        may_be_counts = not is_url(path) or (file.form == "text" and suffixes(file.name) != (".txt", ""))
        if found.size and may_be_counts and is_counts(_raw_head(path)):
            return dataclasses.replace(file, form="counts")
        return dataclasses.replace(file, excluded=self.exclusions.patterns) if self.exclusions.patterns else file

    def _sifted(self, found: Iterable[Found], parsing: Parsing, named: str = "") -> list[InputFile]:
        """Files that the user did not name one by one. `named` is the suffix of a glob."""
        files = []
        for item in found:
            if self._is_closed(item.path):
                continue
            file = self._describe(item, parsing)
            is_named = file.form == "counts" or (named and suffixes(file.name)[0] == named)
            if item.size is None:
                self._skip(item.path, "not a regular file")
            elif not is_named and (reason := reason_to_skip(file, partial(head_of_file, file))):
                self._skip(item.path, reason)
            else:
                files.append(settled(file))
        texts = [file for file in files if file.form != "counts"]
        for file in files if texts else []:
            if file.form == "counts":  # most likely the counts of the text beside it
                self._skip(file.name, "a counts file among text")
        return texts or files

    def _is_held_out(self, file: InputFile) -> bool:
        """The same file, by any name, or a copy of it."""
        paths = self._held_out.get(file.size, set())
        if file.path in paths or (paths and file.size and _digest(file.path) in self._held_out_digests(file.size)):
            self._skip(file.name, HELD_OUT)
            return True
        return False

    def _is_wanted(self, file: InputFile, name: str, may_repeat: bool) -> bool:
        """False for a file that was reached before, unless that is plainly meant: in a mix, or by one name twice."""
        real, way = self._real(file.path), (name, file.name)
        if real not in self._seen:
            self._seen[real] = way
            return True
        is_meant = may_repeat or self._seen[real] == way
        self.notes.add(f"{{files}} is reached twice, and is read {'each time' if is_meant else 'once'}", file.name)
        return is_meant


def _digest(path: str) -> str:
    """What tells a file from others of its size. Behind a URL, only the address does."""
    return path if is_url(path) else sha256_of(path)


def _raw_head(path: str) -> bytes:
    with open_binary(path) as stream:
        return stream.read(100)
