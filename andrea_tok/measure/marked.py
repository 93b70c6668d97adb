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
from ..splitting.rules import MARKED, rule_with
from .hugging_face import HuggingFaceAdapter
from .reachability import search


class MarkedAdapter(HuggingFaceAdapter):
    """Our kernels write the marks in place of the tokenizer's own steps, which give the same and take much longer."""

    def __init__(self, tokenizer: Any) -> None:
        found = without_marks(json.loads(tokenizer.to_str()))
        assert found
        config, self._marking = found
        for_marked_text = type(tokenizer).from_str(json.dumps(config))
        super().__init__(for_marked_text, follows_split_rule=True, spells_specials=True)
        self.original = tokenizer
        self.marking = self._marking
        self.cutting = Cutting(rule_with(MARKED.family, _most_digits(config)))

    def encode(self, texts: Strings) -> tuple[Ids, Ints]:
        return super().encode(marked_texts(texts, self.cutting.rule, self._marking))

    def reachable(self, tokens: Ints) -> Flags:
        return search(super().encode, self.pieces, tokens)


def adapter_for(tokenizer: Any, *, spells_specials: bool = False) -> HuggingFaceAdapter:
    """The right adapter for a ready-made tokenizer, which may be an export of ours with marks."""
    has_marks = without_marks(json.loads(tokenizer.to_str())) is not None
    return MarkedAdapter(tokenizer) if has_marks else HuggingFaceAdapter(tokenizer, spells_specials=spells_specials)


def _most_digits(config: dict[str, Any]) -> int:
    """Read the cap on digits from the split pattern, as in {1,3}. Its only other cap is LONGEST_RUN."""
    caps = set(map(int, re.findall(r"\{1,(\d+)\}", json.dumps(config["pre_tokenizer"]))))
    return min(caps - {LONGEST_RUN}, default=MARKED.digits)
