"""Encoding many texts, or one long one, on several threads."""

import itertools
import operator
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Ids, Ints, as_text, running_total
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
_SAMPLED_TEXTS = 256  # about so many are measured, to estimate the length of all


class _Job(NamedTuple):
    texts: Located
    continues: bool = False  # whether it is a later part of the text before it


class _Result(NamedTuple):
    arrays: list[Ids]  # the ids of each of a job's texts
    continues: bool


class _Worker(threading.local):
    """Encodes jobs, with a state of its own on each thread.

    For much text, the ids of job after job go into one large array, a *slab*. The system gives that in far fewer,
    larger pages.
    """

    def __init__(self, encoder: Encoder, bos: int, has_slabs: bool) -> None:
        self._encoder = encoder
        self._bos = bos
        self._has_slabs = has_slabs
        self._slab = np.empty(0, encoder.dtype)  # what is left of it

    def encode(self, job: _Job) -> _Result:
        room = self._encoder.room_for(int(job.texts.sizes.sum()), len(job.texts.rows))
        bos = NO_BOS if job.continues else self._bos
        if self._has_slabs:
            if len(self._slab) < room:
                self._slab = np.empty(max(room, _SLAB), self._encoder.dtype)
            ids = self._slab
            bounds = self._encoder.encode_located(ids, job.texts, bos)
            self._slab = ids[bounds[-1] :]
        else:
            ids = np.empty(room, self._encoder.dtype)
            bounds = self._encoder.encode_located(ids, job.texts, bos)
            ids.resize(bounds[-1], refcheck=False)
        return _Result(cut_up(ids, bounds), job.continues)


def encode_all(encoder: Encoder, rule: SplitRule, texts: Sequence[str | bytes], bos: int, threads: int) -> list[Ids]:
    """Return the ids of each text. No Python code runs for each one."""
    jobs = _jobs(texts, rule)
    first_jobs = list(itertools.islice(jobs, threads))
    busy_threads = max(1, len(first_jobs))
    worker = _Worker(encoder, bos, has_slabs=_estimated_length(texts) > threads * _SLAB // 2)

    encoded: list[Ids] = []
    later_parts: dict[int, list[Ids]] = {}  # of long texts, by their index
    for result in shared_map(worker.encode, itertools.chain(first_jobs, jobs), busy_threads):
        if result.continues:
            later_parts.setdefault(len(encoded) - 1, []).extend(result.arrays)
        else:
            encoded.extend(result.arrays)
    for index, parts in later_parts.items():
        encoded[index] = np.concatenate([encoded[index], *parts])
    return encoded


def _estimated_length(texts: Sequence[str | bytes]) -> int:
    step = 1 + len(texts) // _SAMPLED_TEXTS
    return step * sum(map(operator.length_hint, texts[::step]))


def _jobs(texts: Sequence[Any], rule: SplitRule) -> Iterator[_Job]:
    """Yield the texts in order: short ones several to a job, and a long one in parts."""
    for at in range(0, len(texts), _BLOCK):
        block = Located.of(texts[at : at + _BLOCK])
        if block.lengths.sum() <= _JOB_LENGTH:
            yield _Job(block)
            continue
        for first, stop in itertools.pairwise(_job_bounds(block.lengths)):
            if block.lengths[first] > _JOB_LENGTH:
                yield from _parts(utf8(block.texts[first]), rule)
            else:
                yield _Job(block.span(first, stop))


def _job_bounds(lengths: Ints) -> list[int]:
    """Return where to divide some texts into jobs of about equal length. Each long text stands alone."""
    offsets = running_total(lengths)
    total = offsets[-1]
    jobs = 1 + total // _JOB_LENGTH
    even_bounds = np.searchsorted(offsets, np.linspace(0, total, jobs + 1))
    long_texts = np.flatnonzero(lengths > _JOB_LENGTH)
    bounds = np.concatenate([even_bounds, long_texts, long_texts + 1, [len(lengths)]])
    return sorted(set(bounds.tolist()))


def _parts(text: bytes, rule: SplitRule) -> Iterator[_Job]:
    """Yield a long text in parts, which are cut between chunks."""
    whole = Located.of([text])
    start = 0
    while start < len(text):
        end = len(text)
        if len(text) > _PART_BYTES:
            end = rule.find_cut(as_text(text), start, start + _PART_BYTES)
        yield _Job(whole.part(start, end), continues=start > 0)
        start = end
