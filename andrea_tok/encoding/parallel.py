"""Encoding many texts, or one long one, on several threads."""

import itertools
import operator
from collections.abc import Iterator, Sequence
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Ids, Ints, as_text, running_total
from ..native.threads import shared_map
from ..splitting.rules import SplitRule
from ..text.unicode import utf8
from ..vocabulary.entries import NO_BOS
from .encoder import Encoder, room_for

_BLOCK = 1024  # texts that are looked at together
_JOB_BYTES = 3 << 18  # short texts are joined into jobs of up to about this size
_PART_BYTES = 1 << 21  # long texts are cut into parts of about this size
_SLAB = 1 << 23  # ids
_STR_TO_UTF8 = operator.methodcaller("encode", "utf-8", "surrogatepass")


class _Job(NamedTuple):
    texts: Sequence[Any]
    sizes: Ints
    continues: bool = False  # whether it goes on with the text before it


def encode_all(encoder: Encoder, rule: SplitRule, texts: Sequence[str | bytes], bos: int, threads: int) -> list[Ids]:
    """No Python code runs for each text."""
    jobs = _jobs(texts, rule)
    first = list(itertools.islice(jobs, 3))
    workers = threads if len(first) == 3 else max(1, min(threads, len(first)))
    # Jobs write one after another into large arrays, which the system can give in far fewer, larger pages.
    slab, rests = _SLAB if len(first) == 3 else 0, dict[int, Ids]()

    def work(job: _Job) -> tuple[list[Ids], bool]:
        data, bounds = as_text(b"".join(job.texts) if len(job.texts) > 1 else job.texts[0]), running_total(job.sizes)
        ids, room = rests.pop(get_ident(), None), room_for(len(data), len(job.texts))
        if ids is None or len(ids) < room:
            ids = np.empty(max(room, slab), encoder.dtype)
        cuts = encoder.encode_into(ids, data, bounds[:-1], bounds[1:], NO_BOS if job.continues else bos).tolist()
        rests[get_ident()] = ids[cuts[-1] :]
        return [ids[start:end] for start, end in itertools.pairwise(cuts)], job.continues

    encoded: list[Ids] = []
    sequels: dict[int, list[Ids]] = {}
    for arrays, continues in shared_map(work, itertools.chain(first, jobs), workers):
        (sequels.setdefault(len(encoded) - 1, []) if continues else encoded).extend(arrays)
    for text, arrays in sequels.items():
        encoded[text] = np.concatenate([encoded[text], *arrays])
    return encoded


def _jobs(texts: Sequence[Any], rule: SplitRule) -> Iterator[_Job]:
    for at in range(0, len(texts), _BLOCK):
        block = texts[at : at + _BLOCK]
        offsets = running_total(np.fromiter(map(operator.length_hint, block), np.int64, len(block)))  # of any object
        long = np.flatnonzero(np.diff(offsets) > _JOB_BYTES // 4)  # these are not worth copying to join them
        edges = np.searchsorted(offsets, np.linspace(0, offsets[-1], 2 + offsets[-1] // _JOB_BYTES)[:-1])
        for first, stop in itertools.pairwise(sorted({len(block), *np.concatenate([edges, long, long + 1]).tolist()})):
            some, sizes = block[first:stop], np.diff(offsets[first : stop + 1])
            if (kinds := set(map(type, some))) != {bytes}:
                some = list(map(_STR_TO_UTF8 if kinds == {str} else utf8, some))
                sizes = np.fromiter(map(len, some), np.int64, len(some))
            yield from _parts(some[0], rule) if len(some) == 1 and sizes[0] > _PART_BYTES else [_Job(some, sizes)]


def _parts(text: bytes, rule: SplitRule) -> Iterator[_Job]:
    data, end = as_text(text), 0
    while end < len(data):
        start, end = end, rule.find_cut(data, end, end + _PART_BYTES)
        yield _Job([data[start:end]], np.array([end - start]), start > 0)
