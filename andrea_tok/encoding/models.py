"""The ways to spell a chunk in tokens. A vocabulary names one."""

from collections.abc import Callable
from typing import Protocol

from ..native.arrays import Bytes, Ids, Ints
from ..vocabulary.entries import CHEAPEST_PATH, RANK_MERGE, Vocabulary
from .cheapest_path import CheapestPath
from .rank_merge import RankMerge


class ChunkModel(Protocol):
    """A NamedTuple of arrays, with a method that only kernels call."""

    def spell(self, data: Bytes, at: int, end: int, scratch: Ints, out: Ids, to: int) -> int:
        """Write the ids of the chunk data[at:end] at out[to:], and return how many there are.

        `scratch` has LONGEST_COUNTED + 1 words, and `out` has room for an id for each byte of the chunk.
        """


MODELS: dict[str, Callable[[Vocabulary], ChunkModel]] = {CHEAPEST_PATH: CheapestPath.of, RANK_MERGE: RankMerge.of}
