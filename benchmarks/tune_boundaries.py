"""Fit the constants of morphology/grains.py on every other gold word, and score them on the rest.

Each language's weights are also scored on the other language, as a new language would meet them.
"""

import random
from typing import NamedTuple

import numpy as np
from common import THREADS, argument_parser, print_heading, print_row
from corpora import dataset, gold_file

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

LANGUAGE_OF_GRAIN = {"READER": "en", "FINE": "cs"}
# A grain is fitted on corpora of several kinds and sizes at once, so that it leans on none.
# Each is the name of a data set, and the size of a sample of it, or None for all of it.
FITTING_TEXTS = {
    "en": [("en", None), ("wiki", None), ("assistant", None), ("en", "500kB")],
    "cs": [("cs", None), ("cs", "2MB"), ("cs", "200kB")],
}
SHORT_FITTING_LIST = 4000  # words
LONG_SCORING_LIST = 20_000
SHORT_SCORING_LIST = 1500
MOST_LETTERS = 4_000_000  # that the tables of variety learn from
DIRECTIONS = 2  # the first look reads each word forwards and backwards

RIDGE = 2
TOTAL_ROW_WEIGHT = 1e4  # of all the rows of a regression together, so that the ridge counts the same in each
NEWTON_STEPS = 10


class Corpus(NamedTuple):
    words: Words
    weights: np.ndarray

    @staticmethod
    def of_list(words):
        """Return a corpus that has each word once."""
        return Corpus(words, np.ones(len(words.bounds) - 1, np.int64))

    @property
    def distinct(self):
        words, _places = self.words.distinct()
        return words

    def boundaries(self, *grains):
        return Boundaries(self.words, self.weights, MOST_LETTERS, THREADS, grains)


class Gold(NamedTuple):
    """Gold words as arrays."""

    words: Words  # distinct
    is_boundary: np.ndarray  # before each letter

    @staticmethod
    def of(gold_words):
        """Convert gold words, each of which is a sequence of morphemes."""
        starts_morpheme = []
        for morphemes in gold_words:
            for morpheme in morphemes:
                starts_morpheme += [place == 0 for place in range(len(morpheme))]
        words, places = uncut(gold_words).distinct()
        is_boundary = np.zeros(len(words.letters), bool)
        is_boundary[places] = starts_morpheme
        return Gold(words, is_boundary)

    def f1(self, strengths):
        """Return the F1, from 0 to 100, of cutting wherever the strength is above 0."""
        is_inside = self.words.is_inside
        is_true = self.is_boundary[is_inside]
        is_cut = strengths[is_inside] > 0
        return 100 * 2 * (is_true & is_cut).sum() / (is_true.sum() + is_cut.sum())


def uncut(gold_words):
    """Return the gold words with their morphemes joined."""
    words, _places = words_in(Strings.of(["".join(morphemes).encode() for morphemes in gold_words]))
    return words


def read_corpus(args, name, sample_size=None):
    options = {"sample": sample_size} if sample_size else {}
    weighted = weigh_chunks(count_inputs(dataset(args, name) / "train", options))
    words, _places = words_in(weighted.chunks)
    return Corpus(words, weighted.weights)


def regression_rows(signs_by_case, golds):
    """Return the features, the labels and the weights of the rows. A row is a place inside a gold word, in one case.

    The features are the signs, and then an indicator of the case. The rows of every case have the same total weight.
    """
    features = []
    labels = []
    row_weights = []
    for indicator, signs, gold in zip(np.eye(len(golds)), signs_by_case, golds, strict=True):
        is_inside = gold.words.is_inside
        rows = is_inside.sum()
        features.append(np.column_stack([signs[:, is_inside].T / ONE, np.tile(indicator, (rows, 1))]))
        labels.append(gold.is_boundary[is_inside])
        row_weights.append(np.full(rows, TOTAL_ROW_WEIGHT / len(golds) / rows))
    return np.vstack(features), np.concatenate(labels), np.concatenate(row_weights)


def fit_sign_weights(signs_by_case, golds):
    """Fit a logistic regression by Newton's method, and return the weights of the signs in fixed point.

    Each case has a bias of its own, which is thrown away.
    """
    features, labels, row_weights = regression_rows(signs_by_case, golds)
    sign_count = len(signs_by_case[0])
    ridge = np.diag([RIDGE] * sign_count + [0] * len(golds))
    weights = np.zeros(len(ridge))
    for _ in range(NEWTON_STEPS):
        probabilities = 1 / (1 + np.exp(-features @ weights))
        gradient = features.T @ (row_weights * (labels - probabilities)) - ridge @ weights
        curvature = (features.T * (row_weights * probabilities * (1 - probabilities))) @ features + ridge
        weights += np.linalg.solve(curvature, gradient)
    fixed_point = np.round(ONE * weights[:sign_count]).astype(int)
    return tuple(fixed_point.tolist())


