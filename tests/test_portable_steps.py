"""Each step of `portable` earns its place on real text. These tests notice when one goes missing."""

from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
from texts import varied

import andrea_tok
from andrea_tok import Texts
from andrea_tok.counting.count import count_inputs
from andrea_tok.counting.weights import weigh_chunks
from andrea_tok.native.strings import Strings
from andrea_tok.splitting.rules import LLAMA3
from andrea_tok.training.candidates import find_candidates
from andrea_tok.training.guided import Guided
from andrea_tok.training.portable import Portable
from andrea_tok.training.rank_utility import BANDS
from andrea_tok.training.rank_values import RankValues
from andrea_tok.training.swapping import Swapping

EVERYWHERE = 2**32 - 1


def alike(count=1, *, band=20, savings, helps=EVERYWHERE, emitted=EVERYWHERE):
    """Some chosen candidates in the middle of one band, each band having ten ranks. `savings` is by band."""
    by_band = np.zeros((count, BANDS), np.int64)
    by_band[:, list(savings)] = list(savings.values())
    ranks = np.full(count, 10 * band + 5, np.int32)
    return RankValues(ranks, 10 * np.arange(BANDS), by_band, np.full(count, helps), np.full(count, emitted))


def moves_in(round, measured):
    return measured.next_places(measured.best_bands(), round) != 2 * measured.ranks


def value(measured):
    return measured.values_in(measured.best_bands())[0]


def test_half_of_the_segments_move_in_each_round():
    measured = alike(1000, savings={3: 50})
    first, second = moves_in(0, measured), moves_in(1, measured)
    assert 400 < first.sum() < 600
    assert (first != second).all()


def test_a_segment_moves_only_if_it_gains():
    measured = alike(10, band=20, savings={3: 50, 20: 50})
    assert not moves_in(0, measured).any() and not moves_in(1, measured).any()


def test_of_two_bands_that_save_alike_the_nearer_is_best():
    assert alike(band=20, savings={3: 50, 17: 50, 30: 50}).best_bands().tolist() == [17]


def test_a_burst_is_worth_less():
    assert value(alike(savings={20: 1000}, helps=1, emitted=1)) < value(alike(savings={20: 1000})) / 10


def test_a_mere_step_to_other_segments_is_worth_less():
    assert value(alike(savings={20: 1000}, emitted=0)) < value(alike(savings={20: 1000})) / 2


def test_merging_reaches_a_character_through_its_first_two_bytes():
    text = " ".join(f"{one}中{other}" for one in "abcdefgh" for other in "klmnopqr")
    tok = andrea_tok.train_from_iterator([text], 2, "portable")
    assert len(tok.encode("x中y")) == 3


def test_given_segments_are_candidates_that_weigh_what_the_text_gives_them():
    given = Strings.of([b"ab", b"xyz"])
    found = find_candidates(Strings.of([b"ab", b"cd"]), np.array([3, 5]), 10, 1, given, LLAMA3)
    assert found.strings.tolist()[256:] == [b"ab", b"cd", b"xyz"]
    assert found.weights.tolist()[256:] == [3, 5, 0]
    assert found.is_given.tolist()[256:] == [True, False, True]


@pytest.fixture(scope="module")
def weighted():
    return weigh_chunks(count_inputs(Texts([varied(seed, 4000) for seed in range(8)]), {}))


def test_penalties_weigh_less_than_in_guided(weighted):
    ours = Portable(weighted, 1, 1)._penalty_weights(100)
    theirs = Guided(weighted, 1, 1)._penalty_weights(100)
    assert ours.sum() / theirs.sum() == pytest.approx(0.6, abs=0.05)


class Round(NamedTuple):
    measured: RankValues
    bands: np.ndarray  # in which the candidates were valued


@contextmanager
def watching_rounds():
    """Gives a list that fills with what each round measures."""
    rounds = []
    values_in = RankValues.values_in

    def watched(measured, bands):
        rounds.append(Round(measured, bands))
        return values_in(measured, bands)

    with mock.patch.object(RankValues, "values_in", watched):
        yield rounds


@pytest.fixture(scope="module")
def rounds(weighted):
    """Those of a training with 200 segments."""
    with watching_rounds() as rounds:
        Portable(weighted, 0, 1).assemble(200)
    return rounds


def test_the_first_round_has_only_the_heaviest_candidates(rounds):
    assert (~rounds[0].measured.is_waiting).sum() == 500


def test_hopeless_candidates_are_forgotten(rounds):
    assert len(rounds[-1].measured.ranks) < len(rounds[0].measured.ranks) / 2


def test_the_first_bands_are_narrow(rounds):
    widths = np.diff(rounds[0].measured.band_starts)
    assert 10 * widths[:4].sum() < widths[-4:].sum()


def test_a_segment_is_valued_in_its_best_band(rounds):
    assert all((bands == measured.best_bands()).all() for measured, bands in rounds)


def test_a_refit_values_old_segments_at_their_own_ranks(weighted):
    assembler = Portable(weighted, 0, 1)
    in_a_bad_order = assembler.additions(50, Strings.of([]))[::-1]
    with watching_rounds() as rounds:
        assembler.swapped(Strings.of(in_a_bad_order), Swapping(old=50, size=50, most_new=0))
    measured, bands = rounds[-1]
    is_old = ~measured.is_waiting
    assert (bands[is_old] == measured.own_bands[is_old]).all()
    assert (bands[is_old] != measured.best_bands()[is_old]).any()
