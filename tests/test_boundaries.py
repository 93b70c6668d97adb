"""The second look, its lexicon and the description length, each beside a slow version."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import varied

import andrea_tok
from andrea_tok.measure.gold import cuts_between
from andrea_tok.morphology.boundaries import Boundaries
from andrea_tok.morphology.description import description_length
from andrea_tok.morphology.grains import READER
from andrea_tok.morphology.lexicon import Lexicon
from andrea_tok.morphology.looks import SecondLook
from andrea_tok.morphology.words import words_in
from andrea_tok.native.fixed_point import ONE
from andrea_tok.native.strings import Strings

TEXT = varied(0, 60_000)
WORDS = sorted({word for word in TEXT.lower().split() if word.isalpha()})
FIRST_SCORE = 8  # its place among the signs of the second look

cut_words = st.lists(
    st.lists(st.text("abč", min_size=1, max_size=3), min_size=1, max_size=3), min_size=1, max_size=25, unique_by="".join
)


def as_words(words):
    found, _ = words_in(Strings.of([word.encode() for word in words]))
    return found


def as_strings(words):
    return ["".join(map(chr, words.letters[start:stop])) for start, stop in itertools.pairwise(words.bounds)]


def with_cuts(cut):
    """Words given as lists of morphs, and whether each letter starts a morph that is not the first."""
    is_cut = []
    for word in cut:
        for morph, is_first, _ in placed(word):
            is_cut += [not is_first] + [False] * (len(morph) - 1)
    return as_words(map("".join, cut)), np.array(is_cut)


@given(st.lists(st.text("abAč.", max_size=4), min_size=1, max_size=30))
def test_distinct_words(texts):
    words = as_words(texts)
    distinct, places = words.distinct()
    assert sorted(as_strings(distinct)) == sorted(set(as_strings(words)) - {""})
    assert (distinct.letters[places] == words.letters).all()
    assert (distinct.is_inside[places] == words.is_inside).all()


def test_fine_adds_cuts_and_loses_none(cli, tmp_path):
    splitter = andrea_tok.MorphSplitter.fit_from_iterator([TEXT])
    usual = {word: cuts_between(splitter.split(word)) for word in WORDS[::20]}
    fine = {word: cuts_between(splitter.split(word, fine=True)) for word in usual}
    assert all(usual[word] <= fine[word] for word in usual)

    word = next(word for word in usual if usual[word] < fine[word])
    (tmp_path / "text").write_text(TEXT)
    _, out, _ = cli("morphs", tmp_path / "text", "-w", word, "--fine")
    assert " + ".join(splitter.split(word, fine=True)) in out.decode()


def mean_and_log_sum(groups, values):
    """Both arguments are by place. For each place, this gives two summaries of the values in its group."""
    members = defaultdict(list)
    for at, group in groups.items():
        members[group].append(math.floor(ONE * values[at]) / ONE)
    sums = {group: sum(members[group]) for group in members}
    means = {at: sums[group] / (len(members[group]) + 2) for at, group in groups.items()}
    log_sums = {at: math.log2(1 + sums[group]) for at, group in groups.items()}
    return means, log_sums


def slow_second_signs(words, first_scores):
    """All the signs but the lexicon's, in the order of `SecondLook.signs`. Each is by place within a word."""
    places = [(word[:cut], word[cut:]) for word in words for cut in range(len(word))]
    beginnings = {at: beginning for at, (beginning, _) in enumerate(places) if beginning}
    endings = {at: ending for at, (beginning, ending) in enumerate(places) if beginning}
    steps = {at: np.clip(math.floor(8 * first_scores[at]), -48, 48) for at in beginnings}
    chance = {at: 1 / (1 + (8 / 9) ** step) for at, step in steps.items()}

    signs = []
    for parts, other_parts in ((beginnings, endings), (endings, beginnings)):
        other_means, _ = mean_and_log_sum(other_parts, chance)
        signs += mean_and_log_sum(parts, chance)
        signs += mean_and_log_sum(parts, other_means)
    signs += [dict(enumerate(first_scores)), chance]
    for next_place, neighbour in ((-1, -1), (-1, -2), (1, 1), (1, 2)):
        signs.append({at: chance.get(at + neighbour, 0) if at + next_place in chance else 0 for at in chance})
    surroundings = {at: (beginnings[at][-2:], endings[at][:2]) for at in beginnings}
    by_surroundings, _ = mean_and_log_sum(surroundings, chance)
    return [*signs, by_surroundings]


