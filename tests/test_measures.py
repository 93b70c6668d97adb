import dataclasses
import json
import math
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from texts import by_hand, prose, ranked
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

import andrea_tok
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.baselines import train_baseline
from andrea_tok.measure.chance import unused_by_chance
from andrea_tok.measure.difference import PassageSizes, difference
from andrea_tok.measure.figures import Missing, Ratio
from andrea_tok.measure.gold import read_gold, score_tokenizer
from andrea_tok.measure.sweep import by_cost
from andrea_tok.text.byte_alphabet import LETTERS, to_alphabet


def text_file(tmp_path, text):
    (tmp_path / "text.txt").write_bytes(text.encode())
    return tmp_path / "text.txt"


def test_audit_by_hand(tmp_path):
    tok = by_hand(" cat", " dog", " emu", "ing")
    # " cat" three times; " dog", "s"; " ", and two bytes of "ж"; "."
    text = text_file(tmp_path, " cat cat cat dogs ж.")
    report = andrea_tok.audit(tok, text, d_model=1000, tied=False, rare_below=2)
    assert (report.segments, report.unused_segments, report.rare_segments, report.unreachable_segments) == (4, 2, 1, 0)
    assert report.examples == {"unreachable": [], "unused": [" emu", "ing"], "rare": [" dog"]}
    assert (report.byte_tokens, report.unused_byte_tokens, report.special_tokens) == (256, 251, 1)
    assert (report.costs["unused"].parameters, report.costs["unused"].megabytes) == (4000, 0.016)
    assert (report.bytes, report.tokens, report.bytes_per_token) == (21, 9, 21 / 9)
    assert report.tokens_per_word == Ratio(8, 5)
    assert (report.split_word_tokens, report.split_word_types) == (Ratio(2, 5), Ratio(2, 3))
    assert report.single_bytes_by_script == {"Latin": Ratio(1, 17), "Cyrillic": Ratio(3, 3), "Common": Ratio(1, 1)}
    assert report.missing == [Missing(" ж", 1, 2), Missing(" dogs", 1, 1)]
    entropy = math.log((3 / 9) ** 2.5 + 6 * (1 / 9) ** 2.5) / -1.5
    assert report.renyi_efficiency == pytest.approx(entropy / math.log(261))


def test_audit_equals_encoding_the_text(tok, books, documents):
    ids = [token for text in documents for token in tok.encode(text)]
    report = andrea_tok.audit(tok, books)
    assert (report.tokens, report.unused_segments) == (len(ids), len(set(range(256, tok.bos_id)) - set(ids)))
    assert "Little is wasted" in report.verdict


def test_chance_and_the_verdict(tok, tmp_path):
    assert (unused_by_chance(8449, 8192, 0), unused_by_chance(8449, 8192, 10**7)) == (8192, 0)
    assert "too little text" in andrea_tok.audit(tok, text_file(tmp_path, prose(50, 400))).verdict
    assert "does not suit" in andrea_tok.audit(tok, text_file(tmp_path, "ภาษาไทย " * 9000)).verdict


def test_diet_overlap_and_saturation(tok, books, tmp_path):
    assert andrea_tok.audit(tok, books, overlap=True).diet_overlap == Ratio(300, 300)
    report = andrea_tok.audit(by_hand(" red", " fox", "ox", " emu"), text_file(tmp_path, "red fox " * 40), overlap=True)
    assert (report.diet_overlap, report.unused_segments, report.saturates_at) == (Ratio(2, 4), 2, 3)


def test_audit_fails_a_pipeline(cli, tmp_path):
    by_hand(" cat", " emu").save(tmp_path / "v.json")
    command = "audit", tmp_path / "v.json", text_file(tmp_path, " cat"), "--json", "--max-unused"
    assert cli(*command, 50)[0] == 0
    status, out, err = cli(*command, "49.9%")
    assert status == 1 and "above --max-unused" in err
    assert json.loads(out).items() >= {"segments": 2, "unused_segments": 1, "bytes_per_token": 4.0}.items()


