"""Spelling a chunk of the text for a vocabulary with marks. Only a chunk that the cache lacks comes here."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, as_text
from ..native.jit import method, number
from ..splitting.marker import MARKED_ROOM, Marker, is_plain_word, write_marked_word, write_plain_chunk
from .models import ChunkModel


class MarkedModel(NamedTuple):
    """A `ChunkModel` that writes the marks, and has another one spell the result. Each thread needs its own."""

    model: ChunkModel
    marker: Marker
    marked: Bytes  # room for two marked chunks
    marked_text: Bytes  # the same memory, as the type that `model` is compiled for

    @staticmethod
    def around(model: ChunkModel, marker: Marker) -> "MarkedModel":
        room = np.empty(2 * MARKED_ROOM, np.uint8)
        return MarkedModel(model, marker, room, as_text(room))

    @method
    def spell(self, data: Bytes, at: int, end: int, scratch: Ints, out: Ids, to: int) -> int:
        if is_plain_word(self.marker, data, at, end):  # most are
            return self.model.spell(data, at, end, scratch, out, to)
        start = number(0)
        tokens = 0
        lead_end, word_end, at = write_marked_word(self.marker, data, at, end, self.marked, start)
        if word_end:
            tokens += self.model.spell(self.marked_text, start, lead_end, scratch, out, to)
            tokens += self.model.spell(self.marked_text, lead_end, word_end, scratch, out, to + tokens)
        while at < end:
            size, at = write_plain_chunk(data, at, end, self.marked, start)
            tokens += self.model.spell(self.marked_text, start, size, scratch, out, to + tokens)
        return tokens
