"""Encoding on a cluster. Workers leave each unit's ids in the staging folder, so that no unit has to fit in memory."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ..cluster import Cluster
from ..encoding.codec import Codec
from ..reading.notes import Notes
from ..reading.units import Unit
from ..tokenizer import Tokenizer, as_codec
from .batch_encoder import BatchEncoder, Encoded

_VOCABULARY = ".vocabulary.json"
_shared_codec = lru_cache(1)(as_codec)  # a worker keeps its cache of chunks from one unit to the next
NewEncoder: TypeAlias = Callable[[Codec], BatchEncoder]


def encode_on_cluster(
    cluster: Cluster, tokenizer: Tokenizer, new_encoder: NewEncoder, units: list[Unit], stage: Path, notes: Notes
) -> Iterator[Encoded]:
    tokenizer.save(stage / _VOCABULARY)
    for path, batches, noted in cluster.map(partial(_encode_unit, stage, new_encoder), units):
        notes.merge(noted)
        with open(path, "rb") as file:
            for _ in range(batches):
                yield Encoded(*(np.load(file) for _ in Encoded._fields))
        os.unlink(path)


def _encode_unit(stage: Path, new_encoder: NewEncoder, unit: Unit) -> tuple[str, int, Notes]:
    """Each attempt has a file of its own, so one that died midway is never read."""
    encode, batches, notes = new_encoder(_shared_codec(stage / _VOCABULARY)), 0, Notes()
    with tempfile.NamedTemporaryFile(prefix=".unit-", dir=stage, delete=False) as file:
        for batch in unit.batches(notes):
            for array in encode(batch):
                np.save(file.file, array)
            batches += 1
    os.chmod(file.name, 0o644)
    return file.name, batches, notes
