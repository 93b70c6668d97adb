"""The options of `train` that `compare` and `sweep` also take."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass

from ..reading.units import Cutting
from ..splitting.rules import SplitRule
from ..training.options import TrainingOptions
from ..vocabulary.chat import ChatFormat, chat_format
from ..vocabulary.entries import BOS_NAME, new_specials


@dataclass(frozen=True)
class Recipe:
    options: TrainingOptions
    split: str | None
    digits: int
    chat: ChatFormat | None
    specials: tuple[str, ...]  # all that follow BOS

    @staticmethod
    def of(
        options: TrainingOptions, split: str | None, digits: int, chat: str | None, specials: str | Iterable[str]
    ) -> "Recipe":
        layout = chat_format(chat)
        names = new_specials(specials, layout, [BOS_NAME], options.rule(split, digits))
        return Recipe(options, split, digits, layout, tuple(names))

    @property
    def method(self) -> str:
        return self.options.method

    @property
    def rule(self) -> SplitRule:
        return self.options.rule(self.split, self.digits)

    @property
    def cutting(self) -> Cutting:
        return Cutting(self.rule, chat=self.chat)

    def without_marks(self) -> "Recipe":
        return dataclasses.replace(self, split=self.rule.unmarked.family)

    def with_method(self, method: str) -> "Recipe":
        return dataclasses.replace(self, options=dataclasses.replace(self.options, method=method))
