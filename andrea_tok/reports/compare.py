"""`compare`, and the words, tables and charts of its result."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Unpack

from .. import progress
from ..errors import warn
from ..files import PathLike
from ..measure.compare import CompareResult, Score, Scoring, measure_compare
from ..measure.contenders import UNMARKED, Lineup
from ..measure.figures import Figures, Model
from ..measure.gold import read_gold
from ..measure.heldout import open_split
from ..measure.hugging_face import library
from ..measure.loading import several
from ..measure.model_loss import ModelLoss, TrialOptions
from ..measure.recipe import Recipe
from ..measure.saving import SaveFolder
from ..modelling.shape import Shape
from ..reading.exclusions import excluding
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import format_size
from ..splitting.rules import DEFAULT_DIGITS
from ..tokenizer import Tokenizer
from ..training.train import TrainingOptions, segments_wanted
from . import beside, losses
from .assumed import ASSUMED_WIDTH, model_width
from .bigram import bigram_verdict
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
        if self._unmarked():
            lines.append(f"Both have marks; {' and '.join(self._unmarked())} have none.")
        shorts = short_names(self.tokenizers)
        lines += [beside.standing(name, ours, shorts[key], self.tokenizers[key]) for key in self._ready_made()]
        labels = shorts | {"bpe": "BPE", "bpe" + UNMARKED: "BPE without marks"}
        if self.model_loss:
            lines += self._of_models(self.model_loss, labels)
        else:
            lines += bigram_verdict(self, {key: labels[key] for key in self._rivals()})
        sizes = [format_size(text["bytes"]) for text in (self.training_text, self.heldout_text)]
        return " ".join(
            [*lines, f"Trained on {sizes[0]}; measured on {sizes[1]} of held-out text ({self.heldout_origin})."]
        )

    def _ready_made(self) -> list[str]:
        return [name for name, score in self.tokenizers.items() if score.is_ready_made]

    def _unmarked(self) -> list[str]:
        return [name for name, score in self.tokenizers.items() if name.endswith(UNMARKED) and not score.is_ready_made]

    def _rivals(self) -> list[str]:
        return ["bpe", *self._unmarked(), *self._ready_made()]

    def _of_models(self, trial: ModelLoss, labels: dict[str, str]) -> list[str]:
        """The first tokenizer beside its rivals, and beside any other that did better."""
        found = {name: runs.bits_per_byte for name, runs in trial.runs.items()}
        first = trial.budget_of
        best = min(found, key=lambda name: statistics.mean(found[name]))
        others = [name for name in dict.fromkeys([*self._rivals(), best]) if name in found and name != first]
        lines = [losses.standing(first, found[first], labels[name], found[name]) for name in others]
        if lossy := [labels[name] for name in self.tokenizers if name not in found]:
            lines.append(f"No model was trained for a tokenizer that loses text: {', '.join(lossy)}.")
        return [*lines, losses.what_was_trained(trial, first)]

    def _drawing(self) -> Drawing:
        shorts = short_names(self.tokenizers)
        named = {short: self.tokenizers[name] for name, short in shorts.items()}
        charts = beside.charts(named)
        if self.gold_words:
            charts.append(
                Chart("Boundary F1 (more is better)", list(named), [s.boundary_f1 or 0 for s in named.values()])
            )
        drawn: dict[str, Figures] = {name: score for name, score in named.items() if score.segments}
        tables = self._tables(named)
        if self.model_loss:
            tables.insert(0, losses.table(self.model_loss, shorts, self.model_loss.budget_of))
        return Drawing("Comparison", tables, charts, drawn, losses.curves(self.model_loss, shorts))

    def _tables(self, named: dict[str, Score]) -> list[Table]:
        rows: dict[str, Callable[[Score], str]] = {
            **beside.ROWS,
            "exact round trip": lambda s: "yes" if s.round_trip_exact else "no",
            "bigram bits per byte": lambda s: "" if s.bigram_bits_per_byte is None else f"{s.bigram_bits_per_byte:.3f}",
            "training, s": lambda s: "" if s.is_ready_made else f"{s.training_seconds:.1f}",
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
    min_count: int = 1,
    vocab_size: int | None = None,
    specials: str | Iterable[str] = (),
    chat: str | None = None,
    digits: int = DEFAULT_DIGITS,
    d_model: int = ASSUMED_WIDTH,
    tied: bool = True,
    rare_below: int = 10,
    model_loss: bool = False,
    layers: int | None = None,
    train_tokens: int | str | None = None,
    seeds: int | None = None,
    save: PathLike | None = None,
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """Train `method`, `guided`, `classic`, `bpe` and those named in `against`, and score them on held-out text.

    >>> compare("books/", model_loss=True, save="tried/").tokenizers["bpe"].model_bits_per_byte  # one for each seed

    `against` also takes ready-made tokenizers, as `audit` does. Without `heldout`, a tenth of the input is split off.
    With `split="marked"`, `method` and `bpe` are also trained without marks, under names such as "bpe-unmarked".
    `words` are shown cut by each tokenizer. `save` is a folder for those that are trained.
    `model_loss` trains a GPT through each. Unless told otherwise it is 128 wide, and reads 400k tokens with 3 seeds.
    """
    recipe = Recipe.of(TrainingOptions(method, morphology, min_count), split, digits, chat, specials)
    model = Model(model_width(d_model, model_loss), tied, rare_below)
    trial = TrialOptions.of(model_loss, Shape.of(model.d_model, layers, model.tied), train_tokens, seeds, options)
    if layers is not None and not model_loss:
        warn("--layers does not apply without --model-loss")
    lineup = Lineup(recipe, segments_wanted(segments, vocab_size, len(recipe.specials)), several(against))
    library()
    gold_words = None if gold is None else read_gold(gold, options.get("encoding"))
    scoring = Scoring(model, gold_words, [words] if isinstance(words, str) else list(words), trial)

    saved = SaveFolder(save, overwrite)
    options = excluding(options, gold, *lineup.files, *saved.claim(lineup.trained))
    with open_split(inputs, heldout, options, recipe.cutting) as text:
        return Comparison(**vars(measure_compare(lineup, text, scoring, saved)))
