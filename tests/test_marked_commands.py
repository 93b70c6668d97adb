"""Marked words through the commands. Every figure counts the bytes of the text, and never the marks."""

import json
import math

import numpy as np
import pytest
from texts import dialogues, json_lines, marked_by_hand, pieces_of, prose, said, shown, varied, written

import andrea_tok
from andrea_tok import Error
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.gold import score_tokenizer
from andrea_tok.tokenizer import as_codec


def segments(tok):
    return [tok.token_bytes(token) for token in range(256, tok.bos_id)]


def folds(tok):
    return as_codec(tok).vocabulary.marking.folds


def test_each_word_has_one_form(marked):
    assert marked.vocab_size == 256 + 300 + 1
    assert {b" walk", b".\x11", b"\x12\x11"} <= set(segments(marked))
    assert not any(piece.decode(errors="ignore").lower() != piece.decode(errors="ignore") for piece in segments(marked))
    assert len({marked.encode(form)[-1] for form in ("walk", " walk", "Walk", " Walk", "(Walk")}) == 1


def test_the_forms_of_a_word_pool_their_counts():
    text = "zebra. Zebra (zebra\nZebra" + " cat" * 4 + " dog" * 3
    tok = andrea_tok.train_from_iterator([text], 2, split="marked", min_count=4)
    assert set(segments(tok)) == {b" zebra", b" cat"}


def test_a_letter_that_starts_hardly_any_word_is_not_folded():
    assert folds(andrea_tok.train_from_iterator(["a cat " * 30_000 + "Dog"], 1, split="marked")) == ("Aa", "Cc")


@pytest.mark.parametrize("method", ["guided", "portable", "classic"])
def test_every_segment_is_reachable_and_the_summary_counts_the_text(documents, method, recwarn):
    tok = andrea_tok.train_from_iterator(documents, 100, method, split="marked")
    assert OwnAdapter(tok).reachable(np.arange(256, 356)).all()
    size, tokens = len("".join(documents).encode()), sum(map(len, tok.encode_batch(documents)))
    assert (tok.training["bytes"], tok.training["bytes_per_token"]) == (size, round(size / tokens, 4))
    assert any("GGUF" in str(warning.message) for warning in recwarn) == (method == "portable")


def test_a_script_without_capitals_pays_nothing():
    text = varied(0, 30_000).lower().translate({code: 0x4E00 + code for code in range(0x61, 0x500)}).replace(" ", "")
    with pytest.warns(UserWarning, match="no capitals"):
        tok = andrea_tok.train_from_iterator([text], 200, split="marked")
    assert b"".join(pieces_of(tok, text)) == text.encode()
    assert len(tok.encode(text)) == pytest.approx(
        len(andrea_tok.train_from_iterator([text], 200).encode(text)), rel=0.002
    )


def test_counts_give_the_vocabulary_of_the_text(marked, books, tmp_path):
    andrea_tok.count(books, tmp_path / "marked.zip", split="marked")
    assert andrea_tok.train(tmp_path / "marked.zip", 300, split="marked").fingerprint == marked.fingerprint
    with pytest.raises(Error, match="--split marked"):
        andrea_tok.train(tmp_path / "marked.zip", 300)


def test_a_table_of_words_keeps_its_rows_apart():
    tok = andrea_tok.train({"cat.": 9, "Dog": 1}, 1, split="marked", min_count=2)
    assert segments(tok) == [b" cat"]
    assert tok.training["bytes_per_token"] == round((9 * 5 + 4) / (9 * 2 + 5), 4)


def test_train_says_at_the_start_where_it_runs(cli, books, tmp_path):
    status, _, err = cli("train", books / "0.txt", "-n", 100_000, "--split", "marked", "-o", tmp_path / "v.json")
    assert status and err.index("GGUF") < err.index("at most")
    out = cli("train", books, "-n", 100, "--split", "marked", "-o", tmp_path / "v.json")[1]
    assert b"not in llama.cpp or Ollama: --method portable --split llama3" in out


