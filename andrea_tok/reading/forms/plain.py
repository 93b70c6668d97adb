"""Plain text: one document, unless a separator cuts it up."""

import re
from collections.abc import Iterable, Iterator

from ..fragments import Fragment
from ..input_file import InputFile
from ..notes import Notes

# What other tools write between documents.
_MARKER = re.compile(rb"<(?:\|(?:end_?of_?text|end_of_sequence|eos|eod|eot_id|bos)\||/s|eos|EOS|eod|EOD)>")
_SEARCHED_BLOCKS = 8  # of each span, for such a marker


def read_plain(source: Iterable[bytes], file: InputFile, notes: Notes) -> Iterator[Fragment]:
    """Yield the blocks as one document. Warn if it seems to be many, with a marker between them."""
    is_searching = file.parsing.separator is None
    for number, block in enumerate(source):
        if is_searching and number < _SEARCHED_BLOCKS and b"<" in block:
            found = _MARKER.search(block)
            if found:
                _note_marker(found[0].decode(), file, notes)
                is_searching = False
        yield block, False
    yield b"", True


def _note_marker(marker: str, file: InputFile, notes: Notes) -> None:
    advice = f"If that ends a document, add --separator '{marker}'"
    notes.add(f"{{files}} has the marker {marker}, but is read as one document. {advice}", file.name)
