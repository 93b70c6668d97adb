"""One thread's hash table of chunks."""

from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ints, aligned_zeros, as_text
from ..native.intrinsics import copy_16, likely
from ..native.jit import helper, inline, kernel, number, unsigned
from ..native.keys import (
    LONG,
    LONGEST_SHORT_CHUNK,
    SCAN_ROOM,
    SLOT_WORDS,
    are_equal,
    hash_bytes,
    home_slot,
    new_key_rows,
    slot_of,
    write_key_rows,
)
from ..native.strings import Strings, copy_bytes
from ..reading.batches import HASHED_BYTES, PASSAGE, Batch
from ..splitting.rules import SplitRule
from ..splitting.scanner import Scanner
from .counts import COLUMNS, OCCURRENCES, PASSAGES, SPREAD, SPREAD_BITS, Counts
from .encoded import encoded_in

# The words of a slot. The first two are the key, which for a short chunk is as native/keys.py describes.
_LOW = 0  # for a long chunk, its hash
_HIGH = 1  # 0 in a free slot; for a long chunk, ~(its place in the arena << _LENGTH_BITS | its length)
_SUMS = 2  # the passages in the high half, and the occurrences in the low half
_SEEN = 3  # the number of the last passage that had the chunk in the high half, and the spread in the low half
_HALF = 32  # bits
_LOW_HALF = (1 << _HALF) - 1
_ONE_PASSAGE = 1 << _HALF
_LENGTH_BITS = 9
_LENGTH_MASK = (1 << _LENGTH_BITS) - 1
_SHORT_LENGTH_SHIFT = 56  # a short chunk has its length in the top byte of its key
_WORD_BYTES = 8
_PREPARED_WORDS = 3  # that `write_key_rows` writes for each chunk: its key and its slot
_STRETCH_HASH_SHIFT = 40  # a stretch's bit is chosen by the bits of its hash above this

# The words of a table's state.
_USED = 0  # slots
_ARENA_USED = 1  # bytes
_PASSAGE_NUMBER = 2
_STRETCH_BIT = 3
_EDGES_PASSED = 4  # starts and ends of encoded data in this batch, so it is odd within such data
_STATE_WORDS = 5

_HEADROOM = PASSAGE + 1024  # a passage adds at most this many chunks, or bytes
_FIRST_SLOTS = 1 << 16
_FIRST_ARENA = 4 * _HEADROOM  # bytes
_LEAP = 4  # a small table grows so many times at once, since each growth moves every chunk
_LARGEST_LEAP = 1 << 25  # bytes; past this size, a table only doubles
_MOST_BYTES = 1 << 31  # between drains, so that no 32-bit field overflows


class _Table(NamedTuple):
    slots: Ints
    arena: Bytes  # the bytes of the long chunks
    state: Ints
    bounds: Ints  # of the chunks that were last scanned
    keys: Ints  # of the same chunks


