"""`compare`, and the words, tables and charts of its result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Unpack

from .. import progress
from ..files import PathLike
from ..measure.compare import CompareResult, Score, measure_compare
from ..measure.figures import Figures, Model
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import format_size
from ..training.train import TrainingOptions
from .drawing import Chart, Drawing, Table, percent
from .report import Report


@dataclass(frozen=True)
class Comparison(CompareResult, Report):
    @property
    def verdict(self) -> str:
        name = next(iter(self.tokenizers))
        ours, bpe, gap = self.tokenizers[name], self.tokenizers["bpe"], self.differences["bpe"]
        standing = "better than" if gap.low > 0 else "worse than" if gap.high < 0 else "about as well as"
        lines = [
            f"{name} compresses {standing} BPE: {ours.bytes_per_token:.3f} bytes per token against "
            f"{bpe.bytes_per_token:.3f} (difference {gap.value:+.3f}, 95% interval {gap.low:+.3f} to {gap.high:+.3f}).",
            f"It leaves {ours.unused_percent:.1f}% of its segments unused, and BPE {bpe.unused_percent:.1f}%.",
        ]
        if self.gold_words:
            lines.append(f"Its boundary F1 is {ours.boundary_f1:.1f}, and BPE's {bpe.boundary_f1:.1f}.")
        sizes = [format_size(text["bytes"]) for text in (self.training_text, self.heldout_text)]
        return " ".join(
            [*lines, f"Trained on {sizes[0]}; measured on {sizes[1]} of held-out text ({self.heldout_origin})."]
        )

    def _drawing(self) -> Drawing:
        drawn: dict[str, Figures] = {name: score for name, score in self.tokenizers.items() if score.segments}
        return Drawing("Comparison", self._tables(), self._charts(), drawn)

    def _charts(self) -> list[Chart]:
        names, scores = list(self.tokenizers), self.tokenizers.values()
        charts = [
            Chart("Bytes per token (more is better)", names, [score.bytes_per_token for score in scores]),
            Chart("Unused segments, % (less is better)", names, [score.unused_percent for score in scores]),
        ]
        if self.gold_words:
            charts.append(Chart("Boundary F1 (more is better)", names, [score.boundary_f1 or 0 for score in scores]))
        return charts

    def _tables(self) -> list[Table]:
        rows: dict[str, Callable[[Score], str]] = {
            "segments": lambda s: f"{s.segments:,}",
            "bytes per token": lambda s: f"{s.bytes_per_token:.3f}",
            "unused segments": lambda s: f"{s.unused_percent:.1f}%",
            "  MB of embeddings": lambda s: f"{s.costs['unused'].megabytes:.1f}",
            "unreachable segments": lambda s: f"{s.unreachable_segments:,}",
            "rare segments": lambda s: f"{s.rare_segments:,}",
            "tokens per word": lambda s: f"{s.tokens_per_word.value:.3f}",
            "split words": lambda s: percent(s.split_word_tokens),
            "  distinct": lambda s: percent(s.split_word_types),
            "text in single bytes": lambda s: percent(s.single_bytes),
            "Renyi efficiency": lambda s: f"{s.renyi_efficiency:.3f}",
            "unknown tokens": lambda s: percent(s.unknown_tokens),
            "  distinct words with one": lambda s: percent(s.unknown_word_types),
            "exact round trip": lambda s: "yes" if s.round_trip_exact else "no",
            "training, s": lambda s: f"{s.training_seconds:.1f}",
            "encoding, MB/s": lambda s: f"{s.encoding_mb_per_second:.1f}",
        }
        if self.gold_words:
            rows["boundary precision"] = lambda s: f"{s.boundary_precision:.1f}"
            rows["boundary recall"] = lambda s: f"{s.boundary_recall:.1f}"
            rows["boundary F1"] = lambda s: f"{s.boundary_f1:.1f}"
        names, scores = list(self.tokenizers), list(self.tokenizers.values())
        gaps = [[name, f"{d.value:+.3f}", f"{d.low:+.3f} to {d.high:+.3f}"] for name, d in self.differences.items()]
        words = [[word, *("|".join(score.words[word]).lstrip(" |") for score in scores)] for word in scores[0].words]
        return [
            Table("Held-out text", ["", *names], [[label, *map(cell, scores)] for label, cell in rows.items()]),
            Table(f"Bytes per token, {names[0]} less the other", ["", "difference", "95% interval"], gaps),
            Table("Words", ["", *names], words),
        ]


@progress.reported
def compare(
    inputs: Inputs,
    heldout: Inputs | None = None,
    *,
    segments: int = 8192,
    against: Iterable[str] = (),
    gold: PathLike | None = None,
    words: Sequence[str] = (),
    method: str = "guided",
    split: str | None = None,
    morphology: float = 1.0,
    d_model: int = 768,
    tied: bool = True,
    rare_below: int = 10,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """Train `method`, `guided`, `classic`, `bpe` and those named in `against`, and score them on held-out text.

    Without `heldout`, a tenth of the input is split off. `words` are shown cut by each tokenizer.
    """
    model, others = Model(d_model, tied, rare_below), [against] if isinstance(against, str) else list(against)
    shown = [words] if isinstance(words, str) else list(words)
    result = measure_compare(
        inputs, heldout, segments, others, gold, shown, TrainingOptions(method, morphology), split, model, options
    )
    return Comparison(**vars(result))
