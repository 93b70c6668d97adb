"""`audit`, and the words and tables of its result."""

from dataclasses import dataclass
from typing import Unpack

from .. import progress
from ..files import PathLike
from ..measure.audit import AuditResult, measure_audit
from ..measure.figures import GOOD_PERCENT, POOR_PERCENT, Model, Ratio
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import format_size
from ..tokenizer import Tokenizer
from .drawing import Drawing, Table, percent, quoted
from .report import Report

_SCRIPTS_SHOWN = 6


@dataclass(frozen=True)
class AuditReport(AuditResult, Report):
    @property
    def verdict(self) -> str:
        cost, excess = self.costs["unused"], self.excess_percent
        lines = [
            f"{self.unused_segments:,} of {self.segments:,} segments ({self.unused_percent:.1f}%) are never used",
            f"on this text: {cost.parameters:,} parameters, or {cost.megabytes:.1f} MB,",
            f"at d_model {self.model.d_model}.",
        ]
        is_small = self.unused_by_chance > self.segments * GOOD_PERCENT / 100
        if self.unused_by_chance:
            lines.append(
                f"On {format_size(self.bytes)}, chance alone would leave about {self.unused_by_chance:,} unused."
            )
        if excess >= POOR_PERCENT:
            lines.append("The vocabulary does not suit this text: train one on what the model will read.")
        elif is_small:
            lines.append("That is too little text to judge the waste: audit more.")
        elif excess >= GOOD_PERCENT:
            lines.append("That is some waste: a vocabulary trained on this text, or a smaller one, would have less.")
        else:
            lines.append("Little is wasted.")
        if self.single_bytes.value > 0.5:
            lines.append(f"{percent(self.single_bytes)} of the text falls back to single bytes.")
        if self.saturates_at is not None:
            lines.append(f"This text saturates at {self.saturates_at:,} segments.")
        return " ".join(lines)

    def _drawing(self) -> Drawing:
        return Drawing("Audit", self._tables(), [], {"vocabulary": self})

    def _tables(self) -> list[Table]:
        slots = [
            [
                label, f"{count:,}", percent(Ratio(count, self.segments)), f"{self.costs[kind].parameters:,}",
                f"{self.costs[kind].megabytes:.1f}", quoted(self.examples[kind]),
            ]
            for kind, label, count in (
                ("unused", "unused", self.unused_segments),
                ("unreachable", "of which unreachable", self.unreachable_segments),
                ("rare", f"rare (under {self.model.rare_below} uses)", self.rare_segments),
            )
        ]  # fmt: skip
        rates = [
            ("words that are not one token", self.split_word_tokens, "words"),
            ("distinct words that are not", self.split_word_types, "distinct words"),
            ("unknown tokens", self.unknown_tokens, "tokens"),
            ("text in single bytes", self.single_bytes, "bytes"),
            *(
                (f"  {name}", ratio, "bytes")
                for name, ratio in list(self.single_bytes_by_script.items())[:_SCRIPTS_SHOWN]
            ),
            ("unused byte tokens", Ratio(self.unused_byte_tokens, self.byte_tokens), "byte tokens"),
            *([("diet overlap", self.diet_overlap, "segments")] if self.diet_overlap else []),
        ]
        words = self.tokens_per_word
        text = [
            ["bytes per token", f"{self.bytes_per_token:.3f}", f"{self.bytes:,} bytes in {self.tokens:,} tokens"],
            ["tokens per word", f"{words.value:.3f}", f"{words.part:,} tokens in {words.whole:,} words"],
            ["Renyi efficiency at 2.5", f"{self.renyi_efficiency:.3f}", f"over {self.vocab_size:,} entries"],
            *([label, percent(ratio), f"{ratio.part:,} of {ratio.whole:,} {unit}"] for label, ratio, unit in rates),
            ["special tokens, such as BOS", f"{self.special_tokens:,}", "never counted as waste"],
        ]
        missing = [[quoted([row.text]), f"{row.count:,}", f"{row.tokens_saved:,}"] for row in self.missing[:10]]
        embeddings = f"d_model {self.model.d_model}, {'tied' if self.model.tied else 'untied'}, 32-bit"
        return [
            Table(f"Segments ({embeddings})", ["", "count", "share", "parameters", "MB", "examples"], slots),
            Table("Text", ["", "value", "from"], text),
            Table("Missing strings that would save most", ["string", "count", "tokens saved"], missing),
        ]


@progress.reported
def audit(
    vocabulary: Tokenizer | PathLike,
    inputs: Inputs,
    *,
    d_model: int = 768,
    tied: bool = True,
    rare_below: int = 10,
    overlap: bool = False,
    **options: Unpack[ReadOptions],
) -> AuditReport:
    """Measure a vocabulary, or a Hugging Face tokenizer.json, on the text that a model will read.

    `overlap` also trains a vocabulary on this text, to see how many segments the two share.
    """
    return AuditReport(**vars(measure_audit(vocabulary, inputs, Model(d_model, tied, rare_below), overlap, options)))
