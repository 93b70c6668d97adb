"""Packing on a cluster, which gives the files of a local run. No token passes through the client.

First each task encodes a run of units into a piece in the stage. The client adds up their sizes, and so knows which
tokens each file is to have. Then a task for each file copies those from the pieces.
"""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from .. import progress
from ..cluster import Cluster
from ..encoding.codec import Codec
from ..native.arrays import Ids, Ints
from ..reading.corpus import Corpus
from ..reading.notes import Notes
from ..reading.units import Unit, batches_of
from ..storage.access import open_binary
from ..vocabulary import file as vocabulary_file
from .job import Job, Packed, finished
from .layouts import WRITERS, Layout, Writer
from .leaks import MOST_CHECKED, Leak, leak, repeated
from .manifest import ManifestFile, ManifestPart, ManifestSplit
from .masks import MaskWriter
from .splits import SPLITS, Dealer

UNITS_PER_TASK = 32  # at most: a task is lost with its worker
_BLOCK = 1 << 22  # tokens


class _Run(NamedTuple):
    units: Sequence[Unit]
    passages: int  # before it
    is_end: bool


class _Piece(NamedTuple):
    """What one task has encoded for one split."""

    folder: str
    tokens: int
    documents: int
    size: int  # bytes of text
    passages: int  # those with a hash
    masked: int  # tokens; all later ones are trained on
    masked_out: int  # tokens that are not
    first: int = 0  # how many tokens the split has before it


class _Shard(NamedTuple):
    split: str
    number: int
    span: tuple[int, int]
    pieces: Sequence[_Piece]


class _PieceWriter(Writer):
    """Bare ids and, for a layout that keeps documents whole, where they start."""

    def _append(self, ids: Ids, starts: Ints) -> None:
        if WRITERS[self._layout.format].keeps_documents_whole:
            with open(self._folder / f"{self._split}.starts", "ab") as file:
                file.write((starts + self.tokens).data)
        super()._append(ids, starts)

    @staticmethod
    def dtype_for(layout: Layout) -> np.dtype[Any]:
        return WRITERS[layout.format].dtype_for(layout)


def pack_on_cluster(cluster: Cluster, job: Job, codec: Codec, corpus: Corpus, notes: Notes) -> Packed:
    with job.stage.draft() as folder:
        (folder / "vocabulary").write_bytes(vocabulary_file.dumps(codec.vocabulary))
    encode, spelt = partial(_encode, job, f"{job.stage.path}/{folder.name}/vocabulary"), set[int]()
    pieces: list[list[_Piece]] = [[], []]
    runs = list(_runs(corpus, bool(job.selection.rate), cluster.slots))
    with progress.stage("Packing", corpus.size, "B") as advance:
        for both, names, noted in cluster.map(encode, runs):
            notes.merge(noted)
            spelt |= names
            for earlier, piece in zip(pieces, both, strict=True):
                if piece.tokens:
                    earlier.append(piece._replace(first=earlier[-1].first + earlier[-1].tokens if earlier else 0))
                advance(piece.size)

    splits: dict[str, ManifestSplit] = {}
    for split, some in zip(SPLITS, pieces, strict=True):
        tokens, documents, size = (sum(getattr(p, name) for p in some) for name in ("tokens", "documents", "size"))
        splits[split] = {"tokens": tokens, "documents": documents, "bytes": size, "parts": []}
    shards = [shard for split, some in zip(SPLITS, pieces, strict=True) for shard in _shards(job, split, some)]
    write, files = partial(_write, job, any(piece.masked for some in pieces for piece in some)), {}
    with progress.stage("Writing token files", len(shards), "file") as advance:
        for shard, (parts, written) in zip(shards, cluster.map(write, shards), strict=True):
            splits[shard.split]["parts"] += parts
            files.update(written)
            advance(1)
    masked_out = [sum(piece.masked_out for piece in some) for some in pieces]
    return Packed(list(splits.values()), files, spelt, _leak(cluster, *pieces) if all(pieces) else None, masked_out)


