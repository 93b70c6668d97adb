"""Dealing passages to the training and the validation split, and checking that the second can be trusted."""

import array
import itertools
from collections.abc import Callable, Iterable
from typing import BinaryIO

import numpy as np

from ..errors import warn
from ..native.arrays import Flags
from ..reading.selection import Selection
from .batch_encoder import Encoded
from .layouts import LEAST_BATCH, Writer
from .masks import MaskWriter

SPLITS = ("train", "val")
_LEAK = 0.01  # a smaller share of repeats hardly moves the loss
_MOST_CHECKED = 1 << 20  # passages of validation text


class Dealer:
    """Writes each passage to its split. Where a document passes to the other one, the part starts with BOS."""

    def __init__(
        self, writers: list[Writer], masks: list[MaskWriter], selection: Selection, bos: int, train_hashes: BinaryIO
    ) -> None:
        self._writers, self._masks, self._selection, self._bos = writers, masks, selection, bos
        self._train_hashes, self._val_hashes = train_hashes, array.array("q")  # the first may not fit in memory
        self._val_tokens = array.array("q")
        self.sizes = [0, 0]  # bytes of text
        self.spelt: set[int] = set()

    def deal(self, stream: Iterable[Encoded], advance: Callable[[int], object]) -> None:
        passages, last = 0, None
        batches = (batch for batch in stream if len(batch.opens))
        for batch, following in itertools.pairwise(itertools.chain(batches, [None])):
            assert batch
            splits = self._selection.chosen(passages, len(batch.opens))
            passages += len(splits)
            if following is None and self._selection.rate and passages > 1 and not self.sizes[1] and not splits.any():
                splits[-1] = True  # a short text still gets some validation tokens
            edges = [0, *(np.flatnonzero(np.diff(splits)) + 1).tolist(), len(splits)]
            for first, stop in itertools.pairwise(edges):
                split, bounds = int(splits[first]), batch.bounds[first : stop + 1]
                writer = self._writers[split]
                if split != last and not batch.opens[first]:
                    writer.write(np.array([self._bos], batch.ids.dtype), np.zeros(1, np.int64))
                if len(batch.mask):
                    self._masks[split].write(writer.tokens, batch.mask[bounds[0] : bounds[-1]])
                writer.write(batch.ids[bounds[0] : bounds[-1]], bounds[:-1][batch.opens[first:stop]] - bounds[0])
                self.sizes[split] += int(batch.sizes[first:stop].sum())
                last = split
            self._remember(batch, splits)
            advance(int(batch.sizes.sum()))

    def _remember(self, batch: Encoded, is_val: Flags) -> None:
        self.spelt.update(batch.spelt.tolist())
        if self._selection.rate:
            self._train_hashes.write(batch.hashes[~is_val].tobytes())
            if len(self._val_hashes) < _MOST_CHECKED:
                self._val_hashes.extend(batch.hashes[is_val].tolist())
                self._val_tokens.extend(np.diff(batch.bounds)[is_val].tolist())

    def warn_of_validation(self) -> None:
        if not self._selection.rate:
            return
        if not all(self.sizes):
            return warn(f"the text is too short to split: there are no {SPLITS[self.sizes.index(0)]} tokens")
        if (tokens := self._writers[1].tokens) < LEAST_BATCH:
            warn(f"the validation split has only {tokens:,} tokens, too little to measure on: raise --val")
        leaks, weights = self._leaks(), np.array(self._val_tokens)
        if (share := weights[leaks].sum() / weights.sum()) >= _LEAK:
            warn(
                f"the validation split leaks: {share:.0%} of its tokens ({leaks.sum():,} of {len(leaks):,} "
                "documents or passages) are also in the training split, so its loss will look too good. "
                "Remove duplicates from the input"
            )

    def _leaks(self) -> Flags:
        """Which validation passages have an equal in the training split."""
        hashes, places = np.unique(self._val_hashes, return_inverse=True)
        found = np.zeros(len(hashes), np.bool_)
        self._train_hashes.seek(0)
        while block := self._train_hashes.read(8 * _MOST_CHECKED):
            others = np.frombuffer(block, np.int64)
            nearest = np.searchsorted(hashes, others) % len(hashes)
            found[nearest[hashes[nearest] == others]] = True
        return found[places]
