"""The two grains, and the second look beside a slow version of it."""

import math
from collections import defaultdict

import numpy as np
import pytest
from texts import varied

import andrea_tok
from andrea_tok.measure.gold import cuts_between
from andrea_tok.morphology.boundaries import Boundaries
from andrea_tok.morphology.grains import READER
from andrea_tok.morphology.words import words_in
from andrea_tok.native.strings import Strings

TEXT = varied(0, 60_000)
WORDS = sorted({word for word in TEXT.lower().split() if word.isalpha()})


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
    words = words_in(Strings.of([word.encode() for word in WORDS]))[0]
    boundaries = Boundaries(words, 10**6, 2, [READER])
    signs = np.array(list(boundaries.second_signs(words, words))) / 256
    places = [(word[:cut], word[cut:]) for word in WORDS for cut in range(len(word))]
    inside = [at for at, (beginning, _) in enumerate(places) if beginning]
    chance = {at: 1 / (1 + (8 / 9) ** np.clip(math.floor(8 * signs[0, at]), -48, 48)) for at in inside}

    def summed(side, values):
        groups = defaultdict(list)
        for at in inside:
            groups[places[at][side]].append(math.floor(256 * values[at]) / 256)
        both = {part: (sum(group) / (len(group) + 2), math.log2(1 + sum(group))) for part, group in groups.items()}
        return [{at: both[places[at][side]][i] for at in inside} for i in (0, 1)]

    cuts = [summed(side, chance) for side in (0, 1)]
    wanted = [sign for side in (0, 1) for sign in cuts[side] + summed(side, cuts[1 - side][0])]
    wanted += [
        {at: chance.get(at + step, 0) * (at + step // abs(step) in chance) for at in inside} for step in (-1, -2, 1, 2)
    ]
    for found, sign in zip(signs[1:], wanted, strict=True):
        assert found[inside] == pytest.approx([sign[at] for at in inside], abs=0.03)
    total = np.array(READER.second[:-1]) @ signs + READER.second[-1]
    assert boundaries.own[0][inside] == pytest.approx(total[inside], abs=1)
    assert (boundaries.strengths(words)[0] == boundaries.own[0]).all()
