"""Encoding many texts, or one long one, on several threads."""

import itertools
from collections.abc import Iterator

import numpy as np

from ..native.arrays import Ids, as_text
from ..native.strings import Strings
from ..native.threads import thread_count, thread_map
from ..splitting.rules import SplitRule
from ..vocabulary.entries import NO_BOS
from .encoder import Encoder

_JOB_BYTES = 1 << 18  # short texts are joined into jobs of about this size
_PART_BYTES = 1 << 22  # long texts are cut into parts of about this size


def encode_all(encoder: Encoder, rule: SplitRule, documents: list[bytes], bos: int, threads: int | None) -> list[Ids]:
    def work(job: tuple[bool, Strings]) -> tuple[bool, list[Ids]]:
        continues, (data, bounds) = job
        ids, cuts = encoder.encode(data, bounds[:-1], bounds[1:], NO_BOS if continues else bos)
        return continues, [ids[start:end] for start, end in itertools.pairwise(cuts.tolist())]

    workers = min(thread_count(threads), 1 + sum(map(len, documents)) // _JOB_BYTES)
    parts: list[list[Ids]] = []
    for continues, arrays in thread_map(work, _jobs(documents, rule), workers):
        if continues:
            parts[-1] += arrays
        else:
            parts += ([array] for array in arrays)
    return [part[0] if len(part) == 1 else np.concatenate(part) for part in parts]


def _jobs(documents: list[bytes], rule: SplitRule) -> Iterator[tuple[bool, Strings]]:
    """Texts in jobs of a useful size, each with whether it goes on with the text before it."""
    waiting: list[bytes] = []
    size = 0
    for document in documents:
        if waiting and size + len(document) > _JOB_BYTES:
            yield False, Strings.of(waiting)
            waiting, size = [], 0
        if len(document) <= _PART_BYTES:
            waiting.append(document)
            size += len(document)
            continue
        data, start = as_text(document), 0
        while start < len(data):
            end = rule.find_cut(data, start, start + _PART_BYTES)
            yield start > 0, Strings(data[start:end], np.array([0, end - start]))
            start = end
    if waiting:
        yield False, Strings.of(waiting)
