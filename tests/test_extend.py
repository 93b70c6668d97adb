import warnings

import numpy as np
import pytest
from texts import by_hand

import andrea_tok
from andrea_tok.training.extend import Change


def test_old_ids_stay_and_the_gain_is_reported(tmp_path):
    old = by_hand(" cat", " enzym")
    (tmp_path / "new").write_text(" cat" * 90 + " kinase" * 10 + " enzyme" * 20 + " ox")
    (tmp_path / "old").write_text(" cat enzyme")
    result = andrea_tok.extend(old, tmp_path / "new", add=2, specials=["<|end|>"], old_text=tmp_path / "old")
    result.tokenizer.save(tmp_path / "v.json")
    new = andrea_tok.load(tmp_path / "v.json")
    assert result.segments == [b" enzyme", b" kinase"]  # they save 20 and 60 tokens; " ox" would save 2
    assert [new.token_bytes(token) for token in range(259)] == [old.token_bytes(token) for token in range(259)]
    assert (new.bos_id, new.special_tokens) == (258, {"<|bos|>": 258, "<|end|>": 261})
    assert (result.new_text, result.old_text) == (Change(573, 203, 123, 210), Change(11, 3, 2, 7))
    assert 261 not in new.encode("<|end|>") and new.decode([256, 261]) == " cat"
    with pytest.raises(andrea_tok.Error, match="at most 3 segments"):
        andrea_tok.extend(old, tmp_path / "new", add=50)


def test_more_segments_from_the_same_text(tok, books):
    result = andrea_tok.extend(tok, books, add=100)
    new = result.tokenizer
    assert new.vocab_size == tok.vocab_size + 100
    assert [new.encode(segment) for segment in result.segments] == [[tok.vocab_size + i] for i in range(100)]
    assert result.new_text.tokens_after < 0.97 * result.new_text.tokens_before


def test_named_tokens():
    tokens = ["cat", " dog", "123", "x", "cat"]
    assert andrea_tok.extend(by_hand(" cat"), tokens=tokens).segments == [b"cat", b" dog", b"dog", b"123", b" x"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokens": ["New York"]}, 'spans the chunks "New", " York"'),
        ({"tokens": ["\U00011f04" * 64]}, "at most 255"),
        ({"tokens": [""]}, "empty"),
        ({"specials": ["PAD"]}, r"such as <\|pad\|>"),
        ({"specials": ["<|é|>"]}, "printable ASCII"),
        ({"specials": ["<|bos|>"]}, "already has"),
        ({"add": 5}, "needs a corpus"),
        ({}, "nothing to add"),
    ],
)
def test_refusals(tok, options, message):
    with pytest.raises(andrea_tok.Error, match=message):
        andrea_tok.extend(tok, **options)


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_growing_embeddings(library):
    old = by_hand(" cat")
    new = andrea_tok.extend(old, tokens=[" cats"], specials=["<|x|>"]).tokenizer
    matrix = np.arange(320, dtype=np.float32)[:, None] * np.ones(2, np.float32)  # padded: row i holds i
    if library == "torch":
        torch = pytest.importorskip("torch")
        matrix = torch.nn.Parameter(torch.from_numpy(matrix))
    grown = andrea_tok.grow_embeddings(matrix, old, new, rows=262)
    assert grown[:, 0].tolist() == [*range(258), (256 + ord("s")) / 2, sum(b"cats") / 4, 128.5, 128.5]
    with pytest.raises(andrea_tok.Error, match="does not extend"):
        andrea_tok.grow_embeddings(matrix, new, old)


def test_one_token_one_special_and_one_that_is_known(tmp_path):
    old = by_hand("cat", " cat")
    (tmp_path / "text").write_text(" ox")
    new = andrea_tok.extend(old, tmp_path / "text", tokens="dog", specials="<|a|>")
    assert (new.segments, list(new.tokenizer.special_tokens)) == ([b"dog", b" dog"], ["<|bos|>", "<|a|>"])
    with pytest.warns(andrea_tok.InputWarning, match='already has the token "cat"') as caught:
        assert andrea_tok.extend(old, tmp_path / "text", add=1, tokens=["cat", "dog"]).segments[2:] == [b" ox"]
    assert len(caught) == 1 and len(andrea_tok.grow_embeddings(np.ones((259, 2)), old, new.tokenizer)) == 262


def test_a_token_that_merging_cannot_reach_inside_a_word(portable, tok):
    with pytest.warns(andrea_tok.InputWarning, match="图书馆.*only as a whole word"):
        extended = andrea_tok.extend(portable, tokens=["图书馆"]).tokenizer
    assert extended.token_to_id("图书馆") not in extended.encode("去图书馆看书")
    with warnings.catch_warnings(action="error"):
        andrea_tok.extend(tok, tokens=["图书馆"])
        andrea_tok.extend(portable, tokens=["qq", "qqqq", " qq"])


def test_a_reading_option_with_no_text_to_read():
    with pytest.warns(andrea_tok.InputWarning, match="--skip-bad-records does not apply"):
        andrea_tok.extend(by_hand(" cat"), tokens=["dog"], skip_bad_records=True)
