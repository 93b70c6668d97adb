"""Who runs the steps of packing: this process with its threads, or the workers of a cluster."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, TypeAlias, TypeVar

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
_Advance: TypeAlias = Callable[[int], object]


class Here:
    """This process, with the methods of a cluster. It encodes on threads, into one piece."""

    slots = 1

    def encode(self, job: Job, codec: Codec, corpus: Corpus) -> list[Piece]:
        is_final = not job.is_shuffled
        with progress.stage("Packing", corpus.size, "B") as advance:
            return [encode_piece(job, codec, _whole_runs(corpus), is_final, corpus.budget.threads, advance)]

    def run_long(self, work: Callable[[_Advance], _Result], advance: _Advance) -> _Result:
        return work(advance)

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
        is_final = len(runs) == 1 and not job.is_shuffled
        task = partial(_encode_run, job, f"{job.stage.path}/{folder.name}/vocabulary", is_final)
        pieces = []
        with progress.stage("Packing", corpus.size, "B") as advance:
            for piece in self.map(task, runs):
                pieces.append(piece)
                advance(sum(split.total.size for split in piece.splits.values()))
        return pieces

    def run_long(self, work: Callable[[_Advance], _Result], advance: _Advance) -> _Result:
        """Run some work as one task, which cannot report its progress."""
        result: _Result = self.result(self.submit(work, lambda _: None))
        return result

    def _runs(self, corpus: Corpus, has_val: bool) -> Iterator[Run]:
        """Cut the corpus into one run for each task."""
        # A passage's number decides its split, so with validation the text is read once more to count them.
        passage_counts = _passages_in_each_unit(corpus) if has_val else itertools.repeat(0)
        units_per_task = min(UNITS_PER_TASK, 1 + len(corpus.units) // (_TASKS_PER_SLOT * self.slots))
        for whole in _whole_runs(corpus):
            units = whole.units
            own_counts = itertools.islice(passage_counts, len(units))
            passages_before = list(itertools.accumulate(own_counts, initial=0))
            for start in range(0, len(units), units_per_task):
                stop = min(start + units_per_task, len(units))
                is_last = passages_before[stop] == passages_before[-1]
                yield whole._replace(units=units[start:stop], first_passage=passages_before[start], is_last=is_last)


def _passages_in_each_unit(corpus: Corpus) -> Iterator[int]:
    for sizes in corpus.measure():
        for passages, _ in sizes:
            yield passages


def _whole_runs(corpus: Corpus) -> list[Run]:
    """Give a run for each source of a mix, so that each gets validation text. Other inputs make one run."""
    if corpus.is_mix and len(corpus.sources) > 1:
        return [Run(source.units, is_one_of_a_mix=True) for source in corpus.sources]
    return [Run(corpus.units)]


def _encode_run(job: Job, vocabulary: str, is_final: bool, run: Run) -> Piece:
    return encode_piece(job, _codec(vocabulary), [run], is_final)


@lru_cache(1)  # a worker keeps its cache of chunks from one task to the next
def _codec(path: str) -> Codec:
    with open_binary(path) as file:
        return Codec(vocabulary_file.loads(file.read(), path))
