"""Carrying a model's embeddings over to another vocabulary."""

from typing import Any, TypeVar, cast

from ..errors import Error, check_whole
from ..tokenizer import Tokenizer, as_codec, as_tokenizer

_Matrix = TypeVar("_Matrix")


def move_embeddings(matrix: _Matrix, old: Tokenizer, new: Tokenizer, *, rows: int | None = None) -> _Matrix:
    """Return embeddings for the vocabulary `new`, made from those for `old`.

    >>> weights = move_embeddings(model.embedding.weight, old, refit(old, "books/").tokenizer)

    An entry that both have keeps its row, whatever its id. A new segment starts at the mean of its old pieces.
    A new special token, or padding up to `rows`, starts at the mean of all the old entries. Old padding is dropped.

    Args:
        matrix: a numpy array or PyTorch tensor with a row for each entry of `old`.
        old: the vocabulary that the matrix was trained with.
        new: the vocabulary to move to.
        rows: the number of rows to pad the result to; by default, the size of `new`.
    """
    old = as_tokenizer(old)
    new = as_tokenizer(new)
    weights: Any = matrix.detach() if hasattr(matrix, "detach") else matrix
    if len(weights) < old.vocab_size:
        raise Error(f"the matrix has {len(weights):,} rows, too few for the old vocabulary's {old.vocab_size:,}")
    rows = check_whole("the number of rows", new.vocab_size if rows is None else rows, new.vocab_size)
    old_ids = {(entry.data, entry.name): token for token, entry in enumerate(as_codec(old).vocabulary.entries)}
    entries = as_codec(new).vocabulary.entries
    old_rows = [old_ids.get((entry.data, entry.name)) for entry in entries]
    added = [token for token, row in enumerate(old_rows) if row is None]
    padding = list(range(len(entries), rows))

    # Indexing makes a copy of the matrix's own kind. Row 0 stands in for the rows that are set afterwards.
    moved = weights[[row or 0 for row in old_rows] + [0] * len(padding)]
    moved[added + padding] = weights[: old.vocab_size].mean(0)
    for token in added:
        pieces = _old_pieces(entries[token].data, old, new)
        if pieces:
            moved[token] = weights[pieces].mean(0)
    return cast(_Matrix, moved)


def _old_pieces(segment: bytes, old: Tokenizer, new: Tokenizer) -> list[int]:
    """Return the old ids that spell a segment of the new vocabulary, which may have marks."""
    marking = as_codec(new).vocabulary.marking
    if not marking:
        return old.encode(segment)
    if not as_codec(old).vocabulary.marking:
        return old.encode(marking.unmarked(segment))
    return as_codec(old).interpreted.spell(segment) if segment else []


def grow_embeddings(matrix: _Matrix, old: Tokenizer, new: Tokenizer, *, rows: int | None = None) -> _Matrix:
    """Return embeddings for a vocabulary that extends `old`, in which every old row stays where it was.

    >>> weights = grow_embeddings(model.embedding.weight, old, extend(old, specials=["<|tool|>"]).tokenizer)

    The new rows start as in `move_embeddings`, which takes any two vocabularies.

    Args:
        matrix: a numpy array or PyTorch tensor with a row for each entry of `old`.
        old: the vocabulary that the matrix was trained with.
        new: a vocabulary that `extend` made from `old`.
        rows: the number of rows to pad the result to; by default, the size of `new`.
    """
    if not as_codec(new).vocabulary.descends_from(old.fingerprint):
        raise Error("the new vocabulary does not extend the old one: move_embeddings takes any two")
    return move_embeddings(matrix, old, new, rows=rows)