@pytest.mark.parametrize(
    ("format", "tool"), [("gguf", "llama.cpp"), ("tiktoken", "tiktoken"), ("nanochat", "nanochat"), ("llmc", "llm.c")]
)
def test_targets_that_cannot_hold_marks_refuse_by_name(marked, marked_by_rank, tmp_path, format, tool):
    for tok in (marked, marked_by_rank):
        with pytest.raises(Error, match=f"{tool} cannot .* --split marked"):
            andrea_tok.export(tok, tmp_path / "out", format)
    assert not (tmp_path / "out").exists()


def test_convert_refuses_by_name(marked_by_rank, tmp_path):
    andrea_tok.export(marked_by_rank, tmp_path)
    written(tmp_path / "config.json", "{}")
    with pytest.raises(Error, match="--split marked"):
        andrea_tok.convert(tmp_path, tmp_path / "out", tmp_path)


def test_show_and_vocab_draw_the_marks(cli, marked, tmp_path):
    marked.save(tmp_path / "v.json")
    lines = cli("show", tmp_path / "v.json", "Walk. Talk")[1].decode().splitlines()
    assert (lines[0], lines[2]) == ("⌫⇧| walk|.⇧| talk", "10 bytes in 4 tokens")
    listing = cli("vocab", tmp_path / "v.json", "--search", "⇧")[1].decode()
    assert '".⇧"' in listing and listing.endswith(lines[3] + "\n")


def test_bits_per_byte_counts_the_loss_of_marks_and_not_their_bytes(marked):
    text = "Walk, Talk\nwalk (čist)"
    ids = marked.encode(text, bos=True)
    expected = (len(ids) - 1) / len(text.encode())
    assert andrea_tok.bits_per_byte([math.log(2)] * len(ids), ids, marked) == pytest.approx(expected)
    with pytest.raises(Error, match="no bytes of text"):
        andrea_tok.bits_per_byte([1.0], ids[1:2], marked)


def test_the_marks_that_start_a_reply_are_trained_on(marked):
    tok = andrea_tok.extend(marked, chat="chatml").tokenizer
    assert shown(tok, said("Hi", "Walk")).endswith("<|im_start|>assistant\n«Walk<|im_end|>»\n")
    prompt = tok.encode_chat(said("Hi"), add_generation_prompt=True)[0]
    assert tok.encode_chat(said("Hi", "Walk"))[0][: len(prompt)] == prompt


def test_pack_gives_the_ids_of_encode_and_counts_the_text(marked, documents, tmp_path):
    tok = andrea_tok.extend(marked, chat="chatml").tokenizer
    text = "".join(documents) * 5 + "W" + "a" * 1_100_000 + " A" * 9000
    manifest = andrea_tok.pack(tok, written(tmp_path / "long.txt", text), tmp_path / "plain")
    assert np.fromfile(tmp_path / "plain/train.bin", np.uint16).tolist() == tok.encode(text, bos=True)
    assert manifest["splits"]["train"]["bytes"] == len(text.encode())

    chats = dialogues(20)
    andrea_tok.pack(tok, written(tmp_path / "chats.jsonl", json_lines(chats, "messages")), tmp_path / "chat")
    ids, mask = (np.concatenate(column) for column in zip(*map(tok.encode_chat, chats), strict=True))
    targets = andrea_tok.TokenDataset(tmp_path / "chat", tok, len(ids) - 1)[0][1]
    assert targets.tolist() == np.where(mask, ids, -100)[1:].tolist()


def test_audit_counts_the_text_and_its_words(tmp_path):
    tok = marked_by_hand(("Cc", "Dd"), " cat", ".\x11", " d")
    report = andrea_tok.audit(tok, written(tmp_path / "a.txt", " cat. Cat Cat dog. Dog"), fit=False)
    assert (report.bytes, report.tokens) == (22, 12)  # cat .⇧ cat ⇧ cat d o g .⇧ d o g
    assert (report.tokens_per_word.part, report.tokens_per_word.whole) == (10, 5)
    assert (report.split_word_tokens.part, report.single_bytes.part) == (2, 4)
    assert [missing.text for missing in report.missing] == [" Dog", " dog"]


def test_audit_calls_missing_only_what_could_be_a_token(tmp_path):
    report = andrea_tok.audit(marked_by_hand(("Cc",)), written(tmp_path / "a.txt", "cow-calf"), fit=False)
    assert [missing.text for missing in report.missing] == ["cow"]


