"""What marked words give the GPT of `compare --model-loss`, on each corpus.

It runs that command's trial on just the tokenizers of each table. Finished runs are kept: stop it and start it at will.
"""

import statistics
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parent.parent))
from common import arguments, chosen_parts, dataset, heading, row
from schemes import SCHEMES, Rewriting

from andrea_tok.measure.contenders import CountedCorpus, Lineup
from andrea_tok.measure.heldout import open_split
from andrea_tok.measure.model_loss import TrialOptions, measure_model_loss
from andrea_tok.measure.model_text import ModelText
from andrea_tok.measure.recipe import Recipe
from andrea_tok.modelling.shape import Shape
from andrea_tok.reading.units import Cutting
from andrea_tok.training.train import TrainingOptions
from andrea_tok.vocabulary.chat import chat_format

SEGMENTS = 4096
SMALL, WIDE = Shape(width=128, layers=2), Shape(width=192, layers=3)
TOKENIZERS = {
    "BPE": ("bpe", "andrea"),
    "`guided`": ("guided", "andrea"),
    "BPE, marked": ("bpe", "marked"),
    "`guided`, marked": ("guided", "marked"),
}
BESIDE_BPE = "BPE", "BPE, marked", "`guided`, marked"


class Text(NamedTuple):
    corpus: CountedCorpus
    chat: str | None
    training: ModelText
    heldout: ModelText

    def adapter(self, method, split):
        recipe = Recipe.of(TrainingOptions(), split, 3, self.chat, ())
        return Lineup(recipe, SEGMENTS, []).contender(method, self.corpus).adapter


@contextmanager
def opened(args, name):
    """Every tokenizer meets the same passages in the same order."""
    folder = dataset(args, name) or sys.exit(f"{args.data} has no {name} text")
    chat = "chatml" if name == "dialogues" else None
    heldout = None if chat else folder / "heldout"
    with open_split(folder / "train", heldout, {}, Cutting(chat=chat_format(chat))) as split:
        training, heldout = (ModelText.read(corpus, size_of(corpus)) for corpus in (split.training, split.heldout))
        yield Text(CountedCorpus(split.training), chat, training, heldout)


def size_of(corpus):
    return sum(batch.size for batch in corpus.batches())


def table(args, title, text, adapters, shape, tokens, seeds):
    """Each row is set against the first."""
    trial = TrialOptions.of(True, shape, tokens, args.seeds or seeds, {"threads": args.threads})
    first = next(iter(adapters))
    runs = measure_model_loss(adapters, first, text.training, text.heldout, trial).runs
    title = f"{title}, {shape.width} x {shape.layers}, {tokens} tokens"
    heading(title, "bytes per token", "bits per byte, by seed", "mean", "to the first")
    for name, adapter in adapters.items():
        bytes_per_token = text.heldout.size / len(adapter.encode(text.heldout.texts)[0])
        each = ", ".join(f"{value:.4f}" for value in runs[name].bits_per_byte)
        mean = statistics.mean(runs[name].bits_per_byte)
        gap = mean / statistics.mean(runs[first].bits_per_byte) - 1
        row(name, f"{bytes_per_token:.3f}", each, f"{mean:.4f}", f"{gap:+.2%}")


def trial_on(args, name, tokens, seeds, shape=SMALL, rows=BESIDE_BPE):
    with opened(args, name) as text:
        adapters = {label: text.adapter(*TOKENIZERS[label]) for label in args.rows or rows}
        table(args, name, text, adapters, shape, tokens, seeds)


def schemes(args):
    with opened(args, "wiki") as text:
        documents = [document for batch in text.corpus.corpus.batches() for document in batch.texts()]
        adapters = {label: Rewriting(scheme, documents, SEGMENTS) for label, scheme in SCHEMES.items()}
        table(args, "wiki", text, adapters, SMALL, "2M", seeds=2)


def wiki(args):
    trial_on(args, "wiki", "5M", seeds=3)


def czech(args):
    trial_on(args, "cs", "2M", seeds=3)


def larger(args):
    trial_on(args, "cs", "6M", seeds=1, shape=WIDE, rows=["BPE", "`guided`, marked"])


def others(args):
    for name in ("dialogues", "code", "zh"):
        trial_on(args, name, "2M", seeds=1, rows=["BPE", "`guided`", "`guided`, marked"])


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, help="in place of each table's own number")
    parser.add_argument("--rows", choices=TOKENIZERS, nargs="+", help="in place of each table's own")
    parser.add_argument("--threads", type=int)
    args, parts = chosen_parts(parser, schemes, wiki, czech, larger, others)
    for part in parts:
        part(args)


if __name__ == "__main__":
    main()