def test_audit_of_a_wordpiece_file(tmp_path):
    names = ["[UNK]", "[CLS]", "q", "##s", "cat", "dog", "##ing", "Upper", "[unused0]", "##?!"]
    other = Tokenizer(models.WordPiece({name: i for i, name in enumerate(names)}, unk_token="[UNK]"))
    other.normalizer, other.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.BertPreTokenizer()
    other.add_special_tokens(["[UNK]", "[CLS]"])
    other.enable_truncation(2)
    other.save(str(tmp_path / "tokenizer.json"))
    report = andrea_tok.audit(tmp_path / "tokenizer.json", text_file(tmp_path, "Cats cat emu"))
    assert (report.segments, report.unused_segments, report.unknown_tokens) == (6, 5, Ratio(1, 4))
    assert report.examples["unreachable"] == ["Upper", "[unused0]", "##?!"]


def test_audit_of_a_byte_level_file(tmp_path):
    merges = [(b"a", b"b"), (b"b", b"c"), (b"a", b"bc"), (b"\xe4", b"\xb8"), (b"\x9f", b"\xa6"), (b"\xff", b"\xfe")]
    names = [*LETTERS, *(to_alphabet(left + right) for left, right in merges)]
    other = Tokenizer(
        models.BPE({name: i for i, name in enumerate(names)}, [tuple(map(to_alphabet, m)) for m in merges])
    )
    other.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    other.save(str(tmp_path / "tokenizer.json"))
    report = andrea_tok.audit(tmp_path / "tokenizer.json", text_file(tmp_path, "abc"))
    assert (report.segments, report.unused_segments, report.tokens) == (6, 5, 2)
    assert report.examples["unreachable"] == ["abc", r"\xff\xfe"]  # "ab" merges first; and no text has those bytes


@pytest.mark.parametrize(
    "text",
    [
        "cats\tcat @@s\t100\nžáci\tž @@áci\nredo\tre @@do\nran\trun @@ed\nx-y\tx @@-y\n",
        '\ufeffGold;\r\nword;morphemes\r\n"cats";"cat @@s"\r\n;\r\nžáci;ž @@áci\r\nredo ;re @@do',
    ],
)
def test_boundary_f1_by_hand(tmp_path, text):
    gold = read_gold(text_file(tmp_path, text))
    assert gold == [["cat", "s"], ["ž", "áci"], ["re", "do"]]
    # cat|s is right. ž|á|ci has a right cut, a wrong one, and one inside "á". " ", redo misses its cut.
    score = score_tokenizer(OwnAdapter(by_hand(" cat", " ž", "ci", "redo")), gold)
    assert score == pytest.approx((100 * 2 / 4, 100 * 2 / 3, 200 * 2 / 7))


def test_compare_with_everything(books, tmp_path, cli):
    (tmp_path / "gold.tsv").write_text("unwalked\tun @@walk @@ed\nrelocking\tre @@lock @@ing\n")
    held = text_file(books, prose(40, 40_000) + " ☃")  # inside the input folder, yet not trained on
    others = "unigram,wordpiece,word,char,byte"
    command = "compare", books, "--heldout", held, "-n", 300, "--against", others, "--gold", tmp_path / "gold.tsv"
    result = json.loads(cli(*command, "--json", "--html", tmp_path / "page.html")[1])
    scores = result["tokenizers"]
    assert list(scores) == ["guided", "classic", "bpe", *others.split(",")]
    assert result["training_text"]["documents"] == 6
    assert [name for name in scores if not scores[name]["round_trip_exact"]] == ["wordpiece", "word", "char"]
    assert all((score["unknown_tokens"]["part"] == 0) == score["round_trip_exact"] for score in scores.values())
    assert {scores[name]["vocab_size"] for name in ("guided", "bpe", "wordpiece", "word")} == {557}
    assert (scores["byte"]["bytes_per_token"], scores["byte"]["boundary_recall"]) == (1, 100)
    assert all(
        0 < score["training_seconds"] < 600 and 0 < score["encoding_mb_per_second"] < 1e5 for score in scores.values()
    )
    assert result["gold_words"] == 2 and list(scores["bpe"]["words"]) == ["unwalked", "relocking"]
    gap = result["differences"]["bpe"]
    assert gap["value"] == pytest.approx(scores["guided"]["bytes_per_token"] - scores["bpe"]["bytes_per_token"])
    assert gap["low"] <= gap["value"] <= gap["high"] and gap["value"] > 0


