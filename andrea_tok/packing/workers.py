"""Who runs the steps of packing: this process with its threads, or the workers of a cluster."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

from .. import progress
from ..cluster import Cluster
from ..encoding.codec import Codec
from ..reading.corpus import Corpus
from ..storage.access import open_binary
from ..vocabulary import file as vocabulary_file
from .job import Job
from .pieces import Piece, encode_piece
from .splits import Run

UNITS_PER_TASK = 32  # at most: a task is lost with its worker
_TASKS_PER_SLOT = 4  # so that no worker waits long for the others at the end
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Here:
    """This process, with the methods of a cluster. It encodes on threads, into one piece."""

    slots = 1

    def encode(self, job: Job, codec: Codec, corpus: Corpus) -> list[Piece]:
        with progress.stage("Packing", corpus.size, "B") as advance:
            return [encode_piece(job, codec, [Run(corpus.units)], True, corpus.budget.threads, advance)]

    def map(self, work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[_Result]:
        return map(work, items)

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return work(*arguments)

    def result(self, future: Any) -> Any:
        return future


class OnCluster(Cluster):
    """Each task encodes a piece. No text or token passes through the client."""

    def encode(self, job: Job, codec: Codec, corpus: Corpus) -> list[Piece]:
        with job.stage.draft() as folder:
            (folder / "vocabulary").write_bytes(vocabulary_file.dumps(codec.vocabulary))
        runs = list(self._runs(corpus, has_val=bool(job.selection.rate)))
        task = partial(_encode_run, job, f"{job.stage.path}/{folder.name}/vocabulary", len(runs) == 1)
        pieces = []
        with progress.stage("Packing", corpus.size, "B") as advance:
            for piece in self.map(task, runs):
                pieces.append(piece)
                advance(sum(split.total.size for split in piece.splits.values()))
        return pieces

    def _runs(self, corpus: Corpus, has_val: bool) -> Iterator[Run]:
        """A passage's number decides its split, so with `has_val` the text is read once more to count them."""
        units = corpus.units
        counts = [count for sizes in corpus.measure() for count, _ in sizes] if has_val else [0] * len(units)
        before = list(itertools.accumulate(counts, initial=0))
        step = min(UNITS_PER_TASK, 1 + len(units) // (_TASKS_PER_SLOT * self.slots))
        for start in range(0, len(units), step):
            stop = min(start + step, len(units))
            yield Run(units[start:stop], before[start], is_last=before[stop] == before[-1])


def _encode_run(job: Job, vocabulary: str, is_final: bool, run: Run) -> Piece:
    return encode_piece(job, _codec(vocabulary), [run], is_final)


@lru_cache(1)  # a worker keeps its cache of chunks from one task to the next
def _codec(path: str) -> Codec:
    with open_binary(path) as file:
        return Codec(vocabulary_file.loads(file.read(), path))
