"""Endless batches from a mix."""

import json
import pickle
import warnings

import numpy as np
import pytest
from texts import dialogues, foreign, prose, said

import andrea_tok
from andrea_tok import Error, InputWarning, Mix, TokenDataset, TokenStream

WEIGHTS = {"prose": 0.5, "greek": 0.2, "chat": 0.3}


@pytest.fixture(scope="module")
def tok(tok):
    return andrea_tok.extend(tok, chat="chatml").tokenizer


def packed(tok, folder, texts, weights, **options):
    mix = Mix({"name": name, "texts": texts[name], "weight": weights[name]} for name in texts)
    with warnings.catch_warnings(action="ignore"):  # the sizes are not the weights
        andrea_tok.pack(tok, mix, folder, **options)
    return folder


@pytest.fixture(scope="module", params=[{}, {"format": "llmc", "shard_size": 5000, "shuffle": True}])
def folder(tok, tmp_path_factory, request):
    texts = {
        "prose": [prose(seed, 100 + 3 * seed) for seed in range(80)],
        "greek": [foreign(seed, 40) for seed in range(150)],
        "chat": dialogues(60),
    }
    return packed(tok, tmp_path_factory.mktemp("mix"), texts, WEIGHTS, val=0.1, **request.param)


def rows(stream, batches):
    """The source's name, the inputs and the targets of each."""
    return [
        (stream.sources[source], tuple(inputs.tolist()), tuple(targets.tolist()))
        for _ in range(batches)
        for inputs, targets, source in zip(*next(stream), strict=True)
    ]


def shares(tok, found):
    sizes = dict.fromkeys(WEIGHTS, 0)
    for name, _, targets in found:
        sizes[name] += tok.token_lengths[[target for target in targets if target >= 0]].sum()
    return {name: size / sum(sizes.values()) for name, size in sizes.items()}


def windows(tok, folder, name, context, **options):
    data = TokenDataset(folder, tok, context, source=name, **options)
    return sorted((name, tuple(inputs.tolist()), tuple(targets.tolist())) for inputs, targets in data)


def test_a_batch(tok, folder):
    stream = TokenStream(folder, tok, context=100, batch_size=7)
    inputs, targets, sources = next(iter(stream))
    assert (inputs.shape, targets.shape, sources.shape) == ((7, 100), (7, 100), (7,))
    assert inputs.dtype == targets.dtype == sources.dtype == np.int64
    assert (stream.sources, stream.weights) == (list(WEIGHTS), pytest.approx(WEIGHTS))


@pytest.mark.parametrize("options", [{}, {"whole": True}, {"dropout": 0.2}, {"batch_size": 1}])
def test_weights_are_shares_of_the_bytes(tok, folder, options):
    stream = TokenStream(folder, tok, 400, **{"batch_size": 8, "mask": False, **options})
    found = rows(stream, 400)
    assert shares(tok, found) == pytest.approx(WEIGHTS, abs=0.01)
    assert [name for name, _, _ in found].count("greek") > 0.35 * len(found)  # its tokens are short


def test_new_weights_hold_from_the_next_batch(tok, folder):
    stream = TokenStream(folder, tok, 100, 200, mask=False)
    next(stream)
    stream.set_weights({"prose": np.float32(1), "chat": 3})
    assert stream.weights == {"prose": 0.25, "greek": 0, "chat": 0.75}
    assert shares(tok, rows(stream, 1)) == pytest.approx(stream.weights, abs=0.02)
    for name in WEIGHTS:
        stream.set_weights({"prose": 0, name: 1e308})
        assert {source for source, _, _ in rows(stream, 1)} == {name}


@pytest.mark.parametrize("options", [{}, {"whole": True, "bos": True}, {"mask": False}])
def test_each_epoch_has_the_windows_of_a_dataset_once(tok, folder, options):
    stream = TokenStream(folder, tok, 300, 5, **options)
    found = rows(stream, 150)
    for name in WEIGHTS:
        own, expected = [row for row in found if row[0] == name], windows(tok, folder, name, 300, **options)
        first, second = own[: len(expected)], own[len(expected) : 2 * len(expected)]
        assert sorted(first) == sorted(second) == expected and first != second
        assert stream.epochs[name] == len(own) / len(expected)
    assert rows(TokenStream(folder, tok, 300, 5, seed=1, **options), 3) != found[:15]


def test_dropout_cuts_the_same_text_anew_in_each_epoch(tok, folder):
    def learnt_texts(found):
        return sorted(tok.decode_bytes([target for target in targets if target >= 0]) for _, _, targets in found)

    expected = windows(tok, folder, "chat", 200)
    stream = TokenStream(folder, tok, 240, len(expected), dropout=0.2)
    stream.set_weights({"chat": 1})
    first, second = rows(stream, 1), rows(stream, 1)
    assert learnt_texts(first) == learnt_texts(second) == learnt_texts(expected) and not set(first) & set(second)


