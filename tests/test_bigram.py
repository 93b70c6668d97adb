"""The quick score of `compare`, and the text that it reads."""

import dataclasses
import json
import math
import tracemalloc
from unittest import mock

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import by_hand, dialogues, json_lines, prose, varied, written
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import andrea_tok
from andrea_tok.measure import model_text
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.baselines import train_baseline
from andrea_tok.measure.distinct_words import DistinctWords
from andrea_tok.measure.heldout import open_split
from andrea_tok.measure.hugging_face import HuggingFaceAdapter
from andrea_tok.measure.model_text import ModelText
from andrea_tok.modelling import bigram
from andrea_tok.modelling.bigram import bigram_bits
from andrea_tok.native.strings import Strings
from andrea_tok.reading.units import Cutting
from andrea_tok.vocabulary.chat import chat_format

ENTRIES = 7
id_lists = st.lists(st.integers(0, ENTRIES - 1), min_size=2, max_size=60)


def in_blocks(ids, count):
    return np.array_split(np.array(ids, np.uint32), count)


@given(id_lists, id_lists, st.integers(1, 9))
def test_it_equals_the_slow_version(training, heldout, blocks):
    with mock.patch.object(bigram, "_IDS_AT_ONCE", 10):
        found = bigram_bits(in_blocks(training, blocks), in_blocks(heldout, blocks), ENTRIES, ENTRIES - 1)
    assert found == pytest.approx(naive.bigram_bits(training, heldout, ENTRIES, ENTRIES - 1))


@pytest.mark.parametrize("entries", [15, 16, 17, 255, 256, 257, 65_535, 65_536, 65_537])
def test_the_last_ids_of_any_size_keep_their_pairs(entries):
    pairs = bigram.count_pairs(in_blocks([entries - 1, entries - 1, 0], 1), entries)
    assert pairs.keys.tolist() == [entries**2 - entries, entries**2 - 1]


@given(id_lists, st.integers(0, ENTRIES - 1))
def test_the_chances_after_any_id_add_up_to_one(training, first):
    bits = [bigram_bits(in_blocks(training, 1), in_blocks([first, b], 1), ENTRIES, ENTRIES) for b in range(ENTRIES)]
    assert sum(2**-value for value in bits) == pytest.approx(1)


def test_by_hand():
    """0 1 0 1 0: each id follows one other, so alone it has (0.2 + 0.8 x 2 / 4) / 2 = 0.3."""
    bits = bigram_bits(in_blocks([0, 1, 0, 1, 0], 1), in_blocks([0, 1], 1), 4, 4)
    assert bits == pytest.approx(-math.log2((2 - 0.8 + 0.8 * 0.3) / 2))


