"""Keeping the tokenizers that `compare` and `sweep` train: ours as `NAME.json`, and a baseline as the folder `NAME`."""

import json
from collections.abc import Iterable
from pathlib import Path

from .. import progress
from ..errors import warn
from ..exporting import hugging_face
from ..exporting.export import write_files
from ..exporting.folder import check_export
from ..files import PathLike, check_replaceable, make_folder
from ..tokenizer import as_codec
from ..vocabulary.entries import Vocabulary
from ..vocabulary.file import is_unedited
from .adapter import Adapter, OwnAdapter
from .baselines import BASELINES
from .contenders import UNMARKED
from .hugging_face import HuggingFaceAdapter


class SaveFolder:
    """The folder of `--save`. If none was given, it saves nothing."""

    def __init__(self, folder: PathLike | None, overwrite: bool) -> None:
        self._folder = None if folder is None else Path(folder)
        self._overwrite = overwrite
        if overwrite and folder is None:
            warn("overwrite does not apply without save")

    def claim(self, names: Iterable[str]) -> list[Path]:
        """Find out before the long work that these can be written. Returns their paths."""
        if self._folder is None:
            return []
        make_folder(self._folder)
        paths = [_path(self._folder, name) for name in names]
        for path in paths:
            if _is_baseline(path.name):
                check_export(path, hugging_face.NAMES, hugging_face.RECORD, self._overwrite)
            else:
                check_replaceable(path, "a vocabulary", is_unedited, self._overwrite)
        return paths

    def save(self, adapters: dict[str, Adapter]) -> None:
        """Write each tokenizer. The first is ours, and a baseline gets its chat template and special tokens' roles."""
        if self._folder is None:
            return
        self.claim(adapters)  # again, as minutes may have passed
        first = next(iter(adapters.values()))
        assert isinstance(first, OwnAdapter)
        for name, adapter in adapters.items():
            path = _path(self._folder, name)
            if isinstance(adapter, OwnAdapter):
                adapter.tokenizer.save(path)
            else:
                assert isinstance(adapter, HuggingFaceAdapter)
                files = _baseline_files(adapter, as_codec(first.tokenizer).vocabulary)
                write_files(files, path, hugging_face.RECORD, self._overwrite)
            progress.say(f"Saved {path}")


def _path(folder: Path, name: str) -> Path:
    return folder / (name if _is_baseline(name) else f"{name}.json")


def _is_baseline(name: str) -> bool:
    return name.removesuffix(UNMARKED) in BASELINES


def _baseline_files(adapter: HuggingFaceAdapter, ours: Vocabulary) -> dict[str, bytes | None]:
    tokenizer = json.loads(adapter.original.to_str())
    tokenizer["post_processor"] = hugging_face.common_fields(hugging_face.specials_in(tokenizer))["post_processor"]
    return hugging_face.files_around(tokenizer, ours)