class Counter:
    """Counts batches until it is drained. It grows as needed, and says when it has passed `limit` bytes."""

    def __init__(self, rule: SplitRule, limit: int) -> None:
        self._scanner = rule.capped.scanner
        self._limit = limit
        self._reset()

    def _reset(self) -> None:
        self._table = _Table(
            slots=aligned_zeros(SLOT_WORDS * _FIRST_SLOTS),
            arena=np.empty(_FIRST_ARENA, np.uint8),
            state=np.zeros(_STATE_WORDS, np.int64),
            bounds=np.empty(SCAN_ROOM, np.int64),
            keys=new_key_rows(),
        )
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        state = self._table.state
        slots = 2 * state[_USED]  # about half of the slots are free
        needed = slots * SLOT_WORDS * _WORD_BYTES + state[_ARENA_USED]
        return bool(needed > self._limit or self._bytes > _MOST_BYTES)

    def add(self, batch: Batch) -> int:
        """Count a batch, and return how many of its bytes are encoded data."""
        encoded = encoded_in(batch)
        self.count(batch, encoded)
        return encoded.size

    def count(self, batch: Batch, encoded: Batch) -> None:
        """Count a batch whose encoded data is known. The chunks in the spans of `encoded` add no passages."""
        self._bytes += len(batch.data)
        # The start and the end of each span in turn, and then a place past all the text.
        edges = np.append(np.column_stack([encoded.starts, encoded.ends]), len(batch.data) + 1)
        self._table.state[_EDGES_PASSED] = 0
        done = _count(self._scanner, batch, edges, 0, self._table)
        while done < len(batch.starts):
            self._grow()
            done = _count(self._scanner, batch, edges, done, self._table)

    def _grow(self) -> None:
        table = self._table
        if table.state[_ARENA_USED] + _HEADROOM > len(table.arena):
            self._table = table._replace(arena=np.concatenate([table.arena, np.empty_like(table.arena)]))
        else:
            is_small = _LEAP * table.slots.nbytes <= min(self._limit, _LARGEST_LEAP)
            slots = aligned_zeros(len(table.slots) * (_LEAP if is_small else 2))
            _rehash(table.slots, slots)
            self._table = table._replace(slots=slots)

    def drain(self) -> Counts:
        """Return all that was counted, and leave the table empty."""
        slots = self._table.slots
        arena = self._table.arena[: self._table.state[_ARENA_USED]]
        self._reset()
        used = SLOT_WORDS * np.flatnonzero(slots[_HIGH::SLOT_WORDS] != 0)
        data = np.empty(len(arena) + (LONGEST_SHORT_CHUNK + 1) * len(used), np.uint8)
        bounds = np.zeros(len(used) + 1, np.int64)
        sums = np.empty((len(used), COLUMNS), np.int64)
        _copy_out(slots, slots.view(np.uint8), arena, used, data, bounds, sums)
        del slots  # sorting needs its memory
        return Counts.of(Strings(as_text(data[: bounds[-1]]), bounds), sums)


@helper
def _holds_long(table: _Table, slot: int, data: Bytes, at: int, end: int) -> bool:
    """Say whether a slot holds the long chunk data[at:end]."""
    place = ~table.slots[slot + _HIGH]
    if place < 0 or place & _LENGTH_MASK != end - at:
        return False
    return are_equal(table.arena, place >> _LENGTH_BITS, data, at, end - at)


@helper
def _find(table: _Table, slot: int, low: int, high: int, data: Bytes, at: int, end: int) -> int:
    """Return the slot of a chunk, searching from `slot` on. A new chunk is added."""
    slots = table.slots
    state = table.state
    while slots[slot + _HIGH]:
        if slots[slot + _LOW] == low:
            is_same = _holds_long(table, slot, data, at, end) if high == LONG else slots[slot + _HIGH] == high
            if is_same:
                return slot
        slot = (slot + SLOT_WORDS) & (len(slots) - 1)
    if high == LONG:
        copy_bytes(table.arena, state[_ARENA_USED], data, at, end - at)
        high = ~(state[_ARENA_USED] << _LENGTH_BITS | (end - at))
        state[_ARENA_USED] += end - at
    slots[slot + _LOW] = low
    slots[slot + _HIGH] = high
    state[_USED] += 1
    return slot


@inline
def _count_scanned(data: Bytes, found: int, edges: Ints, table: _Table) -> None:
    """Count the chunks that a scan has `found`. One that starts in encoded data adds an occurrence but no passage."""
    bounds = table.bounds
    state = table.state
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
    """Count scanned chunks first to stop - 1. Each that is new to this passage also adds `passage` to its sums."""
    slots = table.slots
    keys = table.keys
    here = table.state[_PASSAGE_NUMBER] << _HALF | table.state[_STRETCH_BIT]
    for i in range(first, stop):
        low = keys[unsigned(_PREPARED_WORDS * i + _LOW)]
        high = keys[unsigned(_PREPARED_WORDS * i + _HIGH)]
        slot = slot_of(i, slots, keys)
        differences = (slots[unsigned(slot + _LOW)] ^ low) | (slots[unsigned(slot + _HIGH)] ^ high)
        if not likely(differences == 0):
            slot = _find(table, slot, low, high, data, table.bounds[i], table.bounds[i + 1])
        seen = slots[unsigned(slot + _SEEN)]
        is_new_here = number(seen >> _HALF != here >> _HALF)
        slots[unsigned(slot + _SUMS)] += 1 + (passage & -is_new_here)  # with no branch: -1 has all bits set
        slots[unsigned(slot + _SEEN)] = (seen & _LOW_HALF) | here


