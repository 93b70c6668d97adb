"""Fit the weights in morphology/boundaries.py: one logistic regression on every other gold word of all languages."""

import numpy as np
from common import LANGUAGES, arguments, dataset

import andrea_tok
from andrea_tok.measure.gold import read_gold
from andrea_tok.morphology.boundaries import SIGNS, THRESHOLD
from andrea_tok.morphology.words import words_in
from andrea_tok.native.fixed_point import ONE
from andrea_tok.native.strings import Strings


def examples(folder, gold):
    """The signs at each place inside the gold words, and whether it is a boundary."""
    boundaries = andrea_tok.MorphSplitter.fit(folder)._boundaries
    words, _ = words_in(Strings.of(["".join(morphemes).encode() for morphemes in gold]))
    is_inside = np.ones(len(words.letters), bool)
    is_inside[words.bounds[:-1]] = False
    starts = np.array([at == 0 for morphemes in gold for morpheme in morphemes for at in range(len(morpheme))])
    units = ONE * np.eye(2 * len(SIGNS), dtype=np.int64).reshape(-1, 2, len(SIGNS))
    signs = [(boundaries.strengths(words, 1, unit) + THRESHOLD) / ONE for unit in units]
    return np.array([*signs, np.ones(len(starts))]).T[is_inside], starts[is_inside]


def main():
    args = arguments(__doc__).parse_args()
    golds = {name: path for name in LANGUAGES if (path := args.data / "gold" / f"{name}.tsv").exists()}
    sets = [examples(dataset(args, name) / "train", read_gold(path)[::2]) for name, path in golds.items()]
    signs, truth = (np.concatenate(column) for column in zip(*sets, strict=True))
    say = np.concatenate([np.full(len(labels), 1e4 / len(labels)) for _, labels in sets])  # languages count equally
    weights, ridge = np.zeros(signs.shape[1]), 0.5
    for _ in range(10):  # Newton's method
        chance = 1 / (1 + np.exp(-signs @ weights))
        curvature = (signs.T * (say * chance * (1 - chance))) @ signs + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, signs.T @ (say * (truth - chance)) - ridge * weights)
    fixed = np.round(ONE * weights).astype(int)
    print(f"WEIGHTS = np.array({fixed[:-1].reshape(2, -1).tolist()})\nTHRESHOLD = {-fixed[-1]}")


if __name__ == "__main__":
    main()
