"""Encoding many texts, or one long one, on several threads."""

import itertools
import operator
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Ids, as_text, running_total
from ..native.threads import shared_map
from ..splitting.rules import SplitRule
from ..text.unicode import utf8
from ..vocabulary.entries import NO_BOS
from .encoder import Encoder
from .texts import Located, cut_up

_BLOCK = 4096  # texts that are looked at together
_JOB_LENGTH = 3 << 18  # short texts make jobs of up to about so many bytes or characters
_PART_BYTES = 1 << 21  # long texts are cut into parts of about this size
_SLAB = 1 << 23  # ids


class _Job(NamedTuple):
    texts: Located
    continues: bool = False  # whether it goes on with the text before it


class _Worker(threading.local):
    """Much text goes job after job into each thread's *slab*, which the system gives in far fewer, larger pages."""

    def __init__(self, encoder: Encoder, bos: int, has_slabs: bool) -> None:
        self._encoder = encoder
        self._bos = bos
        self._has_slabs = has_slabs
        self._slab = np.empty(0, encoder.dtype)

    def encode(self, job: _Job) -> tuple[list[Ids], bool]:
        """The ids of each text, and whether they go on from those before."""
        room = self._encoder.room_for(int(job.texts.sizes.sum()), len(job.texts.rows))
        ids = self._slab
        if len(ids) < room:
            ids = np.empty(max(room, _SLAB) if self._has_slabs else room, self._encoder.dtype)
        bounds = self._encoder.encode_located(ids, job.texts, NO_BOS if job.continues else self._bos)
        if self._has_slabs:
            self._slab = ids[bounds[-1] :]
        else:
            ids.resize(bounds[-1], refcheck=False)
        return cut_up(ids, bounds), job.continues


def encode_all(encoder: Encoder, rule: SplitRule, texts: Sequence[str | bytes], bos: int, threads: int) -> list[Ids]:
    """No Python code runs for each text."""
    jobs = _jobs(texts, rule)
    first = list(itertools.islice(jobs, threads))
    step = 1 + len(texts) // 256
    worker = _Worker(encoder, bos, step * sum(map(operator.length_hint, texts[::step])) > threads * _SLAB // 2)

    encoded: list[Ids] = []
    sequels: dict[int, list[Ids]] = {}
    for arrays, continues in shared_map(worker.encode, itertools.chain(first, jobs), max(1, len(first))):
        (sequels.setdefault(len(encoded) - 1, []) if continues else encoded).extend(arrays)
    for text, arrays in sequels.items():
        encoded[text] = np.concatenate([encoded[text], *arrays])
    return encoded


def _jobs(texts: Sequence[Any], rule: SplitRule) -> Iterator[_Job]:
    for at in range(0, len(texts), _BLOCK):
        block = Located.of(texts[at : at + _BLOCK])
        offsets = running_total(block.lengths)
        if offsets[-1] <= _JOB_LENGTH:
            yield _Job(block)
            continue
        is_long = block.lengths > _JOB_LENGTH
        long = np.flatnonzero(is_long)
        even = np.searchsorted(offsets, np.linspace(0, offsets[-1], 2 + offsets[-1] // _JOB_LENGTH))
        edges = sorted({len(block.texts), *np.concatenate([even, long, long + 1]).tolist()})
        for first, stop in itertools.pairwise(edges):
            yield from _parts(utf8(block.texts[first]), rule) if is_long[first] else [_Job(block.span(first, stop))]


def _parts(text: bytes, rule: SplitRule) -> Iterator[_Job]:
    whole = Located.of([text])
    end = 0
    while end < len(text):
        start = end
        end = rule.find_cut(as_text(text), end, end + _PART_BYTES) if len(text) > _PART_BYTES else len(text)
        yield _Job(whole.part(start, end), start > 0)
