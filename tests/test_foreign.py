"""Other tools' tokenizers, beside counts made with them directly."""

import json
import os

import huggingface_hub
import pytest
from texts import by_hand, prose, written
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

import andrea_tok
from andrea_tok import Error, Ratio


def trained(path, steps=None, normalizer=None, specials=(), **model):
    other = Tokenizer(models.BPE(**model))
    if steps:
        other.pre_tokenizer = steps
    if normalizer:
        other.normalizer = normalizer
    alphabet = pre_tokenizers.ByteLevel.alphabet() if isinstance(steps, pre_tokenizers.ByteLevel) else []
    trainer = trainers.BpeTrainer(
        vocab_size=700, special_tokens=list(specials), initial_alphabet=alphabet, show_progress=False
    )
    other.train_from_iterator([prose(0, 30_000)], trainer)
    path.parent.mkdir(exist_ok=True)
    other.save(str(path))
    return other


def byte_level(path, **options):
    return trained(path, pre_tokenizers.ByteLevel(add_prefix_space=False), **options)


def lost(report):
    return {kind: ratio.part for kind, ratio in report.lost.items() if ratio.part}


def test_dropped_text_is_no_compression(tmp_path):
    other = trained(tmp_path / "t.json", pre_tokenizers.Whitespace())
    text = "walk ภาษา talk.\n" * 10
    report = andrea_tok.audit(tmp_path / "t.json", written(tmp_path / "text", text))
    assert report.tokens == len(other.encode(text).ids) == 30
    assert lost(report) == {"dropped": 10 * len("ภาษา \n".encode())}
    assert report.bytes_per_token == len("walk talk.") / 3
    assert (report.tokens_per_word, report.split_word_tokens) == (Ratio(20, 20), Ratio(10, 30))
    assert report.verdict.startswith("The tokenizer loses") and "58.3% dropped" in report.verdict


def test_changed_and_unknown_text(tmp_path):
    other = Tokenizer(
        models.WordPiece({name: i for i, name in enumerate(["[UNK]", "cafe", "the", "##s"])}, unk_token="[UNK]")
    )
    other.normalizer, other.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    other.save(str(tmp_path / "t.json"))
    report = andrea_tok.audit(tmp_path / "t.json", written(tmp_path / "text", "The cafés  жук the"))
    assert lost(report) == {"dropped": 1, "changed": len("Té".encode()), "unknown": 6}
    assert report.bytes_per_token == len("he cafs  the") / 5


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
def test_a_byte_level_tokenizer_loses_only_stray_bytes(tmp_path):
    other = byte_level(tmp_path / "t.json")
    other.post_processor = processors.ByteLevel(trim_offsets=True)
    other.save(str(tmp_path / "t.json"))
    text = prose(3, 5000) + "   🦉\t e\u0301 \n\n"
    report = andrea_tok.audit(tmp_path / "t.json", written(tmp_path / "text", text))
    assert (lost(report), report.bytes_per_token) == ({}, len(text.encode()) / len(other.encode(text).ids))
    assert lost(andrea_tok.audit(tmp_path / "t.json", written(tmp_path / "text", b"walk\xff\xfe on"))) == {"changed": 2}


def test_a_tokenizer_that_puts_a_space_first(tmp_path):
    spaces = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    other = Tokenizer(models.Unigram([("<unk>", 0), ("▁cat", -1), ("▁dog", -1), ("s", -2), (".", -2), ("▁", -3)], 0))
    other.normalizer = spaces
    other.save(str(tmp_path / "t.json"))
    report = andrea_tok.audit(tmp_path / "t.json", written(tmp_path / "text", " cat cat dogs." * 5))
    assert (report.tokens_per_word, report.split_word_tokens) == (Ratio(20, 15), Ratio(5, 15))
    assert report.single_bytes_by_script["Common"] == Ratio(5, 5) and not lost(report)


def test_dropout_is_off(tmp_path):
    plain, text = byte_level(tmp_path / "plain.json"), prose(3, 5000)
    byte_level(tmp_path / "t.json", dropout=0.5)
    assert andrea_tok.audit(tmp_path / "t.json", written(tmp_path / "text", text)).tokens == len(plain.encode(text).ids)


