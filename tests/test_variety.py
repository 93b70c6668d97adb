import math
from collections import Counter

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import PREFIXES, STEMS, SUFFIXES

import andrea_tok
from andrea_tok.morphology import variety
from andrea_tok.morphology.boundaries import Boundaries
from andrea_tok.morphology.signs import SIGNS, Tables
from andrea_tok.morphology.trie import ROOT, UNSEEN, Trie
from andrea_tok.morphology.words import words_in
from andrea_tok.native.fixed_point import ONE, log2_each
from andrea_tok.native.strings import Strings
from andrea_tok.training.classic import peaks

word_lists = st.lists(st.text("abč中", min_size=1, max_size=8), min_size=1, max_size=40)


def as_words(words):
    found, _ = words_in(Strings.of([word.encode() for word in words]))
    return found


def strings_of(trie):
    strings = {ROOT: ""}
    for node in range(ROOT + 1, trie.size):
        strings[node] = strings[trie.parents[node]] + chr(trie.letters[node])
    return strings


def after_run(words, run):
    """What follows some letters, wherever they stand in a word."""
    return Counter(word[i + len(run) :][:1] for word in words for i in range(len(word)) if word.startswith(run, i))


@given(word_lists)
def test_table_equals_the_slow_one(words):
    words = list(dict.fromkeys(words))
    table = variety.successor_variety(as_words(words))
    beginnings = set(strings_of(table.beginnings.trie).values())
    assert beginnings == {word[:i] for word in words for i in range(len(word) + 1)}
    for contexts, successors, longest in ((table.beginnings, naive.successors, 8), (table.runs, after_run, 3)):
        for node, context in strings_of(contexts.trie).items():
            if 0 < len(context) <= longest:
                following = successors(words, context)
                assert (contexts.variety[node], contexts.seen[node]) == (len(following), following.total())
                assert contexts.entropy[node] / ONE == pytest.approx(naive.entropy(following), abs=0.02)


def slow_signs(words, before, letter):
    """The signs of a cut between `before` and the next letter, in the order of `signs.SIGNS`."""

    def excess(successors, context, others):
        after_others = [successors(words, other) for other in set(others)]
        common = [found for found in after_others if found.total() > 1]
        if successors(words, context).total() < 2:
            return 0
        mean = sum(found.total() * naive.entropy(found) for found in common) / sum(map(Counter.total, common))
        return naive.entropy(successors(words, context)) - mean

    def surprise(following):
        return math.log2((1 + following.total()) / (1 + following[letter]))

    size = len(before)
    following = naive.successors(words, before)
    rise = naive.entropy(following) - naive.entropy(naive.successors(words, before[:-1]))
    attached = sum(word.startswith(before) and len(word) >= size + 3 and word[size:] in words for word in words)
    common_runs = [before[-k:] for k in (1, 2, 3) if after_run(words, before[-k:]).total() >= 8]
    run = max(common_runs, key=len, default="")
    local = after_run(words, run)
    runs = [word[i : i + len(run)] for word in words for i in range(len(word) - len(run) + 1)]
    return [
        excess(naive.successors, before, [word[:size] for word in words if len(word) >= size]),
        max(0, rise) if size > 1 else 0,
        math.log2(max(1, len(following))),
        attached / (following.total() + 3),
        math.log2(1 + attached),
        excess(after_run, run, runs) if run else 0,
        math.sqrt(local[""] / (local.total() + 3)) if run else 0,
        max((k for k in range(4, size + 1) if before[-k:] in words), default=0),
        int(size == 1),
        surprise(following),
        surprise(local) if run else 0,
    ]


@settings(max_examples=25)
@given(st.randoms(use_true_random=True))
def test_signs_equal_the_slow_ones_in_own_words_and_in_others(draw):
    *words, other = dict.fromkeys("".join(draw.choices("aabč", k=draw.randint(1, 8))) for _ in range(60))
    own = as_words(words)
    tables = Tables.of(own, threads=2)
    each_alone = ONE * np.eye(2 * len(SIGNS), dtype=np.int64).reshape(-1, 2, len(SIGNS))
    backwards = [word[::-1] for word in words]
    for word, asked in ((words[0], own), (other, as_words([other]))):
        found = tables.weigh(asked, each_alone, threads=1).sums / ONE
        for cut in range(1, len(word)):
            wanted = slow_signs(words, word[:cut], word[cut]) + slow_signs(backwards, word[cut:][::-1], word[cut - 1])
            assert found[:, cut] == pytest.approx(wanted, abs=0.03)


def test_a_trie_keeps_its_numbers_as_it_grows():
    trie = Trie()
    draw = np.random.default_rng(0)
    expected = {}
    for _ in range(20):
        parents = draw.integers(ROOT, trie.size, 300, dtype=np.int32)
        letters = draw.integers(0, 5, 300, dtype=np.int32)
        steps = list(zip(parents.tolist(), letters.tolist(), strict=True))
        assert trie.find(parents, letters).tolist() == [expected.get(step, UNSEEN) for step in steps]
        assert trie.add(parents, letters).tolist() == [expected.setdefault(step, 2 + len(expected)) for step in steps]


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
    boundaries = Boundaries(as_words(["abcdef", "ghijkl", "mnopqr"]), np.ones(3, np.int64), most_letters=17, threads=1)
    assert boundaries.tables.forward.table.beginnings.seen[ROOT] == 2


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


@pytest.mark.parametrize("word", [b"walked", None, ["walked"]])
def test_a_word_that_is_no_str_is_refused(word):
    splitter = andrea_tok.MorphSplitter.fit_from_iterator(["a b"])
    for method in (splitter.split, splitter.profile):
        with pytest.raises(andrea_tok.Error, match=f"a word must be a str, not {type(word).__name__}"):
            method(word)
