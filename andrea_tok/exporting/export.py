"""Writing a vocabulary's files for another tool."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from ..errors import Error
from ..files import PathLike
from ..tokenizer import Tokenizer, as_codec
from ..vocabulary.entries import Vocabulary
from . import gguf, hugging_face, llmc, nanochat, tiktoken, transformers_js
from .folder import replacing


class Target(Protocol):
    """A tool to export for. Each is a module of this folder."""

    RECORD: str  # the file for the checksums: one of `files` that holds `record.MARK`, or else a hidden one

    def files(self, vocabulary: Vocabulary) -> Mapping[str, bytes | None]:
        """Give the name and the contents of each file; None for one that only other vocabularies have.

        The first is the one without which nothing loads.
        """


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
    """Write the files that another tool loads, and return their paths.

    >>> export(tok, "hf-tokenizer/")

    A file that is only a copy under a second name is left out of the paths.

    Args:
        vocabulary: A tokenizer, or the file or name of one.
        output: The folder to write in.
        format: "hf" for Hugging Face, "hf-js" for transformers.js or "llmc" for llm.c.
            A portable vocabulary also has "tiktoken", "gguf" and "nanochat".
        overwrite: Whether to replace files that are not as an earlier export left them.
    """
    if format not in TARGETS:
        raise Error(f"the format must be one of {', '.join(TARGETS)}, not {format!r}")
    target = TARGETS[format]
    files = target.files(as_codec(vocabulary).vocabulary)
    return write_files(files, output, target.RECORD, overwrite)


def write_files(files: Mapping[str, bytes | None], output: PathLike, record: str, overwrite: bool) -> list[Path]:
    """Write an export, and give one path for each distinct content. `files` and `record` are as in `Target`."""
    written = {name: data for name, data in files.items() if data is not None}
    absent = [name for name in files if name not in written]
    paths: dict[bytes, Path] = {}
    with replacing(output, list(written), record, overwrite, absent) as draft:
        for name, data in written.items():
            (draft / name).write_bytes(data)
            paths.setdefault(data, Path(output, name))
    return list(paths.values())
