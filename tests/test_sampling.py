"""Sampled segmentation, in `encode` and in `TokenDataset`."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import any_bytes, by_hand, dialogues, prose

import andrea_tok
from andrea_tok import Error, Texts, TokenDataset, TokenStream
from andrea_tok.tokenizer import as_codec


@pytest.fixture(scope="module", params=["tok", "portable"])
def either(request):
    return request.getfixturevalue(request.param)


@given(any_bytes | st.integers(0, 99).map(lambda seed: prose(seed, 200).encode()), st.floats(0, 1), st.integers(0, 9))
def test_nothing_is_lost(either, text, dropout, seed):
    at = "anywhere" if dropout and seed % 2 else "morphemes"
    ids = either.encode(text, bos=True, dropout=dropout, dropout_at=at, seed=seed)
    assert ids[0] == either.bos_id and either.decode_bytes(ids[1:]) == text


def test_the_rate_and_the_seed(either):
    text = prose(1, 400_000)
    plain = either.encode(text)
    cut = either.encode(text, dropout=0.1, seed=1)
    assert len(cut) == pytest.approx(1.1 * len(plain), abs=5)
    assert cut == either.encode(text, dropout=0.1, seed=1) != either.encode(text, dropout=0.1, seed=2)
    assert either.encode(text, dropout=0.1) != either.encode(text, dropout=0.1)
    one, other = either.encode_batch([text[:3000]] * 2, dropout=0.1, seed=0)
    assert one.tolist() != other.tolist()
    short_lengths = [len(either.encode(text[:20], dropout=0.05, seed=seed)) for seed in range(200)]
    assert np.mean(short_lengths) > len(either.encode(text[:20]))


def test_cuts_prefer_morphemes():
    tok = andrea_tok.load("andrea-8449")
    words = {" walked": " walk", " slowly": " slow", " thinking": " think"}
    ids = tok.encode("".join([*words, " the", " people"]) * 500, dropout=0.1, seed=0)
    new = Counter(tok.decode([token]) for token in ids if tok.decode([token]) not in (*words, " the", " people"))
    assert sum(new[stem] for stem in words.values()) > 0.8 * 250


def test_cuts_anywhere_take_any_token_and_any_place():
    tok = andrea_tok.load("andrea-8449")
    ids = tok.encode(" thinking a" * 2000, dropout=0.1, dropout_at="anywhere", seed=0)
    pieces = Counter(tok.decode([token]) for token in ids)
    assert pieces[" thinking"] == pytest.approx(pieces[" a"], abs=80)
    assert 10 < pieces[" think"] < 2 * pieces[" thin"]


def test_a_released_call_keeps_its_ids_for_a_seed():
    ids = andrea_tok.load("andrea-4353").encode("She walked slowly, thinking of nothing.", dropout=0.5, seed=3)
    assert ids == [794, 2092, 270, 3308, 283, 44, 495, 284, 554, 102, 705, 46]


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
def test_dropout_at_reaches_every_way_to_sample(cli, tok, vocab_file, tmp_path):
    text = prose(1, 3000)
    andrea_tok.pack(tok, Texts([text]), tmp_path)

    def printed(at):
        out = cli("encode", vocab_file, "--dropout", 0.2, "--dropout-at", at, "--seed", 5, stdin=text.encode())[1]
        return list(map(int, out.split()))

    for sample in (
        printed,
        lambda at: tok.encode(text, dropout=0.2, dropout_at=at, seed=5),
        lambda at: pickle.loads(pickle.dumps(TokenDataset(tmp_path, tok, 240, dropout=0.2, dropout_at=at)))[0][1],
        lambda at: next(TokenStream(tmp_path, tok, 240, 1, dropout=0.2, dropout_at=at))[1][0],
    ):
        anywhere = list(sample("anywhere"))
        at_morphemes = list(sample("morphemes"))
        assert anywhere != at_morphemes and tok.decode(anywhere) == tok.decode(at_morphemes)

    state = TokenStream(tmp_path, tok, 240, dropout=0.2, dropout_at="anywhere").state_dict()
    with pytest.raises(Error, match="dropout_at=anywhere"):
        TokenStream(tmp_path, tok, 240, dropout=0.2).load_state_dict(state)


def test_dropout_at_is_never_ignored(cli, tok, vocab_file):
    assert "--dropout-at does not apply" in cli("encode", vocab_file, "--dropout-at", "anywhere")[2]
    with pytest.warns(andrea_tok.InputWarning, match="does not apply without dropout"):
        tok.encode("a", dropout_at="anywhere")
    with pytest.raises(Error, match="'morphemes' or 'anywhere'"):
        tok.encode("a", dropout=0.1, dropout_at="random")


def test_spellings_are_drawn_by_their_weights():
    """Two cuts give two tokens, and the third gives three, which has a quarter of the weight."""
    tok = by_hand("abcd", "ab", "cd", "bcd")
    drawn = Counter(tuple(tok.encode("abcd,", dropout=1, seed=seed)) for seed in range(900))
    spellings = [("a", "bcd", ","), ("ab", "cd", ","), ("ab", "c", "d", ",")]
    counts = [drawn[tuple(map(tok.token_to_id, spelling))] for spelling in spellings]
    assert counts == pytest.approx([400, 400, 100], abs=45)


def test_the_command_and_bad_values(cli, tok, vocab_file):
    text = prose(1, 3000).encode()
    status, out, _ = cli("encode", vocab_file, "--dropout", 0.2, "--seed", 5, stdin=text)
    assert list(map(int, out.split())) == tok.encode(text, dropout=0.2, seed=5) and status == 0
    assert "does not apply" in cli("encode", vocab_file, "--seed", 5)[2]
    for bad in (-0.1, 10, "0.1", float("nan")):
        with pytest.raises(Error, match="from 0 to 1"):
            tok.encode("a", dropout=bad)


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
@pytest.mark.parametrize("whole", [False, True])
def test_each_epoch_has_the_same_text_and_mask_in_other_cuts(portable, tmp_path, whole):
    andrea_tok.pack(portable, Texts([{"messages": messages} for messages in dialogues(40)]), tmp_path)

    def targets(data):
        ids = np.concatenate([wanted for _, wanted in data])
        return ids[ids >= 0].tolist()

    def text(ids):
        return portable.decode_bytes(ids, skip_special_tokens=False)

    for mask in (True, False):
        options = {"shuffle": False, "whole": whole, "mask": mask}
        plain = targets(TokenDataset(tmp_path, portable, 200, **options))
        data = TokenDataset(tmp_path, portable, 240, dropout=0.2, **options)
        first = targets(data)
        assert first == targets(pickle.loads(pickle.dumps(data)))
        data.set_epoch(1)
        assert text(first) == text(targets(data)) == text(plain) and first != targets(data)
    assert len(first) == pytest.approx(1.2 * len(plain), rel=0.01)
    inputs, wanted = data[0]
    assert whole or (inputs[1:] == wanted[:-1]).all()


@given(any_bytes, st.integers(0, 60), st.integers(0, 2**32))
def test_the_quick_way_to_recut_keeps_the_text_of_each_token(tok, text, extra, seed):
    ids = tok.encode_to_numpy(text + prose(seed, seed % 100).encode())
    new, sizes = as_codec(tok).spellings("morphemes").recut_quickly(ids, extra, np.random.default_rng(seed))
    assert len(ids) <= len(new) == sizes.sum() <= len(ids) + extra
    spellings = np.split(new, np.cumsum(sizes))[:-1]
    assert [tok.decode_bytes(spelling) for spelling in spellings] == [tok.token_bytes(token) for token in ids]


def test_the_quick_way_to_recut_has_the_same_odds(tok):
    spellings = as_codec(tok).spellings("morphemes")
    draw = np.random.default_rng(0)
    ids = tok.encode_to_numpy(prose(0, 150))
    odds = []
    for recut in (spellings.recut, spellings.recut_quickly):
        results = [recut(ids, 8, draw) for _ in range(4000)]
        assert {(len(new), tok.decode(new)) for new, _ in results} == {(len(ids) + 8, tok.decode(ids))}
        odds.append(np.mean([sizes > 1 for _, sizes in results], axis=0))
    assert odds[0].max() > 0.3 and odds[1] == pytest.approx(odds[0], abs=0.04)
