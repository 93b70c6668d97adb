"""A model's loss in bits per byte, which unlike loss per token can be compared between vocabularies."""

import math
from typing import Any

import numpy as np

from ..errors import Error
from ..files import PathLike
from ..tokenizer import Tokenizer, as_codec
from .windows import IGNORED


def bits_per_byte(losses: Any, targets: Any, vocabulary: Tokenizer | PathLike) -> float:
    """Turn a model's losses into bits per byte of text. -100 and special tokens count for nothing.

    >>> losses = cross_entropy(logits.transpose(1, 2), targets, reduction="none")
    >>> bits_per_byte(losses, targets, tok)

    Args:
        losses: A loss in nats for each target, as a list, an array or a tensor.
        targets: The ids that the model was to predict, in the same shape. Either of the two may be flattened.
        vocabulary: A tokenizer, or the file or name of one.
    """
    codec = as_codec(vocabulary)
    lengths = codec.lengths
    if hasattr(losses, "detach"):  # a PyTorch tensor, on any device; numpy has no bfloat16
        losses = losses.detach().cpu().double().numpy()
    if hasattr(targets, "detach"):
        targets = targets.detach().cpu().numpy()
    nats = np.asarray(losses, np.float64)
    ids = np.asarray(targets)
    is_flattened = 1 in (nats.ndim, ids.ndim) and nats.size == ids.size
    if nats.shape != ids.shape and not is_flattened:
        raise Error(
            f"each target needs its own loss, but the losses have the shape {nats.shape} and the targets {ids.shape}. "
            "In PyTorch, pass reduction='none'"
        )
    if ids.size and ids.dtype.kind not in "iu":
        raise Error(f"the targets must be ids, not of type {ids.dtype}: the losses come first, and then the targets")

    ids = ids.astype(np.int64).ravel()
    is_target = ids != IGNORED
    ids = ids[is_target]
    wrong = ids[(ids < 0) | (ids >= len(lengths))]
    if len(wrong):
        raise Error(f"the target {wrong[0]} is neither {IGNORED} nor one of this vocabulary's {len(lengths):,} ids")
    size = lengths[ids].sum()
    if size <= 0:
        raise Error(f"the targets have no bytes of text: all are {IGNORED} or special tokens, or only marks")
    is_text = ~codec.is_special[ids]  # a mark has no bytes, but its loss counts
    total_nats = nats.ravel()[is_target][is_text].sum()
    return float(total_nats / math.log(2) / size)
