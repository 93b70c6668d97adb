"""A Hugging Face tokenizer with our marks: a baseline of `compare --split marked`, or an export that comes back."""

import json
import re
from typing import Any

from ..exporting.marks import without_marks
from ..native.arrays import Flags, Ids, Ints
from ..native.strings import Strings
from ..reading.units import Cutting
from ..splitting.andrea import LONGEST_RUN
from ..splitting.marker import marked_texts
from ..splitting.marking import drawn
from ..splitting.rules import MARKED, rule_with
from .hugging_face import HuggingFaceAdapter
from .reachability import search


class MarkedAdapter(HuggingFaceAdapter):
    """Our kernels write the marks in place of the tokenizer's own steps, which give the same and take much longer."""

    def __init__(self, tokenizer: Any) -> None:
        found = without_marks(json.loads(tokenizer.to_str()))
        assert found
        config, self._marking = found
        super().__init__(type(tokenizer).from_str(json.dumps(config)), follows_split_rule=True, spells_specials=True)
        self.original = tokenizer
        self.marking = self._marking
        self.cutting = Cutting(rule_with(MARKED.family, _most_digits(config)))

    def label(self, token: int) -> str:
        return drawn(self.pieces[token]) or super().label(token)

    def encode(self, texts: Strings) -> tuple[Ids, Ints]:
        return super().encode(marked_texts(texts, self.cutting.rule, self._marking))

    def reachable(self, tokens: Ints) -> Flags:
        return search(super().encode, self.pieces, tokens)


def adapter_for(tokenizer: Any) -> HuggingFaceAdapter:
    """For a ready-made tokenizer."""
    has_marks = without_marks(json.loads(tokenizer.to_str())) is not None
    return MarkedAdapter(tokenizer) if has_marks else HuggingFaceAdapter(tokenizer)


def _most_digits(config: dict[str, Any]) -> int:
    """The split pattern has one other cap."""
    caps = set(map(int, re.findall(r"\{1,(\d+)\}", json.dumps(config["pre_tokenizer"]))))
    return min(caps - {LONGEST_RUN}, default=MARKED.digits)
