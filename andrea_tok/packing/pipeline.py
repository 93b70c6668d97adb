"""The steps of packing, which give the same files here and on a cluster.

First the text is encoded into pieces. Their sizes tell which tokens each file is to have, and the files are
then copied from them. A sole piece is written in the final layout at once, so it only has to be renamed.
To shuffle, one task reads the training documents of all the pieces in their new order.
"""

import itertools
from bisect import bisect_left
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from .. import progress
from ..encoding.codec import Codec
from ..errors import Error
from ..reading.corpus import Corpus
from ..reading.notes import Notes
from .job import Job
from .leaks import MOST_CHECKED, Leak, find_repeats, measure_leak
from .manifest import ManifestFile
from .pieces import Piece
from .shards import Shard, plan_shards, sections_of, write_shard
from .shuffling import Shuffle, write_shuffled
from .splits import SPLITS, TRAIN, VAL
from .workers import Here, OnCluster
from .written import Amount, Written


class PackedSource(NamedTuple):
    name: str
    weight: float
    training: Amount  # all its training text, once


class Packed(NamedTuple):
    """All that the pipeline has written and noticed."""

    sources: list[PackedSource]
    splits: dict[str, Written]
    files: dict[str, ManifestFile]  # by their paths in the stage
    specials_left_as_text: set[int]
    notes: Notes
    leak: Leak | None

    @property
    def paths(self) -> dict[str, str]:
        """The path in the stage of each file, by its name."""
        by_name = {PurePosixPath(path).name: path for path in self.files}
        return dict(sorted(by_name.items()))


def run_pipeline(job: Job, codec: Codec, corpus: Corpus) -> Packed:
    """Write the token files in the stage. What the readers noticed is warned of before any error."""
    workers = OnCluster(corpus.cluster.client) if corpus.cluster else Here()
    pieces = workers.encode(job, codec, corpus)
    notes = Notes(is_packing=True)
    for piece in pieces:
        notes.merge(piece.notes)
    notes.warn()
    splits = {split: _added_up(pieces, split) for split in SPLITS}
    if not any(split.total.size for split in splits.values()):
        raise corpus.no_text_error()
    sources = _weighed_sources(corpus, splits[TRAIN])

    if job.is_shuffled:
        _need_training_text(job, corpus, sources)
        splits[TRAIN], files = _write_shuffled(workers, job, codec, pieces, sources)
        files |= _write_shards(workers, job, pieces, {VAL: splits[VAL]})
    elif pieces[0].files:  # a sole piece, which has the final layout already
        files = pieces[0].files
    else:
        files = _write_shards(workers, job, pieces, splits)
    left_as_text = {token for piece in pieces for token in piece.specials_left_as_text}
    return Packed(sources, splits, files, left_as_text, notes, _find_leak(workers, pieces))


def _added_up(pieces: list[Piece], split: str) -> Written:
    written = Written()
    for piece in pieces:
        written.parts += piece.splits[split].parts
        for source, amount in piece.splits[split].amounts.items():
            written.amounts[source] += amount
    return written


def _weighed_sources(corpus: Corpus, train: Written) -> list[PackedSource]:
    """List the sources with their weights. Without a mix, a weight is a share of the training text."""
    all_bytes = max(1, train.total.size)
    sources = []
    for number, source in enumerate(corpus.sources):
        amount = train.amounts[number]
        weight = float(source.share) if source.share else amount.size / all_bytes
        sources.append(PackedSource(source.name, weight, amount))
    return sources


def _need_training_text(job: Job, corpus: Corpus, sources: list[PackedSource]) -> None:
    if not any(source.training.size for source in sources):
        raise Error("the text is too short to split, and no training text is left to shuffle: leave out --val")
    for source in sources:
        if job.tokens and source.weight and not source.training.size:
            raise corpus.no_text_error(f"the source {source.name!r}")


def _has_masks(pieces: list[Piece]) -> bool:
    return any(length for piece in pieces for length in piece.mask_lengths.values())


def _write_shuffled(
    workers: Here | OnCluster, job: Job, codec: Codec, pieces: list[Piece], sources: list[PackedSource]
) -> tuple[Written, dict[str, ManifestFile]]:
    """Write the training split. Without a budget each document comes once, so sizes stand for the weights."""
    amounts = [source.training for source in sources]
    weights = [source.weight if job.tokens else source.training.size for source in sources]
    shuffle = Shuffle(
        sections=sections_of(pieces, TRAIN),
        amounts=amounts,
        weights={number: weight for number, weight in enumerate(weights) if weight},
        has_masks=_has_masks(pieces),
        bos=codec.vocabulary.bos_id,
        token_lengths=codec.lengths,
    )
    tokens_to_write = job.tokens or sum(amount.tokens for amount in amounts)
    with progress.stage("Shuffling", tokens_to_write, "token") as advance:
        return workers.run_long(partial(write_shuffled, job, shuffle), advance)


def _write_shards(
    workers: Here | OnCluster, job: Job, pieces: list[Piece], splits: dict[str, Written]
) -> dict[str, ManifestFile]:
    """Write the files of `splits`, and add them to the parts of each."""
    shards: list[Shard] = []
    for split in splits:
        shards += plan_shards(job.layout, split, sections_of(pieces, split))
    results = workers.map(partial(write_shard, job, _has_masks(pieces)), shards)
    files = {}
    with progress.stage("Writing token files", len(shards), "file") as advance:
        for shard, (parts, shard_files) in zip(shards, results, strict=True):
            splits[shard.split].parts += parts
            files.update(shard_files)
            advance(1)
    return files


def _find_leak(workers: Here | OnCluster, pieces: list[Piece]) -> Leak | None:
    """Look for the first validation passages in all the training text, which the workers share out."""
    train_folders = [piece.folder for piece in pieces if piece.splits[TRAIN].total.tokens]
    val_pieces = [piece for piece in pieces if piece.splits[VAL].total.tokens]
    if not train_folders or not val_pieces:
        return None
    passages_so_far = list(itertools.accumulate(piece.val_passages for piece in val_pieces))
    pieces_needed = bisect_left(passages_so_far, MOST_CHECKED) + 1
    val_folders = [piece.folder for piece in val_pieces[:pieces_needed]]
    tasks = min(workers.slots, len(train_folders))
    repeats = [workers.submit(find_repeats, val_folders, train_folders[task::tasks]) for task in range(tasks)]
    leak: Leak = workers.result(workers.submit(measure_leak, val_folders, *repeats))
    return leak