def test_an_export_is_audited_as_the_vocabulary_is(documents, books, tmp_path):
    tok = andrea_tok.train_from_iterator(documents, 300, split="marked", digits=2)
    tok = andrea_tok.extend(tok, tokens=["34"]).tokenizer
    written(books / "numbers.txt", "1234567 " * 99)
    andrea_tok.export(tok, tmp_path / "hf")
    ours, theirs = (andrea_tok.audit(given, books) for given in (tok, tmp_path / "hf"))
    assert (theirs.tokens, theirs.unused_ids, theirs.lost_text.part) == (ours.tokens, ours.unused_ids, 0)
    assert theirs.segment_labels == ours.segment_labels
    assert ours.fit.tokens_saved < 0.02


def test_a_capitals_mark_is_no_cut_in_its_word():
    adapter = OwnAdapter(marked_by_hand(("Ww",), " walk", "ed"))
    assert score_tokenizer(adapter, [["Walk", "ed"], ["walk", "ed"]]).f1 == 100


def test_compare_shows_what_the_marks_give(books, tmp_path):
    from tokenizers import Tokenizer

    heldout = written(tmp_path / "heldout.txt", prose(99, 20_000))
    result = andrea_tok.compare(books, heldout, segments=200, split="marked", against="word", save=tmp_path / "kept")
    plain = andrea_tok.compare(books, heldout, segments=200).tokenizers
    assert [result.tokenizers[f"{name}-unmarked"].tokens for name in ("guided", "bpe")] == [
        plain[name].tokens for name in ("guided", "bpe")
    ]
    assert "BPE without marks" in result.verdict

    text = heldout.read_text("utf-8")
    bpe = Tokenizer.from_file(str(tmp_path / "kept/bpe/tokenizer.json"))
    ids = bpe.encode(text, add_special_tokens=False).ids
    assert bpe.decode(ids) == text and "Walk" not in json.dumps(bpe.get_vocab())
    assert (tmp_path / "kept/bpe-unmarked/tokenizer.json").exists()
    tokens = {"bpe": len(ids), "guided": len(andrea_tok.load(tmp_path / "kept/guided.json").encode(text))}
    for name, count in tokens.items():
        score = result.tokenizers[name]
        assert (score.bytes, score.tokens, score.round_trip_exact) == (len(text.encode()), count, True)
        assert score.unreachable_segments == 0 and score.bigram_bits_per_byte


def test_extend_adds_one_form_of_a_word(marked):
    result = andrea_tok.extend(marked, tokens=["Wombat"])
    assert result.segments == [b" wombat"]
    assert result.tokenizer.encode("Wombat")[-1] == marked.vocab_size
    with pytest.raises(Error, match='spans the chunks "-⌫", " wombat"'):
        andrea_tok.extend(marked, tokens=["-wombat"])


def test_a_changed_vocabulary_keeps_its_folds(marked, tmp_path):
    """No word of the first text starts with z or ň, so those stay as they are."""
    text = " Zebra. Zebra ňandu Wombat (wombat" * 500 + varied(0, 5000)
    path = written(tmp_path / "new.txt", text)
    extended = andrea_tok.extend(marked, path, add=40).tokenizer
    refitted = andrea_tok.refit(marked, path).tokenizer
    trimmed = andrea_tok.trim(refitted, path, tmp_path / "small.json", vocab_size=280).tokenizer
    for new in (extended, refitted, trimmed):
        assert folds(new) == folds(marked)
        assert {b" Zebra", b" wombat"} <= set(pieces_of(new, text))
        assert new.decode(new.encode(text)) == text


def test_embeddings_start_from_the_pieces_of_a_segment():
    old = marked_by_hand(("Aa",), "ab")
    rows = np.arange(old.vocab_size, dtype=float)[:, None]
    moved = andrea_tok.move_embeddings(rows, old, marked_by_hand(("Aa",), "abc", ".\x11"))
    assert moved[256:258, 0].tolist() == [(256 + ord("c")) / 2, (ord(".") + 0x11) / 2]


def test_embeddings_from_a_vocabulary_without_marks(tok):
    rows = np.arange(tok.vocab_size, dtype=float)[:, None]
    moved = andrea_tok.move_embeddings(rows, tok, marked_by_hand(("Aa",), ".\x11", "\x12\x11"))
    assert moved[256:258, 0].tolist() == [ord("."), rows.mean()]
