"""`compare`, and its report."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Unpack

from ..errors import warn
from ..files import PathLike
from ..measure.compare import CompareResult, Scoring, measure_compare
from ..measure.contenders import UNMARKED, Lineup
from ..measure.figures import Figures, Model
from ..measure.gold import read_gold
from ..measure.heldout import open_split
from ..measure.hugging_face import library
from ..measure.loading import AnyTokenizer, as_list
from ..measure.model_loss import ModelLoss, TrialOptions
from ..measure.recipe import Recipe
from ..measure.saving import SaveFolder
from ..modelling.shape import Shape
from ..reading.decorator import reads_corpus
from ..reading.exclusions import without_own_files
from ..reading.options import ReadOptions
from ..reading.sources import Inputs
from ..sizes import format_size
from ..splitting.rules import DEFAULT_DIGITS
from ..training.options import TrainingOptions, segments_wanted
from . import beside, losses
from .assumed import ASSUMED_WIDTH, model_width
from .bigram import bigram_verdict
from .compare_tables import compare_tables
from .drawing import Chart, Drawing, short_names
from .report import Report
from .rows import Row, check_per, figures_row, model_loss_columns, segment_rows


@dataclass(frozen=True, repr=False)
class Comparison(Report, CompareResult):
    """What `compare` returns. Print it, or let a notebook draw it. Its fields are the keys of `compare --json`."""

    @property
    def verdict(self) -> str:
        name, ours = next(iter(self.tokenizers.items()))
        labels = short_names(self.tokenizers) | {"bpe": "BPE", "bpe" + UNMARKED: "BPE without marks"}
        sentences = self._beside_bpe(name)
        if self._unmarked():
            sentences.append(f"Both have marks; {' and '.join(self._unmarked())} have none.")
        for other in self._ready_made():
            sentences.append(beside.standing(name, ours, labels[other], self.tokenizers[other]))
        if self.model_loss:
            sentences += self._of_models(self.model_loss, labels)
        else:
            sentences += bigram_verdict(self, {rival: labels[rival] for rival in self._rivals()})
        training = format_size(self.training_text["bytes"])
        heldout = format_size(self.heldout_text["bytes"])
        sentences.append(f"Trained on {training}; measured on {heldout} of held-out text ({self.heldout_origin}).")
        return " ".join(sentences)

    def to_rows(self, per: Literal["tokenizer", "segment"] = "tokenizer") -> list[Row]:
        """Flat rows for `pandas.DataFrame`: one for each tokenizer, or for each of its segments."""
        check_per(per, "tokenizer", "segment")
        if per == "segment":
            return segment_rows(self.tokenizers)
        return [
            {"tokenizer": name, **figures_row(score), **model_loss_columns(score.model_bits_per_byte)}
            for name, score in self.tokenizers.items()
        ]

    def _beside_bpe(self, name: str) -> list[str]:
        ours = self.tokenizers[name]
        bpe = self.tokenizers["bpe"]
        gap = self.differences["bpe"]
        if gap.low > 0:
            standing = "better than"
        elif gap.high < 0:
            standing = "worse than"
        else:
            standing = "about as well as"
        sentences = [
            f"{name} compresses {standing} BPE: {ours.bytes_per_token:.3f} bytes per token against "
            f"{bpe.bytes_per_token:.3f} (difference {gap.value:+.3f}, 95% interval {gap.low:+.3f} to {gap.high:+.3f}).",
            f"It leaves {ours.unused_percent:.1f}% of its segments unused, and BPE {bpe.unused_percent:.1f}%.",
        ]
        if self.gold_words:
            sentences.append(f"Its boundary F1 is {ours.boundary_f1:.1f}, and BPE's {bpe.boundary_f1:.1f}.")
        return sentences

    def _ready_made(self) -> list[str]:
        return [name for name, score in self.tokenizers.items() if score.is_ready_made]

    def _unmarked(self) -> list[str]:
        return [name for name, score in self.tokenizers.items() if name.endswith(UNMARKED) and not score.is_ready_made]

    def _rivals(self) -> list[str]:
        return ["bpe", *self._unmarked(), *self._ready_made()]

    def _of_models(self, trial: ModelLoss, labels: dict[str, str]) -> list[str]:
        """The first tokenizer beside its rivals, and beside any other that did better."""
        loss_of = {name: runs.bits_per_byte for name, runs in trial.runs.items()}
        first = trial.budget_of
        best = min(loss_of, key=lambda name: statistics.mean(loss_of[name]))
        others = [name for name in dict.fromkeys([*self._rivals(), best]) if name in loss_of and name != first]
        sentences = [losses.standing(first, loss_of[first], labels[name], loss_of[name]) for name in others]
        untrained = [labels[name] for name in self.tokenizers if name not in loss_of]
        if untrained:
            sentences.append(f"No model was trained for a tokenizer that loses text: {', '.join(untrained)}.")
        return [*sentences, losses.what_was_trained(trial, first)]

    def _drawing(self) -> Drawing:
        short_name = short_names(self.tokenizers)
        scores = {short_name[name]: score for name, score in self.tokenizers.items()}
        charts = beside.charts(scores)
        if self.gold_words:
            f1_scores = [score.boundary_f1 or 0 for score in scores.values()]
            charts.append(Chart("Boundary F1 (more is better)", list(scores), f1_scores))
        with_segments: dict[str, Figures] = {name: score for name, score in scores.items() if score.segments}
        curves = losses.curves(self.model_loss, short_name)
        return Drawing("Comparison", compare_tables(self, short_name), charts, with_segments, curves)


@reads_corpus
def compare(
    inputs: Inputs,
    heldout: Inputs | None = None,
    *,
    segments: int = 8192,
    against: AnyTokenizer | Iterable[AnyTokenizer] = (),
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
    """Train our vocabularies and BPE on the same text, and score them on held-out text.

    >>> compare("books/", model_loss=True, save="tried/").tokenizers["bpe"].model_bits_per_byte  # one for each seed

    `method`, "guided", "classic" and "bpe" are always trained. With `split="marked"`, `method` and "bpe" are also
    trained without marks, under names such as "bpe-unmarked".

    Args:
        inputs: the text to train on: files, folders, URLs, a mix or texts.
        heldout: the text to score on. The default is a tenth of the inputs, split off.
        segments: N, the number of learned entries in each vocabulary.
        vocab_size: the total number of entries, in place of `segments`.
        against: more to compare. A name such as "portable" or "unigram" is trained too. Any tokenizer that `audit`
            takes is scored as it is.
        gold: a file of words with their morphemes, for boundary F1.
        words: words to show as each tokenizer cuts them.
        method: how our vocabulary is built: "guided", "portable" or "classic".
        split: the split rule: "andrea", "llama3" or "marked". The default is the method's own.
        morphology: above 1, trade compression for cuts at morpheme boundaries; 0 ignores them.
        min_count: ignore words that occur fewer times than this.
        specials: names of special tokens to add.
        chat: "chatml" or "nanochat": add that format's tokens, and read conversations in it.
        digits: the most digits in a number token.
        d_model: the model's width. The default is 768, or 128 with `model_loss`.
        layers: the model's depth. The default is d_model / 64.
        tied: whether the model's output layer shares its embeddings.
        rare_below: a segment is rare with fewer uses than this.
        model_loss: train a small GPT through each tokenizer. It needs PyTorch.
        train_tokens: what the first tokenizer's model reads, "400k" by default. The others get as much compute.
        seeds: how many models to train through each tokenizer. The default is 3.
        save: a folder in which to keep each tokenizer that is trained.
        overwrite: let `save` replace files that are not our own earlier output.
    """
    recipe = Recipe.of(TrainingOptions(method, morphology, min_count), split, digits, chat, specials)
    model = Model(model_width(d_model, model_loss), tied, rare_below)
    shape = Shape.of(model.d_model, layers, model.tied)
    trial = TrialOptions.of(model_loss, shape, train_tokens, seeds, options)
    if layers is not None and not model_loss:
        warn("--layers does not apply without --model-loss")
    lineup = Lineup(recipe, segments_wanted(segments, vocab_size, len(recipe.specials)), as_list(against))
    library()  # say now if it is missing, not after our own training
    gold_words = None if gold is None else read_gold(gold, options.get("encoding"))
    scoring = Scoring(model, gold_words, [words] if isinstance(words, str) else list(words), trial)

    saved = SaveFolder(save, overwrite)
    options = without_own_files(options, gold, *lineup.files, *saved.claim(lineup.trained))
    with open_split(inputs, heldout, options, recipe.cutting) as text:
        return Comparison(**vars(measure_compare(lineup, text, scoring, saved)))
