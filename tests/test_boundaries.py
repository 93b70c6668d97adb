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
from andrea_tok.native.strings import Strings

TEXT = varied(0, 60_000)
WORDS = sorted({word for word in TEXT.lower().split() if word.isalpha()})


cut_words = st.lists(
    st.lists(st.text("abč", min_size=1, max_size=3), min_size=1, max_size=3), min_size=1, max_size=25, unique_by="".join
)


def as_words(words):
    return words_in(Strings.of([word.encode() for word in words]))[0]


def as_strings(words):
    return ["".join(map(chr, words.letters[start:stop])) for start, stop in itertools.pairwise(words.bounds)]


def with_cuts(cut):
    """Words given as lists of morphs, and whether each letter starts a morph that is not the first."""
    is_cut = [at == 0 and number > 0 for word in cut for number, morph in enumerate(word) for at in range(len(morph))]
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
    cuts = {word: [cuts_between(splitter.split(word, fine=fine)) for fine in (False, True)] for word in WORDS[::20]}
    assert all(reader <= fine for reader, fine in cuts.values())
    word = next(word for word, (reader, fine) in cuts.items() if reader < fine)
    (tmp_path / "text").write_text(TEXT)
    assert (
        " + ".join(splitter.split(word, fine=True))
        in cli("morphs", tmp_path / "text", "-w", word, "--fine")[1].decode()
    )


def test_the_second_look():
    words = as_words(WORDS).distinct()[0]
    boundaries = Boundaries(words, np.ones(len(WORDS), np.int64), 10**6, 2, [READER])
    (first,) = boundaries.first_looks(words, 1)
    look = SecondLook(READER.second, boundaries.tables, first, boundaries.samples)
    signs = np.array(list(look.signs(first, first))) / 256
    places = [(word[:cut], word[cut:]) for word in as_strings(words) for cut in range(len(word))]
    inside = [at for at, (beginning, _) in enumerate(places) if beginning]
    chance = {at: 1 / (1 + (8 / 9) ** np.clip(math.floor(8 * signs[8, at]), -48, 48)) for at in inside}

    def summed(side, values):
        groups = defaultdict(list)
        for at in inside:
            groups[places[at][side]].append(math.floor(256 * values[at]) / 256)
        both = {part: (sum(group) / (len(group) + 2), math.log2(1 + sum(group))) for part, group in groups.items()}
        return [{at: both[places[at][side]][i] for at in inside} for i in (0, 1)]

    cuts = [summed(side, chance) for side in (0, 1)]
    wanted = [sign for side in (0, 1) for sign in cuts[side] + summed(side, cuts[1 - side][0])]
    wanted += [dict(enumerate(signs[8])), chance]
    wanted += [
        {at: chance.get(at + step, 0) * (at + step // abs(step) in chance) for at in inside} for step in (-1, -2, 1, 2)
    ]
    places = [(beginning[-2:] + "|" + ending[:2], None) for beginning, ending in places]
    by_surroundings = summed(0, chance)[0]
    assert np.mean([abs(signs[-2, at] - by_surroundings[at]) < 0.03 for at in inside]) > 0.97  # some share a hash
    for found, sign in zip(signs[:-2], wanted, strict=True):
        assert found[inside] == pytest.approx([sign[at] for at in inside], abs=0.03)
    assert look.scores(first)[inside] == pytest.approx((np.array(READER.second) @ signs)[inside], abs=1)
    assert (boundaries.strengths(words) == boundaries.own).all()


def placed(word):
    return [(morph, number == 0, number == len(word) - 1) for number, morph in enumerate(word)]


def slow_lexicon_signs(cut, word):
    """Try every way to cut the word."""
    every = [item for other in cut for item in placed(other)]
    own_spans = set(itertools.pairwise([0, *itertools.accumulate(map(len, word))]))
    text = "".join(word)
    letters = Counter("".join(morph for morph, *_ in every))

    def cost(start, stop):
        morph, place = text[start:stop], (start == 0, stop == len(text))
        others = Counter(every) - Counter({(morph, *place): (start, stop) in own_spans})
        whole = 4 * sum(is_first == place[0] for _, is_first, _ in every) + 1
        escape = (3 * len({item for item in every if item[1:] == place}) + 1) / whole
        shared = escape / (4 * len(every) + 1)
        spelt = math.prod(5 / 6 * (letters[letter] + 1) / (letters.total() + 1) for letter in morph) / 6
        anywhere = sum(count for item, count in others.items() if item[0] == morph)
        new = shared * (3 * len({item[0] for item in every}) + 1) * spelt
        return -math.log2(max((4 * others[morph, *place] - 3) / whole, shared * (4 * anywhere - 3), new))

    places = range(1, len(text))
    costs = {}
    for cuts in itertools.chain.from_iterable(itertools.combinations(places, size) for size in range(len(text))):
        costs[cuts] = sum(itertools.starmap(cost, itertools.pairwise([0, *cuts, len(text)])))

    def least(place, is_cut):
        return min(total for cuts, total in costs.items() if (place in cuts) == is_cut)

    return [np.clip(least(place, False) - least(place, True), -7, 7) for place in places]


@settings(max_examples=60)
@given(cut_words.filter(lambda cut: len("".join(cut[0])) < 7))
def test_the_lexicon_sign(cut):
    words, is_cut = with_cuts(cut)
    signs = Lexicon.of(words, is_cut).signs(words, is_cut, np.ones(len(cut), bool))
    assert signs[1 : words.bounds[1]] / 256 == pytest.approx(slow_lexicon_signs(cut, cut[0]), abs=0.1)


def slow_description_length(cut):
    seen = defaultdict(Counter)

    def send(*choices):
        """Each is a context and what to send in it. Gives the bits, and whether all were escapes."""
        bits = 0
        for context, thing in choices:
            counts = seen[context]
            sights, kinds, own = counts.total(), len(counts), counts[thing]
            counts[thing] += 1
            if own:
                chance = (sights - kinds + 1) / (sights + 2) * (own - 0.6) / (sights - 0.6 * kinds)
                return bits - math.log2(chance), False
            bits -= math.log2((kinds + 1) / (sights + 1))
        return bits, True

    def cost(word):
        for number, (morph, is_first, is_last) in enumerate(placed(word)):
            after = ("after", None if is_first else word[number - 1])
            bits, is_new = send((after, (morph, is_last)), (("place", is_first), (morph, is_last)))
            yield bits
            if is_new:
                yield send((("last", is_first), is_last))[0]
                bits, is_new = send(("any", morph))
                yield bits
            before = "" if is_first else word[number - 1][-1]
            for letter in [*morph, ""] if is_new else []:
                bits, is_new = send((("letter", before), letter), ("letters", letter))
                yield bits + 8 * is_new
                before = letter

    return sum([sum(cost(word)) for word in cut][len(cut) // 4 :])


@given(cut_words)
def test_the_description_length(cut):
    assert description_length(*with_cuts(cut)) / 256 == pytest.approx(slow_description_length(cut), rel=0.003, abs=0.1)
