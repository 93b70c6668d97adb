import math

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import PREFIXES, STEMS, SUFFIXES

import andrea_tok
from andrea_tok.morphology import variety
from andrea_tok.morphology.words import words_in
from andrea_tok.native.fixed_point import ONE, log2_each
from andrea_tok.native.strings import Strings
from andrea_tok.training.classic import peaks

word_lists = st.lists(st.text("abč中", min_size=1, max_size=8), min_size=1, max_size=40)


def as_words(words):
    return words_in(Strings.of([word.encode() for word in words]))[0]


def rows_by_context(table):
    contexts = {variety.BEGINNING: "^", variety.ANYWHERE: ""}
    for node in range(3, len(table.nodes)):
        contexts[node] = contexts[table.nodes[node, variety.PARENT]] + chr(table.nodes[node, variety.LETTER])
    return {context: table.nodes[node] for node, context in contexts.items() if node > 2}


@given(word_lists)
def test_table_equals_the_slow_one(words):
    rows = rows_by_context(variety.successor_variety(as_words(words), 10_000))
    assert {c[1:] for c in rows if c[0] == "^"} == {word[: i + 1] for word in words for i in range(len(word))}
    for context, row in rows.items():
        if context[0] == "^":
            following = naive.successors(words, context[1:])
            rests = [word[len(context) - 1 :] for word in set(words) if word.startswith(context[1:])]
            assert row[variety.ATTACHED] == sum(len(rest) >= 3 and rest in words for rest in rests)
        elif len(context) <= 3:
            tails = [f"{word[i:]}${word}" for word in set(words) for i in range(len(word))]  # kept distinct
            following = naive.successors(tails, context)
        else:
            continue
        assert (row[variety.VARIETY], row[variety.SEEN]) == (len(following), following.total())
        assert row[variety.ENTROPY] / ONE == pytest.approx(naive.entropy(following), abs=0.02)


@settings(max_examples=50)
@given(word_lists, st.text("abč中", min_size=1, max_size=8))
def test_both_directions_for_any_word(words, word):
    letters = andrea_tok.MorphSplitter.fit_from_iterator(words).profile(word)
    backwards = [other[::-1] for other in words]
    for i, letter in enumerate(letters):
        assert letter.successors == len(naive.successors(words, word[: i + 1]))
        assert letter.predecessors == len(naive.successors(backwards, word[i:][::-1]))


@given(st.integers(1, 2**62))
def test_fixed_point_log(value):
    assert log2_each(np.array([value]))[0] == pytest.approx(ONE * math.log2(value), abs=2)


def test_case_is_folded_for_the_statistics_only():
    splitter = andrea_tok.MorphSplitter.fit_from_iterator(["Read READS ready"])
    assert [(letter.letter, letter.successors) for letter in splitter.profile("ReAd")][-2:] == [("A", 1), ("d", 3)]


def test_a_full_table_takes_no_more_words():
    table = variety.successor_variety(as_words(["abcdef", "ghijkl", "mnopqr"]), 30)  # each makes 24 contexts
    assert table.nodes[variety.BEGINNING, variety.SEEN] == 2


def test_peaks():
    after = np.array([3, 1, 4, 4, 2, 5, 1, 9, 1], np.int32)  # two words, of six letters and of three
    assert np.flatnonzero(peaks(after, np.array([0, 6, 9]))).tolist() == [3, 8]


def test_splitter_finds_the_morphemes_of_words_that_it_never_saw():
    every = [(p, s, x) for p in set(PREFIXES) for s in STEMS for x in set(SUFFIXES)]
    unseen = [parts for parts in sorted(every) if all(parts)][::7]
    splitter = andrea_tok.MorphSplitter.fit_from_iterator(map("".join, sorted(set(every) - set(unseen))))
    assert sum(splitter.split("".join(parts)) == list(parts) for parts in unseen) > 0.7 * len(unseen)
    assert splitter.split("Unlocked, 12") == ["Un", "lock", "ed", ", 12"]


@settings(max_examples=50)
@given(st.text())
def test_morphs_join_to_the_text(text):
    assert "".join(andrea_tok.MorphSplitter.fit_from_iterator(["a b"]).split(text)) == text


def test_a_strength_is_a_log_of_odds(documents):
    first, *rest = andrea_tok.MorphSplitter.fit_from_iterator(documents).profile("unlocked")
    assert first.strength is None and all(0.01 < abs(letter.strength) < 20 for letter in rest)
