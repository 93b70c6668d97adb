"""What `compare` and `sweep` train is what `train` would, and `--save` keeps it."""

import json

import pytest
from texts import dialogues, json_lines, prose, said, written
from tokenizers import Tokenizer

import andrea_tok

OPTIONS = {"chat": "chatml", "digits": 1, "specials": "<|tool|>", "min_count": 2, "morphology": 2, "split": "llama3"}
FLAGS = "--chat=chatml", "--digits=1", "--special=<|tool|>", "--min-count=2", "--morphology=2", "--split=llama3"


@pytest.fixture
def chats(tmp_path):
    """Training text and held-out text."""
    parts = {"chats.jsonl": dialogues(200)[20:], "held.jsonl": dialogues(20)}
    return [written(tmp_path / name, json_lines(part, "messages")) for name, part in parts.items()]


def test_compare_saves_what_train_gives_and_a_bpe_that_is_ready_for_chat(cli, chats, tmp_path):
    from transformers import AutoTokenizer

    out = tmp_path / "new/tried"
    command = "compare", chats[0], "--heldout", chats[1], "--vocab-size", 400, *FLAGS, "--save", out, "--json"
    scores = json.loads(cli(*command)[1])["tokenizers"]
    assert sorted(path.name for path in out.iterdir()) == ["bpe", "classic.json", "guided.json"]
    assert {score["vocab_size"] for score in scores.values()} == {400}
    andrea_tok.train(chats[0], vocab_size=400, **OPTIONS).save(tmp_path / "trained.json")
    assert (out / "guided.json").read_bytes() == (tmp_path / "trained.json").read_bytes()
    assert scores["guided"]["tokens"] == andrea_tok.audit(out / "guided.json", chats[1], fit=False).tokens

    bpe = AutoTokenizer.from_pretrained(out / "bpe")
    ids = bpe.apply_chat_template(said("walk 42", "žák"), return_dict=False)
    assert bpe.decode(ids) == "<|bos|><|im_start|>user\nwalk 42<|im_end|>\n<|im_start|>assistant\nžák<|im_end|>\n"
    assert (len(bpe), bpe.eos_token, bpe.tokenize("42<|tool|>")) == (400, "<|im_end|>", ["4", "2", "<|tool|>"])
    assert bpe("walk").input_ids[0] == bpe.bos_token_id


def test_sweep_saves_each_size_that_it_found(cli, chats, tmp_path):
    command = "sweep", chats[0], "--heldout", chats[1], "--sizes", "50,9000,9001", *FLAGS, "--json"
    result = json.loads(cli(*command, "--save", tmp_path / "out")[1])
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "guided-50.json",
        f"guided-{result['saturates_at']}.json",
    }
    saved = andrea_tok.load(tmp_path / "out/guided-50.json")
    assert saved.fingerprint == andrea_tok.train(chats[0], 50, **OPTIONS).fingerprint


def test_every_baseline_gives_the_tokens_that_were_counted_and_decodes_them(books, tmp_path):
    text = prose(0, 3000).rpartition(" ")[0]
    others = ["unigram", "wordpiece", "word", "char", "byte"]
    result = andrea_tok.compare(books, written(tmp_path / "held", text), segments=50, against=others, save=tmp_path)
    for name in ("bpe", *others):
        other = Tokenizer.from_file(str(tmp_path / name / "tokenizer.json"))
        ids = other.encode(text, add_special_tokens=False).ids
        assert len(ids) == result.tokenizers[name].tokens
        assert name == "word" or other.decode(ids) == text


@pytest.mark.parametrize("name", ["classic.json", "bpe/tokenizer.json"])
def test_only_our_own_earlier_output_is_replaced(cli, books, name):
    command = "compare", books, "-n", 30, "--save", books / "tried", "--json"
    first, again = (json.loads(cli(*command)[1]) for _ in range(2))
    assert first["training_text"] == again["training_text"]  # it does not read what it saved
    edited = written(books / "tried" / name, "my notes")
    status, _, told = cli(*command)
    assert status == 1 and "--overwrite" in told and "Training" not in told and edited.read_text() == "my notes"
    status, _, told = cli(*command, "--overwrite")
    assert status == 0 and "does not apply" not in told and edited.read_text() != "my notes"


def test_no_flag_is_ignored_in_silence(cli, books):
    told = cli("compare", books, "-n", 30, "--layers", 2, "--seeds", 2, "--train-tokens", "1M")[2]
    assert all(
        f"{flag} does not apply without --model-loss" in told for flag in ("--layers", "--seeds", "--train-tokens")
    )
    assert "not both" in cli("compare", books, "-n", 30, "--vocab-size", 400)[2]
    with pytest.warns(andrea_tok.InputWarning, match="overwrite does not apply"):
        assert "about cost, not quality" in andrea_tok.sweep(books, sizes=[30], overwrite=True).verdict