def test_the_second_look():
    words, _ = as_words(WORDS).distinct()
    boundaries = Boundaries(words, np.ones(len(WORDS), np.int64), most_letters=10**6, threads=2, grains=[READER])
    (first,) = boundaries.first_looks(words, threads=1)
    look = SecondLook(READER.second, boundaries.tables, first, boundaries.samples)
    signs = np.array(list(look.signs(first, first))) / ONE
    inside = np.flatnonzero(words.is_inside).tolist()

    *found, found_by_surroundings, _ = signs
    *wanted, by_surroundings = slow_second_signs(as_strings(words), signs[FIRST_SCORE])
    for found_sign, wanted_sign in zip(found, wanted, strict=True):
        np.testing.assert_allclose(found_sign[inside], [wanted_sign[at] for at in inside], rtol=0, atol=0.03)
    is_near = [abs(found_by_surroundings[at] - by_surroundings[at]) < 0.03 for at in inside]
    assert np.mean(is_near) > 0.97  # some share a hash
    weighted_sums = np.array(READER.second) @ signs
    np.testing.assert_allclose(look.scores(first)[inside], weighted_sums[inside], rtol=0, atol=1)
    assert (boundaries.strengths(words) == boundaries.own).all()


def placed(word):
    """Each morph, with whether it is the first and whether it is the last."""
    return [(morph, number == 0, number == len(word) - 1) for number, morph in enumerate(word)]


def slow_lexicon_signs(cut, word):
    """Try every way to cut the word."""
    every = [item for other in cut for item in placed(other)]
    own_spans = set(itertools.pairwise([0, *itertools.accumulate(map(len, word))]))
    text = "".join(word)
    morphs = [morph for morph, _, _ in every]
    letters = Counter("".join(morphs))

    def cost(start, stop):
        """Counts are in quarters, and each gives up three of them to an escape."""
        morph = text[start:stop]
        is_first = start == 0
        is_last = stop == len(text)
        own = int((start, stop) in own_spans)
        in_this_place = [other for other, first, last in every if (first, last) == (is_first, is_last)]

        total_here = 4 * sum(first == is_first for _, first, _ in every) + 1
        chance_here = (4 * (in_this_place.count(morph) - own) - 3) / total_here
        escape = (3 * len(set(in_this_place)) + 1) / total_here
        one_quarter = escape / (4 * len(morphs) + 1)
        chance_anywhere = one_quarter * (4 * (morphs.count(morph) - own) - 3)
        spelling = math.prod(5 / 6 * (letters[letter] + 1) / (letters.total() + 1) for letter in morph) / 6
        chance_as_new = one_quarter * (3 * len(set(morphs)) + 1) * spelling
        return -math.log2(max(chance_here, chance_anywhere, chance_as_new))

    places = range(1, len(text))
    costs = {}
    for size in range(len(text)):
        for cuts in itertools.combinations(places, size):
            costs[cuts] = sum(cost(start, stop) for start, stop in itertools.pairwise([0, *cuts, len(text)]))

    def least(place, is_cut):
        return min(total for cuts, total in costs.items() if (place in cuts) == is_cut)

    return [np.clip(least(place, is_cut=False) - least(place, is_cut=True), -7, 7) for place in places]


@settings(max_examples=60)
@given(cut_words.filter(lambda cut: len("".join(cut[0])) < 7))
def test_the_lexicon_sign(cut):
    words, is_cut = with_cuts(cut)
    signs = Lexicon.of(words, is_cut).signs(words, is_cut, np.ones(len(cut), bool))
    assert signs[1 : words.bounds[1]] / ONE == pytest.approx(slow_lexicon_signs(cut, cut[0]), abs=0.1)


def slow_description_length(cut):
    seen = defaultdict(Counter)

    def send(*choices):
        """Each is a context and what to send in it. Gives the bits, and whether all were escapes."""
        bits = 0
        for context, thing in choices:
            counts = seen[context]
            total = counts.total()
            kinds = len(counts)
            own = counts[thing]
            counts[thing] += 1
            if own:
                chance = (total - kinds + 1) / (total + 2) * (own - 0.6) / (total - 0.6 * kinds)
                return bits - math.log2(chance), False
            bits -= math.log2((kinds + 1) / (total + 1))
        return bits, True

    def cost(word):
        for number, (morph, is_first, is_last) in enumerate(placed(word)):
            after = ("after", None if is_first else word[number - 1])
            bits, is_new = send((after, (morph, is_last)), (("place", is_first), (morph, is_last)))
            yield bits
            if not is_new:
                continue
            bits, _ = send((("last", is_first), is_last))
            yield bits
            bits, is_new = send(("any", morph))
            yield bits
            if not is_new:
                continue
            before = "" if is_first else word[number - 1][-1]
            for letter in [*morph, ""]:
                bits, is_new = send((("letter", before), letter), ("letters", letter))
                yield bits + 8 * is_new
                before = letter

    costs = [sum(cost(word)) for word in cut]
    return sum(costs[len(cut) // 4 :])


@given(cut_words)
def test_the_description_length(cut):
    assert description_length(*with_cuts(cut)) / ONE == pytest.approx(slow_description_length(cut), rel=0.003, abs=0.1)
