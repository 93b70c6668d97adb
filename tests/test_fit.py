"""What an audit says that a mismatch costs, beside vocabularies that are really trained and scored."""

import dataclasses
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import by_hand, foreign, json_lines, prose, said, varied, written

import andrea_tok
from andrea_tok import Texts
from andrea_tok.counting.passages import Sampler, Sampling
from andrea_tok.measure.curve import Curve, Point
from andrea_tok.reading.batches import batches
from andrea_tok.splitting.rules import ANDREA


@pytest.fixture(scope="module")
def greek():
    return [foreign(seed, 3000) for seed in range(60)]


def tokens(tok, texts):
    return sum(map(len, tok.encode_batch(texts)))


def test_the_figures_are_those_of_real_training(tok, greek):
    texts = [*greek[:20], *(varied(seed, 3000) for seed in range(100, 160))]
    unseen = [*greek[40:], *(varied(seed, 3000) for seed in range(200, 260))]
    fit = andrea_tok.audit(tok, Texts(texts)).fit
    saved = 1 - tokens(andrea_tok.train(Texts(texts), 300), unseen) / tokens(tok, unseen)
    assert fit.tokens_saved == pytest.approx(saved, abs=0.06) and saved > 0.3
    assert (fit.fitted_segments, fit.is_lower_bound) == (300, False)
    assert fit.training_bytes + fit.heldout_bytes == sum(len(text.encode()) for text in texts)

    smaller = andrea_tok.train(Texts(texts), 100)
    padded = andrea_tok.extend(smaller, tokens=[f"ж{'ю' * length}" for length in range(1, 51)]).tokenizer
    assert andrea_tok.audit(padded, Texts(texts)).fit.equivalent_segments == pytest.approx(100, rel=0.15)


def test_the_fitted_vocabulary_is_scored_on_what_it_never_saw():
    """Each document has a word of its own, which only a vocabulary that had seen it could spell in one token."""
    texts = [f" {chr(0x4E00 + 67 * number) * 9}" * 20 for number in range(100)]
    assert andrea_tok.audit(by_hand(*(f"a{'b' * size}" for size in range(1, 60))), Texts(texts)).fit.tokens_saved < 0.4
    twice = andrea_tok.audit(by_hand(*(f"a{'b' * size}" for size in range(1, 60))), Texts(texts * 2))
    assert twice.fit.tokens_saved < 0.4


def test_a_mismatch_leads_the_verdict_though_nothing_is_unused(tok, books, greek, cli, vocab_file, tmp_path):
    other = written(tmp_path / "greek.jsonl", json_lines(greek[:20]))
    result = json.loads(cli("audit", vocab_file, books, other, "--json")[1])
    fit, (first, second) = result["fit"], result["verdict"].split(". ")[:2]
    assert result["unused_segments"] == 0 and fit["tokens_saved"] > 0.1
    assert "does not suit" in first and f"{fit['tokens_saved']:.1%} fewer tokens" in first
    assert "andrea-tok refit" in second and "Little" not in result["verdict"]
    assert fit["by_source"]["books"] < 0 < 0.5 < fit["by_source"]["greek.jsonl"]
    shown = " ".join(cli("audit", vocab_file, books, other)[1].decode().split())
    assert f"fitting saves {fit['tokens_saved']:.1%}" in shown and f"kB {fit['by_source']['books']:.1%}" in shown

    skipped = json.loads(cli("audit", vocab_file, books, other, "--json", "--no-fit")[1])
    assert skipped["fit"] is None and "Little is wasted" not in skipped["verdict"]


@pytest.mark.parametrize("options", [{}, {"method": "portable", "digits": 1}, {"method": "classic"}, {"morphology": 8}])
def test_no_alarm_for_a_vocabulary_that_fits(books, options):
    tok = andrea_tok.train(books, 150, **options)
    report = andrea_tok.audit(tok, Texts([prose(seed, 40_000) for seed in range(50, 54)]))
    assert report.fit.tokens_saved < 0.02 and report.fit.equivalent_segments > 130
    assert report.verdict.startswith("The vocabulary fits this text") and "refit" not in report.verdict
    assert andrea_tok.audit(tok, books, overlap=True, fit=False).diet_overlap.value == 1


@pytest.mark.parametrize(
    ("saved", "words", "is_little"),
    [(0.059, "fits this", True), (0.06, "fairly well", False), (0.099, "fairly well", False), (0.1, "not suit", False)],
)
@pytest.mark.parametrize("budget", [None, "1B"])
def test_the_thresholds_of_the_saving(tok, books, saved, words, is_little, budget):
    report = andrea_tok.audit(tok, books, token_budget=budget)
    verdict = dataclasses.replace(report, fit=dataclasses.replace(report.fit, tokens_saved=saved)).verdict
    assert words in verdict.partition(":")[0] and ("Little" in verdict) == is_little != ("refit" in verdict)


def test_a_text_too_small_for_the_size(tok):
    report = andrea_tok.audit(tok, Texts(["κόκκινη αλεπού " * 300]))
    assert report.fit.is_lower_bound and report.fit.fitted_segments < 10 and report.fit.tokens_saved > 0.8
    assert "too small to fill 300 segments" in report.verdict and "does not suit" in report.verdict
    for text in (" walk", "a", prose(3, 300)):
        report = andrea_tok.audit(tok, Texts([text]))
        assert (report.fit.tokens_saved, report.fit.equivalent_segments) == (0, None)
        assert report.verdict.startswith("This is too little text") and "too small to fill" in report.verdict
    assert andrea_tok.audit(by_hand(), Texts([prose(3, 300)])).fit.tokens_saved == 0


