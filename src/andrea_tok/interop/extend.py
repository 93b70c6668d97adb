"""Adding entries to a vocabulary, so that no old id changes its meaning."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar, Unpack, cast

import numpy as np

from ..counting.census import Census
from ..counting.count import count_inputs
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..jit import as_text
from ..reading.corpus import Inputs
from ..reading.options import ReadOptions
from ..text.scanner import split
from ..text.strings import Strings
from ..text.unicode import utf8, visible
from ..tokenizer import Tokenizer, as_tokenizer
from ..training.assembly import SaturationError
from ..training.diet import select_diet
from ..training.guided import Guided
from ..training.train import MOST_SEGMENTS
from ..vocabulary import BASE_COST, LONGEST_SEGMENT, Entry, are_legal_segments, check_special_name

NEW_COST = BASE_COST * 5 // 4  # dearer than most old tokens, so that it seldom recuts a word without saving a token
_Matrix = TypeVar("_Matrix")


@dataclass(frozen=True)
class Change:
    """What the new entries do to a text."""

    bytes: int
    tokens_before: int
    tokens_after: int
    recut_bytes: int  # in chunks whose ids are not what they were


@dataclass(frozen=True)
class Extension:
    tokenizer: Tokenizer
    segments: list[bytes]  # the new ones
    new_text: Change | None
    old_text: Change | None


def extend(
    vocabulary: Tokenizer | PathLike,
    inputs: Inputs | None = None,
    *,
    add: int = 0,
    tokens: Iterable[str | bytes] = (),
    specials: Iterable[str] = (),
    old_text: Inputs | None = None,
    **options: Unpack[ReadOptions],
) -> Extension:
    """Add the named `tokens`, then the `add` best segments for `inputs`, then the `specials`."""
    old = as_tokenizer(vocabulary)
    base = old._vocabulary
    check_whole("the number of segments to add", add, 0, MOST_SEGMENTS)
    if add and not inputs:
        raise Error("finding new segments (--add) needs a corpus to find them in")
    names = list(dict.fromkeys([specials] if isinstance(specials, str) else specials))
    for name in names:
        check_special_name(name)
        if name in old.special_tokens:
            raise Error(f"the vocabulary already has the special token {name}")
    known = [entry.data for entry in base.entries if entry.data]
    segments = _named_segments([tokens] if isinstance(tokens, str | bytes) else tokens, set(known))
    if not (add or segments or names):
        raise Error("there is nothing to add: give --add with a corpus, a new --token, or a --special")

    new_census, old_census = (count_inputs(text, options) if text else None for text in (inputs, old_text))
    if add and new_census:
        segments += _best_segments(new_census, add, [piece for piece in known + segments if len(piece) > 1])
    entries = (*base.entries, *(Entry(data, NEW_COST) for data in segments), *(Entry(name=name) for name in names))
    new = Tokenizer(dataclasses.replace(base, entries=entries, extended_from=(*base.extended_from, base.fingerprint)))
    changes = [_change(old, new, census) if census else None for census in (new_census, old_census)]
    return Extension(new, segments, *changes)


def _best_segments(census: Census, count: int, given: list[bytes]) -> list[bytes]:
    diet = select_diet(census)
    # Once every chunk is a token, one more segment could save nothing.
    available = len(set(diet.chunks.take(np.flatnonzero(are_legal_segments(diet.chunks))).tolist()) - set(given))
    if available < count:
        raise SaturationError(count, available)
    return Guided(diet, 1.0, census.budget.threads).additions(count, Strings.of(given))


def _named_segments(tokens: Iterable[str | bytes], known: set[bytes]) -> list[bytes]:
    """Each string with and without a leading space, where the encoder could emit both."""
    segments: dict[bytes, None] = {}
    for token in map(utf8, tokens):
        if fault := _fault(token):
            raise Error(f'the token "{visible(token)}" could never be emitted: {fault}')
        twin = token[1:] if token.startswith(b" ") else b" " + token
        new = [form for form in (token, twin) if form not in known and not _fault(form)]
        if not new:
            warn(f'the vocabulary already has the token "{visible(token)}"')
        segments.update(dict.fromkeys(new))
    return list(segments)


def _fault(token: bytes) -> str | None:
    if not 1 <= len(token) <= LONGEST_SEGMENT:
        return f"it has {len(token)} bytes, and a segment has at most {LONGEST_SEGMENT}" if token else "it is empty"
    chunks = split(as_text(token)).tolist()
    if len(chunks) > 1:
        return "it spans the chunks " + ", ".join(f'"{visible(chunk)}"' for chunk in chunks)
    return None


def _change(old: Tokenizer, new: Tokenizer, census: Census) -> Change:
    totals = np.zeros(4, np.int64)
    for chunks, counts in census.occurrences():
        _, before = old._encoder.encode_chunks(chunks)
        ids, after = new._encoder.encode_chunks(chunks)
        is_recut = np.maximum.reduceat(ids, after[:-1]) >= old.vocab_size  # old costs stay, so only a new id recuts
        totals += [
            counts @ column for column in (chunks.lengths, np.diff(before), np.diff(after), chunks.lengths * is_recut)
        ]
    return Change(*totals.tolist())


def grow_embeddings(matrix: _Matrix, old: Tokenizer, new: Tokenizer, *, rows: int | None = None) -> _Matrix:
    """A numpy array or PyTorch tensor with a row for each entry of `new`, which extends `old`.

    A new segment starts at the mean of its old pieces. A special token, or padding up to `rows`,
    starts at the mean of all the old entries. Old padding is dropped.
    """
    if old.fingerprint not in (new.fingerprint, *new._vocabulary.extended_from):
        raise Error("the new vocabulary does not extend the old one")
    weights: Any = matrix.detach() if hasattr(matrix, "detach") else matrix
    if len(weights) < old.vocab_size:
        raise Error(f"the matrix has {len(weights):,} rows, too few for the old vocabulary's {old.vocab_size:,}")
    rows = new.vocab_size if rows is None else rows
    check_whole("the number of rows", rows, new.vocab_size)
    grown = weights[[*range(old.vocab_size), *[0] * (rows - old.vocab_size)]]
    grown[old.vocab_size :] = weights[: old.vocab_size].mean(0)
    for token in range(old.vocab_size, new.vocab_size):
        if pieces := old.encode(new.token_bytes(token)):
            grown[token] = weights[pieces].mean(0)
    return cast(_Matrix, grown)
