"""Fit the constants of morphology/grains.py on every other gold word, and score each grain in both languages."""

import numpy as np
from common import arguments, dataset, heading, row

from andrea_tok.counting.count import count_inputs
from andrea_tok.counting.weights import weigh_chunks
from andrea_tok.measure.gold import read_gold
from andrea_tok.morphology.boundaries import Boundaries
from andrea_tok.morphology.grains import Grain
from andrea_tok.morphology.signs import SIGNS, Tables
from andrea_tok.morphology.words import words_in
from andrea_tok.native.fixed_point import ONE
from andrea_tok.native.strings import Strings

GRAINS = {"READER": "en", "FINE": "cs"}
TEXTS = {"en": ["en", "wiki", "assistant"], "cs": ["cs"]}  # the first is the one that is scored


def places(gold):
    """The gold words, which places are inside one, and which of those are boundaries."""
    words, _ = words_in(Strings.of(["".join(morphemes).encode() for morphemes in gold]))
    is_inside = np.ones(len(words.letters), bool)
    is_inside[words.bounds[:-1]] = False
    starts = np.array([at == 0 for morphemes in gold for morpheme in morphemes for at in range(len(morpheme))])
    return words, is_inside, starts[is_inside]


def regression(signs, truth):
    """Logistic, by Newton's method. The last weight is the bias."""
    signs = np.column_stack([signs.T / ONE, np.ones(len(truth))])
    weights, say, ridge = np.zeros(signs.shape[1]), 1e4 / len(truth), 2
    for _ in range(10):
        chance = 1 / (1 + np.exp(-signs @ weights))
        curvature = (signs.T * (say * chance * (1 - chance))) @ signs + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, signs.T @ (say * (truth - chance)) - ridge * weights)
    return tuple(np.round(ONE * weights).astype(int).tolist())


def fitted(corpora, gold):
    """On several corpora of one language at once, so that the weights do not lean on one's size or kind."""
    (words, is_inside, truth), size = places(gold), len(SIGNS)

    def fit(signs_of):
        return regression(
            np.hstack([signs_of(corpus)[:, is_inside] for corpus in corpora]), np.tile(truth, len(corpora))
        )

    units = ONE * np.eye(2 * size, dtype=np.int64).reshape(-1, 2, size)
    first = fit(lambda corpus: Tables.of(*corpus).weigh(words, units, 2)[0])
    grain = Grain((first[:size], first[size:-1]), first[-1], (0,) * 14)
    return grain._replace(
        second=fit(lambda corpus: np.array(list(Boundaries(*corpus, [grain]).second_signs(corpus[0], words))))
    )


def scores(corpus, grain, gold):
    """F1 at the grain's own threshold, and at the best for these words."""
    words, is_inside, truth = places(gold)
    strengths = Boundaries(*corpus, [grain]).strengths(words)[0][is_inside]
    each = [
        200 * (truth & (strengths > at)).sum() / (truth.sum() + (strengths > at).sum())
        for at in (0, *range(-1500, 1500, 16))
    ]
    return f"{each[0]:.1f}", f"{max(each):.1f}"


def main():
    args = arguments(__doc__).parse_args()
    golds, corpora = {}, {}
    for language, names in TEXTS.items():
        weighed = [weigh_chunks(count_inputs(dataset(args, name) / "train", {})) for name in names]
        corpora[language] = [(words_in(weighted.chunks)[0], weighted.most_contexts, 2) for weighted in weighed]
        golds[language] = read_gold(args.data / "gold" / f"{language}.tsv")
    grains = {language: fitted(corpora[language], golds[language][::2]) for language in golds}
    for name, language in GRAINS.items():
        print(f"{name} = {grains[language]}")
    heading("weights fitted on", "words", "F1", "at the best threshold")
    for source, grain in grains.items():
        for language, gold in golds.items():
            row(source, language, *scores(corpora[language][0], grain, gold[1::2]))


if __name__ == "__main__":
    main()