def _runs(corpus: Corpus, has_val: bool, slots: int) -> Iterator[_Run]:
    """A passage's number decides its split, so with `has_val` the text is read once more to count them."""
    units = corpus.units
    counts = [count for sizes in corpus.measure() for count, _ in sizes] if has_val else [0] * len(units)
    before, step = list(itertools.accumulate(counts, initial=0)), min(UNITS_PER_TASK, 1 + len(units) // (4 * slots))
    for at in range(0, len(units), step):
        yield _Run(units[at : at + step], before[at], before[min(at + step, len(units))] == before[-1])


def _shards(job: Job, split: str, pieces: list[_Piece]) -> Iterator[_Shard]:
    kind, firsts = WRITERS[job.layout.format], [piece.first for piece in pieces]
    for number, (start, stop) in enumerate(kind.spans(job.layout, sum(piece.tokens for piece in pieces))):
        last = bisect_left(firsts, stop)
        while kind.keeps_documents_whole and last < len(pieces) and not pieces[last].documents:
            last += 1
        yield _Shard(split, number, (start, stop), pieces[max(0, bisect_right(firsts, start) - 1) : last + 1])


def _leak(cluster: Cluster, train: list[_Piece], val: list[_Piece]) -> Leak:
    enough = bisect_left(list(itertools.accumulate(piece.passages for piece in val)), MOST_CHECKED) + 1
    checked, folders, tasks = [piece.folder for piece in val[:enough]], [piece.folder for piece in train], cluster.slots
    repeats = [cluster.submit(repeated, checked, folders[first::tasks]) for first in range(min(tasks, len(folders)))]
    found: Leak = cluster.result(cluster.submit(leak, checked, *repeats))
    return found


@lru_cache(1)  # a worker keeps its cache of chunks from one task to the next
def _codec(path: str) -> Codec:
    with open_binary(path) as file:
        return Codec(vocabulary_file.loads(file.read(), path))


def _encode(job: Job, vocabulary: str, run: _Run) -> tuple[list[_Piece], set[int], Notes]:
    codec, notes = _codec(vocabulary), Notes()
    with job.stage.draft() as folder:
        dealer = Dealer(folder, partial(_PieceWriter, layout=job.layout), job.selection, codec.vocabulary.bos_id)
        dealer.deal(map(job.encoder(codec), batches_of(run.units, notes)), lambda _: None, run.passages, run.is_end)
    path, passages = f"{job.stage.path}/{folder.name}", dealer.hashes.val_passages
    columns = zip(dealer.writers, dealer.sizes, dealer.masks, strict=True)
    return (
        [_Piece(path, w.tokens, w.documents, size, passages, m.written, m.zeros) for w, size, m in columns],
        dealer.spelt,
        notes,
    )


def _read(path: str, dtype: Any, start: int, stop: int) -> Any:
    if start >= stop:
        return np.empty(0, dtype)
    with open_binary(path, seeks=True) as file:
        file.seek(start * np.dtype(dtype).itemsize)
        return np.frombuffer(file.read((stop - start) * np.dtype(dtype).itemsize), dtype, stop - start)


def _write(job: Job, has_mask: bool, shard: _Shard) -> tuple[list[ManifestPart], dict[str, ManifestFile]]:
    kind, split, (start, stop) = WRITERS[job.layout.format], shard.split, shard.span

    def starts_in(piece: _Piece) -> Ints:
        """Only a layout that keeps documents whole needs them."""
        documents = piece.documents if kind.keeps_documents_whole else 0
        starts: Ints = _read(f"{piece.folder}/{split}.starts", np.int64, 0, documents)
        return starts

    def next_document(place: int) -> int:
        for piece in shard.pieces:
            starts = piece.first + starts_in(piece) if piece.first + piece.tokens > place else np.empty(0)
            if len(later := starts[starts >= place]):
                return int(later[0])
        return shard.pieces[-1].first + shard.pieces[-1].tokens

    if kind.keeps_documents_whole:
        start, stop = next_document(start), next_document(stop)
    with job.stage.draft() as folder, closing(kind(folder, split, job.layout, shard.number)) as writer:
        mask = MaskWriter(folder, split)
        for piece in shard.pieces:
            starts, end = starts_in(piece), min(stop - piece.first, piece.tokens)
            for at in range(max(0, start - piece.first), end, _BLOCK):
                to = min(at + _BLOCK, end)
                if at < piece.masked:
                    mask.write(
                        writer.tokens, _read(f"{piece.folder}/{mask.path.name}", np.uint8, at, min(to, piece.masked))
                    )
                ids = _read(f"{piece.folder}/{split}.bin", writer.dtype, at, to)
                writer.write(ids, starts[slice(*np.searchsorted(starts, [at, to]))] - at)
        return writer.parts, finished(folder, [writer], [mask] if has_mask else [], 1)