def test_its_special_tokens_count_as_it_counts_them(tmp_path):
    other, text = byte_level(tmp_path / "t.json", specials=["<|stop|>"]), "walk on<|stop|>" * 20
    report = andrea_tok.audit(tmp_path / "t.json", written(tmp_path / "text", text))
    assert (report.tokens, report.special_tokens_in_text, lost(report)) == (len(other.encode(text).ids), 20, {})
    assert "20 special tokens" in report.verdict


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It has one model, and notes what it is asked for."""
    asked = []

    def download(name, file):
        asked.append(name)
        if name != "some/model":
            raise ConnectionError("no such model")
        return str(tmp_path / "my model" / file)

    other = byte_level(tmp_path / "my model" / "tokenizer.json")
    other.decoder = decoders.ByteLevel()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.chdir(tmp_path)
    return other, asked


def test_several_at_once(hub, cli, books, documents, vocab_file, portable):
    portable.save("ours.json")
    names = ["my model", "some/model", "ours.json", "andrea-4353"]
    flags = "--against", names[0], "--against", ",".join(names[1:])
    result = json.loads(cli("audit", vocab_file, books, *flags, "--json", "--token-budget", "1M")[1])
    assert list(result["against"]) == names
    wanted = [sum(len(hub[0].encode(text).ids) for text in documents)] * 2
    wanted += [sum(len(tok.encode(text)) for text in documents) for tok in (portable, andrea_tok.load("andrea-4353"))]
    assert [other["tokens"] for other in result["against"].values()] == wanted
    assert f"v.json needs {1 - result['tokens'] / wanted[3]:.1%} fewer tokens than andrea-4353" in result["verdict"]
    assert b"Side by side" in cli("audit", vocab_file, books, *flags, "--token-budget", "1M", "--overlap")[1]


def test_an_older_models_folder(hub, tmp_path, books):
    (tmp_path / "old").mkdir()
    hub[0].model.save("old")
    with pytest.raises(Error, match="has no tokenizer"):
        andrea_tok.audit(books, books)
    written(tmp_path / "old" / "tokenizer_config.json", '{"tokenizer_class": "GPT2Tokenizer"}')
    assert andrea_tok.audit("old", books).tokens == andrea_tok.audit("my model", books).tokens


def test_a_mistyped_path_is_not_sent_to_the_hub(hub, cli, books):
    for name in ("vocab.jsn.json", "books/v", "./v"):
        assert "No such file" in cli("audit", name, books)[2]
    assert hub[1] == [] and "hub did not give it (no such model)" in cli("audit", "other/model", books)[2]
    with pytest.raises(Error, match="choose from"):
        andrea_tok.compare(books, against=["gpt"])
    assert "--against" in cli("audit", "andrea-4353", "my model/tokenizer.json")[2]


def test_compare_against_ready_made_ones(hub, cli, books, tmp_path):
    held = written(tmp_path / "held", prose(40, 40_000) + " ภาษา" * 2000)
    trained(tmp_path / "lossy.json", pre_tokenizers.Whitespace())
    by_hand(" walk").save("tiny.json")
    others = "word,some/model,lossy.json,tiny.json"
    result = json.loads(cli("compare", books, "--heldout", held, "-n", 300, "--against", others, "--json")[1])
    scores = result["tokenizers"]
    assert list(scores)[3:] == others.split(",") and "than tiny.json" in result["verdict"]
    assert [scores[name]["round_trip_exact"] for name in others.split(",")] == [False, True, False, True]
    assert scores["word"]["lost"]["unknown"]["part"] >= 2000 * len(" ภาษา".encode())
    for name in others.split(",")[1:]:
        assert scores[name]["bytes_per_token"] == andrea_tok.audit(name, held).bytes_per_token
        gap = scores["guided"]["bytes_per_token"] - scores[name]["bytes_per_token"]
        assert result["differences"][name]["value"] == pytest.approx(gap, abs=0.001)


def test_unreachable_segments_are_unused_and_no_run_meets_them(tmp_path):
    """No merge makes `ca`. `dog` could be made, but this text has none."""
    entries = [*"catdog ", "at", "cat", "ca", "do", "dog"]
    merges = [("a", "t"), ("c", "at"), ("d", "o"), ("do", "g")]
    other = Tokenizer(models.BPE({entry: token for token, entry in enumerate(entries)}, merges))
    report = andrea_tok.audit(other, written(tmp_path / "text", "cat at do " * 50), token_budget="1B", fit=False)
    assert (report.segments, report.unused_segments, report.unreachable_segments) == (5, 2, 1)
    assert report.examples == {"unreachable": ["ca"], "unused": ["ca", "dog"], "rare": []}
    assert report.unused_ids == [entries.index("ca"), entries.index("dog")]
    assert report.costs["unreachable"].parameters == 768
    assert ["unreachable", "1", "20.0%"] in [line.split()[:3] for line in str(report).splitlines()]

    only_ca_is_unused = written(tmp_path / "text", "cat at do dog " * 50)
    report = andrea_tok.audit(other, only_ca_is_unused, token_budget="1B", fit=False)
    assert (report.forecast.never, report.unused_by_chance, report.unseen.tokens) == (1, 0, 0)


def test_a_model_that_also_sees_is_priced_by_its_text_part(tmp_path):
    byte_level(tmp_path / "model" / "tokenizer.json")
    config = {"hidden_size": 1152, "text_config": {"hidden_size": 64, "tie_word_embeddings": False}}
    written(tmp_path / "model" / "config.json", json.dumps(config))
    model = andrea_tok.audit(tmp_path / "model", written(tmp_path / "text", "walk"), fit=False).model
    assert (model.d_model, model.tied) == (64, False)


def test_a_tokenizer_file_is_named_with_its_folder(tmp_path):
    byte_level(tmp_path / "model" / "tokenizer.json")
    text = written(tmp_path / "text", "walk")
    report = andrea_tok.audit(by_hand("al"), text, against=tmp_path / "model" / "tokenizer.json", fit=False)
    assert f"than {os.path.join('model', 'tokenizer.json')}, with" in report.verdict
