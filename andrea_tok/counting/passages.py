"""A bounded random sample of a text's passages, drawn while the text is counted.

Each passage gets a key, a hash of its text, and the sample is the passages with the lowest keys. So it depends on
neither threads nor workers nor the order of files, and a passage that repeats is in it once.
"""

import threading
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ints, members_of, running_total
from ..native.keys import MIX_1, hash_spans
from ..native.strings import Strings
from ..reading.batches import Batch

_TEXT_OVERHEAD = 8  # bytes that each text counts for beside its own, so that tiny texts too make a bounded sample
_HIGHEST_KEY = np.iinfo(np.int64).max


def plain_batch(data: Bytes, starts: Ints, ends: Ints, stretches: Ints) -> Batch:
    """Return a batch for a counter, which says nothing of documents or conversations."""
    no_flags = np.zeros(len(starts), np.bool_)
    no_hashes = np.zeros(len(starts), np.int64)
    return Batch(data, starts, ends, no_flags, stretches, no_flags, no_hashes, no_flags)


class Passages(NamedTuple):
    """Passage i is texts bounds[i] to bounds[i + 1] - 1: one text, or the messages of a conversation."""

    texts: Strings
    bounds: Ints
    keys: Ints

    @staticmethod
    def none() -> "Passages":
        return Passages(Strings.of([]), np.zeros(1, np.int64), np.empty(0, np.int64))

    @staticmethod
    def join(parts: list["Passages"]) -> "Passages":
        sizes = np.concatenate([np.diff(part.bounds) for part in parts])
        keys = np.concatenate([part.keys for part in parts])
        return Passages(Strings.join([part.texts for part in parts]), running_total(sizes), keys)

    @property
    def size(self) -> int:
        return len(self.keys)

    @property
    def owners(self) -> Ints:
        """The passage that each text belongs to."""
        return np.repeat(np.arange(self.size), np.diff(self.bounds))

    def take(self, rows: Ints) -> "Passages":
        texts, bounds = members_of(rows, self.bounds)
        return Passages(self.texts.take(texts), bounds, self.keys[rows])

    def lowest(self, limit: int) -> "Passages":
        """Return distinct passages in the order of their keys, up to the one that reaches `limit` bytes."""
        _, rows = np.unique(self.keys, return_index=True)
        sizes = np.diff(self.texts.bounds[self.bounds] + _TEXT_OVERHEAD * self.bounds)
        bytes_before = running_total(sizes[rows])[:-1]
        return self.take(rows[bytes_before < limit])

    def as_batch(self) -> Batch:
        """Return the passages as a batch for a counter. Each is a stretch of its own."""
        texts = self.texts
        return plain_batch(texts.data, texts.bounds[:-1], texts.bounds[1:], stretches=self.owners)


class Sampling(NamedTuple):
    limit: int  # in bytes
    seed: int


class Sampler:
    """Keeps the passages with the lowest keys. Any number of threads may add to it."""

    def __init__(self, sampling: Sampling) -> None:
        self.sampling = sampling
        self._parts = [Passages.none()]
        self._bytes = 0
        self._highest = _HIGHEST_KEY  # no passage with a higher key can be in the sample
        self._lock = threading.Lock()

    def add_batch(self, batch: Batch) -> None:
        firsts = np.flatnonzero(batch.opens | ~batch.sequels)  # the first text of each passage
        if not len(firsts):
            return
        hashes = np.add.reduceat(hash_spans(batch.data, batch.starts, batch.ends), firsts)
        salt = self.sampling.seed * MIX_1 % _HIGHEST_KEY
        keys = (hashes ^ salt) * MIX_1
        rows = np.flatnonzero(keys <= self._highest)
        texts, bounds = members_of(rows, np.append(firsts, len(batch.starts)))
        starts = batch.starts[texts]
        lengths = batch.ends[texts] - starts
        self.add(Passages(Strings.gather(batch.data, starts, lengths), bounds, keys[rows]))

    def add(self, passages: Passages) -> None:
        with self._lock:
            self._parts.append(passages)
            self._bytes += _memory(passages)
            if self._bytes > 2 * self.sampling.limit:
                self._shrink()

    def _shrink(self) -> None:
        """Drop the passages that can no longer be in the sample."""
        lowest = self.result()
        self._parts = [lowest]
        self._bytes = _memory(lowest)
        if self._bytes >= self.sampling.limit:
            self._highest = int(lowest.keys[-1])

    def result(self) -> Passages:
        return Passages.join(self._parts).lowest(self.sampling.limit)


def _memory(passages: Passages) -> int:
    return len(passages.texts.data) + _TEXT_OVERHEAD * passages.texts.size
