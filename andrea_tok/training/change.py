"""What a change of vocabulary does to a text."""

from dataclasses import dataclass

import numpy as np

from ..counting.corpus_counts import CorpusCounts
from ..native.arrays import Ints, as_text
from ..native.keys import hash_spans
from ..native.strings import Strings
from ..tokenizer import Tokenizer, as_codec


@dataclass(frozen=True)
class Change:
    """What the new entries of `extend` or `refit` do to a text.

    >>> change = refit("andrea-4353-v2", "books/").text
    >>> 1 - change.tokens_after / change.tokens_before  # the share of tokens saved

    Args:
        bytes: the size of the text.
        tokens_before: its tokens under the old vocabulary.
        tokens_after: its tokens under the new one.
        recut_bytes: the bytes in chunks whose ids are not what they were.
    """

    bytes: int
    tokens_before: int
    tokens_after: int
    recut_bytes: int


def change_in(old: Tokenizer, new: Tokenizer, counted: CorpusCounts) -> Change:
    size = tokens_before = tokens_after = recut_bytes = 0
    for chunks, counts in counted.occurrences():
        old_lengths, old_hashes = _spellings(old, chunks)
        new_lengths, new_hashes = _spellings(new, chunks)
        sizes = counts * chunks.lengths
        size += int(sizes.sum())
        tokens_before += int(counts @ old_lengths)
        tokens_after += int(counts @ new_lengths)
        recut_bytes += int(sizes[old_hashes != new_hashes].sum())
    return Change(size, tokens_before, tokens_after, recut_bytes)


def _spellings(tokenizer: Tokenizer, chunks: Strings) -> tuple[Ints, Ints]:
    """Return the number of each chunk's ids, and a hash of them."""
    ids, bounds = as_codec(tokenizer).encoder.encode_chunks(chunks)
    wide_ids = ids.astype(np.uint32)
    byte_bounds = wide_ids.itemsize * bounds
    hashes = hash_spans(as_text(wide_ids.data), byte_bounds[:-1], byte_bounds[1:])
    return np.diff(bounds), hashes
