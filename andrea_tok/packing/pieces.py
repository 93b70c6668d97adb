"""The first step of packing: some of the text is encoded into a piece, a folder in the stage."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from .. import progress
from ..encoding.codec import Codec
from ..native.arrays import reuse_buffers
from ..native.threads import thread_map
from ..reading.batches import BATCH, Batch
from ..reading.notes import Notes
from ..reading.units import batches_of
from .batch_encoder import BatchEncoder
from .job import Job
from .manifest import ManifestFile
from .splits import SPLITS, Dealer, Run, SplitWriter
from .writer import PieceWriter
from .written import Written, finish


class Piece(NamedTuple):
    """The result of encoding some of the text."""

    folder: str  # its path or URL
    splits: dict[str, Written]
    mask_lengths: dict[str, int]  # by split; all later tokens are to be learnt
    val_passages: int
    specials_left_as_text: set[int]
    notes: Notes
    files: dict[str, ManifestFile]  # of a final piece, by their paths in the stage


def encode_piece(
    job: Job,
    codec: Codec,
    runs: Sequence[Run],
    is_final: bool,
    threads: int = 1,
    advance: Callable[[int], object] = lambda _: None,
) -> Piece:
    """Encode runs into bare ids, which a later step copies. A piece that `is_final` has the token files instead."""
    layout = job.layout
    new_writer = layout.writer if is_final else PieceWriter
    lists_passages = not is_final and (job.is_shuffled or layout.writer.keeps_documents_whole)
    encoder = BatchEncoder(codec, job.allowed, with_hashes=bool(job.selection.rate))
    notes = Notes()
    files = {}
    reuse_buffers()
    with job.stage.draft() as folder, ExitStack() as open_files:
        writers = {}
        for split in SPLITS:
            ids = open_files.enter_context(closing(new_writer(folder, split, layout)))
            writers[split] = SplitWriter(folder, split, ids, lists_passages)
        dealer = Dealer(folder, writers, job.selection, codec.vocabulary.bos_id)
        for run in runs:
            encoded = thread_map(encoder, batches_of(run.units, notes), threads, _batch_weight)
            dealer.deal(run, encoded, advance)

        mask_lengths = {split: writer.output.mask.length for split, writer in writers.items()}
        if is_final:
            outputs = [writer.output for writer in writers.values()]
            has_masks = any(mask_lengths.values())
            with progress.stage("Taking checksums"):
                files = finish(folder, outputs, has_masks, threads)
            for writer in writers.values():
                writer.written.parts = writer.output.ids.parts
    return Piece(
        folder=f"{job.stage.path}/{folder.name}",
        splits={split: writer.written for split, writer in writers.items()},
        mask_lengths=mask_lengths,
        val_passages=dealer.hashes.val_passages,
        specials_left_as_text=dealer.specials_left_as_text,
        notes=notes,
        files=files,
    )


def _batch_weight(batch: Batch) -> int:
    """Say how many usual batches one counts as in memory. A conversation is never cut, so it can be many."""
    return 1 + len(batch.data) // (2 * BATCH)
