"""Encoding many texts, or one long one, on several threads."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, as_text, running_total
from ..native.threads import shared_map
from ..splitting.rules import SplitRule
from ..text.unicode import utf8
from ..vocabulary.entries import NO_BOS
from .encoder import Encoder

_BLOCK = 1024  # texts that are looked at together
_JOB_BYTES = 3 << 18  # short texts are joined into jobs of up to about this size
_PART_BYTES = 1 << 21  # long texts are cut into parts of about this size
_SLAB = 1 << 23  # ids
_STR_TO_UTF8 = operator.methodcaller("encode", "utf-8", "surrogatepass")


class _Job(NamedTuple):
    texts: Sequence[Any]
    bounds: Ints  # of the texts, once they are joined
    continues: bool = False  # whether it goes on with the text before it


def encode_all(encoder: Encoder, rule: SplitRule, texts: Sequence[str | bytes], bos: int, threads: int) -> list[Ids]:
    """No Python code runs for each text."""
    jobs, step = _jobs(texts, rule), 1 + len(texts) // 256
    first = list(itertools.islice(jobs, threads))
    is_large = step * sum(map(operator.length_hint, texts[::step])) > threads * _SLAB // 2
    rests: dict[int, Ids] = {}

    def into_slab(data: Bytes, starts: Ints, ends: Ints, lead: int) -> tuple[Ids, Ints]:
        """A thread's jobs go one after another into large arrays, which the system gives in far fewer, larger pages."""
        ids, room = rests.get(get_ident()), encoder.room_for(len(data), len(starts))
        if ids is None or len(ids) < room:
            ids = np.empty(max(room, _SLAB), encoder.dtype)
        bounds = encoder.encode_into(ids, data, starts, ends, lead)
        rests[get_ident()] = ids[bounds[-1] :]
        return ids, bounds

    def work(job: _Job) -> tuple[list[Ids], bool]:
        data, lead = (
            as_text(b"".join(job.texts) if len(job.texts) > 1 else job.texts[0]),
            NO_BOS if job.continues else bos,
        )
        ids, bounds = (into_slab if is_large else encoder.encode)(data, job.bounds[:-1], job.bounds[1:], lead)
        return [ids[start:end] for start, end in itertools.pairwise(bounds.tolist())], job.continues

    encoded: list[Ids] = []
    sequels: dict[int, list[Ids]] = {}
    for arrays, continues in shared_map(work, itertools.chain(first, jobs), max(1, len(first))):
        (sequels.setdefault(len(encoded) - 1, []) if continues else encoded).extend(arrays)
    for text, arrays in sequels.items():
        encoded[text] = np.concatenate([encoded[text], *arrays])
    return encoded


def _jobs(texts: Sequence[Any], rule: SplitRule) -> Iterator[_Job]:
    for at in range(0, len(texts), _BLOCK):
        block = texts[at : at + _BLOCK]
        offsets = _bounds(block, operator.length_hint)  # which takes any object
        edges = [0, len(block)]
        if offsets[-1] > _JOB_BYTES:
            long = np.flatnonzero(np.diff(offsets) > _JOB_BYTES // 4)  # these are not worth copying to join them
            even = np.searchsorted(offsets, np.linspace(0, offsets[-1], 2 + offsets[-1] // _JOB_BYTES))
            edges = sorted({*edges, *np.concatenate([even, long, long + 1]).tolist()})
        for first, stop in itertools.pairwise(edges):
            some, bounds = block[first:stop], offsets[first : stop + 1] - offsets[first]
            if (kinds := set(map(type, some))) != {bytes}:
                some = list(map(_STR_TO_UTF8 if kinds == {str} else utf8, some))
                bounds = _bounds(some, len)
            yield from _parts(some[0], rule) if len(some) == 1 and bounds[1] > _PART_BYTES else [_Job(some, bounds)]


def _bounds(texts: Sequence[Any], length: Callable[[Any], int]) -> Ints:
    return running_total(np.fromiter(map(length, texts), np.int64, len(texts)))


def _parts(text: bytes, rule: SplitRule) -> Iterator[_Job]:
    data, end = as_text(text), 0
    while end < len(data):
        start, end = end, rule.find_cut(data, end, end + _PART_BYTES)
        yield _Job([data[start:end]], np.array([0, end - start]), start > 0)