def first_look_signs(corpus, gold):
    """Return each sign of the first look, before each gold letter.

    The tables give only weighted sums of the signs. So each sum here has a weight of one for a single sign.
    """
    identity = np.eye(DIRECTIONS * len(SIGNS), dtype=np.int64)
    one_sign_each = ONE * identity.reshape(-1, DIRECTIONS, len(SIGNS))
    signs, _nodes = Tables.of(corpus.distinct, THREADS).weigh(gold.words, one_sign_each, THREADS)
    return signs


def second_look_signs(corpus, gold, grain):
    """Return each sign of the second look, before each gold letter. They depend on the grain's first look."""
    boundaries = corpus.boundaries(grain)
    (look_at_corpus,) = boundaries.first_looks(corpus.distinct, THREADS)
    (look_at_gold,) = boundaries.first_looks(gold.words, THREADS)
    second_look = SecondLook(grain.second, boundaries.tables, look_at_corpus, boundaries.samples)
    return np.array(list(second_look.signs(look_at_corpus, look_at_gold)))


def fit_grain(cases):
    """Fit the weights of both looks. Each case is a corpus, and the gold words to score with it."""
    golds = [gold for _corpus, gold in cases]
    first_weights = fit_sign_weights([first_look_signs(corpus, gold) for corpus, gold in cases], golds)
    forwards = first_weights[: len(SIGNS)]
    backwards = first_weights[len(SIGNS) :]
    grain = READER._replace(signs=(forwards, backwards))
    second_weights = fit_sign_weights([second_look_signs(corpus, gold, grain) for corpus, gold in cases], golds)
    return grain._replace(second=second_weights)


def cases_to_fit(args, language, gold_words):
    """Return a case for each text, and one or two in which the corpus is just a list of gold words."""
    cases = [(read_corpus(args, name, size), Gold.of(gold_words)) for name, size in FITTING_TEXTS[language]]
    list_sizes = [len(gold_words)]
    if len(gold_words) > SHORT_FITTING_LIST:
        list_sizes.append(SHORT_FITTING_LIST)
    for size in list_sizes:
        gold = Gold.of(random.Random(0).sample(gold_words, size))
        cases.append((Corpus.of_list(gold.words), gold))
    return cases


def corpora_to_score(args, language, gold_words):
    """Yield the label and the corpus of each row of the table."""
    novels = read_corpus(args, language)
    yield "the novels", novels
    yield "a list of all their words", Corpus.of_list(novels.distinct)
    yield f"a list of {LONG_SCORING_LIST:,} of them", Corpus.of_list(novels.distinct.span(0, LONG_SCORING_LIST))
    yield f"the {len(gold_words):,} gold words, uncut", Corpus.of_list(uncut(gold_words))
    short_list = random.Random(0).sample(gold_words, SHORT_SCORING_LIST)
    yield f"{SHORT_SCORING_LIST:,} of those", Corpus.of_list(uncut(short_list))


def main():
    args = argument_parser(__doc__).parse_args()
    gold_by_language = {language: read_gold(gold_file(args, language)) for language in FITTING_TEXTS}
    grains = {}
    for language, gold_words in gold_by_language.items():
        tuning_half = gold_words[::2]
        grains[language] = fit_grain(cases_to_fit(args, language, tuning_half))
    for name, language in LANGUAGE_OF_GRAIN.items():
        print(f"{name} = {grains[language]}")

    print_heading("language", "learnt from", "English weights", "Czech weights", "`split`", "with `fine`")
    for language, gold_words in gold_by_language.items():
        untuned_half = Gold.of(gold_words[1::2])
        for label, corpus in corpora_to_score(args, language, gold_words):
            columns = [corpus.boundaries(grain).strengths(untuned_half.words) for grain in grains.values()]
            shipped = corpus.boundaries(READER, FINE)
            columns.append(shipped.strengths(untuned_half.words))
            columns.append(shipped.strengths(untuned_half.words, fine=True))
            print_row(language, label, *(f"{untuned_half.f1(strengths):.1f}" for strengths in columns))


if __name__ == "__main__":
    main()
