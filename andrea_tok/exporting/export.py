"""Writing a vocabulary's files for another tool."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from ..errors import Error
from ..files import PathLike, check_replaceable, make_folder, write_atomic
from ..tokenizer import Tokenizer, as_codec
from ..vocabulary.entries import Vocabulary
from . import gguf, hugging_face, llmc, nanochat, tiktoken, transformers_js


class Target(Protocol):
    """A module of this folder."""

    def files(self, vocabulary: Vocabulary) -> Mapping[str, bytes | None]:
        """The name and the contents of each file; None for one that only other vocabularies have."""

    def is_ours(self, path: Path) -> bool:
        """Whether a file of one of those names is an earlier export."""


TARGETS: dict[str, Target] = {
    "hf": hugging_face,
    "hf-js": transformers_js,
    "llmc": llmc,
    "tiktoken": tiktoken,
    "gguf": gguf,
    "nanochat": nanochat,
}


def export(
    vocabulary: Tokenizer | PathLike, output: PathLike, format: str = "hf", *, overwrite: bool = False
) -> list[Path]:
    """Write, in a folder, the files that Hugging Face ("hf"), transformers.js ("hf-js") or llm.c ("llmc") loads.

    A portable vocabulary also has "tiktoken", "gguf" and "nanochat".
    Returns their paths, less any that is only a copy under a second name.
    """
    if format not in TARGETS:
        raise Error(f"the format must be one of {', '.join(TARGETS)}, not {format!r}")
    target = TARGETS[format]
    files = target.files(as_codec(vocabulary).vocabulary)
    folder = make_folder(output)
    for name in filter(files.get, files):
        check_replaceable(folder / name, "an export", target.is_ours, overwrite)
    paths: dict[bytes, Path] = {}
    for name, data in files.items():
        if data is not None:
            write_atomic(folder / name, data)
            paths.setdefault(data, folder / name)
        elif (folder / name).is_file() and target.is_ours(folder / name):
            (folder / name).unlink()
    return list(paths.values())
