"""Whether refitting a trained model's vocabulary pays, beside going on with the old one and starting afresh.

The GPT learns Wikipedia through a vocabulary that was made from Python code. Each row then goes on in its own way.
"""

import copy
import functools
import statistics
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from direct import SHAPE, bits_per_byte, new_model, remembered, sample, train

sys.path.append(str(Path(__file__).parent.parent))
from common import arguments, dataset, heading, row

import andrea_tok

SEGMENTS, TEXT = 4096, "19MB"
FIRST_STEPS, MORE_STEPS, FEW_STEPS = 1000, 500, 100
SOME_SEGMENTS = 1024
# For each row: what the model starts from, its vocabulary, and the steps that it then takes.
ROWS = {
    "nothing more": ("trained", "old", 0),
    "refitted, no training": ("trained", "refitted", 0),
    f"{FEW_STEPS} more steps, old vocabulary": ("trained", "old", FEW_STEPS),
    f"{FEW_STEPS} more steps, refitted": ("trained", "refitted", FEW_STEPS),
    f"{MORE_STEPS} more steps, old vocabulary": ("trained", "old", MORE_STEPS),
    f"{MORE_STEPS} more steps, refitted": ("trained", "refitted", MORE_STEPS),
    f"the same with `--replace {SOME_SEGMENTS}`": ("trained", "partly refitted", MORE_STEPS),
    "the same with all swaps, and random new rows": ("trained, random new rows", "refitted", MORE_STEPS),
    f"{MORE_STEPS} steps afresh, fresh vocabulary": ("nothing", "fresh", MORE_STEPS),
    f"{FIRST_STEPS + MORE_STEPS:,} steps afresh, fresh vocabulary": ("nothing", "fresh", FIRST_STEPS + MORE_STEPS),
}


class Experiment:
    def __init__(self, wiki, code):
        old = andrea_tok.train(code / "train", SEGMENTS)
        self.vocabularies = {
            "old": old,
            "refitted": andrea_tok.refit(old, wiki / "train").tokenizer,
            "partly refitted": andrea_tok.refit(old, wiki / "train", replace=SOME_SEGMENTS).tokenizer,
            "fresh": andrea_tok.train(wiki / "train", SEGMENTS),
        }
        texts = sample(wiki / "train", TEXT)
        # No run reads any text twice: the first steps have one half, and the later steps the other.
        self.texts = {"first": texts[::2], "later": texts[1::2], "all": texts}
        self.texts["heldout"] = sample(wiki / "heldout", "1MB")
        self.trained = functools.cache(self._trained)

    def ids(self, vocabulary, text):
        return np.concatenate(self.vocabularies[vocabulary].encode_batch(self.texts[text])).astype(np.int64)

    def _trained(self, seed):
        torch.manual_seed(seed)
        model = new_model(self.vocabularies["old"].vocab_size)
        train(model, FIRST_STEPS, [self.ids("old", "first")])
        return model

    def bits_per_byte(self, start, vocabulary, steps, seed):
        old, new = self.vocabularies["old"], self.vocabularies[vocabulary]
        model = None if start == "nothing" else copy.deepcopy(self.trained(seed))
        torch.manual_seed(seed)
        if model is None:
            model = new_model(new.vocab_size)
        elif new is not old:
            rows = andrea_tok.move_embeddings(model.tokens, old, new, rows=len(model.tokens))
            if start == "trained, random new rows":
                swapped = [i for i in range(new.vocab_size) if new.token_bytes(i) != old.token_bytes(i)]
                rows[swapped] = torch.randn_like(rows[swapped]) * rows.std()
            model.tokens.data = rows
        if steps:
            train(model, steps, [self.ids(vocabulary, "all" if start == "nothing" else "later")])
        return bits_per_byte(model, self.ids(vocabulary, "heldout"), new.token_lengths)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # the standard library has tests of bad encodings
    wiki = dataset(args, "wiki") or sys.exit(f"{args.data} has no wiki text")
    experiment = Experiment(wiki, dataset(args, "code"))
    heading("then", "bytes per token", "bits per byte, by seed", "mean")
    for name, (start, vocabulary, steps) in ROWS.items():
        tokenizer = experiment.vocabularies[vocabulary]
        facts = SHAPE, start, steps, experiment.vocabularies["old"].fingerprint, tokenizer.fingerprint
        scores = [
            remembered(args, functools.partial(experiment.bits_per_byte, start, vocabulary, steps, seed), *facts, seed)
            for seed in args.seeds
        ]
        bytes_per_token = tokenizer.token_lengths[experiment.ids(vocabulary, "heldout")].mean()
        each = ", ".join(f"{value:.3f}" for value in scores)
        row(name, f"{bytes_per_token:.3f}", each, f"{statistics.mean(scores):.3f}")


if __name__ == "__main__":
    main()
