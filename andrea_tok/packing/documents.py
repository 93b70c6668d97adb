"""A table of the training documents, from which a shuffle draws. It is a file, since there may be billions."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..native.arrays import Ints, running_total

DOCUMENT_ROW = np.dtype([("source", "i8"), ("start", "i8"), ("tokens", "i8"), ("size", "i8"), ("lacks_bos", "?")])
_STORED_ROW = np.dtype([("tokens_before", "i8"), ("bytes_before", "i8"), ("lacks_bos", "?")])


def read_spans(path: Path, starts: Ints, lengths: Ints, target: Any, places: Ints) -> None:
    """Copy spans of a file of values to their places in an array. What lies past the file's end is left as it was.

    A memory map would be quicker, but every page that it touches counts as this process's memory.
    """
    width = target.itemsize
    view = memoryview(target.view(np.uint8))
    byte_spans = np.stack([starts, places, places + lengths], axis=1) * width
    with open(path, "rb", buffering=0) as file:
        for start, place, end in byte_spans[np.argsort(starts)].tolist():  # forwards, which a disk does best
            file.seek(start)
            file.readinto(view[place:end])


class DocumentTable:
    """Lists where each document starts. A long one counts as several, each of at most `most_passages` passages."""

    def __init__(self, path: Path, passages: Iterable[Any], source_tokens: Sequence[int], most_passages: int) -> None:
        """Write the table from blocks of PASSAGE_ROW. The sources follow each other, with `source_tokens` in each."""
        self._path = path
        source_bounds = running_total(np.array(source_tokens, np.int64))
        self._first_rows = np.zeros(len(source_bounds), np.int64)  # of each source, and then the end
        tokens = 0
        size = 0
        open_passages = 0  # how many the document at the end of the block before has had
        with open(path, "wb") as file:
            for block in passages:
                numbers = np.arange(len(block))
                document_firsts = np.maximum.accumulate(np.where(block["opens"], numbers, -open_passages))
                within_document = numbers - document_firsts
                rows = np.empty(len(block), _STORED_ROW)
                rows["tokens_before"] = tokens + running_total(block["tokens"])[:-1]
                rows["bytes_before"] = size + running_total(block["size"])[:-1]
                rows["lacks_bos"] = ~block["opens"]
                rows = rows[within_document % most_passages == 0]
                file.write(rows.tobytes())

                self._first_rows += np.searchsorted(rows["tokens_before"], source_bounds)
                tokens += int(block["tokens"].sum())
                size += int(block["size"].sum())
                open_passages = int(within_document[-1]) + 1
            file.write(np.array([(tokens, size, False)], _STORED_ROW).tobytes())  # where the last document ends

    def count(self, source: int) -> int:
        """Count the documents of a source."""
        return int(self._first_rows[source + 1] - self._first_rows[source])

    def rows(self, source: int, numbers: Ints) -> Any:
        """Read a DOCUMENT_ROW for each of these documents of a source."""
        pairs = np.empty(2 * len(numbers), _STORED_ROW)  # each one's row, and the next, where it ends
        places = np.arange(0, len(pairs), 2)
        read_spans(self._path, self._first_rows[source] + numbers, np.full(len(numbers), 2), pairs, places)
        own = pairs[0::2]
        following = pairs[1::2]
        rows = np.empty(len(numbers), DOCUMENT_ROW)
        rows["source"] = source
        rows["start"] = own["tokens_before"]
        rows["tokens"] = following["tokens_before"] - own["tokens_before"]
        rows["size"] = following["bytes_before"] - own["bytes_before"]
        rows["lacks_bos"] = own["lacks_bos"]
        return rows
