"""Dealing passages to the training and the validation split."""

import itertools
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from ..reading.selection import Selection
from .batch_encoder import Encoded
from .layouts import Writer
from .leaks import Hashes
from .masks import MaskWriter

SPLITS = ("train", "val")


class Dealer:
    """Writes each passage to its split. Where a document passes to the other one, the part starts with BOS."""

    def __init__(self, folder: Path, new_writer: Callable[[Path, str], Writer], selection: Selection, bos: int) -> None:
        self._selection, self._bos = selection, bos
        self.writers = [new_writer(folder, split) for split in SPLITS]
        self.masks = [MaskWriter(folder, split) for split in SPLITS]
        self.hashes = Hashes(folder)
        self.sizes = [0, 0]  # bytes of text
        self.spelt: set[int] = set()

    def deal(
        self, stream: Iterable[Encoded], advance: Callable[[int], object], passages: int = 0, is_end: bool = True
    ) -> None:
        """For a part of a corpus, give the number of `passages` before it, and whether it `is_end`."""
        selection = self._selection
        last = int(passages > 0 and selection.chosen(passages - 1, 1)[0])
        batches = (batch for batch in stream if len(batch.opens))
        with ExitStack() as stack:
            for writer in self.writers:
                stack.enter_context(closing(writer))
            for batch, following in itertools.pairwise(itertools.chain(batches, [None])):
                assert batch
                splits = selection.chosen(passages, len(batch.opens))
                passages += len(splits)
                is_short = is_end and following is None and passages > 1 and 0 < passages * selection.rate < 1
                if is_short and not selection.chosen(0, passages).any():
                    splits[-1] = True  # it still gets some validation tokens
                edges = [0, *(np.flatnonzero(np.diff(splits)) + 1).tolist(), len(splits)]
                for first, stop in itertools.pairwise(edges):
                    self._write(batch, first, stop, int(splits[first]), last)
                    last = int(splits[first])
                self.spelt.update(batch.spelt.tolist())
                if selection.rate:
                    self.hashes.add(batch, splits)
                advance(int(batch.sizes.sum()))
                del batch  # it may be large, and the next is about to be read

    def _write(self, batch: Encoded, first: int, stop: int, split: int, last: int) -> None:
        writer, bounds = self.writers[split], batch.bounds[first : stop + 1]
        if split != last and not batch.opens[first]:
            writer.write(np.array([self._bos], batch.ids.dtype), np.zeros(1, np.int64))
        if len(batch.mask):
            self.masks[split].write(writer.tokens, batch.mask[bounds[0] : bounds[-1]])
        writer.write(batch.ids[bounds[0] : bounds[-1]], bounds[:-1][batch.opens[first:stop]] - bounds[0])
        self.sizes[split] += int(batch.sizes[first:stop].sum())
