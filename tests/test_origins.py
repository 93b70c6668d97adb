"""An audit's answers: by source, junk, and the forecast for a run."""

import base64
import json
import random
import warnings

import numpy as np
import pytest
from texts import by_hand, json_lines, prose, written

import andrea_tok
from andrea_tok import Error, InputWarning, Ratio, Texts
from andrea_tok.measure.future_uses import future_uses
from andrea_tok.sizes import parse_count

NOISE = random.Random(0).randbytes(30_000)
ENCODED = {"base64": base64.encodebytes(NOISE).decode(), "hex": NOISE.hex(), "dump": NOISE.hex(" ")}


def ruled(lines):
    draw = random.Random(0)
    return "".join(f"{draw.choice('-=*#~_') * draw.randrange(20, 34)}\n{prose(i, 50)}\n" for i in range(lines))


def test_by_source(tmp_path):
    for name, text in (("z/train", " cat" * 3 + " dog"), ("a/train", " dog emus"), ("words.tsv", "cat\t5\nowl\t2\n")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        written(tmp_path / name, text)
    tok, inputs = (
        by_hand(" cat", " dog", " emu", " owl", " yak"),
        [tmp_path / "z/train", tmp_path / "a/train", tmp_path / "words.tsv"],
    )
    report = andrea_tok.audit(tok, inputs)
    assert [(s.name, s.bytes_per_token, s.unused_segments, s.only_here_examples) for s in report.by_source] == [
        ("z/train", 4, 3, []),
        ("a/train", 3, 3, [" emu"]),
        ("words.tsv", 4, 3, [" owl"]),
    ]
    assert (report.tokens, report.split_word_types, report.junk_segments) == (14, Ratio(1, 4), 0)
    assert "a/train is served worst" in report.verdict


def test_by_source_of_a_mix_its_counts_and_a_foreign_tokenizer(tok, tmp_path):
    written(tmp_path / "b", prose(1, 9000)), written(tmp_path / "a", "ภาษา " * 100)
    mix = written(tmp_path / "mix.toml", '[[source]]\npath = "b"\nweight = 1\n[[source]]\npath = "a"\nweight = 3\n')
    found = andrea_tok.audit(tok, mix).by_source
    alone = [andrea_tok.audit(tok, tmp_path / name) for name in "ba"]
    assert [(s.weight, s.tokens, s.unused_segments) for s in found] == [
        (weight, report.tokens, report.unused_segments) for weight, report in zip((0.25, 0.75), alone, strict=True)
    ]
    andrea_tok.count(mix, tmp_path / "counts")
    from_counts = andrea_tok.audit(tok, tmp_path / "counts")
    assert (from_counts.by_source, from_counts.junk_segments) == (found[::-1], 0)
    assert andrea_tok.audit(andrea_tok.export(tok, tmp_path / "hf")[0], mix).by_source == found


@pytest.mark.parametrize("kind", ENCODED)
def test_encoded_data(kind, books, tmp_path):
    dump = written(tmp_path / "dump.txt", prose(9, 2000) + ENCODED[kind])
    with pytest.warns(InputWarning, match=r"encoded data, such as base64 or hex, in dump\.txt:"):
        tok = andrea_tok.train(dump, 600)
    report = andrea_tok.audit(tok, [books / "0.txt", dump])
    only_there = set(tok.encode(ENCODED[kind])) - set(tok.encode(prose(0, 40_000))) - set(range(256))
    group = report.junk[0]
    assert (group.kind, group.source) == ("encoded", "dump.txt")
    assert group.segments == pytest.approx(len(only_there), rel=0.05)
    assert "of this vocabulary is junk" in report.verdict and "from encoded data in dump.txt" in report.verdict


def test_ruled_lines():
    with pytest.warns(InputWarning, match="pieces of ruled lines"):
        tok = andrea_tok.train_from_iterator([ruled(300)], 150)
    assert "is junk" in andrea_tok.audit(tok, Texts([ruled(300)])).verdict
    tok = by_hand("----", "=-=-=", " ════\n", "____", "...", '..."', "aaaa", "    ", "-->=")
    (group,) = andrea_tok.audit(tok, Texts(["a"])).junk
    assert (group.kind, group.source, group.examples) == ("ruled", None, ["----", "=-=-=", " ════\\n", "____"])


def test_sound_text_has_no_junk(documents):
    code = "def getHTTPResponse(self, x1, utf8=0x1F):\n    return toUInt32(self.sha256[2:10]) # 1 May 2004\n" * 500
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tok = andrea_tok.train_from_iterator([*documents, code], 300)
    assert andrea_tok.audit(tok, Texts([*documents, code])).junk == []


def test_a_handful_of_documents_however_long(tmp_path):
    texts = [prose(seed, 300) + " walk Often" * 2 for seed in range(200)]
    long = "".join(prose(seed, 20_000) + " Zorblat" * 9 for seed in range(150))
    inputs = written(tmp_path / "web.jsonl", json_lines([*texts, " Quux" * 900])), written(tmp_path / "long.txt", long)
    report = andrea_tok.audit(by_hand(" Zorblat", " Quux", " Often", " yak", " emu"), inputs)
    assert [(group.kind, group.source, group.examples) for group in report.junk] == [
        ("few_documents", "web.jsonl", [" Quux"]),
        ("few_documents", "long.txt", [" Zorblat"]),
    ]


def test_the_verdict_weighs_rare_segments(tok):
    assert andrea_tok.audit(tok, Texts([prose(5, 20_000)])).verdict.startswith("Many segments are too rare")


@pytest.mark.parametrize(("middle", "stretch", "within"), [(0, 20, 0.08), (2, 20, 0.03), (1, 4, 0.03), (2, 0.2, 0.03)])
def test_the_forecast_beside_a_simulated_run(middle, stretch, within):
    """Rates are log-normal, and each burst is in a document of its own. In the first case half have no use yet."""
    draw = np.random.default_rng(0)
    rates = np.exp(draw.normal(middle, 2.5, 8000))

    def uses(bursts):
        return bursts + draw.negative_binomial(np.maximum(1, bursts), 0.7) * (bursts > 0)

    bursts = draw.poisson(rates)
    sample = uses(bursts)
    spreads = np.array([np.bitwise_or.reduce(1 << draw.integers(32, size=min(n, 200))) for n in bursts], np.int64)
    run = sample + uses(draw.poisson(rates * (stretch - 1))) if stretch > 1 else uses(draw.binomial(bursts, stretch))
    found = future_uses(sample, spreads, np.full(8000, float(stretch)), 10)
    assert found == pytest.approx([(run == 0).sum(), (run < 10).sum()], abs=within * 8000)


def test_a_twentieth_predicts_the_whole(cli, tmp_path):
    draw = np.random.default_rng(1)
    words = [" " + "".join(draw.choice(list("abcdefghij"), 8)) for _ in range(2000)]
    chances = np.exp(draw.normal(0, 2.5, len(words)))
    texts = ["".join(words[i] for i in row) for row in draw.choice(len(words), (2000, 100), p=chances / chances.sum())]
    by_hand(*dict.fromkeys(words)).save(tmp_path / "v.json")
    whole = andrea_tok.audit(tmp_path / "v.json", Texts(texts), token_budget=200_000)
    assert (whole.forecast.never, whole.forecast.seldom) == (whole.unused_segments, whole.rare_segments)
    sample = written(tmp_path / "sample.jsonl", json_lines(texts[:100]))
    part = json.loads(cli("audit", tmp_path / "v.json", sample, "--token-budget", "200k", "--d-model", 10, "--json")[1])
    run = part["forecast"]
    assert part["unused_segments"] > 2 * whole.unused_segments
    assert run["never"] == pytest.approx(whole.unused_segments, abs=200)
    assert run["never"] + run["seldom"] == pytest.approx(whole.unused_segments + whole.rare_segments, abs=100)
    assert run["costs"]["never"]["parameters"] == 10 * run["never"] and "wasted in the run" in part["verdict"]
    assert "rough guess" in andrea_tok.audit(tmp_path / "v.json", sample, token_budget=1e9, rare_below=5000).verdict


def test_a_forecast_follows_the_weights_of_a_mix(tmp_path):
    written(tmp_path / "a", " cat" * 1000), written(tmp_path / "b", " dog" * 1000)
    mix = written(tmp_path / "mix.toml", '[[source]]\npath = "a"\nweight = 99\n[[source]]\npath = "b"\nweight = 1\n')
    assert andrea_tok.audit(by_hand(" cat", " dog"), mix, token_budget=2000, rare_below=50).forecast.seldom == 1


def test_token_budgets():
    assert {parse_count("it", text) for text in ("2.5B", "2.5g", "2500M", "2.5e9", "2,500,000,000", 2.5e9)} == {
        2_500_000_000
    }
    for bad in ("2GB", "2,5B", "", 0, 1.5):
        with pytest.raises(Error, match="it must be"):
            parse_count("it", bad)


def test_a_small_source_of_a_mix_is_judged_by_its_own_documents(tmp_path):
    """Its words keep to a handful of all the documents, but the mix asks for them."""
    written(tmp_path / "web.jsonl", json_lines([prose(seed, 300) for seed in range(200)]))
    written(tmp_path / "manual.txt", " Quux" * 900)
    sources = '[[source]]\npath = "web.jsonl"\nweight = 1\n[[source]]\npath = "manual.txt"\nweight = 1\n'
    tok = by_hand(" Quux", " yak")
    as_files = andrea_tok.audit(tok, [tmp_path / "web.jsonl", tmp_path / "manual.txt"], fit=False)
    as_a_mix = andrea_tok.audit(tok, written(tmp_path / "mix.toml", sources), fit=False)
    assert [(group.kind, group.examples) for group in as_files.junk] == [("few_documents", [" Quux"])]
    assert as_a_mix.junk == []


def test_the_forecast_warns_that_repeating_a_text_meets_nothing_new(tok):
    little = Texts([prose(5, 1000)])
    assert "If it only repeats this text" in andrea_tok.audit(tok, little, token_budget="1M", fit=False).verdict
    assert "repeats" not in andrea_tok.audit(tok, little, token_budget=10, fit=False).verdict
