"""Plain text: one document, unless a separator cuts it up."""

import re
from collections.abc import Iterable, Iterator

from ..batches import Fragment
from ..input_file import InputFile
from ..notes import Notes

_MARKER = re.compile(rb"<(?:\|(?:end_?of_?text|end_of_sequence|eos|eod|eot_id|bos)\||/s|eos|EOS|eod|EOD)>")
_SEARCHED_BLOCKS = 8  # of each span


def read_plain(source: Iterable[bytes], file: InputFile, notes: Notes) -> Iterator[Fragment]:
    is_searching = file.parsing.separator is None
    for number, block in enumerate(source):
        if is_searching and number < _SEARCHED_BLOCKS and b"<" in block and (found := _MARKER.search(block)):
            is_searching, marker = False, found[0].decode()
            advice = f"If that ends a document, add --separator '{marker}'"
            notes.add(f"{{files}} has the marker {marker}, but is read as one document. {advice}", file.name)
        yield block, False
    yield b"", True
