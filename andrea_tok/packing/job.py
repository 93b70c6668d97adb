"""What is to be packed. Every task of the pipeline gets it."""

from typing import NamedTuple

from ..reading.selection import Selection
from .layouts import Layout
from .stage import Stage


class Job(NamedTuple):
    stage: Stage
    layout: Layout
    selection: Selection  # of the validation passages
    allowed: frozenset[str]  # special tokens
    is_shuffled: bool
    tokens: int | None  # the budget of the training split, if it has one
