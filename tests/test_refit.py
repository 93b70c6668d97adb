import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import by_hand, foreign, json_lines, prose, ranked, varied, written

import andrea_tok
from andrea_tok import Error, InputWarning, Texts
from andrea_tok.training import portable as portable_method
from andrea_tok.training import swapping


@pytest.fixture(scope="module")
def greek():
    return [foreign(seed, 4000) + prose(seed, 400) for seed in range(50)]


@pytest.mark.parametrize("method", ["guided", "portable"])
@pytest.mark.slow
def test_refitting_to_another_language(method, documents, greek):
    trained = andrea_tok.train(Texts(documents), 300, method, chat="chatml")
    old = andrea_tok.extend(trained, tokens=["zebra"], specials=["<|x|>"]).tokenizer
    unseen = foreign(99, 20_000) + prose(99, 2000)
    saved_afresh = len(old.encode(unseen)) - len(andrea_tok.train(Texts(greek), 302, method).encode(unseen))
    for most, least_share in ((None, 0.98), (75, 0.7)):
        result = andrea_tok.refit(old, Texts(greek), replace=most)
        new = result.tokenizer
        assert (new.vocab_size, new.special_tokens, new.eos_id) == (old.vocab_size, old.special_tokens, old.eos_id)
        assert len(old.encode(unseen)) - len(new.encode(unseen)) >= least_share * saved_afresh
        swapped = [token for token in range(len(new)) if new.token_bytes(token) != old.token_bytes(token)]
        assert (result.dropped, result.added) == tuple([*map(tok.token_bytes, swapped)] for tok in (old, new))
        assert len(swapped) == 75 if most else 75 < len(swapped) < 302
        assert all(old.token_to_id(segment) is None for segment in result.added)  # so none that stays has moved
        assert all(new.encode(new.token_bytes(token)) == [token] for token in range(new.bos_id))
        assert result.text.tokens_after == sum(len(new.encode(text)) for text in greek)
        assert andrea_tok.refit(old, Texts(greek), replace=most, threads=1).tokenizer.fingerprint == new.fingerprint
    if method == "portable":
        assert new.to_tiktoken().encode(unseen) == new.encode(unseen)


def test_new_segments_are_chosen_for_the_ranks_that_are_free(documents, monkeypatch):
    old = andrea_tok.train(Texts(documents), 300, "portable")
    texts = [varied(seed, 4000) for seed in range(50)]
    change = andrea_tok.refit(old, Texts(texts), replace=75).text
    afresh = sum(map(len, andrea_tok.train(Texts(texts), 300, "portable").encode_batch(texts)))
    assert change.tokens_before - change.tokens_after > 0.8 * (change.tokens_before - afresh)

    def at_any_rank_until_the_end(wanted, contest, size, in_slots=portable_method._in_slots):
        return wanted if len(wanted) > size else in_slots(wanted, contest, size)

    monkeypatch.setattr(portable_method, "_in_slots", at_any_rank_until_the_end)
    assert andrea_tok.refit(old, Texts(texts), replace=75).text.tokens_after > 1.005 * change.tokens_after


@pytest.mark.parametrize("make", [by_hand, ranked])
def test_the_least_useful_goes_for_the_best_missing(make):
    old = make(" cat", " yak", " dog", " emu")
    text = Texts([" cat" * 30 + " dog" * 30 + " kinase" * 20 + " ox" * 10])
    result = andrea_tok.refit(old, text, replace=1)
    assert (result.dropped, result.added) == ([b" emu"], [b" kinase"])  # of the two unused, the later one
    assert andrea_tok.refit(old, text).tokenizer.encode(" cat dog kinase ox") in (
        [256, 258, 257, 259],
        [256, 258, 259, 257],
    )


def test_nothing_is_swapped_for_nothing():
    old = by_hand(" cat", " yak", " emu")
    assert andrea_tok.refit(old, Texts([" cat ox" * 9])).added == [b" ox"]
    for text, most in ((" cat", None), (" ox", 0)):
        with pytest.warns(InputWarning, match="no segment was swapped"):
            assert andrea_tok.refit(old, Texts([text * 9]), replace=most).tokenizer.fingerprint == old.fingerprint


def test_a_limit_on_digits_holds(documents):
    old = andrea_tok.extend(andrea_tok.train(Texts(documents), 20, "portable", digits=1), tokens=["404"]).tokenizer
    result = andrea_tok.refit(old, Texts(["123 456 κύμα " * 50]))
    assert result.added and not any(map(bytes.isdigit, result.added)) and len(result.tokenizer.encode("404")) == 1


