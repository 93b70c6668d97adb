"""Sampled segmentation where it should pay: a small GPT that reads a little Wikipedia many times."""

import itertools
import statistics
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from direct import SHAPE, bits_per_byte, new_model, remembered, sample, train

sys.path.append(str(Path(__file__).parent.parent))
from common import arguments, dataset, heading, row, tuning_set

import andrea_tok
from andrea_tok.encoding.sampling import Spellings
from andrea_tok.measure.gold import cuts_between, read_gold
from andrea_tok.tokenizer import as_codec
from andrea_tok.vocabulary.joints import even_joints

STEPS, TEXT = 750, "600kB"  # about nine passes


def next_best(codec):
    """Plain dropout: any token, in the cheapest of its other spellings."""
    pieces = codec.vocabulary.pieces
    every = list(even_joints(pieces))
    anywhere = codec.spellings("anywhere")
    spelt = np.split(anywhere.ids, anywhere.bounds[1:-1])
    costs = [sum(codec.vocabulary.entries[token].cost for token in ids) for ids in spelt]
    cheapest = [
        every[min(range(first, stop), key=costs.__getitem__)]
        for first, stop in itertools.pairwise(anywhere.firsts)
        if first < stop
    ]
    return Spellings.of(pieces, cheapest, codec.encoder).for_any_token()


def samplers(tok):
    """Each one's name, its share of more tokens, and its spellings."""
    codec = as_codec(tok)
    yield "none", 0, None
    yield "morphemes", 0.1, codec.spellings("morphemes")
    yield "the next best spelling", 0.1, next_best(codec)
    yield "anywhere", 0.1, codec.spellings("anywhere")
    yield "anywhere", 0.3, codec.spellings("anywhere")


def precision(tok, spellings, dropout, gold):
    """Of the new cuts in the gold words that are one token."""
    whole = [(ids[0], cuts_between(word)) for word in gold if len(ids := tok.encode(" " + "".join(word))) == 1] * 20
    new, sizes = spellings.recut(
        np.array([token for token, _ in whole]), int(dropout * len(whole)), np.random.default_rng(0)
    )
    made = (np.cumsum(part)[:-1] - 1 for part in np.split(tok.token_lengths[new], np.cumsum(sizes)[:-1]))
    return np.mean([cut in true for cuts, (_, true) in zip(made, whole, strict=True) for cut in cuts])


def epochs(ids, spellings, dropout, seed):
    draw = np.random.default_rng(seed)
    while True:
        yield spellings.lengthened(ids, dropout, draw) if spellings else ids


def loss(passes, heldout, tok, seed):
    torch.manual_seed(seed)
    model = new_model(tok.vocab_size)
    train(model, STEPS, passes)
    return bits_per_byte(model, heldout, tok.token_lengths)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--tuning", action="store_true", help="score on a part of the training text")
    args = parser.parse_args()
    folder = (tuning_set if args.tuning else dataset)(args, "wiki") or sys.exit(f"{args.data} has no wiki text")
    means = []
    tok, gold = andrea_tok.load("andrea-4353"), read_gold(args.data / "gold" / "en.tsv")
    ids, heldout = (
        np.concatenate(tok.encode_batch(sample(folder / part, size))).astype(np.int64)
        for part, size in (("train", TEXT), ("heldout", "300kB"))
    )
    heading("new cuts", "dropout", "at a morpheme", "bits per byte, by seed", "mean", "to none")
    for name, dropout, spellings in samplers(tok):
        scores = []
        for seed in args.seeds:
            work = partial(loss, epochs(ids, spellings, dropout, seed), heldout, tok, seed)
            first_pass = next(epochs(ids, spellings, dropout, seed))
            scores.append(remembered(args, work, SHAPE, STEPS, seed, first_pass.tobytes(), heldout.tobytes()))
        means.append(statistics.mean(scores))
        at_morphemes = f"{precision(tok, spellings, dropout, gold):.0%}" if spellings else ""
        each = ", ".join(f"{score:.4f}" for score in scores)
        row(name, dropout, at_morphemes, each, f"{means[-1]:.4f}", f"{means[-1] / means[0] - 1:+.2%}")


if __name__ == "__main__":
    main()
