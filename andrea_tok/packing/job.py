"""What is to be packed. Every task of the pipeline gets it."""

from typing import NamedTuple

from ..reading.selection import Selection
from .stage import Stage
from .writer import Layout


class Job(NamedTuple):
    stage: Stage
    layout: Layout
    selection: Selection  # it chooses the validation passages
    allowed: frozenset[str]  # the special tokens that the text may spell
    is_shuffled: bool
    tokens: int | None  # the budget of the training split, if it has one