@given(st.integers(1, 30), st.integers(0, 60), st.integers(0, 30), st.integers(0, 5), st.integers(0, 99))
def test_the_rounds_end_at_the_size_whatever_the_values(old, new, most_new, fewer, seed):
    plan, draw = (
        swapping.Swapping(old, max(1, old - fewer), min(most_new, max(1, old - fewer))),
        np.random.default_rng(seed),
    )
    contest = swapping.Contest.of(256 + draw.permutation(old + new)[:old], np.ones(256 + old + new, np.bool_))
    for done in range(swapping.ROUNDS):
        contest, in_play = plan.next_round(contest, draw.integers(-2, 5, len(contest.slots)), done)
        contest = contest.only(in_play)
    assert contest.chosen.sum() == 256 + plan.size and (contest.chosen & contest.is_new).sum() <= plan.most_new


def test_the_command_and_the_old_token_files(cli, tok, books, greek, tmp_path):
    old, new, text = tmp_path / "old.json", tmp_path / "new.json", written(tmp_path / "greek.jsonl", json_lines(greek))
    andrea_tok.extend(tok, specials=["<|x|>"]).tokenizer.save(old)
    andrea_tok.pack(old, books, tmp_path / "tokens")
    andrea_tok.pack(tok, books, tmp_path / "older")
    status, out, _ = cli("refit", old, text, "-o", new, "--replace", 40)
    assert status == 0 and b"40 segments swapped" in out
    stored, fingerprint = json.loads(new.read_bytes()), andrea_tok.load(old).fingerprint
    assert (stored["made_from"], stored["extended_from"]) == ([{"command": "refit", "fingerprint": fingerprint}], [])
    assert stored["training"]["sources"][0]["name"] == "greek.jsonl"
    with pytest.raises(Error, match=rf"tokens was packed .* {fingerprint[:12]}\), from which `refit` made this one"):
        andrea_tok.TokenDataset(tmp_path / "tokens", new, 8)
    with pytest.raises(Error, match="older was packed with another vocabulary"):
        andrea_tok.TokenDataset(tmp_path / "older", new, 8)

    before = old.read_bytes()
    hf_file = andrea_tok.export(tok, tmp_path / "hf")[0]
    for arguments, message in (
        ((old, text, "-o", old, "--overwrite"), "is the old vocabulary"),
        ((old, text, "-o", text), "not a vocabulary"),
        ((old, text, "-o", new, "--replace", -1), "at least 0"),
        *(((model, text, "-o", new), "`trim` takes") for model in (hf_file, hf_file.parent, "some/model")),
    ):
        status, _, err = cli("refit", *arguments)
        assert status == 1 and message in err
    assert old.read_bytes() == before


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_moving_embeddings(library):
    old = andrea_tok.extend(by_hand(" cat", " dog", " emu"), specials=["<|x|>"]).tokenizer
    new = andrea_tok.extend(by_hand(" dog", " cats"), specials=["<|y|>", "<|x|>"]).tokenizer
    matrix = np.arange(320, dtype=np.float32)[:, None] * np.ones(2, np.float32)  # padded: row i holds i
    if library == "torch":
        torch = pytest.importorskip("torch")
        matrix = torch.nn.Parameter(torch.from_numpy(matrix))
    moved = andrea_tok.move_embeddings(matrix, old, new, rows=262)
    assert moved[:, 0].tolist() == [*range(256), 257, (256 + ord("s")) / 2, 259, 130, 260, 130]
    assert matrix[:, 0].tolist() == list(range(320)) and moved.dtype == matrix.dtype
    assert andrea_tok.move_embeddings(matrix[:, 0], old, old).tolist() == list(range(261))  # such as a bias
    with pytest.raises(Error, match="too few"):
        andrea_tok.move_embeddings(matrix[:260], old, new)


@pytest.mark.filterwarnings("ignore:no segment was swapped")
@pytest.mark.parametrize(("times", "added"), [(105, []), (115, [b" dog"])])
def test_a_new_segment_must_be_a_tenth_better_than_the_old(times, added):
    texts = Texts([" cat"] * 100 + [" dog"] * times)
    assert andrea_tok.refit(by_hand(" cat"), texts).added == added


def test_the_vocabulary_is_no_part_of_the_text_beside_it(tmp_path):
    by_hand(" cat", " yak").save(tmp_path / "vocabulary")
    written(tmp_path / "text", " cat ox" * 9)
    assert andrea_tok.refit(tmp_path / "vocabulary", tmp_path).text.bytes == 7 * 9
