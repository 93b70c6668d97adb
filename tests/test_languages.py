"""The splitter must find the grain of languages that nothing was fitted on."""

import random
from functools import cache

import numpy as np
import pytest
from invented import Language, as_text

from andrea_tok import MorphSplitter, train_from_iterator
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.baselines import train_baseline
from andrea_tok.measure.gold import cuts_between, score_cuts, score_tokenizer
from andrea_tok.morphology import pilot, signs, thresholds
from andrea_tok.morphology.boundaries import Boundaries
from andrea_tok.morphology.words import words_in
from andrea_tok.native.strings import Strings

pytestmark = pytest.mark.slow

STEMS = 1500
MOST_LETTERS = 10**6  # more than any corpus here has
CYRILLIC = {ord("a") + number: 0x430 + number for number in range(26)}


@cache
def word_list(kind, **options):
    """2,500 distinct words of an invented language, each as a list of its morphemes."""
    return Language(kind, **options).distinct_words(2500)


def f1(splitter, gold, **options):
    cuts = [cuts_between(splitter.split("".join(word), **options)) for word in gold]
    return score_cuts(gold, cuts).f1


def cuts_for_each_word(splitter, words, **options):
    return sum(len(splitter.split("".join(word), **options)) - 1 for word in words) / len(words)


@pytest.mark.parametrize(("kind", "floor"), [("agglutinating", 88), ("fusional", 88), ("prefixing", 78)])
def test_running_text_and_a_bare_list(kind, floor):
    language = Language(kind, stems=STEMS)
    gold = language.distinct_words(2500)
    from_text = f1(MorphSplitter.fit_from_iterator([as_text(language.words(20_000))]), gold[:150])
    from_list = f1(MorphSplitter.fit_from_iterator([as_text(gold)]), gold[:150])
    assert from_text > floor and from_list > from_text - 10


def test_a_language_with_no_morphemes_is_left_whole_unless_fine_is_asked_for():
    words = word_list("isolating")
    splitter = MorphSplitter.fit_from_iterator([as_text(words)])
    assert cuts_for_each_word(splitter, words[:100]) == 0
    assert cuts_for_each_word(splitter, words[:100], fine=True) > 0.1


def test_a_long_tail_of_rare_names_does_not_hide_the_morphemes(monkeypatch):
    monkeypatch.setattr(thresholds, "_COMMON_WORDS", 1000)
    language = Language("fusional", stems=200)
    gold = language.distinct_words(1000)
    names = Language("isolating", stems=15_000).distinct_words(10_000)
    splitter = MorphSplitter.fit_from_iterator([as_text(gold), as_text(gold).title(), as_text(names)])
    assert f1(splitter, gold[:150]) > 75


def as_corpus(*texts):
    """The words of some texts, and a weight of 1 for each."""
    words, _ = words_in(Strings.of(" ".join(texts).encode().split()))
    return words, np.ones(words.size, np.int64)


@pytest.mark.parametrize("kind", ["isolating", "agglutinating"])
def test_a_pilot_leaves_out_only_a_script_with_no_parts_and_agrees_on_98_percent_of_the_places(kind, monkeypatch):
    monkeypatch.setattr(pilot, "_LARGE_ALPHABET", 5)
    monkeypatch.setattr(pilot, "_WORTH_A_PILOT", 1000)
    latin = as_text(word_list("fusional", stems=STEMS))
    words, weights = as_corpus(latin, as_text(word_list(kind, stems=STEMS)).translate(CYRILLIC))
    expected = Boundaries(words, weights, MOST_LETTERS, threads=2).own
    sizes = []

    def noting_the_size(words, *rest):
        sizes.append(words.size)
        return Boundaries(words, *rest)

    monkeypatch.setattr(pilot, "Boundaries", noting_the_size)
    found = pilot.own_strengths(words, weights, MOST_LETTERS, threads=2)
    assert sizes[-1] == (2500 if kind == "isolating" else 5000)
    agrees = (found > 0) == (expected > 0)
    assert agrees[words.is_inside].mean() > 0.98


@pytest.mark.parametrize("kind", ["agglutinating", "fusional", "prefixing"])
def test_stopping_past_the_top_finds_the_threshold_that_trying_every_share_does(kind, monkeypatch):
    corpus = as_corpus(as_text(word_list(kind, stems=STEMS)))
    found = Boundaries(*corpus, MOST_LETTERS, threads=2).own
    monkeypatch.setattr(thresholds, "_PAST_THE_TOP", 10**6)
    assert (found == Boundaries(*corpus, MOST_LETTERS, threads=2).own).all()


def test_words_beyond_the_tables_are_weighed_alike_in_blocks(monkeypatch):
    corpus = as_corpus(as_text(word_list("fusional", stems=STEMS)))
    whole = Boundaries(*corpus, most_letters=15_000, threads=2).own
    monkeypatch.setattr(signs, "_WORDS_AT_ONCE", 99)
    assert (whole > 0).any() and (whole == Boundaries(*corpus, most_letters=15_000, threads=2).own).all()


def test_a_vocabulary_cuts_short_endings_better_than_bpe():
    language = Language("fusional", stems=STEMS)
    documents = [as_text(language.words(2000)) for _ in range(30)]
    gold = language.distinct_words(1000)
    bpe = train_baseline("bpe", (text.encode() for text in documents), 1500)
    ours = OwnAdapter(train_from_iterator(documents, 1500))
    assert score_tokenizer(ours, gold).f1 > score_tokenizer(bpe, gold).f1 + 5


def test_each_script_has_its_own_threshold():
    """Most of the distinct words have no parts, as where a corpus holds Chinese."""
    draw = random.Random(0)
    han = ["".join(chr(0x4E00 + draw.randrange(300)) for _ in range(9)) for _ in range(6000)]
    whole = [[word.translate(CYRILLIC)] for (word,) in word_list("isolating")]
    gold = word_list("fusional", stems=STEMS)
    splitter = MorphSplitter.fit_from_iterator([" ".join(han), as_text(whole), as_text(gold)])
    assert f1(splitter, gold[:150]) > 85
    assert cuts_for_each_word(splitter, whole[:100]) == 0
    assert splitter.split("αβγδεζηθ") == ["αβγδεζηθ"]
