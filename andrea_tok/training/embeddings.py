"""Carrying a model's embeddings over to another vocabulary."""

from typing import Any, TypeVar, cast

from ..errors import Error, check_whole
from ..tokenizer import Tokenizer, as_codec, as_tokenizer

_Matrix = TypeVar("_Matrix")


def move_embeddings(matrix: _Matrix, old: Tokenizer, new: Tokenizer, *, rows: int | None = None) -> _Matrix:
    """A numpy array or PyTorch tensor with a row for each entry of `new`, from one with a row for each of `old`.

    An entry that both have keeps its row, whatever its id. A new segment starts at the mean of its old pieces.
    A new special token, or padding up to `rows`, starts at the mean of all the old entries. Old padding is dropped.

    >>> weights = move_embeddings(model.embedding.weight, old, refit(old, "books/").tokenizer)
    """
    old, new = as_tokenizer(old), as_tokenizer(new)
    weights: Any = matrix.detach() if hasattr(matrix, "detach") else matrix
    if len(weights) < old.vocab_size:
        raise Error(f"the matrix has {len(weights):,} rows, too few for the old vocabulary's {old.vocab_size:,}")
    rows = check_whole("the number of rows", new.vocab_size if rows is None else rows, new.vocab_size)
    old_ids = {(entry.data, entry.name): token for token, entry in enumerate(as_codec(old).vocabulary.entries)}
    entries = as_codec(new).vocabulary.entries
    sources = [old_ids.get((entry.data, entry.name)) for entry in entries]
    sources += [None] * (rows - len(entries))

    moved = weights[[source or 0 for source in sources]]
    unmatched = [token for token, source in enumerate(sources) if source is None]
    moved[unmatched] = weights[: old.vocab_size].mean(0)
    for token in unmatched:
        if token < len(entries) and (pieces := _old_pieces(entries[token].data, old, new)):
            moved[token] = weights[pieces].mean(0)
    return cast(_Matrix, moved)


def _old_pieces(segment: bytes, old: Tokenizer, new: Tokenizer) -> list[int]:
    marking = as_codec(new).vocabulary.marking
    if not marking:
        return old.encode(segment)
    if not as_codec(old).vocabulary.marking:
        return old.encode(marking.unmarked(segment))
    return as_codec(old).interpreted.spell(segment) if segment else []


def grow_embeddings(matrix: _Matrix, old: Tokenizer, new: Tokenizer, *, rows: int | None = None) -> _Matrix:
    """`move_embeddings`, with a check that `new` extends `old`: then every old row stays where it was."""
    if not as_codec(new).vocabulary.descends_from(old.fingerprint):
        raise Error("the new vocabulary does not extend the old one: move_embeddings takes any two")
    return move_embeddings(matrix, old, new, rows=rows)
