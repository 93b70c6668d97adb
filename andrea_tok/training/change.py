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
    """What the new entries do to a text."""

    bytes: int
    tokens_before: int
    tokens_after: int
    recut_bytes: int  # in chunks whose ids are not what they were


def change_in(old: Tokenizer, new: Tokenizer, counted: CorpusCounts) -> Change:
    totals = np.zeros(4, np.int64)
    for chunks, counts in counted.occurrences():
        (before, old_hashes), (after, new_hashes) = _spellings(old, chunks), _spellings(new, chunks)
        recut = chunks.lengths * (old_hashes != new_hashes)
        totals += [counts @ column for column in (chunks.lengths, before, after, recut)]
    return Change(*totals.tolist())


def _spellings(tokenizer: Tokenizer, chunks: Strings) -> tuple[Ints, Ints]:
    """The number of each chunk's ids, and a hash of them."""
    ids, bounds = as_codec(tokenizer).encoder.encode_chunks(chunks)
    return np.diff(bounds), hash_spans(as_text(ids.astype(np.uint32).data), 4 * bounds[:-1], 4 * bounds[1:])
