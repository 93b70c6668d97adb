"""The folder of a trimmed model. An earlier one there stays whole until the new one is written and checked."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import Error
from ..files import PathLike, make_folder, swap_files
from ..measure.model_files import CONFIG
from ..packing.manifest import describe, seal

RECORD = "trimmed_from.json"
FORMAT = "andrea-tok trimmed model"
VERSION = 1
# What `transformers` would read beside the new files, or in their place.
_MODEL_FILES = re.compile(
    r"(generation_|tokenizer_|adapter_)?config\.json|tokenizer\.(json|model)|vocab\.json|merges\.txt"
    r"|special_tokens_map\.json|added_tokens\.json|chat_template\.(jinja|json)|additional_chat_templates"
    r"|(pytorch_)?model(-\d+-of-\d+)?\.(safetensors|bin)(\.index\.json)?|trimmed_from\.json"
)


def check_output(output: PathLike, model: Path, overwrite: bool) -> None:
    """Refuse an output that holds a model, unless it is an earlier trim's and unchanged, or `overwrite` is set."""
    folder = Path(output)
    if folder.resolve().is_relative_to(model.resolve()):
        raise Error(f"{output} is in the model's own folder, and trim never changes its input: choose another output")
    if folder.exists() and not folder.is_dir():
        raise Error(f"cannot write a model in {output}: it is not a folder")
    if overwrite:
        return
    recorded = {}
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        record = json.loads((folder / RECORD).read_bytes())
        recorded = {RECORD: describe(folder / RECORD), **record["files"]}
    for name, path in _files_in(folder, _model_files_in(folder)).items():
        if name not in recorded or describe(path) != recorded[name]:
            raise Error(f"{path} exists, and is not as andrea-tok wrote it: choose another output, or add --overwrite")


@contextmanager
def drafting(output: PathLike, record: dict[str, Any]) -> Iterator[Path]:
    """Give a hidden folder to write in. Its files then move into the output, with a record of their origin."""
    is_new = not os.path.exists(output)
    folder = make_folder(output)
    try:
        with tempfile.TemporaryDirectory(prefix=".andrea-tok-partial-", dir=folder) as stage:
            draft = Path(stage, "new")
            draft.mkdir()
            yield draft
            files = {name: seal(path) for name, path in _files_in(draft, list(draft.iterdir())).items()}
            write_json(draft / RECORD, {"format": FORMAT, "version": VERSION, "files": files, **record}, indent=None)
            _publish(draft, folder)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _publish(draft: Path, folder: Path) -> None:
    """Swap the draft's files for the old model's. One that is no part of a model, such as a licence, replaces none."""
    new = [path for path in draft.iterdir() if _is_model_file(path) or not (folder / path.name).exists()]
    moves = {path: folder / path.name for path in sorted(new, key=_arrival_order)}
    old = sorted(_model_files_in(folder), key=_arrival_order, reverse=True)
    swap_files(draft.parent, old, moves)


def write_json(path: Path, document: Any, indent: int | None = 2) -> None:
    path.write_bytes(json.dumps(document, indent=indent, ensure_ascii=False).encode() + b"\n")


def _arrival_order(path: Path) -> tuple[bool, bool]:
    """Sort the record first, to vouch for what a kill leaves, and the config last: no model loads without it."""
    return path.name != RECORD, path.name == CONFIG


def _is_model_file(path: Path) -> bool:
    return bool(_MODEL_FILES.fullmatch(path.name))


def _model_files_in(folder: Path) -> list[Path]:
    return sorted(filter(_is_model_file, folder.iterdir())) if folder.is_dir() else []


def _files_in(folder: Path, paths: list[Path]) -> dict[str, Path]:
    """Find the files among `paths` and below them, by their names within `folder`."""
    found = []
    for path in sorted(paths):
        found += [path] if path.is_file() else sorted(path.rglob("*"))
    return {file.relative_to(folder).as_posix(): file for file in found if file.is_file()}
