"""Measure what marked words give the GPT of `compare --model-loss`, on each corpus.

This runs that command's trial on just the tokenizers of each table. Finished runs are kept, so the script can be
stopped and started again.
"""

import statistics
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parent.parent))
from common import argument_parser, parse_with_parts, print_heading, print_row
from corpora import required_dataset
from schemes import SCHEMES, RewritingAdapter

from andrea_tok.measure.contenders import CountedCorpus, Lineup
from andrea_tok.measure.heldout import open_split
from andrea_tok.measure.model_loss import TrialOptions, measure_model_loss
from andrea_tok.measure.model_text import ModelText
from andrea_tok.measure.recipe import Recipe
from andrea_tok.modelling.shape import Shape
from andrea_tok.reading.units import Cutting
from andrea_tok.training.options import TrainingOptions
from andrea_tok.vocabulary.chat import chat_format

SEGMENTS = 4096
DIGITS = 3  # the default of --digits
SMALL = Shape(width=128, layers=2)
WIDE = Shape(width=192, layers=3)
# The method and the split rule of each row.
TOKENIZERS = {
    "BPE": ("bpe", "andrea"),
    "`guided`": ("guided", "andrea"),
    "BPE, marked": ("bpe", "marked"),
    "`guided`, marked": ("guided", "marked"),
}
USUAL_ROWS = ("BPE", "BPE, marked", "`guided`, marked")


class TrialText(NamedTuple):
    """A data set, as the tokenizers learn from it and as the models read it."""

    counted: CountedCorpus
    chat: str | None
    training: ModelText
    heldout: ModelText

    def train_tokenizer(self, method, split):
        """Train a tokenizer as `compare` would, and return its adapter."""
        no_specials = ()
        no_others = []
        recipe = Recipe.of(TrainingOptions(), split, DIGITS, self.chat, no_specials)
        return Lineup(recipe, SEGMENTS, no_others).contender(method, self.counted).adapter


@contextmanager
def open_text(args, name):
    """Open a data set as a TrialText, in which every tokenizer meets the same passages in the same order."""
    folder = required_dataset(args, name)
    chat = "chatml" if name == "dialogues" else None
    heldout_folder = None if chat else folder / "heldout"  # the dialogues have none, so a part is split off
    with open_split(folder / "train", heldout_folder, {}, Cutting(chat=chat_format(chat))) as split:
        training = read_whole(split.training)
        heldout = read_whole(split.heldout)
        yield TrialText(CountedCorpus(split.training), chat, training, heldout)


def read_whole(corpus):
    size = sum(batch.size for batch in corpus.batches())
    return ModelText.read(corpus, size)


def print_trial(args, name, text, adapters, *, shape, tokens, seeds):
    """Train models through each adapter, and print their losses. The first adapter sets the budget and the baseline."""
    is_wanted = True
    trial = TrialOptions.of(is_wanted, shape, tokens, args.seeds or seeds, {"threads": args.threads})
    first = next(iter(adapters))
    runs = measure_model_loss(adapters, first, text.training, text.heldout, trial).runs
    first_mean = statistics.mean(runs[first].bits_per_byte)
    title = f"{name}, {shape.width} x {shape.layers}, {tokens} tokens"
    print_heading(title, "bytes per token", "bits per byte, by seed", "mean", "to the first")
    for label, adapter in adapters.items():
        ids, _bounds = adapter.encode(text.heldout.texts)
        losses = runs[label].bits_per_byte
        mean = statistics.mean(losses)
        print_row(
            label,
            f"{text.heldout.size / len(ids):.3f}",
            ", ".join(f"{loss:.4f}" for loss in losses),
            f"{mean:.4f}",
            f"{mean / first_mean - 1:+.2%}",
        )


def trial_on(args, name, *, tokens, seeds, shape=SMALL, rows=USUAL_ROWS):
    with open_text(args, name) as text:
        adapters = {label: text.train_tokenizer(*TOKENIZERS[label]) for label in args.rows or rows}
        print_trial(args, name, text, adapters, shape=shape, tokens=tokens, seeds=seeds)


def schemes(args):
    with open_text(args, "wiki") as text:
        documents = [document for batch in text.counted.corpus.batches() for document in batch.texts()]
        adapters = {label: RewritingAdapter(scheme, documents, SEGMENTS) for label, scheme in SCHEMES.items()}
        print_trial(args, "wiki", text, adapters, shape=SMALL, tokens="2M", seeds=2)


def wiki(args):
    trial_on(args, "wiki", tokens="5M", seeds=3)


def czech(args):
    trial_on(args, "cs", tokens="2M", seeds=3)


def larger(args):
    trial_on(args, "cs", tokens="6M", seeds=1, shape=WIDE, rows=["BPE", "`guided`, marked"])


def others(args):
    for name in ("dialogues", "code", "zh"):
        trial_on(args, name, tokens="2M", seeds=1, rows=["BPE", "`guided`", "`guided`, marked"])


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, help="in place of each table's own number")
    parser.add_argument("--rows", choices=TOKENIZERS, nargs="+", help="in place of each table's own")
    parser.add_argument("--threads", type=int)
    args, parts = parse_with_parts(parser, schemes, wiki, czech, larger, others)
    for part in parts:
        part(args)


if __name__ == "__main__":
    main()
