"""The text that a language model reads, held in memory, and its ids through any tokenizer."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..native.arrays import Ids, Ints, running_total
from ..native.strings import Strings
from ..native.threads import thread_map
from ..reading.corpus import Corpus
from .adapter import Adapter, OwnAdapter
from .distinct_words import DistinctWords

# What stands before a text. Other tools' tokenizers may lack BOS, so each separator gets an id after the last entry.
NOTHING = -1
NEW_DOCUMENT = 0
NEW_TURN = 1
SEPARATORS = 2  # how many such ids there are
MEMORY_PER_BYTE = 16  # what a byte of text takes, with its words, its ids and their pairs
_BLOCK_BYTES = 1 << 21  # encoded at a time


@dataclass(frozen=True)
class ModelText:
    texts: Strings  # passages, and the parts of conversations between their special tokens
    separators: Ints  # before each text
    corpus_bytes: int  # more than `size` if the texts are a sample
    threads: int

    @staticmethod
    def read(corpus: Corpus, corpus_bytes: int) -> "ModelText":
        """All of the corpus, or as large a sample as the memory allows."""
        room = corpus.budget.working // MEMORY_PER_BYTE
        if corpus_bytes > room:
            corpus = corpus.sampled(room)
        texts = []
        separators = []
        for batch in corpus.batches():
            texts.append(Strings.gather(batch.data, batch.starts, batch.ends - batch.starts))
            separators.append(np.select([batch.opens, batch.sequels], [NEW_DOCUMENT, NEW_TURN], NOTHING))
        return ModelText(Strings.join(texts), np.concatenate(separators), corpus_bytes, corpus.budget.threads)

    @property
    def size(self) -> int:
        return len(self.texts.data)

    def shuffled(self, seed: int, enough_bytes: int | None = None) -> "ModelText":
        """The passages and conversations in a random order, each as a document, until there are `enough_bytes`."""
        opens = self.separators != NEW_TURN
        document_of_text = np.cumsum(opens) - 1
        document_count = document_of_text[-1] + 1
        new_places = np.random.default_rng(seed).permutation(document_count)[document_of_text]
        order = np.argsort(new_places, kind="stable")
        if enough_bytes is not None and enough_bytes < self.size:
            bytes_so_far = np.cumsum(self.texts.lengths[order])
            last_needed = order[np.searchsorted(bytes_so_far, enough_bytes)]
            order = order[new_places[order] <= new_places[last_needed]]
        separators = np.where(opens[order], NEW_DOCUMENT, NEW_TURN)
        return ModelText(self.texts.take(order), separators, self.corpus_bytes, self.threads)

    def blocks(self, adapter: Adapter) -> Iterator[tuple[Ids, int]]:
        """The ids with their separators, a block at a time, and the bytes of text in each block."""
        for number, texts in enumerate(self._blocks):
            ids, bounds = adapter.encode(texts)
            yield self._separated(number, ids, bounds, adapter), len(texts.data)

    def ids(self, adapter: Adapter) -> Iterator[Ids]:
        """The ids of `blocks`, by the quickest way to have them all."""
        has_own_cache = isinstance(adapter, OwnAdapter)
        ids_of_words = None if has_own_cache else self._words.ids_of_words(adapter)

        def of_block(number: int) -> Ids:
            if ids_of_words:
                ids, bounds = self._words.ids_of_block(number, ids_of_words)
            else:
                ids, bounds = adapter.encode(self._blocks[number])
            return self._separated(number, ids, bounds, adapter)

        return thread_map(of_block, range(len(self._blocks)), self.threads)

    def _separated(self, block: int, ids: Ids, bounds: Ints, adapter: Adapter) -> Ids:
        separators = self.separators[self._block_bounds[block] : self._block_bounds[block + 1]]
        has_separator = separators != NOTHING
        separator_ids = len(adapter.pieces) + separators[has_separator]
        return np.insert(ids, bounds[:-1][has_separator], separator_ids)

    @cached_property
    def _block_bounds(self) -> list[int]:
        """Block i has the texts from bound i up to bound i + 1."""
        _, texts_in_each = np.unique(self.texts.bounds[:-1] // _BLOCK_BYTES, return_counts=True)
        return list(running_total(texts_in_each))

    @cached_property
    def _blocks(self) -> list[Strings]:
        return [self.texts.span(first, stop) for first, stop in itertools.pairwise(self._block_bounds)]

    @cached_property
    def _words(self) -> DistinctWords:
        return DistinctWords(self._blocks, self.threads)
