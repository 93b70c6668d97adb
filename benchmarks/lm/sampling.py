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
from common import arguments, dataset, heading, row

import andrea_tok
from andrea_tok.encoding.sampling import Spellings
from andrea_tok.measure.gold import cuts_between, read_gold
from andrea_tok.tokenizer import as_codec
from andrea_tok.vocabulary.joints import joints

STEPS, TEXT, DROPOUT = 750, "600kB", 0.1  # about nine passes


def samplers(tok):
    """All add the same number of tokens, so they differ only in where they cut."""
    codec = as_codec(tok)
    pieces = codec.vocabulary.pieces
    every = [joint._replace(weight=1) for joint in joints(pieces)]
    anywhere = Spellings.of(pieces, every, codec.encoder)
    spelt = np.split(anywhere.ids, anywhere.bounds[1:-1])
    costs = [sum(codec.vocabulary.entries[token].cost for token in ids) for ids in spelt]
    next_best = [
        every[min(range(first, stop), key=costs.__getitem__)]
        for first, stop in itertools.pairwise(anywhere.firsts)
        if first < stop
    ]

    def for_any_token(spellings):
        return spellings._replace(weights=np.sign(spellings.weights))

    return {
        "none": None,
        "`dropout=0.1`": codec.spellings,
        "plain dropout: any token, in its next best spelling": for_any_token(
            Spellings.of(pieces, next_best, codec.encoder)
        ),
        "cuts at random": for_any_token(anywhere),
    }


def precision(tok, spellings, gold):
    """Of the new cuts in the gold words that are one token."""
    whole = [(ids[0], cuts_between(word)) for word in gold if len(ids := tok.encode(" " + "".join(word))) == 1] * 20
    new, sizes = spellings.recut(
        np.array([token for token, _ in whole]), int(DROPOUT * len(whole)), np.random.default_rng(0)
    )
    made = (np.cumsum(part)[:-1] - 1 for part in np.split(tok.token_lengths[new], np.cumsum(sizes)[:-1]))
    return np.mean([cut in true for cuts, (_, true) in zip(made, whole, strict=True) for cut in cuts])


def epochs(ids, spellings, seed):
    draw = np.random.default_rng(seed)
    while True:
        yield spellings.lengthened(ids, DROPOUT, draw) if spellings else ids


def loss(passes, heldout, tok, seed):
    torch.manual_seed(seed)
    model = new_model(tok.vocab_size)
    train(model, STEPS, passes)
    return bits_per_byte(model, heldout, tok.token_lengths)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    args = parser.parse_args()
    folder, means = dataset(args, "wiki") or sys.exit(f"{args.data} has no wiki text"), []
    tok, gold = andrea_tok.load("andrea-4353"), read_gold(args.data / "gold" / "en.tsv")
    ids, heldout = (
        np.concatenate(tok.encode_batch(sample(folder / part, size))).astype(np.int64)
        for part, size in (("train", TEXT), ("heldout", "300kB"))
    )
    heading("sampling", "new cuts at a morpheme", "bits per byte, by seed", "mean", "to none")
    for name, spellings in samplers(tok).items():
        scores = []
        for seed in args.seeds:
            work = partial(loss, epochs(ids, spellings, seed), heldout, tok, seed)
            scores.append(remembered(args, work, SHAPE, STEPS, seed, next(epochs(ids, spellings, seed)).tobytes()))
        means.append(statistics.mean(scores))
        at_morphemes = f"{precision(tok, spellings, gold):.0%}" if spellings else ""
        each = ", ".join(f"{score:.4f}" for score in scores)
        row(name, at_morphemes, each, f"{means[-1]:.4f}", f"{means[-1] / means[0] - 1:+.2%}")


if __name__ == "__main__":
    main()
