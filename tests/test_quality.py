"""Floors for quality on text that comes with Python, and proof that each step of training earns its place."""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest

import andrea_tok
from andrea_tok.counting.count import count_inputs
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.gold import score_tokenizer
from andrea_tok.reading.units import Cutting
from andrea_tok.splitting.rules import LLAMA3
from andrea_tok.tokenizer import as_codec
from andrea_tok.training import guided, pruning, rank_values
from andrea_tok.training.options import TrainingOptions
from andrea_tok.training.penalties import cut_penalties, penalty_weights, sureness
from andrea_tok.training.rank_utility import ANY_RANK, measure_savings
from andrea_tok.training.train import Trainer
from andrea_tok.training.utility import measure_utility

pytestmark = pytest.mark.slow

SEGMENTS = 2048


@pytest.fixture(scope="module")
def texts():
    """The modules at the top of the standard library, every fifth held out."""
    files = sorted(Path(os.__file__).parent.glob("*.py"))
    return [path for number, path in enumerate(files) if number % 5], files[::5]


@pytest.fixture(scope="module")
def counted(texts):
    return count_inputs(texts[0], {})


@pytest.fixture(scope="module")
def measure(texts, counted):
    """Gives a tokenizer's figures on held-out text, and how well its cuts in rare words agree with the splitter's."""
    splitter = andrea_tok.MorphSplitter(counted)
    chunks, counts = next(counted.occurrences())
    words = sorted(
        chunk[1:].decode() for chunk in chunks.take(np.flatnonzero(counts <= 2)).tolist() if chunk[1:].isalpha()
    )
    gold = [splitter.split(word) for word in words[::4]]
    return lambda tok: (andrea_tok.audit(tok, texts[1], fit=False), score_tokenizer(OwnAdapter(tok), gold).f1)


def trained(counted):
    return Trainer(counted, TrainingOptions()).train(SEGMENTS)


@pytest.fixture(scope="module")
def whole(counted, measure):
    return measure(trained(counted))


def test_guided_beats_bpe_on_compression_and_waste(texts):
    result = andrea_tok.compare(*texts, segments=SEGMENTS)
    ours, bpe = result.tokenizers["guided"], result.tokenizers["bpe"]
    assert ours.bytes_per_token > 1.02 * bpe.bytes_per_token
    assert ours.unused_segments < 0.5 * bpe.unused_segments
    assert result.verdict.startswith("guided compresses better than BPE")


def test_damping_by_passage_saves_slots(counted, measure, whole):
    trainer = Trainer(counted, TrainingOptions())
    trainer.weighted = trainer.weighted._replace(weights=trainer.weighted.counts)
    assert measure(trainer.train(SEGMENTS))[0].unused_segments > 1.2 * whole[0].unused_segments


def test_the_burst_discount_saves_slots(counted, measure, whole, monkeypatch):
    monkeypatch.setattr(pruning, "BURST_DISCOUNT", 0)
    assert measure(trained(counted))[0].unused_segments > 1.1 * whole[0].unused_segments


def test_letting_candidates_back_in_saves_tokens(counted, whole, measure, monkeypatch):
    def with_no_gains(lattice, chosen, threads):
        values, spreads = measure_utility(lattice, chosen, threads)
        return np.where(chosen, values, -(2**40)), spreads

    monkeypatch.setattr(guided, "measure_utility", with_no_gains)
    assert measure(trained(counted))[0].tokens > 1.005 * whole[0].tokens


def test_penalties_choose_segments_that_end_at_boundaries(counted, measure, whole, monkeypatch):
    def with_no_penalties(lattice, *rest):
        return measure_utility(lattice._replace(penalty_weights=0 * lattice.penalty_weights), *rest)

    monkeypatch.setattr(guided, "measure_utility", with_no_penalties)
    assert measure(trained(counted))[1] < whole[1] - 0.5


def test_penalties_weigh_most_in_rare_words_with_parts_and_less_in_a_large_vocabulary(counted):
    weighted = Trainer(counted, TrainingOptions()).weighted
    penalties = cut_penalties(weighted, 1)
    sure = sureness(penalties, weighted.chunks.bounds)
    small, large = (penalty_weights(weighted, penalties, sure, size, 1) for size in (100, weighted.chunks.size))
    assert small.sum() > 2 * large.sum() > 0
    has_parts = sure > 200
    once, often = weighted.occurrences == 1, (weighted.occurrences >= 4) & (weighted.occurrences <= 6)
    assert small[once & has_parts].mean() > 2 * small[once & ~has_parts].mean()
    assert small[once & has_parts].mean() > small[often & has_parts].mean()


def test_penalties_weigh_less_where_words_have_many_boundaries(counted):
    weighted = Trainer(counted, TrainingOptions()).weighted
    everywhere = np.full(len(weighted.chunks.data), -192, np.int32)
    once_in_a_chunk = np.zeros_like(everywhere)
    once_in_a_chunk[weighted.chunks.bounds[:-1]] = -192
    sure = sureness(everywhere, weighted.chunks.bounds)
    many, one = (
        penalty_weights(weighted, penalties, sure, 100, 1).sum() for penalties in (everywhere, once_in_a_chunk)
    )
    assert one / many == pytest.approx(np.sqrt(weighted.chunks.lengths.mean()), rel=0.05)


def test_fitted_costs_move_cuts_to_boundaries(counted, measure, whole, monkeypatch):
    monkeypatch.setattr(guided, "fit_costs", lambda lattice, costs, *_: costs)
    assert measure(trained(counted))[1] < whole[1] - 0.1


def test_common_tokens_come_first_and_cost_least(texts, counted):
    tok = Trainer(counted, TrainingOptions(morphology=0)).train(SEGMENTS)
    uses = andrea_tok.audit(tok, texts[0], fit=False).segment_uses.reshape(8, -1).sum(axis=1)
    costs = [entry.cost for entry in as_codec(tok).vocabulary.entries[256:-1]]
    assert all(more > fewer for more, fewer in itertools.pairwise(uses))
    assert costs == sorted(costs) and costs[-1] > costs[0] + 50


def test_portable_beats_bpe_on_compression_and_waste(texts):
    result = andrea_tok.compare(*texts, segments=SEGMENTS, method="portable")
    ours, bpe = result.tokenizers["portable"], result.tokenizers["bpe"]
    assert ours.bytes_per_token > 1.005 * bpe.bytes_per_token
    assert ours.unused_segments < 0.6 * bpe.unused_segments
    assert result.verdict.startswith("portable compresses better than BPE")


def test_moving_ranks_saves_tokens_and_penalties_move_cuts(texts, measure, monkeypatch):
    counted = count_inputs(texts[0], {}, Cutting(LLAMA3))

    def measured(**recipe):
        return measure(Trainer(counted, TrainingOptions("portable", **recipe)).train(SEGMENTS))

    def at_any_rank(*arguments):
        savings = measure_savings(*arguments)
        savings[:, ANY_RANK], savings[:, :ANY_RANK] = savings[:, : ANY_RANK + 1].sum(axis=1), 0
        return savings

    whole = measured()
    assert measured(morphology=0)[1] < whole[1] - 2
    monkeypatch.setattr(rank_values, "measure_savings", at_any_rank)
    assert measured()[0].tokens > 1.005 * whole[0].tokens