def test_compare_splits_a_single_file(tmp_path, cli):
    text = prose(0, 330_000)
    result = andrea_tok.compare(text_file(tmp_path, text), segments=200)
    assert result.training_text["bytes"] + result.heldout_text["bytes"] == len(text.encode())
    assert result.heldout_text["bytes"] == pytest.approx(len(text.encode()) / 10, rel=0.5)
    assert "split off" in result.verdict
    assert b"bytes per token" in cli("compare", tmp_path / "text.txt", "-n", 200)[1]
    assert "too little to hold some out" in cli("compare", text_file(tmp_path, "short text"), "-n", 1)[2]


def test_compare_says_what_to_install(books, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(andrea_tok.Error, match=r"andrea-tok\[compare\]"):
        andrea_tok.compare(books)


def test_sweep(books, tmp_path, cli):
    held = text_file(tmp_path, prose(40, 100_000))
    result = andrea_tok.sweep(books, held, sizes=[400, 100, 90_000, 99_000], d_model=64)
    small, large, full, past = result.sizes
    assert (small.segments, large.segments) == (100, 400)
    assert result.saturates_at == full.segments == past.segments < 90_000
    assert large.bytes_per_token == andrea_tok.audit(andrea_tok.train(books, 400), held).bytes_per_token
    assert small.compute_per_byte == (12 * 64 * 64 + 357 * 64) / small.bytes_per_token
    assert large.compute_per_byte < full.compute_per_byte and result.recommended == full.segments
    assert "N = 400 would cost less" in result.verdict and "about cost, not quality" in result.verdict
    status, out, _ = cli("sweep", text_file(tmp_path, "red fox " * 40), "--html", tmp_path / "page.html")
    assert status == 0 and b"saturates at 3 segments" in b" ".join(out.split())


def test_the_verdict_takes_its_side_from_the_interval(books):
    result = andrea_tok.compare(books, segments=100)
    for low, high, words in ((0.1, 0.2, "better than"), (-0.2, -0.1, "worse than"), (-0.1, 0.1, "about as well as")):
        other = dataclasses.replace(result, differences={"bpe": andrea_tok.Difference(0.0, low, high)})
        assert other.verdict.startswith(f"guided compresses {words} BPE")
    ours, bpe = (result.tokenizers[name] for name in ("guided", "bpe"))
    assert f"{ours.bytes_per_token:.3f} bytes per token against {bpe.bytes_per_token:.3f}" in result.verdict
    unequal = {
        "guided": dataclasses.replace(ours, unused_segments=3),
        "bpe": dataclasses.replace(bpe, unused_segments=9),
    }
    assert "3.0% of its segments unused, and BPE 9.0%" in dataclasses.replace(result, tokenizers=unequal).verdict


@pytest.mark.parametrize(("passages", "per_stretch", "blocks"), [(400, 1, 400), (1600, 16, 100), (160, 16, 160)])
def test_the_interval_is_that_of_the_normal_approximation(passages, per_stretch, blocks):
    """The other tokenizer gives 1,000 tokens a passage, and ours 990 or 1,010, alike within a block."""
    sizes, stretches = np.full(passages, 4000), np.arange(passages) // per_stretch
    tokens = np.repeat(np.resize([990, 1010], blocks), passages // blocks)
    gap = difference(PassageSizes(sizes, tokens, stretches), PassageSizes(sizes, sizes // 4, stretches), 0)
    half = 1.96 * 0.04 / math.sqrt(blocks)
    assert (gap.value, gap.low, gap.high) == pytest.approx((0, -half, half), abs=half / 8)


@pytest.mark.parametrize(
    ("unused", "chance", "words"),
    [(14, 0, "Little is"), (15, 0, "some waste"), (59, 0, "some waste"), (60, 0, "does not suit"),
     (29, 15, "Little is"), (75, 16, "too little text"), (76, 16, "does not suit")],
)  # fmt: skip
def test_the_thresholds_of_an_audit(tok, books, unused, chance, words):
    report = dataclasses.replace(andrea_tok.audit(tok, books), unused_segments=unused, unused_by_chance=chance)
    assert words in report.verdict and f"{unused} of 300 segments" in report.verdict


@pytest.mark.parametrize(
    ("sizes", "chosen"),  # for each N: its compute, and the percentage that it leaves unused
    [
        ({256: (1, 0), 1024: (2, 0), 4096: (3, 0), 16384: (4, 0)}, 4096),
        ({256: (1, 0), 5000: (2, 0)}, 5000),
        ({2048: (1, 0), 32768: (2, 0)}, 2048),
        ({256: (1, 0), 2048: (2, 0), 4096: (3, 19)}, 4096),
        ({256: (1, 0), 2048: (2, 0), 4096: (3, 21)}, 2048),
        ({4096: (3, 0), 8192: (2, 0), 16384: (1, 4)}, 16384),
        ({4096: (3, 0), 8192: (2, 0), 16384: (1, 6)}, 8192),
    ],
)
def test_the_cheapest_size_is_raised_towards_4096(sizes, chosen):
    steps = [
        SimpleNamespace(segments=size, compute_per_byte=compute, excess_percent=unused)
        for size, (compute, unused) in sizes.items()
    ]
    assert by_cost(steps)[0].segments == chosen


def test_sweep_passes_over_sizes_that_waste(books, tmp_path, monkeypatch):
    """The held-out text has only some of the words, so a large vocabulary is quickest but wasteful."""
    monkeypatch.setattr("andrea_tok.measure.sweep.ENOUGH_SEGMENTS", 30)
    held = text_file(tmp_path, "".join(re.findall(r"\W?\b(?!over)\w+|\W", prose(40, 300_000))))
    result = andrea_tok.sweep(books, held, sizes=[30, 60, 1000])
    small, middle, large = result.sizes
    assert large.compute_per_byte < middle.compute_per_byte < small.compute_per_byte
    assert large.excess_percent > 5 > middle.excess_percent and (result.recommended, result.layers) == (60, 12)
    result = andrea_tok.sweep(books, text_file(tmp_path, "ภาษาไทย " * 9000), sizes=[30, 60])
    assert result.recommended == 30 and "the smallest" in result.verdict


@pytest.mark.parametrize("command", ["audit", "compare", "sweep"])
def test_the_flags_of_a_report(cli, vocab_file, books, command):
    arguments = {"audit": [vocab_file], "compare": ["-n", 300], "sweep": ["--sizes", 300]}[command]
    for flags, matrices in (([], 1), (["--untied"], 2)):
        result = json.loads(cli(command, *arguments, books, "--json", "--d-model", 10, "--rare", 10**6, *flags)[1])
        figures = result["tokenizers"]["guided"] if command == "compare" else result.get("sizes", [result])[0]
        assert figures["costs"]["all"]["parameters"] == 557 * 10 * matrices
        assert figures["rare_segments"] == 300 - figures["unused_segments"]


@pytest.mark.parametrize("options", [{"morphology": 8}, {"min_count": 30}, {"method": "classic"}])
def test_the_overlap_trains_as_the_vocabulary_was_trained(books, options):
    assert andrea_tok.audit(andrea_tok.train(books, 200, **options), books, overlap=True).diet_overlap.value == 1


def test_audit_of_a_sentencepiece_file_on_a_mix(tmp_path):
    """It has a split rule of its own, so it must see the text itself: "▁a.b" spans our chunks."""
    pieces = [("<unk>", 0), ("<s>", 0), ("▁a.b", -1), ("▁cat", -1), ("▁emu", -1), ("▁", -9), ("<0x21>", -9)]
    other = Tokenizer(models.Unigram(pieces, 0, byte_fallback=True))
    other.pre_tokenizer = pre_tokenizers.Metaspace()
    other.add_special_tokens(["<unk>", "<s>"])
    other.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    other.save(str(tmp_path / "tokenizer.json"))
    for name, text in (("a", " a.b" * 30), ("b", " cat" * 9 + " !zz")):
        (tmp_path / name).write_text(text)
    (tmp_path / "mix.toml").write_text("".join(f'[[source]]\npath = "{name}"\nweight = 1\n' for name in "ab"))
    report = andrea_tok.audit(tmp_path / "tokenizer.json", tmp_path / "mix.toml", overlap=True)
    assert (report.segment_uses.tolist(), report.byte_tokens) == ([20, 18, 0], 2)
    assert (report.unknown_word_types, report.diet_overlap) == (Ratio(2, 4), Ratio(1, 3))


def test_the_baselines_have_our_split_rule_and_their_own_models():
    texts = [b"It's 12345 cats. " * 50]
    assert train_baseline("bpe", texts, 50).cut(b"It's 12345") == ["It", "'s", " ", "123", "45"]
    assert type(train_baseline("unigram", texts, 50)._tokenizer.model) is models.Unigram
    assert train_baseline("wordpiece", texts, 50).cut(b"Its") == ["It", "##s"]
    assert train_baseline("word", texts, 50).cut(b"Its cats") == ["<|unk|>", " cats"]
    assert train_baseline("char", texts, 50).cut(b"It") == ["I", "t"]


def test_the_tables_show_the_figures(cli, books, vocab_file, tmp_path):
    def rows(*command):
        return [" ".join(line.split()) for line in cli(*command)[1].decode().splitlines()]

    shown = rows("audit", vocab_file, books, "--overlap", "--untied")
    assert {"diet overlap 100.0% 300 of 300 segments", "Segments (d_model 768, untied, 32-bit)"} <= set(shown)
    shown = rows("compare", books, "-n", 50, "--against", "word", "--html", tmp_path / "page.html")
    assert "exact round trip yes yes yes no" in shown and len(shown) > shown.index("Words") + 4
    shown = rows("sweep", books, "--sizes", "50,100", "--layers", 3)
    assert all(words in " ".join(shown) for words in ("for 3 layers", "least compute", "does not saturate"))
    small, large = (row for row in shown if re.search(r"\dx$", row))
    assert large.endswith("1.000x") and 1 < float(small.split()[-1][:-1]) < 2


def test_what_an_audit_leaves_out_and_how_it_orders(tmp_path):
    words = [f" {a}{b}" for a in "abcdef" for b in "ghijk"]
    text = text_file(tmp_path, "".join(word * (number + 1) for number, word in enumerate(words)) + " ж" * 2)
    report = andrea_tok.audit(by_hand(" ж", "zz"), text, rare_below=2)
    assert [row.text for row in report.missing] == words[:9:-1] and next(iter(report.single_bytes_by_script)) == "Latin"
    assert (report.rare_segments, report.diet_overlap, report.saturates_at) == (0, None, None)
    assert andrea_tok.audit(by_hand(" ж"), text_file(tmp_path, "12")).tokens_per_word.value == 0
    assert unused_by_chance(3, 1, 11) == 0 and unused_by_chance(3, 1, 3) == 1  # the third has 2/11 of the tokens


def test_a_string_too_long_for_a_segment_is_not_called_missing():
    text = andrea_tok.Texts(["a" * 255 + "." + "b" * 256])
    report = andrea_tok.audit(ranked(b"zz"), text, fit=False)
    assert [row.text for row in report.missing] == ["a" * 255]


def test_a_sample_is_taken_of_the_training_text_alone(documents):
    training = andrea_tok.Texts(documents[:3])
    heldout = andrea_tok.Texts(documents[3:])
    result = andrea_tok.sweep(training, heldout, sizes=[20], sample="40kB")
    assert result.training_text["bytes"] < 80_000
    assert result.heldout_text["bytes"] == len("".join(documents[3:]).encode())