def test_ranks_share_out_each_epoch_even_when_their_number_changes(tok, folder):
    expected = windows(tok, folder, "prose", 20)
    stream = TokenStream(folder, tok, 20)
    stream.set_weights({"prose": 1})
    state, found = stream.state_dict(), []
    for world_size, batch_size in ((3, 4), (8, 1), (1, 5), (2, 100)):
        ranks = [TokenStream(folder, tok, 20, batch_size, rank=n, world_size=world_size) for n in range(world_size)]
        for rank in ranks:
            rank.load_state_dict(state)
        found += [row for step in zip(*(rows(rank, 3) for rank in ranks), strict=True) for row in step]
        state = ranks[0].state_dict()
        assert all(rank.state_dict() == state for rank in ranks)
    assert sorted(found[: len(expected)]) == expected
    assert ranks[0].epochs["prose"] == len(found) / len(expected)


def test_ranks_with_other_weights_still_get_other_windows(tok, folder):
    ranks = [TokenStream(folder, tok, 20, 10, mask=False, rank=rank, world_size=2) for rank in range(2)]
    ranks[1].set_weights({"prose": 1, "greek": 1})
    assert not set(rows(ranks[0], 8)) & set(rows(ranks[1], 8))


@pytest.mark.parametrize("options", [{}, {"dropout": 0.1, "rank": 1, "world_size": 2}])
def test_a_state_resumes_exactly(tok, folder, options):
    stream = TokenStream(folder, tok, 100, 9, seed=5, **options)
    rows(stream, 30)
    stream.set_weights({"greek": 0.1, "chat": 0.7})
    state, copy = stream.state_dict(), pickle.loads(pickle.dumps(stream))
    expected = rows(stream, 70)
    fresh = TokenStream(folder, tok, 100, 9, **options)
    for other in (fresh, stream):
        other.load_state_dict(json.loads(json.dumps(state, sort_keys=True, allow_nan=False)))
        assert other.state_dict() == state
        assert rows(other, 70) == expected
    assert rows(copy, 70) == expected


def test_a_mistake_is_named_and_changes_nothing(tok, folder):
    stream = TokenStream(folder, tok, 100)
    state = stream.state_dict()
    for weights, message in [
        ({"prose": 1, "cat": 1}, "no source 'cat': the sources are 'prose', 'greek', 'chat'"),
        *(({"prose": 1, "chat": bad}, "weight of 'chat' must be") for bad in (-1, "1", None, np.nan, np.inf)),
        ({"prose": 0}, "at least one source"),
        ([1, 1, 1], "a dict by source"),
    ]:
        with pytest.raises(Error, match=message):
            stream.set_weights(weights)
    for other, message in [
        (TokenStream(folder, tok, 101).state_dict(), "context=101, and this one has 100"),
        (TokenStream(folder, tok, 100, dropout=0.1).state_dict(), "dropout=0.1"),
        (TokenStream(folder, tok, 100, split="val").state_dict(), "other token files"),
        ({**state, "version": 2}, "upgrade"),
        ({**state, "rows": 5, "drawn": {}}, "damaged"),
        ({"stream": state}, "not the state of a TokenStream"),
    ]:
        with pytest.raises(Error, match=message):
            stream.load_state_dict(other)
    assert stream.state_dict() == state


def test_sources_that_are_short_or_have_nothing_to_learn(tok, tmp_path):
    texts = {"long": [prose(0, 9000)], "short": [prose(1, 90)], "prompts": [said(prose(2, 900))]}
    packed(tok, tmp_path, texts, dict.fromkeys(texts, 1))
    with pytest.warns(InputWarning) as caught:
        stream = TokenStream(tmp_path, tok, 200, 100)
    messages = " ".join(str(warning.message) for warning in caught)
    assert "short has only" in messages and "prompts has no target to learn" in messages
    assert stream.weights == {"long": 0.5, "short": 0.5, "prompts": 0}
    _, targets, sources = next(stream)
    sizes = np.bincount(sources, (tok.token_lengths[targets] * (targets >= 0)).sum(axis=1))
    assert sizes[1] / sizes.sum() == pytest.approx(0.5, abs=0.05)
    with pytest.raises(Error, match="can have no weight"):
        stream.set_weights({"prompts": 1})
    with pytest.raises(Error, match="pack with --val"):
        TokenStream(tmp_path, tok, split="val")


def test_files_that_hold_repeats_draw_a_warning(tok, tmp_path):
    packed(tok, tmp_path, {"short": [prose(0, 900)]}, {"short": 1}, tokens=5000)
    with pytest.warns(InputWarning, match="--tokens has repeated short"):
        TokenStream(tmp_path, tok, 100)