@inline
def _stretch_bit(batch: Batch, passage: int) -> int:
    """Return the bit of the spreads for the stretch that starts with this passage."""
    stretch_hash = batch.document_hashes[passage]
    if not stretch_hash:
        end = batch.ends[passage]
        stretch_hash = hash_bytes(batch.data, max(batch.starts[passage], end - HASHED_BYTES), end)
    return number(1 << ((stretch_hash >> _STRETCH_HASH_SHIFT) % SPREAD_BITS))


@kernel
def _count(scanner: Scanner, batch: Batch, edges: Ints, first: int, table: _Table) -> int:
    """Count passages from `first` on, and return the first one for which there is no room."""
    state = table.state
    for passage in range(first, len(batch.starts)):
        is_crowded = 3 * SLOT_WORDS * (state[_USED] + _HEADROOM) > 2 * len(
            table.slots
        )  # it could get over two-thirds full
        if is_crowded or state[_ARENA_USED] + _HEADROOM > len(table.arena):
            return passage
        state[_PASSAGE_NUMBER] += 1
        if passage == 0 or batch.stretches[passage] != batch.stretches[passage - 1]:
            state[_STRETCH_BIT] = _stretch_bit(batch, passage)
        at = batch.starts[passage]
        while at < batch.ends[passage]:
            found = scanner.scan(batch.data, at, batch.ends[passage], table.bounds)
            write_key_rows(batch.data, table.bounds, found, table.slots, table.keys)
            _count_scanned(batch.data, found, edges, table)
            at = table.bounds[found]
    return len(batch.starts)


@kernel
def _copy_out(slots: Ints, slot_bytes: Bytes, arena: Bytes, used: Ints, data: Bytes, bounds: Ints, sums: Ints) -> None:
    """Write the chunks of the `used` slots to `data` and `bounds`, and their counts to `sums`."""
    for i in range(len(used)):
        slot = used[i]
        high = slots[unsigned(slot + _HIGH)]
        if high > 0:  # a short chunk, whose key is its bytes
            length = high >> _SHORT_LENGTH_SHIFT
            copy_16(data, bounds[i], slot_bytes, _WORD_BYTES * slot)
        else:
            length = ~high & _LENGTH_MASK
            copy_bytes(data, bounds[i], arena, ~high >> _LENGTH_BITS, length)
        bounds[i + 1] = bounds[i] + length
        sums[i, OCCURRENCES] = slots[unsigned(slot + _SUMS)] & _LOW_HALF
        sums[i, PASSAGES] = slots[unsigned(slot + _SUMS)] >> _HALF & _LOW_HALF
        sums[i, SPREAD] = slots[unsigned(slot + _SEEN)] & _LOW_HALF


@kernel
def _rehash(old: Ints, new: Ints) -> None:
    """Move the slots to a larger table. Both are in order of hash, so this reads and writes nearly straight through."""
    for source in range(0, len(old), SLOT_WORDS):
        if old[unsigned(source + _HIGH)]:
            high = max(old[unsigned(source + _HIGH)], LONG)  # a long chunk is placed as if its key ended in LONG
            slot = home_slot(old[unsigned(source + _LOW)], high, len(new))
            while new[unsigned(slot + _HIGH)]:
                slot = (slot + SLOT_WORDS) & (len(new) - 1)
            copy_16(new, slot, old, source)
            copy_16(new, slot + _SUMS, old, source + _SUMS)
