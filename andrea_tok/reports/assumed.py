"""Defaults that give way when more is known, as from a model's config.json."""

from typing import cast

from ..measure.figures import Model
from ..measure.model_loss import DEFAULT_WIDTH


class _Assumed(int):
    """A default that equals and prints as its value, yet can be told from the same value when a caller gives it."""

    def __init__(self, value: int) -> None:
        self._shown = repr(value)

    def __repr__(self) -> str:
        return self._shown


ASSUMED_WIDTH: int = _Assumed(Model.d_model)
ASSUMED_TIED = cast(bool, _Assumed(Model.tied))


def model_width(d_model: int, has_trial: bool) -> int:
    """The default width is smaller for a trial, whose models are really trained."""
    return DEFAULT_WIDTH if has_trial and d_model is ASSUMED_WIDTH else d_model