def test_a_mix_is_priced_at_its_weights_and_so_are_its_counts(tok, books, greek, tmp_path):
    written(tmp_path / "greek.jsonl", json_lines(greek))
    source, saved = '[[source]]\npath = "{}"\nweight = {}\n', []
    for weight in (1, 99):
        mix = written(tmp_path / "mix.toml", source.format("books", weight) + source.format("greek.jsonl", 1))
        saved.append(andrea_tok.audit(tok, mix).fit.tokens_saved)
        andrea_tok.count(mix, tmp_path / "counts")
        assert andrea_tok.audit(tok, tmp_path / "counts").fit.tokens_saved == pytest.approx(saved[-1], abs=0.02)
    assert saved[0] > 0.4 and saved[1] < 0.05


def test_the_sample_is_bounded_and_the_same_in_any_order(tok, tmp_path):
    words = prose(0, 30_000).split()
    texts = [" ".join(words[start : start + 150]) for start in range(2500)]
    fit = andrea_tok.audit(tok, written(tmp_path / "texts.jsonl", json_lines(texts))).fit
    assert 0.98e6 < fit.training_bytes + fit.heldout_bytes < 1.01e6 < sum(map(len, texts)) / 2
    assert andrea_tok.audit(tok, iter(texts[::-1]), threads=1).fit.tokens_saved == fit.tokens_saved
    assert andrea_tok.audit(tok, iter(texts), seed=1).fit.tokens_saved != fit.tokens_saved


@given(st.lists(st.lists(st.binary(min_size=1, max_size=9), max_size=8), max_size=12), st.integers(1, 120))
def test_sampling_in_parts_equals_sampling_at_once(parts, limit):
    def sampled(groups, limit):
        sampler = Sampler(Sampling(limit, seed=3))
        for group in groups:
            for batch in batches(((text, True) for text in group), ANDREA):
                sampler.add_batch(batch)
        return sampler.result().texts.tolist()

    everything, wanted = sampled([[text for part in parts for text in part]], 10**6), []
    assert sorted(everything) == sorted({text for part in parts for text in part})
    while everything and sum(8 + len(text) for text in wanted) < limit:
        wanted.append(everything.pop(0))
    assert sampled(parts, limit) == wanted


def test_a_conversation_is_one_passage(chat_toks):
    """Its line breaks and short replies repeat in every other, and must not be dropped as repeats."""
    chats = [{"messages": said(prose(seed, 100), "Yes.")} for seed in range(40)]
    report = andrea_tok.audit(chat_toks["chatml"], Texts(chats))
    assert report.fit.training_bytes + report.fit.heldout_bytes == report.bytes


@pytest.mark.parametrize("size", [3, 80, 1800, 5000, 8000])
@pytest.mark.parametrize("shape", ["keeps growing", "saturates"])
def test_the_search_for_the_equivalent_size(size, shape):
    def rate(segments):
        if shape == "saturates":  # as the dialogues do
            return 0.24 + 0.76 / (1 + segments / 80) ** 1.1
        return 1 / (1 + 0.25 * math.log(1 + segments / 20) ** 1.3)

    curve = Curve(rate, floor=0.24 if shape == "saturates" else 0.18)
    assert curve.size_that_reaches(rate(size), Point(30_000, rate(30_000))) == pytest.approx(size, rel=0.05, abs=4)


def test_the_unused_ids_and_the_new_text_that_needs_them(cli, tmp_path):
    draw = np.random.default_rng(0)
    words = list(dict.fromkeys(" " + "".join(draw.choice(list("abcdefghij"), 8)) for _ in range(4000)))
    chances = np.exp(draw.normal(0, 2.5, len(words)))
    rows = draw.choice(len(words), (6000, 12), p=chances / chances.sum())
    texts = ["".join(2 * words[i] for i in row) for row in rows]  # words come in bursts
    tok = by_hand(*words)
    tok.save(tmp_path / "v.json")
    audited = written(tmp_path / "texts.jsonl", json_lines(texts[:1000]))
    result = json.loads(cli("audit", tmp_path / "v.json", audited, "--json", "--no-fit")[1])
    assert result["unused_ids"] == sorted(set(range(256, tok.bos_id)) - set(256 + rows[:1000].ravel()))
    needs = np.isin(256 + rows[1000:], result["unused_ids"])
    assert result["unseen"] == pytest.approx({"tokens": needs.mean(), "passages": needs.any(axis=1).mean()}, rel=0.2)
    assert f"{result['unseen']['passages']:.0%} of its passages" in result["verdict"]
    assert andrea_tok.audit(by_hand(" cat"), Texts([" cat", " dog"])).unseen == andrea_tok.Unseen(0, 0)
    assert andrea_tok.audit(by_hand(" cat", " dog", " emu"), {"cat": 3, "dog": 1}).unseen == andrea_tok.Unseen(
        0.25, None
    )


def test_unused_segments_are_no_waste_while_new_text_needs_them(tok, books):
    report = dataclasses.replace(andrea_tok.audit(tok, books), unused_segments=100)
    assert "size does not suit" in report.verdict and "andrea-tok trim VOCAB" in report.verdict
    verdict = dataclasses.replace(report, unseen=andrea_tok.Unseen(0.01, 0.9)).verdict
    assert verdict.startswith("The vocabulary fits") and "too little text to judge" in verdict
