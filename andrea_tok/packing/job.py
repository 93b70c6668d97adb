"""What is to be packed and what came of it, here or on a cluster; and packing here."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .. import progress
from ..encoding.codec import Codec
from ..native.arrays import reuse_buffers
from ..native.threads import thread_map
from ..reading.batches import BATCH, Batch
from ..reading.corpus import Corpus
from ..reading.notes import Notes
from ..reading.selection import Selection
from .batch_encoder import BatchEncoder
from .layouts import WRITERS, Layout, Writer
from .leaks import Leak, leak, repeated
from .manifest import ManifestFile, ManifestSplit, seal
from .masks import MaskWriter
from .splits import Dealer
from .stage import Stage


class Job(NamedTuple):
    stage: Stage
    layout: Layout
    selection: Selection  # of the validation passages
    allowed: frozenset[str]  # special tokens

    def encoder(self, codec: Codec) -> BatchEncoder:
        return BatchEncoder(codec, self.allowed, with_hashes=bool(self.selection.rate))


class Packed(NamedTuple):
    splits: list[ManifestSplit]
    files: dict[str, ManifestFile]  # by their paths in the stage
    spelt: set[int]  # as in `Encoded`
    leak: Leak | None
    masked_out: list[int]  # the tokens of each split that are not to be learnt


def pack_here(job: Job, codec: Codec, corpus: Corpus, notes: Notes) -> Packed:
    threads = corpus.budget.threads
    reuse_buffers()
    with job.stage.draft() as folder:
        new_writer = partial(WRITERS[job.layout.format], layout=job.layout)
        dealer = Dealer(folder, new_writer, job.selection, codec.vocabulary.bos_id)
        with progress.stage("Packing", corpus.size, "B") as advance:
            dealer.deal(thread_map(job.encoder(codec), corpus.batches(notes), threads, _weight), advance)
        found = leak([str(folder)], repeated([str(folder)], [str(folder)])) if all(dealer.sizes) else None
        with progress.stage("Taking checksums"):
            masks = dealer.masks if any(mask.is_used for mask in dealer.masks) else []
            files = finished(folder, dealer.writers, masks, threads)
    splits: list[ManifestSplit] = [
        {"tokens": writer.tokens, "documents": writer.documents, "bytes": size, "parts": writer.parts}
        for writer, size in zip(dealer.writers, dealer.sizes, strict=True)
    ]
    return Packed(splits, files, dealer.spelt, found, [mask.zeros for mask in dealer.masks])


def _weight(batch: Batch) -> int:
    """A conversation is never cut, so its batch can be as large as many."""
    return 1 + len(batch.data) // (2 * BATCH)


def finished(
    folder: Path, writers: Sequence[Writer], masks: Sequence[MaskWriter], threads: int
) -> dict[str, ManifestFile]:
    """Complete the files of a draft, and describe them."""
    for writer in writers:
        writer.finish()
        writer.close()
    for mask, writer in zip(masks, writers, strict=False):
        mask.finish(writer.parts)
    for path in folder.glob(".*"):
        path.unlink()
    paths = sorted(folder.iterdir())
    return dict(zip((f"{folder.name}/{path.name}" for path in paths), thread_map(seal, paths, threads), strict=True))
