"""`compare`, and the words, tables and charts of its result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Unpack

from .. import progress
from ..files import PathLike
from ..measure.compare import CompareResult, Score, measure_compare
from ..measure.figures import Figures, Model
from ..measure.loading import several
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import format_size
from ..tokenizer import Tokenizer
from ..training.train import TrainingOptions
from . import beside
from .drawing import Chart, Drawing, Table, short_names
from .meanings import notes_on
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
        shorts = short_names(self.tokenizers)
        lines += [beside.standing(name, ours, shorts[key], self.tokenizers[key]) for key in self._ready_made()]
        sizes = [format_size(text["bytes"]) for text in (self.training_text, self.heldout_text)]
        return " ".join(
            [*lines, f"Trained on {sizes[0]}; measured on {sizes[1]} of held-out text ({self.heldout_origin})."]
        )

    def _ready_made(self) -> list[str]:
        return [name for name, score in self.tokenizers.items() if not score.training_seconds]

    def _drawing(self) -> Drawing:
        named = {short: self.tokenizers[name] for name, short in short_names(self.tokenizers).items()}
        charts = beside.charts(named)
        if self.gold_words:
            charts.append(
                Chart("Boundary F1 (more is better)", list(named), [s.boundary_f1 or 0 for s in named.values()])
            )
        drawn: dict[str, Figures] = {name: score for name, score in named.items() if score.segments}
        return Drawing("Comparison", self._tables(named), charts, drawn)

    def _tables(self, named: dict[str, Score]) -> list[Table]:
        rows: dict[str, Callable[[Score], str]] = {
            **beside.ROWS,
            "exact round trip": lambda s: "yes" if s.round_trip_exact else "no",
            "training, s": lambda s: f"{s.training_seconds:.1f}" if s.training_seconds else "",
            "encoding, MB/s": lambda s: f"{s.encoding_mb_per_second:.1f}",
        }
        if self.gold_words:
            rows["boundary precision"] = lambda s: f"{s.boundary_precision:.1f}"
            rows["boundary recall"] = lambda s: f"{s.boundary_recall:.1f}"
            rows["boundary F1"] = lambda s: f"{s.boundary_f1:.1f}"
        names, scores, shorts = list(named), list(named.values()), short_names(self.tokenizers)
        gaps = [
            [shorts[key], f"{d.value:+.3f}", f"{d.low:+.3f} to {d.high:+.3f}"] for key, d in self.differences.items()
        ]
        words = [[word, *("|".join(score.words[word]).lstrip(" |") for score in scores)] for word in scores[0].words]
        header = ["", "difference", "95% interval"]
        return [
            beside.side_by_side("Held-out text", named, rows),
            Table(f"Bytes per token, {names[0]} less the other", header, gaps, notes_on(header)),
            Table("Words", ["", *names], words),
        ]


@progress.reported
def compare(
    inputs: Inputs,
    heldout: Inputs | None = None,
    *,
    segments: int = 8192,
    against: Tokenizer | PathLike | Iterable[Tokenizer | PathLike] = (),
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

    `against` also takes ready-made tokenizers, as `audit` does. Without `heldout`, a tenth of the input is split off.
    `words` are shown cut by each tokenizer.
    """
    model, others = Model(d_model, tied, rare_below), several(against)
    shown = [words] if isinstance(words, str) else list(words)
    result = measure_compare(
        inputs, heldout, segments, others, gold, shown, TrainingOptions(method, morphology), split, model, options
    )
    return Comparison(**vars(result))
