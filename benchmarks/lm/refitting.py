"""Measure whether refitting a trained model's vocabulary pays, beside keeping the old one and starting afresh.

The GPT learns Wikipedia through a vocabulary that was made from Python code. Each row then goes on in its own way.
"""

import copy
import statistics
import sys
import warnings
from functools import partial
from pathlib import Path

import torch
from direct import SHAPE, bits_per_byte, cached_loss, joined_ids, new_model, sample_texts, train

sys.path.append(str(Path(__file__).parent.parent))
from common import argument_parser, print_heading, print_row
from corpora import dataset, required_dataset

import andrea_tok

SEGMENTS = 4096
REPLACE_LIMIT = 1024  # segments, in the partial refit
TRAINING_TEXT = "19MB"
HELDOUT_TEXT = "1MB"
FIRST_STEPS = 1000
MORE_STEPS = 500
FEW_STEPS = 100

# What a row's model starts from.
NOTHING = "nothing"
TRAINED = "trained"
TRAINED_WITH_RANDOM_ROWS = "trained, random new rows"

# For each row: what the model starts from, its vocabulary, and the steps that it then takes.
ROWS = {
    "nothing more": (TRAINED, "old", 0),
    "refitted, no training": (TRAINED, "refitted", 0),
    f"{FEW_STEPS} more steps, old vocabulary": (TRAINED, "old", FEW_STEPS),
    f"{FEW_STEPS} more steps, refitted": (TRAINED, "refitted", FEW_STEPS),
    f"{MORE_STEPS} more steps, old vocabulary": (TRAINED, "old", MORE_STEPS),
    f"{MORE_STEPS} more steps, refitted": (TRAINED, "refitted", MORE_STEPS),
    f"the same with `--replace {REPLACE_LIMIT}`": (TRAINED, "partly refitted", MORE_STEPS),
    "the same with all swaps, and random new rows": (TRAINED_WITH_RANDOM_ROWS, "refitted", MORE_STEPS),
    f"{MORE_STEPS} steps afresh, fresh vocabulary": (NOTHING, "fresh", MORE_STEPS),
    f"{FIRST_STEPS + MORE_STEPS:,} steps afresh, fresh vocabulary": (NOTHING, "fresh", FIRST_STEPS + MORE_STEPS),
}


class Experiment:
    """The vocabularies, the texts and the first models, which all the rows share."""

    def __init__(self, wiki, code):
        self.old = andrea_tok.train(code / "train", SEGMENTS)
        self.vocabularies = {
            "old": self.old,
            "refitted": andrea_tok.refit(self.old, wiki / "train").tokenizer,
            "partly refitted": andrea_tok.refit(self.old, wiki / "train", replace=REPLACE_LIMIT).tokenizer,
            "fresh": andrea_tok.train(wiki / "train", SEGMENTS),
        }
        # No run reads any text twice: the first steps have one half, and the later steps the other.
        self.all_texts = sample_texts(wiki / "train", TRAINING_TEXT)
        self.first_texts = self.all_texts[::2]
        self.later_texts = self.all_texts[1::2]
        self.heldout_texts = sample_texts(wiki / "heldout", HELDOUT_TEXT)
        self._trained_by_seed = {}

    def trained_model(self, seed):
        """Return a copy of the model that has taken FIRST_STEPS with the old vocabulary."""
        if seed not in self._trained_by_seed:
            torch.manual_seed(seed)
            model = new_model(self.old.vocab_size)
            train(model, FIRST_STEPS, [joined_ids(self.old, self.first_texts)])
            self._trained_by_seed[seed] = model
        return copy.deepcopy(self._trained_by_seed[seed])

    def move_embeddings(self, model, new, *, randomise_swapped):
        """Give a model of the old vocabulary the embeddings for a refitted one."""
        rows = andrea_tok.move_embeddings(model.tokens, self.old, new, rows=len(model.tokens))
        if randomise_swapped:
            ids = range(new.vocab_size)
            swapped = [token for token in ids if new.token_bytes(token) != self.old.token_bytes(token)]
            rows[swapped] = torch.randn_like(rows[swapped]) * rows.std()
        model.tokens.data = rows

    def loss(self, start, tokenizer, steps, seed):
        """Run one row with one seed, and return the held-out bits per byte."""
        if start == NOTHING:
            torch.manual_seed(seed)
            model = new_model(tokenizer.vocab_size)
            texts = self.all_texts
        else:
            model = self.trained_model(seed)
            torch.manual_seed(seed)  # after the line above, which draws numbers only the first time
            if tokenizer is not self.old:
                self.move_embeddings(model, tokenizer, randomise_swapped=start == TRAINED_WITH_RANDOM_ROWS)
            texts = self.later_texts
        if steps:
            train(model, steps, [joined_ids(tokenizer, texts)])
        return bits_per_byte(model, joined_ids(tokenizer, self.heldout_texts), tokenizer.token_lengths)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # the standard library has tests of bad encodings
    experiment = Experiment(required_dataset(args, "wiki"), dataset(args, "code"))
    print_heading("then", "bytes per token", "bits per byte, by seed", "mean")
    for label, (start, vocabulary, steps) in ROWS.items():
        tokenizer = experiment.vocabularies[vocabulary]
        losses = []
        for seed in args.seeds:
            key = (SHAPE, start, steps, experiment.old.fingerprint, tokenizer.fingerprint, seed)
            losses.append(cached_loss(args, partial(experiment.loss, start, tokenizer, steps, seed), *key))
        heldout_ids = joined_ids(tokenizer, experiment.heldout_texts)
        print_row(
            label,
            f"{tokenizer.token_lengths[heldout_ids].mean():.3f}",
            ", ".join(f"{loss:.3f}" for loss in losses),
            f"{statistics.mean(losses):.3f}",
        )


if __name__ == "__main__":
    main()
