"""Encoding much text with a slow tokenizer, by giving it each distinct word once.

A word here starts at a space, or at a stop after a letter: `a cat, "too"` has `a`, ` cat`, `,`, ` "too` and `"`. That
is coarser than the split rules in use, so a text's tokens are those of its words.
"""

import re
from typing import NamedTuple

import numpy as np

from ..native.arrays import Bytes, Flags, Ids, Ints, running_total
from ..native.keys import hash_spans
from ..native.strings import Strings
from ..native.threads import thread_map
from .adapter import Adapter

_SPACE = 0x20
_STOP_AFTER_LETTER = re.compile(rb'[a-z][,.;:!?")\n]')
_IS_STOP = np.array([bool(_STOP_AFTER_LETTER.match(bytes([ord("a"), byte]))) for byte in range(256)])
_WORDS_JOINED = 512  # into one text for the tokenizer, which spends longer on a call than on a word
_ID_BYTES = np.dtype(np.uint32).itemsize


class _Block(NamedTuple):
    distinct: Strings
    words: Ids  # for each word of the block, its place in `distinct`
    text_bounds: Ints  # of each text, in `words`


class DistinctWords:
    def __init__(self, blocks: list[Strings], threads: int) -> None:
        self._blocks = list(thread_map(_in_words, blocks, threads))
        self._distinct, places = _distinct(Strings.join([block.distinct for block in self._blocks]))
        sizes = [block.distinct.size for block in self._blocks]
        self._places = np.split(places, np.cumsum(sizes)[:-1])  # of each block's distinct words, among all

    def ids_of_words(self, adapter: Adapter) -> Strings | None:
        """The ids of each distinct word, as bytes. None if the tokenizer changes text, or has tokens across words."""
        if adapter.marking or not _starts_afresh_at_stops(adapter):
            return None
        words = self._distinct
        joins_the_last = _spaces_before_words(words.data)[words.bounds[:-1]] & (words.lengths > 1)
        joins_the_last[::_WORDS_JOINED] = False
        texts = Strings(words.data, words.bounds[np.append(~joins_the_last, True)])
        ids, _ = adapter.encode(texts)

        token_lengths = adapter.lengths[ids]
        token_bounds = running_total(token_lengths)
        if token_bounds[-1] != len(words.data) or not token_lengths.all():
            return None
        first_tokens = np.searchsorted(token_bounds, words.bounds)
        if not np.array_equal(token_bounds[first_tokens], words.bounds):
            return None
        return Strings(ids.view(np.uint8), first_tokens * _ID_BYTES)

    def ids_of_block(self, number: int, ids_of_words: Strings) -> tuple[Ids, Ints]:
        """What the tokenizer's own `encode` would give for a block."""
        block = self._blocks[number]
        ids = ids_of_words.take(self._places[number][block.words])
        return ids.data.view(np.uint32), ids.bounds[block.text_bounds] // _ID_BYTES


def _starts_afresh_at_stops(adapter: Adapter) -> bool:
    """False if a tokenizer has a token such as `s.`, or marks the tokens that continue a word."""
    if any(map(_STOP_AFTER_LETTER.search, adapter.pieces)):
        return False
    return adapter.encode_one(b"a,") == adapter.encode_one(b"a") + adapter.encode_one(b",")


def _spaces_before_words(data: Bytes) -> Flags:
    """The spaces before something that prints. Others belong to a run of white space, which is not cut."""
    is_start: Flags = data == _SPACE
    is_start[:-1] &= data[1:] > _SPACE
    is_start[-1:] = False
    return is_start


def _in_words(texts: Strings) -> _Block:
    is_bound = np.append(_spaces_before_words(texts.data), True)
    is_bound[texts.bounds[1:] - 1] = False  # what follows a text's last space is another text
    before = texts.data[:-1]
    follows_letter = (before >= ord("a")) & (before <= ord("z"))
    is_bound[1:-1] |= follows_letter & _IS_STOP.take(texts.data[1:])
    is_bound[texts.bounds] = True
    bounds = np.flatnonzero(is_bound)
    distinct, places = _distinct(Strings(texts.data, bounds))
    return _Block(distinct, places.astype(np.uint32), np.searchsorted(bounds, texts.bounds))


def _distinct(words: Strings) -> tuple[Strings, Ints]:
    """One of each word, and each word's place among those. Hashes of 64 bits stand for the words."""
    hashes = hash_spans(words.data, words.bounds[:-1], words.bounds[1:])
    distinct_hashes, places = np.unique(hashes, return_inverse=True)
    examples = np.empty(len(distinct_hashes), np.int64)
    examples[places] = np.arange(len(places))
    return words.take(examples), places
