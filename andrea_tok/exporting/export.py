"""A vocabulary in the files of other tools."""

from pathlib import Path

from ..errors import Error
from ..files import PathLike, make_folder, write_atomic
from ..tokenizer import Tokenizer, as_codec
from . import hugging_face, llmc

# For each format: the names and contents of its files.
EXPORTERS = {"hf": hugging_face.files, "llmc": llmc.files}


def export(vocabulary: Tokenizer | PathLike, output: PathLike, format: str = "hf") -> list[Path]:
    """Write, in a folder, the files that Hugging Face ("hf") or llm.c ("llmc") loads. Returns their paths."""
    if format not in EXPORTERS:
        raise Error(f"the format must be {' or '.join(EXPORTERS)}, not {format!r}")
    files = EXPORTERS[format](as_codec(vocabulary).vocabulary)
    folder = make_folder(output)
    for name, data in files.items():
        write_atomic(folder / name, data)
    return [folder / name for name in files]
