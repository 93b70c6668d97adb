"""Measure sampled segmentation where it should pay: in a small GPT that reads a little Wikipedia many times."""

import itertools
import statistics
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from direct import SHAPE, bits_per_byte, cached_loss, joined_ids, new_model, sample_texts, train

sys.path.append(str(Path(__file__).parent.parent))
from common import argument_parser, print_heading, print_row
from corpora import dataset, gold_file, required_dataset, tuning_set

import andrea_tok
from andrea_tok.encoding.sampling import Spellings
from andrea_tok.measure.gold import cuts_between, read_gold
from andrea_tok.tokenizer import as_codec
from andrea_tok.vocabulary.joints import even_joints

TRAINING_TEXT = "600kB"
HELDOUT_TEXT = "300kB"
STEPS = 750  # about nine passes over the training text
GOLD_REPEATS = 20  # each gold word gets this many chances to be cut


def next_best_spellings(codec):
    """Return the Spellings of plain dropout: any token may be cut, but only into its cheapest other spelling."""
    pieces = codec.vocabulary.pieces
    joints = list(even_joints(pieces))
    anywhere = codec.spellings("anywhere")  # one spelling for each of those joints
    costs = []
    for ids in np.split(anywhere.ids, anywhere.bounds[1:-1]):
        costs.append(sum(codec.vocabulary.entries[token].cost for token in ids))
    cheapest_joints = []
    for first, stop in itertools.pairwise(anywhere.firsts):  # the spellings of one token
        if first < stop:
            cheapest = min(range(first, stop), key=lambda spelling: costs[spelling])
            cheapest_joints.append(joints[cheapest])
    return Spellings.of(pieces, cheapest_joints, codec.encoder).for_any_token()


def samplers(tokenizer):
    """Yield the label, the dropout and the Spellings of each row. A dropout of 0.1 adds a tenth more tokens."""
    codec = as_codec(tokenizer)
    yield "none", 0, None
    yield "morphemes", 0.1, codec.spellings("morphemes")
    yield "the next best spelling", 0.1, next_best_spellings(codec)
    yield "anywhere", 0.1, codec.spellings("anywhere")
    yield "anywhere", 0.3, codec.spellings("anywhere")


def share_at_morphemes(tokenizer, spellings, dropout, gold):
    """Return the share of the new cuts that are true boundaries, in the gold words that are one token."""
    tokens = []
    true_cuts = []
    for morphemes in gold:
        ids = tokenizer.encode(" " + "".join(morphemes))
        if len(ids) == 1:
            tokens.append(ids[0])
            true_cuts.append(cuts_between(morphemes))
    tokens *= GOLD_REPEATS
    true_cuts *= GOLD_REPEATS

    extra_tokens = int(dropout * len(tokens))
    new_ids, pieces_per_word = spellings.recut(np.array(tokens), extra_tokens, np.random.default_rng(0))
    lengths_by_word = np.split(tokenizer.token_lengths[new_ids], np.cumsum(pieces_per_word)[:-1])
    is_true = []
    for piece_lengths, boundaries in zip(lengths_by_word, true_cuts, strict=True):
        cuts = np.cumsum(piece_lengths)[:-1] - len(" ")  # places in the word itself
        is_true += [cut in boundaries for cut in cuts]
    return np.mean(is_true)


def epochs(ids, spellings, dropout, seed):
    """Yield the ids of each pass over the text, with new cuts each time."""
    rng = np.random.default_rng(seed)
    while True:
        yield ids if spellings is None else spellings.lengthened(ids, dropout, rng)


def train_and_score(tokenizer, training_epochs, heldout_ids, seed):
    torch.manual_seed(seed)
    model = new_model(tokenizer.vocab_size)
    train(model, STEPS, training_epochs)
    return bits_per_byte(model, heldout_ids, tokenizer.token_lengths)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--tuning", action="store_true", help="score on a part of the training text")
    args = parser.parse_args()
    folder = required_dataset(args, "wiki", find=tuning_set if args.tuning else dataset)
    tokenizer = andrea_tok.load("andrea-4353")
    gold = read_gold(gold_file(args, "en"))
    training_ids = joined_ids(tokenizer, sample_texts(folder / "train", TRAINING_TEXT))
    heldout_ids = joined_ids(tokenizer, sample_texts(folder / "heldout", HELDOUT_TEXT))

    print_heading("new cuts", "dropout", "at a morpheme", "bits per byte, by seed", "mean", "to none")
    for label, dropout, spellings in samplers(tokenizer):
        losses = []
        for seed in args.seeds:
            first_epoch = next(epochs(training_ids, spellings, dropout, seed))
            key = (SHAPE, STEPS, seed, first_epoch.tobytes(), heldout_ids.tobytes())
            all_epochs = epochs(training_ids, spellings, dropout, seed)
            losses.append(cached_loss(args, partial(train_and_score, tokenizer, all_epochs, heldout_ids, seed), *key))
        mean = statistics.mean(losses)
        if spellings is None:  # the first row
            mean_without_sampling = mean
            at_morphemes = ""
        else:
            at_morphemes = f"{share_at_morphemes(tokenizer, spellings, dropout, gold):.0%}"
        by_seed = ", ".join(f"{loss:.4f}" for loss in losses)
        print_row(label, dropout, at_morphemes, by_seed, f"{mean:.4f}", f"{mean / mean_without_sampling - 1:+.2%}")


if __name__ == "__main__":
    main()
