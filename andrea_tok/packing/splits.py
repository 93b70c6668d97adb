"""Dealing passages to the training and the validation split."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..native.arrays import Flags
from ..reading.selection import Selection
from ..reading.units import Unit
from .batch_encoder import Encoded
from .leaks import PassageHashes
from .masks import MaskWriter
from .writer import Writer
from .written import Amount, Output, Written

TRAIN = "train"
VAL = "val"
SPLITS = (TRAIN, VAL)
PASSAGE_ROW = np.dtype([("tokens", "<i8"), ("size", "<i8"), ("opens", "?")])  # `opens`: it starts a document


def passages_name(split: str) -> str:
    """Name the file with a PASSAGE_ROW for each passage of a split."""
    return f".{split}.passages"


class Run(NamedTuple):
    """Units that follow each other. Their passages are numbered, and a passage's number decides its split."""

    units: Sequence[Unit]
    first_passage: int = 0
    is_last: bool = True  # whether the numbers end with it
    is_one_of_a_mix: bool = False  # such a source must have training text, even if it is a single passage


class SplitWriter:
    """Writes the passages of one split, and keeps the account of each source."""

    def __init__(self, folder: Path, split: str, ids: Writer, lists_passages: bool) -> None:
        self.output = Output(ids, MaskWriter(folder, split))
        self.written = Written()
        self._passage_list = folder / passages_name(split) if lists_passages else None

    def write(self, batch: Encoded) -> None:
        writer = self.output.ids
        if len(batch.mask):
            self.output.mask.write(writer.tokens, batch.mask)
        document_starts = batch.bounds[:-1][batch.opens]
        writer.write(batch.ids, document_starts)
        self.written.amounts[batch.source] += Amount(
            tokens=len(batch.ids),
            documents=int(np.count_nonzero(batch.opens)),
            size=int(batch.sizes.sum()),
            masked_out=len(batch.mask) - int(np.count_nonzero(batch.mask)),
        )
        if self._passage_list:
            rows = np.empty(len(batch.opens), PASSAGE_ROW)
            rows["tokens"] = np.diff(batch.bounds)
            rows["size"] = batch.sizes
            rows["opens"] = batch.opens
            with open(self._passage_list, "ab") as file:
                file.write(rows.tobytes())


class Dealer:
    """Gives each passage to its split. Where a document passes to the other one, the part starts with BOS."""

    def __init__(self, folder: Path, writers: dict[str, SplitWriter], selection: Selection, bos: int) -> None:
        self._writers = writers
        self._selection = selection
        self._bos = bos
        self.hashes = PassageHashes(folder)
        self.specials_left_as_text: set[int] = set()

    def deal(self, run: Run, stream: Iterable[Encoded], advance: Callable[[int], object]) -> None:
        """Write each passage of a run to its split. `stream` is the run's text, encoded."""
        passages = run.first_passage
        was_val = passages > 0 and self._is_val(passages - 1)
        batches = (batch for batch in stream if len(batch.opens))
        for batch, following in itertools.pairwise(itertools.chain(batches, [None])):
            assert batch
            is_val = self._selection.chosen(passages, len(batch.opens))
            passages += len(is_val)
            is_end = run.is_last and following is None
            if is_end and self._is_too_short_for_val(passages):
                is_val[-1] = True
            if is_end and passages == 1 and run.is_one_of_a_mix:
                is_val[-1] = False
            self._write(batch, is_val, was_val)
            was_val = bool(is_val[-1])
            self.specials_left_as_text.update(batch.specials_left_as_text.tolist())
            if self._selection.rate:
                self.hashes.add(batch, is_val)
            advance(int(batch.sizes.sum()))
            del batch  # it may be large, and the next is about to be read

    def _is_val(self, passage: int) -> bool:
        (is_chosen,) = self._selection.chosen(passage, 1)
        return bool(is_chosen)

    def _is_too_short_for_val(self, passages: int) -> bool:
        """Say whether a text can be split, but has so few passages that the selection took none."""
        is_short = passages > 1 and 0 < passages * self._selection.rate < 1
        return is_short and not self._selection.chosen(0, passages).any()

    def _write(self, batch: Encoded, is_val: Flags, was_val: bool) -> None:
        """Divide a batch between the splits. `was_val` says where the passage before the batch went."""
        changes_split = is_val != np.append(was_val, is_val[:-1])
        needs_bos = changes_split & ~batch.opens
        for split, chosen in ((TRAIN, ~is_val), (VAL, is_val)):
            if chosen.any():
                part = batch.select(chosen).with_bos(needs_bos[chosen], self._bos)
                self._writers[split].write(part)
