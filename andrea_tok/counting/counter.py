"""One thread's hash table of chunks."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ints, aligned_zeros, as_text
from ..native.intrinsics import copy_16, likely
from ..native.jit import helper, inline, kernel, number, unsigned
from ..native.keys import LONG, SCAN_ROOM, SHORT, SLOT, are_equal, hash_bytes, home_slot, key_room, prepare, slot_of
from ..native.strings import Strings, copy_bytes
from ..reading.batches import NAME_BYTES, PASSAGE, Batch
from ..splitting.rules import SplitRule
from ..splitting.scanner import Scanner
from .counts import OCCURRENCES, PASSAGES, SPREAD, SPREAD_BITS, Counts
from .encoded import encoded_in

# A slot is a key, then two words of two halves: occurrences and passages; the spread and the last passage.
# The key of a long chunk is its hash, and ~(where its bytes are in the arena << 9 | its length).
_SUMS, _SEEN = 2, 3
_LENGTH_BITS = 9
_USED, _ARENA_USED, _SERIAL, _STRETCH_BIT, _EDGES_PASSED = range(5)
_ONE_PASSAGE = 1 << 32
_HEADROOM = PASSAGE + 1024  # a passage adds at most this many chunks, or bytes
_FIRST_SLOTS = 1 << 16
_LARGEST_LEAP = 1 << 25  # bytes
_MOST_BYTES = 1 << 31  # between drains, so that no 32-bit field overflows


class _Table(NamedTuple):
    slots: Ints
    arena: Bytes
    state: Ints
    bounds: Ints
    keys: Ints


class Counter:
    """Counts batches until it is drained. It grows as needed, and says when it has passed `limit` bytes."""

    def __init__(self, rule: SplitRule, limit: int) -> None:
        self._scanner, self._limit = rule.capped.scanner, limit
        self._reset()

    def _reset(self) -> None:
        slots = aligned_zeros(SLOT * _FIRST_SLOTS)
        arena, bounds = np.empty(4 * _HEADROOM, np.uint8), np.empty(SCAN_ROOM, np.int64)
        self._table = _Table(slots, arena, np.zeros(5, np.int64), bounds, key_room())
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        table = self._table
        needed = 2 * 8 * SLOT * table.state[_USED] + table.state[_ARENA_USED]
        return bool(needed > self._limit or self._bytes > _MOST_BYTES)

    def add(self, batch: Batch) -> int:
        """Returns how many of its bytes are encoded data."""
        encoded = encoded_in(batch)
        self.count(batch, encoded)
        return encoded.size

    def count(self, batch: Batch, encoded: Batch) -> None:
        """`encoded` has the spans of the batch that add no passages."""
        self._bytes += len(batch.data)
        # The start and the end of each span in turn, and then a place past all the text.
        edges = np.append(np.column_stack([encoded.starts, encoded.ends]), len(batch.data) + 1)
        self._table.state[_EDGES_PASSED] = 0
        done = 0
        while (done := _count(self._scanner, batch, edges, done, self._table)) < len(batch.starts):
            self._grow()

    def _grow(self) -> None:
        table = self._table
        if table.state[_ARENA_USED] + _HEADROOM > len(table.arena):
            self._table = table._replace(arena=np.concatenate([table.arena, np.empty_like(table.arena)]))
        else:
            slots = aligned_zeros(len(table.slots) * self._growth())
            _rehash(table.slots, slots)
            self._table = table._replace(slots=slots)

    def _growth(self) -> int:
        """Fourfold while that is small beside the limit, since each growth moves every chunk."""
        return 4 if 4 * self._table.slots.nbytes <= min(self._limit, _LARGEST_LEAP) else 2

    def drain(self) -> Counts:
        """All that was counted, leaving the table empty."""
        slots, arena = (self._table.slots.reshape(-1, SLOT), self._table.arena[: self._table.state[_ARENA_USED]])
        self._reset()
        used = np.flatnonzero(slots[:, 1] != 0)
        data = np.empty(len(arena) + (SHORT + 1) * len(used), np.uint8)
        bounds = np.zeros(len(used) + 1, np.int64)
        sums = np.empty((len(used), 3), np.int64)
        _copy_out(slots.ravel(), slots.view(np.uint8).ravel(), arena, SLOT * used, data, bounds, sums)
        del slots
        return Counts.of(Strings(as_text(data[: bounds[-1]]), bounds), sums)


@helper
def _holds_long(table: _Table, slot: int, data: Bytes, at: int, end: int) -> bool:
    place = ~table.slots[slot + 1]
    if place < 0 or place & ((1 << _LENGTH_BITS) - 1) != end - at:
        return False
    return are_equal(table.arena, place >> _LENGTH_BITS, data, at, end - at)


@helper
def _find(table: _Table, slot: int, low: int, high: int, data: Bytes, at: int, end: int) -> int:
    """The slot of a chunk, which is added if it is new."""
    slots, state = table.slots, table.state
    while slots[slot + 1]:
        if slots[slot] == low and (
            _holds_long(table, slot, data, at, end) if high == LONG else slots[slot + 1] == high
        ):
            return slot
        slot = (slot + SLOT) & (len(slots) - 1)
    if high == LONG:
        copy_bytes(table.arena, state[_ARENA_USED], data, at, end - at)
        high = ~(state[_ARENA_USED] << _LENGTH_BITS | (end - at))
        state[_ARENA_USED] += end - at
    slots[slot], slots[slot + 1] = low, high
    state[_USED] += 1
    return slot


@inline
def _count_scanned(data: Bytes, found: int, edges: Ints, table: _Table) -> None:
    """A chunk that starts in encoded data counts as an occurrence, but adds no passage."""
    bounds, state = table.bounds, table.state
    first = number(0)
    while first < found:
        while edges[state[_EDGES_PASSED]] <= bounds[first]:
            state[_EDGES_PASSED] += 1
        edge = edges[state[_EDGES_PASSED]]
        stop = found if edge >= bounds[found] else first
        while stop < found and bounds[stop] < edge:
            stop += 1
        is_encoded = state[_EDGES_PASSED] & 1
        _count_chunks(data, first, stop, number(0 if is_encoded else _ONE_PASSAGE), table)
        first = stop


@inline
def _count_chunks(data: Bytes, first: int, stop: int, passage: int, table: _Table) -> None:
    slots, _, state, bounds, keys = table
    here = state[_SERIAL] << 32 | state[_STRETCH_BIT]
    for i in range(first, stop):
        low, high, slot = keys[unsigned(3 * i)], keys[unsigned(3 * i + 1)], slot_of(i, slots, keys)
        if not likely((slots[unsigned(slot)] ^ low) | (slots[unsigned(slot + 1)] ^ high) == 0):
            slot = _find(table, slot, low, high, data, bounds[i], bounds[i + 1])
        seen = slots[unsigned(slot + _SEEN)]
        slots[unsigned(slot + _SUMS)] += 1 + (passage & -number(seen >> 32 != here >> 32))
        slots[unsigned(slot + _SEEN)] = seen & 0xFFFFFFFF | here


@kernel
def _count(scanner: Scanner, batch: Batch, edges: Ints, first: int, table: _Table) -> int:
    """Count passages from `first` on, and return the first one for which there is no room."""
    data, starts, ends, stretches, state = batch.data, batch.starts, batch.ends, batch.stretches, table.state
    for passage in range(first, len(starts)):
        is_crowded = 3 * SLOT * (state[_USED] + _HEADROOM) > 2 * len(table.slots)
        if is_crowded or state[_ARENA_USED] + _HEADROOM > len(table.arena):
            return passage
        state[_SERIAL] += 1
        if passage == 0 or stretches[passage] != stretches[passage - 1]:
            name = batch.names[passage]
            if not name:
                name = hash_bytes(data, max(starts[passage], ends[passage] - NAME_BYTES), ends[passage])
            state[_STRETCH_BIT] = 1 << (name >> 40) % SPREAD_BITS
        at = starts[passage]
        while at < ends[passage]:
            found = scanner.scan(data, at, ends[passage], table.bounds)
            prepare(data, table.bounds, found, table.slots, table.keys)
            _count_scanned(data, found, edges, table)
            at = table.bounds[found]
    return len(starts)


@kernel
def _copy_out(slots: Ints, slot_bytes: Bytes, arena: Bytes, used: Ints, data: Bytes, bounds: Ints, sums: Ints) -> None:
    for i in range(len(used)):
        slot = used[i]
        high = slots[unsigned(slot + 1)]
        length = high >> 56 if high > 0 else ~high & ((1 << _LENGTH_BITS) - 1)
        if high > 0:
            copy_16(data, bounds[i], slot_bytes, 8 * slot)
        else:
            copy_bytes(data, bounds[i], arena, ~high >> _LENGTH_BITS, length)
        bounds[i + 1] = bounds[i] + length
        sums[i, OCCURRENCES] = slots[unsigned(slot + _SUMS)] & 0xFFFFFFFF
        sums[i, PASSAGES] = slots[unsigned(slot + _SUMS)] >> 32 & 0xFFFFFFFF
        sums[i, SPREAD] = slots[unsigned(slot + _SEEN)] & 0xFFFFFFFF


@kernel
def _rehash(old: Ints, new: Ints) -> None:
    """Move the slots to a larger table. Both are in order of hash, so this reads and writes nearly straight through."""
    for source in range(0, len(old), SLOT):
        if old[unsigned(source + 1)]:
            slot = home_slot(old[unsigned(source)], max(old[unsigned(source + 1)], LONG), len(new))
            while new[unsigned(slot + 1)]:
                slot = (slot + SLOT) & (len(new) - 1)
            copy_16(new, slot, old, source)
            copy_16(new, slot + 2, old, source + 2)
