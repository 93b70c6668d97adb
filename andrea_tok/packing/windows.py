"""Training windows: where each lies in some tokens, and its inputs and targets."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..encoding.dropout import MORPHEMES, Dropout
from ..errors import check_whole, warn
from ..native.arrays import Flags, Ints
from ..tokenizer import Tokenizer
from .token_files import Tokens

IGNORED = -100  # the target that PyTorch's cross entropy passes over
_SCANNED = 1 << 22  # tokens at a time
Recut: TypeAlias = Callable[[Ints, int], tuple[Ints, Ints]]  # a method of `Spellings`, with its random numbers


class Shape(NamedTuple):
    """How stored tokens become inputs and targets."""

    context: int
    stride: int  # stored tokens in a window; with dropout, the new cuts fill the rest
    bos: int | None  # if it replaces each window's first input
    pad: int
    is_masked: bool
    sampler: Tokenizer | None  # with dropout
    dropout_at: str = MORPHEMES  # a shape that was pickled without it has this

    @staticmethod
    def of(tokenizer: Tokenizer, context: int, bos: bool, is_masked: bool, dropout: Dropout) -> "Shape":
        context = check_whole("the context", context, 1)
        return Shape(
            context=context,
            stride=max(1, round(context / (1 + dropout.share))),
            bos=tokenizer.bos_id if bos else None,
            pad=tokenizer.bos_id if tokenizer.pad_id is None else tokenizer.pad_id,
            is_masked=is_masked,
            sampler=tokenizer if dropout.share else None,
            dropout_at=dropout.at,
        )


class Windows(NamedTuple):
    """The windows of some tokens. The first token of each is only an input, and its last only a target."""

    tokens: Tokens
    shape: Shape
    number: int  # how many there are
    spans: Ints | None  # the start and stop of each, unless they simply follow each other

    @property
    def mean_length(self) -> float:
        """The mean number of stored tokens in a window, its first left out."""
        if self.spans is None:
            return min(self.shape.stride, (self.tokens.length - 1) / self.number)
        return int(np.diff(self.spans).sum()) / self.number - 1

    def fill(self, window: int, inputs: Ints, targets: Ints, recut: Recut | None) -> None:
        """Write a window in two arrays of the context's length. `recut` is for dropout."""
        shape = self.shape
        if self.spans is None:
            start = window * shape.stride
            stop = min(start + shape.stride + 1, self.tokens.length)
        else:
            start, stop = self.spans[window].tolist()
        ids = self.tokens.read(start, stop)
        is_ignored = self._ignored(start + 1, stop)

        if recut:  # the first token is the last target of the window before, and is cut there
            extra = (shape.context - shape.stride) * (len(ids) - 1) // shape.stride
            rest, sizes = recut(ids[1:], extra)
            ids = np.concatenate([ids[:1], rest])
            if is_ignored is not None:
                is_ignored = np.repeat(is_ignored, sizes)

        filled = len(ids) - 1
        inputs[: len(ids)] = ids[: shape.context]
        targets[:filled] = ids[1:]
        if filled < shape.context:
            inputs[len(ids) :] = shape.pad
            targets[filled:] = IGNORED
        if is_ignored is not None:
            np.putmask(targets[:filled], is_ignored, IGNORED)
        if shape.bos is not None:
            inputs[0] = shape.bos  # that token was the last target of the window before, so none is lost

    def _ignored(self, start: int, stop: int) -> Flags | None:
        """Flag the tokens that the mask leaves out. Give None if it keeps them all, as in any plain text."""
        if not self.shape.is_masked:
            return None
        mask = self.tokens.read(start, stop, is_mask=True)
        return None if np.count_nonzero(mask) == len(mask) else mask == 0


def cut_windows(tokens: Tokens, shape: Shape, whole: bool, drop_last: bool) -> Windows:
    """Cut tokens into windows, and skip any that has no target to learn.

    With `whole`, a window holds only whole documents. Otherwise `drop_last` leaves out a last one that is not full.
    """
    if whole:
        spans = _whole_spans(tokens, shape.stride)
    else:
        full, left_over = divmod(max(0, tokens.length - 1), shape.stride)
        number = full + 1 if left_over and not drop_last else full
        if not shape.is_masked:
            return Windows(tokens, shape, number, None)
        starts = np.arange(number) * shape.stride
        spans = np.stack([starts, np.minimum(starts + shape.stride + 1, tokens.length)], axis=1)

    has_target = _have_targets(tokens, spans, shape)
    if not has_target.all():  # a batch of such windows would have a loss of NaN
        warn(
            f"{np.count_nonzero(~has_target):,} of {len(spans):,} windows of {tokens.label} have no target to learn, "
            "and are skipped. If they are parts of long prompts, raise the context"
        )
        spans = spans[has_target]
    return Windows(tokens, shape, len(spans), spans)


def _have_targets(tokens: Tokens, spans: Ints, shape: Shape) -> Flags:
    """Flag the windows in which some token after the first is to be learnt."""
    starts, stops = spans.T
    has_target: Flags = stops - starts > 1
    if not shape.is_masked:
        return has_target
    windows_at_once = max(1, _SCANNED // shape.stride)
    for first in range(0, len(spans), windows_at_once):
        some = slice(first, first + windows_at_once)
        start = int(starts[first])
        mask = tokens.read(start, int(stops[some][-1]), is_mask=True)
        mask = np.append(mask, np.uint8(0))  # so that each stop is an index
        edges = (spans[some] - start).ravel()  # start, stop, start, stop, ...
        edges[::2] += 1  # the first token is no target
        has_target[some] &= np.maximum.reduceat(mask, edges)[::2] > 0
    return has_target


def _whole_spans(tokens: Tokens, context: int) -> Ints:
    """Give the start and stop of windows that hold as many whole documents as fit.

    A document that fits no window fills as many as it needs. Those overlap by a token, so that no target is lost.
    """
    bounds = np.append(_document_starts(tokens), tokens.length)
    spans = []
    start = 0
    while start < tokens.length - 1:
        last_fitting = int(bounds[np.searchsorted(bounds, start + context + 1, "right") - 1])
        if last_fitting > start:
            spans.append((start, last_fitting))
            start = last_fitting
        else:
            spans.append((start, start + context + 1))
            start += context
    too_long = np.count_nonzero(np.diff(bounds) > context + 1)
    if too_long:
        warn(
            f"{too_long:,} documents are longer than the context of {context:,}, "
            f"and fill several windows of {tokens.label}"
        )
    return np.array(spans, np.int64).reshape(-1, 2)


def _document_starts(tokens: Tokens) -> Ints:
    starts = [np.empty(0, np.int64)]
    for start in range(0, tokens.length, _SCANNED):
        ids = tokens.read(start, min(start + _SCANNED, tokens.length))
        starts.append(start + np.flatnonzero(ids == tokens.files.manifest["bos_id"]))
    return np.concatenate(starts)
