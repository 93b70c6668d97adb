"""Trimming our own vocabularies."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import AWKWARD, by_hand, json_lines, pieces_of, prose, ranked, said, written

import andrea_tok
from andrea_tok import Error, InputWarning, Texts
from andrea_tok.reading.batches import BATCH, batches
from andrea_tok.splitting.rules import ANDREA
from andrea_tok.trimming.uses import whole_texts


def segments(tok):
    return [piece.decode() for piece in map(tok.token_bytes, range(256, len(tok))) if piece]


@pytest.mark.parametrize("name", ["tok", "portable"])
def test_the_text_is_cut_as_before_and_any_other_comes_back(name, request, cli, tmp_path):
    old, text = request.getfixturevalue(name), prose(7, 600)
    old.save(tmp_path / "old.json")
    status, out, _ = cli("trim", tmp_path / "old.json", written(tmp_path / "text", text), "-o", tmp_path / "new.json")
    new = andrea_tok.load(tmp_path / "new.json")
    assert status == 0 and f"{len(old)} -> {len(new)}".encode() in out and len(new) < len(old) - 100
    assert pieces_of(new, text) == pieces_of(old, text) and list(new.special_tokens) == list(old.special_tokens)
    other = prose(8, 5000).encode() + b"".join(AWKWARD)
    assert new.decode_bytes(new.encode(other)) == other
    stored = json.loads((tmp_path / "new.json").read_bytes())
    assert stored["made_from"] == [{"command": "trim", "fingerprint": old.fingerprint}]
    assert stored["options"]["segments"] == new.bos_id - 256

    result = andrea_tok.trim(old, Texts([text]))
    assert result.tokenizer.fingerprint == new.fingerprint and result.tokens_after == len(old.encode(text))
    assert andrea_tok.move_embeddings(np.arange(len(old)), old, new).tolist() == result.kept_ids
    assert result.unused_kept == andrea_tok.audit(new, Texts([text]), fit=False).unused_segments
    assert bool(result.unused_kept) == (name == "portable")
    andrea_tok.pack(old, Texts([text]), tmp_path / "tokens")
    with pytest.raises(Error, match="from which `trim` made"):
        andrea_tok.TokenDataset(tmp_path / "tokens", new, 8)


words = st.text("abc", min_size=2, max_size=5)


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
@settings(max_examples=60)
@given(st.lists(words, unique=True, max_size=25), st.text("abc ", min_size=1, max_size=40))
def test_any_ranks_cut_the_text_as_before(pieces, text):
    old = ranked(*pieces)
    assert pieces_of(andrea_tok.trim(old, Texts([text])).tokenizer, text) == pieces_of(old, text)


def test_merge_steps_stay_with_what_they_lead_to():
    old = ranked("ab", "xy", "abc", "abd", "cd", "qrs")
    text = Texts(["abcz\n" * 3 + "abdz\n" * 2 + "qrs\n" * 4])
    assert segments(andrea_tok.trim(old, text).tokenizer) == ["ab", "abc", "abd", "qrs"]
    for options, kept, tokens in (
        ({"min_count": 3}, ["ab", "abc", "qrs"], 25),
        ({"min_count": 5}, ["ab"], 36),  # it is formed five times, though never emitted
        ({"vocab_size": 259}, ["ab", "qrs"], 28),
        ({"vocab_size": 262}, ["ab", "xy", "abc", "abd", "qrs"], 23),
        ({"vocab_size": 257}, [], 41),
    ):
        result = andrea_tok.trim(old, text, **options)
        assert (segments(result.tokenizer), result.tokens_before, result.tokens_after) == (kept, 23, tokens)


def test_a_target_size_keeps_the_most_useful_not_the_most_used():
    old = andrea_tok.extend(by_hand("ab", " kinase", " yak"), tokens=[" ox"], specials=["<|x|>"]).tokenizer
    text = " ab" * 12 + " kinase" * 10 + " ox"
    assert segments(andrea_tok.trim(old, iter([text] * 3), vocab_size=259).tokenizer) == [" kinase"]
    assert segments(andrea_tok.trim(old, Texts([text]), min_count=11).tokenizer) == ["ab"]
    new = andrea_tok.trim(old, Texts([text])).tokenizer
    assert (segments(new), new.special_tokens) == (["ab", " kinase", " ox"], {"<|bos|>": 258, "<|x|>": 260})


def test_a_mix_ranks_by_weight_and_loses_no_rare_word(tmp_path):
    written(tmp_path / "a", " cat" * 1000 + " emu"), written(tmp_path / "b", " dog" * 10)
    mix = written(tmp_path / "mix.toml", '[[source]]\npath = "a"\nweight = 1\n[[source]]\npath = "b"\nweight = 999\n')
    andrea_tok.count(mix, tmp_path / "counts")
    old = ranked(" cat", " dog", " emu", " yak", rule=ANDREA)
    for inputs in (mix, tmp_path / "counts"):
        assert segments(andrea_tok.trim(old, inputs).tokenizer) == [" cat", " dog", " emu"]
        assert segments(andrea_tok.trim(old, inputs, vocab_size=258).tokenizer) == [" dog"]


def test_a_chat_format_keeps_its_roles(tmp_path):
    old = andrea_tok.extend(by_hand("user", "system", "assistant", "Hello", ".\n", " yak"), chat="chatml").tokenizer
    chats = written(tmp_path / "chats.jsonl", json_lines([said("Hello.", "Hello.")], "messages"))
    assert segments(andrea_tok.trim(old, chats).tokenizer) == ["user", "system", "assistant", "Hello"]
    text = Texts(["Hello yak\n" * 50 + "user\nHello"])
    assert segments(andrea_tok.trim(old, text, vocab_size=264).tokenizer) == ["user", "system", "assistant", "Hello"]


def test_a_chunk_too_long_to_count_whole():
    old, text = ranked("ab", "xy", "ba"), "c" * 320 + "ab" + "c" * 9
    assert segments(andrea_tok.trim(old, Texts([text])).tokenizer) == ["ab"]


def test_a_long_document_is_cut_only_between_words():
    documents = [b"short", b"it's 1234567 words,\n\n" * (BATCH // 8), b"1234" * BATCH, b"the end"]
    texts = [text for some in whole_texts(batches(((d, True) for d in documents), ANDREA)) for text in some if text]
    assert b"".join(texts) == b"".join(documents) and texts[0] == b"short"
    assert not any(text.startswith((b"'", b"1", b"\n", b",", b" 1")) for text in texts if text != documents[2])


def test_refusals(cli, vocab_file, books, tmp_path):
    before, out = vocab_file.read_bytes(), tmp_path / "out.json"
    for arguments, message in (
        ((books, "-o", vocab_file, "--overwrite"), "is the old vocabulary"),
        ((books, "-o", books / "0.txt"), "not a vocabulary"),
        ((books, "-o", out, "--vocab-size", 256), "from 257 to 557"),
        ((books, "-o", out, "--vocab-size", 558), "from 257 to 557"),
        ((books, "-o", out, "--vocab-size", 300, "--min-count", 2), "not both"),
        ((books, "-o", out, "--min-count", 0), "at least 1"),
        ((written(tmp_path / "empty.txt", ""), "-o", out), "no text"),
    ):
        status, _, err = cli("trim", vocab_file, *arguments)
        assert status == 1 and message in err and not out.exists()
    assert vocab_file.read_bytes() == before
    with pytest.warns(InputWarning, match="no entry was dropped"):
        andrea_tok.trim(vocab_file, books)
    with pytest.warns(InputWarning, match="skipped 1 bad records") as caught:
        path = written(tmp_path / "bad.jsonl", json_lines([prose(0, 900), None]))
        andrea_tok.trim(vocab_file, path, vocab_size=270, skip_bad_records=True)
    assert len(caught) == 1