def test_memory_grows_with_neither_the_text_nor_the_square_of_the_entries(monkeypatch):
    monkeypatch.setattr(bigram, "_IDS_AT_ONCE", 100_000)
    block = np.random.default_rng(0).integers(200_000, size=20_000, dtype=np.uint32)
    tracemalloc.start()
    bigram_bits([block] * 200, [block], 200_000, 200_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # the 4 million pairs alone would take 32 MB


@pytest.mark.parametrize("block_bytes", [1 << 21, 30_000])
def test_compare_scores_all_the_text_and_no_lossy_tokenizer(books, documents, tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(model_text, "_BLOCK_BYTES", block_bytes)
    held = prose(40, 20_000) + " ☃"
    result = andrea_tok.compare(books, written(tmp_path / "held", held), segments=200, against="word", save=tmp_path)
    bpe = Tokenizer.from_file(str(tmp_path / "bpe/tokenizer.json"))
    encoders = {
        "guided": andrea_tok.load(tmp_path / "guided.json").encode,
        "bpe": lambda text: bpe.encode(text, add_special_tokens=False).ids,
    }
    for name, encode in encoders.items():
        training = [token for text in documents for token in (457, *encode(text))]
        bits = naive.bigram_bits(training, [457, *encode(held)], 459, 457)
        assert result.tokenizers[name].bigram_bits_per_byte == pytest.approx(bits / len(held.encode()), rel=1e-9)
    assert result.to_dict()["tokenizers"]["word"]["bigram_bits_per_byte"] is None


def test_text_that_memory_does_not_hold_is_sampled_and_the_verdict_says_so(books, monkeypatch):
    assert "sample" not in andrea_tok.compare(books, segments=50).verdict
    monkeypatch.setattr(model_text, "MEMORY_PER_BYTE", 18_000)  # room for 100 kB
    result = andrea_tok.compare(books, segments=50)
    assert 60_000 < result.bigram_training_bytes < 140_000 < result.training_text["bytes"]
    assert "a sample of" in result.verdict and "--max-memory" in result.verdict


@pytest.fixture(scope="module")
def bpe():
    return train_baseline("bpe", [(prose(0, 9000) + "a  b   \n c" * 99).encode()], 200)


@given(st.lists(st.lists(st.sampled_from([" ", " ", "\n", "a", "walk", "ž", ".", "12"])).map("".join), min_size=1))
def test_words_encoded_once_give_the_ids_of_the_text(bpe, texts):
    blocks = [Strings.of([text.encode() for text in some]) for some in (texts, ["walk a", *texts[::-1]])]
    words = DistinctWords(blocks, 1)
    ids_of_words = words.ids_of_words(bpe)
    for number, block in enumerate(blocks):
        for found, expected in zip(words.ids_of_block(number, ids_of_words), bpe.encode(block), strict=True):
            assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("adds_a_space", [False, True])
def test_a_tokenizer_that_does_not_keep_to_words_gets_the_text_itself(adds_a_space):
    text = "a b c " * 300
    other = Tokenizer(models.BPE())
    other.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=adds_a_space, use_regex=adds_a_space)
    other.decoder = decoders.ByteLevel()
    other.train_from_iterator([text], trainers.BpeTrainer(vocab_size=12, show_progress=False))
    assert_the_ids_are_its_own(other, text)


@pytest.mark.parametrize(
    "model",
    [
        models.BPE({"a": 0, "b": 1, " ": 2, ",": 3, "b,": 4}, [("b", ",")]),
        models.WordPiece({"a": 0, " ": 1, "##b": 2, ",": 3, "##,": 4}),
    ],
)
def test_so_does_one_that_joins_a_word_to_its_comma(model):
    other = Tokenizer(model)
    other.pre_tokenizer = pre_tokenizers.Split(" ", "merged_with_next")
    assert_the_ids_are_its_own(other, "a, b, b")


def assert_the_ids_are_its_own(other, text):
    whole = ModelText(Strings.of([text.encode()]), np.array([model_text.NOTHING]), len(text), 1)
    assert np.concatenate(list(whole.ids(HuggingFaceAdapter(other)))).tolist() == other.encode(text).ids


def conversations_in(text):
    adapter = OwnAdapter(by_hand("zz"))
    ids = np.concatenate(list(text.ids(adapter))).tolist()
    token_bytes = b"".join({258: b"\x01", 259: b"|"}.get(token) or adapter.pieces[token] for token in ids)
    return token_bytes.decode().split("\x01")[1:]


def test_conversations_stay_whole_when_text_is_held_out_and_shuffled(tmp_path):
    chats = dialogues(50)
    expected = ["|".join(f"{turn['role']}\n{turn['content']}|\n" for turn in chat) for chat in chats]
    file = written(tmp_path / "chats.jsonl", json_lines(chats, "messages"))
    with open_split(file, None, {}, Cutting(chat=chat_format("chatml"))) as split:
        training, heldout = (ModelText.read(corpus, 1) for corpus in split[:2])
    assert len(conversations_in(heldout)) == 5
    assert sorted(conversations_in(training) + conversations_in(heldout)) == sorted(expected)
    shuffled = conversations_in(training.shuffled(0))
    assert shuffled != conversations_in(training) and sorted(shuffled) == sorted(conversations_in(training))
    some = conversations_in(training.shuffled(0, 2000))
    assert some == shuffled[: len(some)] and 2000 <= training.shuffled(0, 2000).size < 2600


def test_the_verdict_claims_no_more_than_the_bigram_can_show(books, tmp_path, cli):
    by_hand(" walk").save(tmp_path / "tiny.json")
    result = andrea_tok.compare(books, segments=100, against=tmp_path / "tiny.json")

    def verdict(ours, bpe, **more):
        scores = dict(result.tokenizers)
        scores["guided"] = dataclasses.replace(scores["guided"], bigram_bits_per_byte=ours)
        scores["bpe"] = dataclasses.replace(scores["bpe"], bigram_bits_per_byte=bpe, **more)
        return dataclasses.replace(result, tokenizers=scores).verdict

    assert "favours guided over BPE" in verdict(1.9, 2.0) and "favours BPE over guided" in verdict(2.1, 2.0)
    assert "too close" in verdict(1.999, 2.0) and "favours" not in verdict(1.999, 2.0)
    assert "favours" not in verdict(1.9, 2.0, vocab_size=300) and "favours" not in verdict(1.9, None)
    assert "cannot judge guided beside tiny.json" in result.verdict and "--model-loss" in result.verdict


def test_text_that_is_not_utf_8_leaves_bpe_with_no_score(cli, tmp_path):
    file = written(tmp_path / "text", varied(0, 60_000).encode().replace(b"walk", b"w\xe4lk"))
    result = json.loads(cli("compare", file, "-n", 50, "--json")[1])
    assert result["tokenizers"]["bpe"]["bigram_bits_per_byte"] is None
    assert result["tokenizers"]["guided"]["bigram_bits_per_byte"] > 0
