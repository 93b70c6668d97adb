"""Fit the constants of morphology/grains.py on every other gold word, and judge them as a new language would."""

import random
from typing import NamedTuple

import numpy as np
from common import arguments, dataset, heading, row

from andrea_tok.counting.count import count_inputs
from andrea_tok.counting.weights import weigh_chunks
from andrea_tok.measure.gold import read_gold
from andrea_tok.morphology.boundaries import Boundaries
from andrea_tok.morphology.grains import FINE, READER
from andrea_tok.morphology.looks import SecondLook
from andrea_tok.morphology.signs import SIGNS, Tables
from andrea_tok.morphology.words import Words, words_in
from andrea_tok.native.fixed_point import ONE
from andrea_tok.native.strings import Strings

GRAINS = {"READER": "en", "FINE": "cs"}
# A grain is fitted on corpora of several kinds and sizes at once, so that it leans on none.
TEXTS = {
    "en": [("en", None), ("wiki", None), ("assistant", None), ("en", "500kB")],
    "cs": [("cs", None), ("cs", "2MB"), ("cs", "200kB")],
}
SHORT_LIST = 4000  # words
MOST_LETTERS = 4_000_000
RIDGE, NEWTON_STEPS = 2, 10


class Corpus(NamedTuple):
    words: Words
    weights: np.ndarray

    @staticmethod
    def bare(words):
        return Corpus(words, np.ones(len(words.bounds) - 1, np.int64))

    @property
    def distinct(self):
        return self.words.distinct()[0]

    def boundaries(self, *grains):
        return Boundaries(self.words, self.weights, MOST_LETTERS, 2, grains)


class Gold(NamedTuple):
    words: Words  # distinct
    is_boundary: np.ndarray  # before each letter

    @staticmethod
    def of(gold):
        words, places = spelt(gold).distinct()
        is_boundary = np.zeros(len(words.letters), bool)
        is_boundary[places] = [at == 0 for morphemes in gold for morpheme in morphemes for at in range(len(morpheme))]
        return Gold(words, is_boundary)

    def f1(self, strengths):
        is_inside = self.words.is_inside
        truth, cuts = self.is_boundary[is_inside], strengths[is_inside] > 0
        return 200 * (truth & cuts).sum() / (truth.sum() + cuts.sum())


def spelt(gold):
    return words_in(Strings.of(["".join(morphemes).encode() for morphemes in gold]))[0]


def corpus_of(args, name, size=None):
    counted = count_inputs(dataset(args, name) / "train", {"sample": size} if size else {})
    weighted = weigh_chunks(counted)
    return Corpus(words_in(weighted.chunks)[0], weighted.weights)


def regression(signs, golds):
    """Logistic, by Newton's method. Each corpus has the same say, and a bias of its own, which is thrown away."""
    columns, truths, says = [], [], []
    for bias, own, gold in zip(np.eye(len(golds)), signs, golds, strict=True):
        is_inside = gold.words.is_inside
        size = is_inside.sum()
        columns.append(np.column_stack([own[:, is_inside].T / ONE, np.tile(bias, (size, 1))]))
        truths.append(gold.is_boundary[is_inside])
        says.append(np.full(size, 1e4 / len(golds) / size))
    table, truth, say = np.vstack(columns), np.concatenate(truths), np.concatenate(says)
    ridge = np.diag([RIDGE] * len(signs[0]) + [0] * len(golds))
    weights = np.zeros(len(ridge))
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-table @ weights))
        curvature = (table.T * (say * chance * (1 - chance))) @ table + ridge
        weights += np.linalg.solve(curvature, table.T @ (say * (truth - chance)) - ridge @ weights)
    return tuple(np.round(ONE * weights[: len(signs[0])]).astype(int).tolist())


def first_signs(corpus, gold):
    units = ONE * np.eye(2 * len(SIGNS), dtype=np.int64).reshape(-1, 2, len(SIGNS))
    return Tables.of(corpus.distinct, 2).weigh(gold.words, units, 2)[0]


def second_signs(corpus, gold, grain):
    boundaries = corpus.boundaries(grain)
    (own,), (first,) = boundaries.first_looks(corpus.distinct, 2), boundaries.first_looks(gold.words, 2)
    look = SecondLook(grain.second, boundaries.tables, own, boundaries.samples)
    return np.array(list(look.signs(own, first)))


def fitted(cases):
    """Each case is a corpus, and the gold words to score with it."""
    golds = [gold for _, gold in cases]
    first = regression([first_signs(*case) for case in cases], golds)
    grain = READER._replace(signs=(first[: len(SIGNS)], first[len(SIGNS) :]))
    return grain._replace(second=regression([second_signs(*case, grain) for case in cases], golds))


def cases_to_fit(args, language, gold):
    cases = [(corpus_of(args, *text), Gold.of(gold)) for text in TEXTS[language]]
    for size in dict.fromkeys([len(gold), min(len(gold), SHORT_LIST)]):
        bare = Gold.of(random.Random(0).sample(gold, size))
        cases.append((Corpus.bare(bare.words), bare))
    return cases


def cases_to_judge(args, language, gold):
    """Each one's name and corpus."""
    novels = corpus_of(args, language)
    yield "the novels", novels
    yield "a list of all their words", Corpus.bare(novels.distinct)
    yield "a list of 20,000 of them", Corpus.bare(novels.distinct.span(0, 20_000))
    yield f"the {len(gold):,} gold words, uncut", Corpus.bare(spelt(gold))
    yield "1,500 of those", Corpus.bare(spelt(random.Random(0).sample(gold, 1500)))


def main():
    args = arguments(__doc__).parse_args()
    golds = {language: read_gold(args.data / "gold" / f"{language}.tsv") for language in TEXTS}
    grains = {language: fitted(cases_to_fit(args, language, gold[::2])) for language, gold in golds.items()}
    for name, language in GRAINS.items():
        print(f"{name} = {grains[language]}")

    heading("language", "learnt from", "English weights", "Czech weights", "`split`", "with `fine`")
    for language, words in golds.items():
        gold = Gold.of(words[1::2])
        for name, corpus in cases_to_judge(args, language, words):
            alone = [corpus.boundaries(grain).strengths(gold.words) for grain in grains.values()]
            both = corpus.boundaries(READER, FINE)
            shipped = [both.strengths(gold.words, fine) for fine in (False, True)]
            row(language, name, *(f"{gold.f1(each):.1f}" for each in alone + shipped))


if __name__ == "__main__":
    main()
