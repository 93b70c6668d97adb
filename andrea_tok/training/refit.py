"""Giving a vocabulary's least useful slots to the segments that a text needs."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from .. import progress
from ..counting.count import count_inputs
from ..counting.weights import WeightedChunks, weigh_chunks
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..native.strings import Strings
from ..reading.exclusions import excluding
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
from .portable import Portable
from .swapping import Swapping
from .train import TrainingOptions, training_rule, training_summary

_ONLY_OURS = "refit takes only andrea-tok's own vocabularies; `trim` takes a Hugging Face model"


@dataclass(frozen=True)
class Refit:
    tokenizer: Tokenizer
    dropped: list[bytes]  # old segments, in the order of their ids
    added: list[bytes]  # the new ones that have those ids now
    text: Change


@progress.reported
def refit(
    vocabulary: Tokenizer | PathLike, inputs: Inputs, *, replace: int | None = None, **options: Unpack[ReadOptions]
) -> Refit:
    """Swap the segments that do least for `inputs` for the best missing ones, at most `replace` of them.

    The size, BOS and the special tokens stay, and so does the id of every segment that is not swapped.

    >>> refit("andrea-4353-v2", "books/", replace=1024).tokenizer.save("new.json")
    """
    check_options(options)
    old = _ours(vocabulary)
    base = as_codec(old).vocabulary
    most_new = len(base.entries) if replace is None else check_whole("the number of segments to replace", replace, 0)
    options = excluding(options, None if isinstance(vocabulary, Tokenizer) else vocabulary)
    counted = count_inputs(inputs, options, Cutting(training_rule(base.rule, base.options), chat=base.chat))
    weighted = weigh_chunks(counted, marking=base.marking)

    slots = _open_slots(base, weighted)
    segments = Strings.of([base.entries[slot].data for slot in slots])
    plan = Swapping(old=len(slots), size=len(slots), most_new=min(most_new, len(slots)))
    recipe = TrainingOptions.stored(base.options)
    method = Portable if base.is_portable else Guided
    entries = list(base.entries)
    if plan.most_new:
        assembler = method(weighted, recipe.morphology, counted.budget.threads)
        entries = _placed(base, slots, assembler.swapped(segments, plan))

    swapped = [slot for slot in slots if entries[slot].data != base.entries[slot].data]
    if not swapped:
        warn("no segment was swapped, so the new vocabulary is the old one")
        return Refit(old, [], [], change_in(old, old, counted))
    made_with = {"method": method.__name__.lower(), "morphology": float(recipe.morphology), "min_count": 1}
    remade = base.remade("refit", entries, options={**base.options, **made_with})
    remade = dataclasses.replace(remade, training=training_summary(remade, counted, weighted))
    warn_of_junk(counted, remade)
    new = Tokenizer(remade)
    dropped = [base.entries[slot].data for slot in swapped]
    added = [entries[slot].data for slot in swapped]
    return Refit(new, dropped, added, change_in(old, new, counted))


def _ours(vocabulary: Tokenizer | PathLike) -> Tokenizer:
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


def _open_slots(base: Vocabulary, weighted: WeightedChunks) -> list[int]:
    """The ids of the segments that training can judge. One that was added by name may have too many digits."""
    is_legal = are_legal_segments(Strings.of([entry.data or b"-" for entry in base.entries]), weighted.rule)
    slots: list[int] = np.flatnonzero(is_legal).tolist()
    return slots


def _placed(base: Vocabulary, slots: list[int], chosen: Assembly) -> list[Entry]:
    """The entries, where old segments that were chosen keep their ids, and new ones take the freed ids in order."""
    entries, old_ids = list(base.entries), base.ranks
    staying = set(chosen.pieces)
    freed = (slot for slot in slots if base.entries[slot].data not in staying)
    for piece, cost in zip(chosen.pieces, chosen.costs, strict=True):
        entries[old_ids[piece] if piece in old_ids else next(freed)] = Entry(piece, cost)
    return entries
