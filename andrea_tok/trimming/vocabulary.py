"""Trimming one of our own vocabularies."""

from functools import partial

import numpy as np

from ..counting.count import count_corpus
from ..counting.weights import weigh_chunks
from ..measure.adapter import OwnAdapter
from ..native.arrays import Flags, Ints
from ..native.strings import Strings
from ..reading.corpus import Corpus
from ..tokenizer import Tokenizer, as_codec
from ..training.guided import Guided
from ..training.options import TrainingOptions
from ..training.swapping import Swapping
from ..vocabulary.entries import BOS_NAME, BYTES, Vocabulary
from ..vocabulary.merges import joins
from .keeping import Target, kept_entries
from .uses import frame_texts, uses_in


def kept_in_vocabulary(old: Tokenizer, uses: Ints, target: Target, corpus: Corpus) -> Flags:
    """Flag the entries that stay."""
    base = as_codec(old).vocabulary
    adapter = OwnAdapter(old)
    is_segment = adapter.lengths > 1
    is_in_chat_frame = uses_in(adapter, frame_texts(base.chat)) > 0
    is_required = ~is_segment | is_in_chat_frame
    if base.is_portable:
        return kept_entries(uses, is_required, adapter.lengths, partial(_steps, base, base.ranks), target)

    is_kept = kept_entries(uses, is_required, adapter.lengths, _no_steps, target)
    is_used = is_segment & (uses > 0)
    room = int((is_used & is_kept).sum())
    if target.vocab_size is None or room in (0, is_used.sum()):
        return is_kept
    # Only some of the used segments fit, so choose again as if only the most useful had been used.
    useful_uses = uses.copy()
    useful_uses[is_used] *= _most_useful(base, is_used, room, corpus)
    return kept_entries(useful_uses, is_required, adapter.lengths, _no_steps, target)


def trimmed_vocabulary(old: Tokenizer, is_kept: Flags) -> Tokenizer:
    """Make the new tokenizer. Entries keep their order and costs, so a text that needs no other is cut as before."""
    base = as_codec(old).vocabulary
    entries = [base.entries[token] for token in np.flatnonzero(is_kept).tolist()]
    segments = [entry.name for entry in entries].index(BOS_NAME) - BYTES
    return Tokenizer(base.remade("trim", entries, options={**base.options, "segments": segments}))


def _steps(base: Vocabulary, ranks: dict[bytes, int], token: int) -> list[int]:
    """List the ids that merging forms on its way to a token. It takes the same steps inside any text."""
    steps = [join.rank for join in joins(base.entries[token].data, ranks)]
    return steps[:-1] if steps and steps[-1] == token else []  # one that merging misses is only ever a whole chunk


def _no_steps(_: int) -> list[int]:
    return []


def _most_useful(base: Vocabulary, among: Flags, size: int, corpus: Corpus) -> Flags:
    """Flag the best `size` of some segments.

    They are not simply the most used, since a short one can stand in for many rare long ones.
    """
    segments = [base.entries[token].data for token in np.flatnonzero(among).tolist()]
    morphology = TrainingOptions.stored(base.options).morphology
    chunks = weigh_chunks(count_corpus(corpus), marking=base.marking)
    assembler = Guided(chunks, morphology, corpus.budget.threads)
    only_dropping = Swapping(len(segments), size, most_new=0)
    chosen = set(assembler.swapped(Strings.of(segments), only_dropping).pieces)
    return np.array([segment in chosen for segment in segments])
