"""The steps of packing, which give the same files here and on a cluster.

First the text is encoded into pieces. Their sizes tell which tokens each file is to have, and the files are
then copied from them. A sole piece is written in the final layout at once, so it only has to be renamed.
"""

import itertools
from bisect import bisect_left
from functools import partial
from typing import NamedTuple

from .. import progress
from ..encoding.codec import Codec
from ..reading.corpus import Corpus
from ..reading.notes import Notes
from .job import Job
from .leaks import MOST_CHECKED, Leak, leak, repeated
from .manifest import ManifestFile
from .pieces import Piece
from .shards import plan_shards, sections_of, write_shard
from .splits import SPLITS, TRAIN, VAL
from .workers import Here, OnCluster
from .written import Written


class Packed(NamedTuple):
    splits: dict[str, Written]
    files: dict[str, ManifestFile]  # by their paths in the stage
    specials_left_as_text: set[int]
    leak: Leak | None


def run_pipeline(job: Job, codec: Codec, corpus: Corpus, notes: Notes) -> Packed:
    """Write the token files in the stage. What the readers noticed is added to `notes`."""
    workers = OnCluster(corpus.cluster.client) if corpus.cluster else Here()
    pieces = workers.encode(job, codec, corpus)
    for piece in pieces:
        notes.merge(piece.notes)
    splits = {split: _added_up(pieces, split) for split in SPLITS}
    files = {path: file for piece in pieces for path, file in piece.files.items()}
    if not files:
        files = _write_shards(workers, job, pieces, splits)
    left_as_text = {token for piece in pieces for token in piece.specials_left_as_text}
    return Packed(splits, files, left_as_text, _find_leak(workers, pieces))


def _added_up(pieces: list[Piece], split: str) -> Written:
    written = Written()
    for piece in pieces:
        written.parts += piece.splits[split].parts
        for source, amount in piece.splits[split].amounts.items():
            written.amounts[source] += amount
    return written


def _write_shards(
    workers: Here | OnCluster, job: Job, pieces: list[Piece], splits: dict[str, Written]
) -> dict[str, ManifestFile]:
    """Write the files of `splits`, and add them to the parts of each."""
    shards = [shard for split in splits for shard in plan_shards(job.layout, split, sections_of(pieces, split))]
    has_masks = any(length for piece in pieces for length in piece.mask_lengths.values())
    results = workers.map(partial(write_shard, job, has_masks), shards)
    files = {}
    with progress.stage("Writing token files", len(shards), "file") as advance:
        for shard, (parts, shard_files) in zip(shards, results, strict=True):
            splits[shard.split].parts += parts
            files.update(shard_files)
            advance(1)
    return files


def _find_leak(workers: Here | OnCluster, pieces: list[Piece]) -> Leak | None:
    train = [piece.folder for piece in pieces if piece.splits[TRAIN].total.tokens]
    val = [piece for piece in pieces if piece.splits[VAL].total.tokens]
    if not train or not val:
        return None
    passages_so_far = list(itertools.accumulate(piece.val_passages for piece in val))
    enough = bisect_left(passages_so_far, MOST_CHECKED) + 1
    checked = [piece.folder for piece in val[:enough]]
    tasks = min(workers.slots, len(train))
    repeats = [workers.submit(repeated, checked, train[task::tasks]) for task in range(tasks)]
    found: Leak = workers.result(workers.submit(leak, checked, *repeats))
    return found
