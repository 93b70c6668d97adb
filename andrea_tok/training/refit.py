"""Giving a vocabulary's least useful slots to the segments that a text needs."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ..counting.count import count_inputs
from ..counting.weights import WeightedChunks, weigh_chunks
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..native.strings import Strings
from ..reading.decorator import reads_corpus
from ..reading.exclusions import without_own_files
from ..reading.options import ReadOptions, check_options
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from ..vocabulary.entries import Entry, Vocabulary
from ..vocabulary.file import OtherFormatError
from .assembly import Assembly, are_legal_segments
from .change import Change, change_in
from .guided import Guided
from .junk import warn_of_junk
from .options import TrainingOptions, training_rule
from .portable import Portable
from .swapping import Swapping
from .train import training_summary

_ONLY_OURS = "refit takes only andrea-tok's own vocabularies; `trim` takes a Hugging Face model"


@dataclass(frozen=True)
class Refit:
    """What `refit` returns.

    >>> result = refit("andrea-4353-v2", "books/")
    >>> list(zip(result.dropped, result.added))

    Args:
        tokenizer: the new vocabulary.
        dropped: the old segments that went, in the order of their ids.
        added: the new segments that have those ids now.
        text: what the swaps do to the text.
    """

    tokenizer: Tokenizer
    dropped: list[bytes]
    added: list[bytes]
    text: Change


@reads_corpus
def refit(
    vocabulary: Tokenizer | PathLike, inputs: Inputs, *, replace: int | None = None, **options: Unpack[ReadOptions]
) -> Refit:
    """Swap the segments that do least for `inputs` for the best missing ones.

    >>> refit("andrea-4353-v2", "books/", replace=1024).tokenizer.save("new.json")

    The size, BOS and the special tokens stay, and so does the id of every segment that is not swapped.

    Args:
        vocabulary: a tokenizer, the path of a vocabulary, or the name of a shipped one.
        inputs: the text to fit: files, folders, URLs, a mix, counts files, or `Texts`.
        replace: the most segments to swap; by default, any number.
    """
    check_options(options)
    old = _load_our_own(vocabulary)
    base = as_codec(old).vocabulary
    most_new = len(base.entries) if replace is None else check_whole("the number of segments to replace", replace, 0)
    own_file = None if isinstance(vocabulary, Tokenizer) else vocabulary
    cutting = Cutting(training_rule(base.rule, base.options), chat=base.chat)
    counted = count_inputs(inputs, without_own_files(options, own_file), cutting)
    weighted = weigh_chunks(counted, marking=base.marking)

    morphology = TrainingOptions.stored(base.options).morphology
    method = Portable if base.is_portable else Guided
    entries = _refitted_entries(base, method(weighted, morphology, counted.budget.threads), most_new)
    swapped = [token for token, entry in enumerate(entries) if entry.data != base.entries[token].data]
    if not swapped:
        warn("no segment was swapped, so the new vocabulary is the old one")
        return Refit(old, dropped=[], added=[], text=change_in(old, old, counted))

    method_name = "portable" if base.is_portable else "guided"
    made_with = {"method": method_name, "morphology": float(morphology), "min_count": 1}
    remade = base.remade("refit", entries, options={**base.options, **made_with})
    remade = dataclasses.replace(remade, training=training_summary(remade, counted, weighted))
    warn_of_junk(counted, remade)
    new = Tokenizer(remade)
    dropped = [base.entries[token].data for token in swapped]
    added = [entries[token].data for token in swapped]
    return Refit(new, dropped, added, change_in(old, new, counted))


def _load_our_own(vocabulary: Tokenizer | PathLike) -> Tokenizer:
    """Load a vocabulary. If it looks like another tool's model, the error points to `trim`."""
    try:
        return as_tokenizer(vocabulary)
    except OtherFormatError as error:
        raise Error(f"{error}. {_ONLY_OURS}") from error
    except IsADirectoryError as error:
        raise Error(f"{vocabulary} is a folder: {_ONLY_OURS}") from error
    except FileNotFoundError as error:
        if not os.fspath(error.filename).endswith(".json"):  # it may be a name on the hub
            error.strerror = f"{error.strerror} ({_ONLY_OURS})"
        raise


def _refitted_entries(base: Vocabulary, assembler: Guided | Portable, most_new: int) -> list[Entry]:
    slots = _open_slots(base, assembler.weighted)
    plan = Swapping(old=len(slots), size=len(slots), most_new=min(most_new, len(slots)))
    if not plan.most_new:
        return list(base.entries)
    segments = Strings.of([base.entries[slot].data for slot in slots])
    return _placed(base, slots, assembler.swapped(segments, plan))


def _open_slots(base: Vocabulary, weighted: WeightedChunks) -> list[int]:
    """Return the ids of the segments that training can judge. One that was added by name may have too many digits."""
    pieces = [entry.data or b"-" for entry in base.entries]  # a special token has no bytes; one byte is no segment
    is_legal = are_legal_segments(Strings.of(pieces), weighted.rule)
    slots: list[int] = np.flatnonzero(is_legal).tolist()
    return slots


def _placed(base: Vocabulary, slots: list[int], chosen: Assembly) -> list[Entry]:
    """Return the entries, where the old segments that stay keep their ids, and new ones take the freed ids in order."""
    entries = list(base.entries)
    old_ids = base.ranks
    staying = set(chosen.pieces)
    freed = (slot for slot in slots if base.entries[slot].data not in staying)
    for piece, cost in zip(chosen.pieces, chosen.costs, strict=True):
        token = old_ids[piece] if piece in old_ids else next(freed)
        entries[token] = Entry(piece, cost)
    return entries
