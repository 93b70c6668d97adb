"""Carrying a model's embeddings over to an extended vocabulary."""

from typing import Any, TypeVar, cast

from ..errors import Error, check_whole
from ..tokenizer import Tokenizer, as_codec

_Matrix = TypeVar("_Matrix")


def grow_embeddings(matrix: _Matrix, old: Tokenizer, new: Tokenizer, *, rows: int | None = None) -> _Matrix:
    """A numpy array or PyTorch tensor with a row for each entry of `new`, which extends `old`.

    A new segment starts at the mean of its old pieces. A special token, or padding up to `rows`,
    starts at the mean of all the old entries. Old padding is dropped.
    """
    if not as_codec(new).vocabulary.descends_from(old.fingerprint):
        raise Error("the new vocabulary does not extend the old one")
    weights: Any = matrix.detach() if hasattr(matrix, "detach") else matrix
    if len(weights) < old.vocab_size:
        raise Error(f"the matrix has {len(weights):,} rows, too few for the old vocabulary's {old.vocab_size:,}")
    rows = new.vocab_size if rows is None else rows
    rows = check_whole("the number of rows", rows, new.vocab_size)
    grown = weights[[*range(old.vocab_size), *[0] * (rows - old.vocab_size)]]
    grown[old.vocab_size :] = weights[: old.vocab_size].mean(0)
    for token in range(old.vocab_size, new.vocab_size):
        if pieces := old.encode(new.token_bytes(token)):
            grown[token] = weights[pieces].mean(0)
    return cast(_Matrix, grown)
