"""Which entries stay."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..errors import Error, check_whole
from ..native.arrays import Flags, Ints

Steps = Callable[[int], Iterable[int]]  # the ids that merging passes through on its way to one id


@dataclass(frozen=True)
class Target:
    """How much the user wants dropped."""

    min_count: int = 1
    vocab_size: int | None = None

    def __post_init__(self) -> None:
        check_whole("the minimum count", self.min_count, 1)
        if self.vocab_size is not None:
            check_whole("the vocabulary size", self.vocab_size, 1)
            if self.min_count > 1:
                raise Error("give --min-count or --vocab-size, not both")

    @property
    def may_recut(self) -> bool:
        return self.min_count > 1 or self.vocab_size is not None


def kept_entries(uses: Ints, is_required: Flags, lengths: Ints, steps: Steps, target: Target) -> Flags:
    """Flag the required entries, the used ones that the target allows, and the merge steps that lead to them all.

    A step is formed at least as often as the entries that it leads to, and is shorter. So in the order of those two
    figures it comes before them, and no entry is kept without its steps.
    """
    formed = uses.copy()  # how often each entry is given, or is passed through as a step
    is_required = is_required.copy()
    for token in np.flatnonzero((uses > 0) | is_required).tolist():
        for step in steps(token):
            formed[step] += uses[token]
            is_required[step] |= is_required[token]
    if target.vocab_size is None:
        return is_required | (formed >= target.min_count)

    least = int(is_required.sum())
    most = len(uses)
    if not least <= target.vocab_size <= most:
        raise Error(
            f"the vocabulary size must be from {least:,} to {most:,}, not {target.vocab_size:,}: bytes, special tokens "
            "and a chat format's own words always stay, and trimming adds nothing"
        )
    # Any room to spare goes to the earliest of the unneeded entries, which were the commonest in training.
    lengths_if_needed = np.where(formed > 0, lengths, 0)
    order = np.lexsort((lengths_if_needed, -formed, ~is_required))  # the last key counts first
    is_kept = np.zeros(len(uses), np.bool_)
    is_kept[order[: target.vocab_size]] = True
    return is_kept
