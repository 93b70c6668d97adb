import copy
import multiprocessing
import pickle
import warnings

import pytest
from texts import by_hand, dialogues, prose, said

import andrea_tok
from andrea_tok import TokenDataset


@pytest.fixture(params=["nanogpt", "llmc"])
def packed(tok, books, tmp_path, request):
    with warnings.catch_warnings(action="ignore"):  # of short shards, or of none
        andrea_tok.pack(tok, books / "0.txt", tmp_path / "out", request.param, shard_size=1000)
    return tmp_path / "out"


def inputs(dataset):
    return [tuple(window.tolist()) for window, _ in dataset]


def test_windows_tile_the_tokens(tok, packed, documents):
    ids = tok.encode(documents[0], bos=True)
    for bos in (False, True):
        data = TokenDataset(packed, tok, 64, shuffle=False, bos=bos, verify=True)
        assert len(data) == (len(ids) - 1) // 64
        for i, (window, targets) in enumerate(data):
            assert window.tolist() == [tok.bos_id if bos else ids[64 * i], *ids[64 * i + 1 : 64 * i + 64]]
            assert targets.tolist() == ids[64 * i + 1 : 64 * i + 65]


def test_shuffling_ranks_and_resuming(tok, packed):
    ordered, data = inputs(TokenDataset(packed, tok, 50, shuffle=False)), TokenDataset(packed, tok, 50, seed=1)
    first = inputs(data)
    assert sorted(first) == sorted(ordered) and ordered != first != inputs(TokenDataset(packed, tok, 50, seed=2))
    for rank in range(3):
        share = inputs(TokenDataset(packed, tok, 50, seed=1, rank=rank, world_size=3))
        assert share == first[rank::3][: len(first) // 3]
    data.set_epoch(1)
    second = inputs(data)
    data.set_epoch(1, start=20)
    assert second != first and inputs(data) == second[20:] == inputs(pickle.loads(pickle.dumps(data)))


def test_what_it_refuses(tok, packed):
    assert len(TokenDataset(packed, andrea_tok.extend(tok, specials=["<|x|>"]).tokenizer, 8)) > 0
    with pytest.raises(andrea_tok.Error, match="another vocabulary"):
        TokenDataset(packed, by_hand("ab"), 8)
    with pytest.raises(andrea_tok.Error, match="pack with --val"):
        TokenDataset(packed, tok, 8, split="val")
    file = max(packed.glob("*train*.bin"))
    file.write_bytes(file.read_bytes()[:-2] + b"\xff\xff")
    with pytest.raises(andrea_tok.Error, match="does not match the manifest"):
        TokenDataset(packed, tok, 8, verify=True)
    file.write_bytes(b"")
    with pytest.raises(andrea_tok.Error, match="cut off"):
        TokenDataset(packed, tok, 8)
    (packed / "manifest.json").unlink()
    with pytest.raises(andrea_tok.Error, match="did not finish"):
        TokenDataset(packed, tok, 8)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("packed", ["llmc"], indirect=True)
@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.slow
def test_data_loader_workers(tok, packed, start):
    torch = pytest.importorskip("torch")
    data = TokenDataset(packed, tok, 128)
    expected = inputs(data)
    loader = torch.utils.data.DataLoader(data, 8, num_workers=2, multiprocessing_context=start)
    rows = torch.cat([windows for windows, _ in loader])
    assert list(map(tuple, rows.tolist())) == expected
    assert tok.decode(rows[0]) == tok.decode(expected[0])
    assert tok.stream_decoder().decode(torch.tensor(104)) == "h"


@pytest.mark.parametrize("packed", ["llmc"], indirect=True)
def test_files_that_are_packed_again_are_noticed(tok, books, packed):
    data = TokenDataset(packed, tok, 64, shuffle=False)
    assert data[0][0][0] == tok.bos_id
    with warnings.catch_warnings(action="ignore"):
        andrea_tok.pack(tok, books / "1.txt", packed, "llmc", shard_size=1000)
    with pytest.raises(andrea_tok.Error, match="packed again"):
        data[-1]


def test_the_edges_of_windows_and_ranks(tok, tmp_path):
    andrea_tok.pack(tok, andrea_tok.Texts(["\0" * 7]), tmp_path)  # with BOS, eight tokens
    assert [len(TokenDataset(tmp_path, tok, context)) for context in (1, 2, 4, 7)] == [7, 3, 1, 1]
    assert inputs(TokenDataset(tmp_path, tok, 2, shuffle=False))[1] == (0, 0)
    with pytest.raises(andrea_tok.Error, match="rank must be a whole number from 0 to 1"):
        TokenDataset(tmp_path, tok, 1, rank=2, world_size=2)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("packed", ["llmc"], indirect=True)
@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.slow
def test_a_new_epoch_reaches_workers_that_persist(tok, packed, start):
    torch = pytest.importorskip("torch")
    data = TokenDataset(packed, tok, 128)
    loader = torch.utils.data.DataLoader(data, 8, num_workers=1, persistent_workers=True, multiprocessing_context=start)
    for epoch, first in ((3, 40), (4, 0), (5, 0)):
        data.set_epoch(epoch, first)
        assert list(map(tuple, torch.cat([windows for windows, _ in loader]).tolist())) == inputs(data)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("packed", ["llmc"], indirect=True)
@pytest.mark.slow
def test_a_forked_process_does_not_set_the_epoch_of_its_parents_workers(tok, packed):
    torch = pytest.importorskip("torch")
    data = TokenDataset(packed, tok, 128)
    child = multiprocessing.get_context("fork").Process(target=data.set_epoch, args=[7])
    child.start()
    child.join()
    loader = torch.utils.data.DataLoader(data, 8, num_workers=1, multiprocessing_context="fork")
    assert list(map(tuple, torch.cat([windows for windows, _ in loader]).tolist())) == inputs(data)


def test_a_copy_has_an_epoch_of_its_own(tok, packed):
    data = TokenDataset(packed, tok, 128)
    data.set_epoch(1, start=3)
    expected = inputs(data)
    for other in (copy.copy(data), copy.deepcopy(data)):
        assert inputs(other) == expected
        other.set_epoch(2)
        assert inputs(data) == expected != inputs(other)


def predictions(data):
    """Each target with the inputs that it is predicted from."""
    return [
        (tuple(window[: place + 1]), targets[place])
        for window, targets in data
        for place in (targets >= 0).nonzero()[0]
    ]


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("context", [128, 400, 5000])
def test_validation_has_every_target_once_on_any_number_of_ranks(chat_toks, tmp_path, context, whole):
    tok = chat_toks["chatml"]
    learnt = andrea_tok.pack(tok, dialogues(30), tmp_path, val=0.4)["splits"]["val"]["learnt"]
    expected = sorted(predictions(TokenDataset(tmp_path, tok, context, split="val", whole=whole)))
    assert len(expected) == learnt
    for size in (2, 3, 8):
        ranks = [
            TokenDataset(tmp_path, tok, context, split="val", whole=whole, rank=n, world_size=size) for n in range(size)
        ]
        assert sorted(pair for rank in ranks for pair in predictions(rank)) == expected
        assert len(set(map(len, ranks))) == 1
        assert all((targets >= 0).any() for rank in ranks for _, targets in rank)


@pytest.mark.parametrize("whole", [False, True])
def test_windows_with_no_target_are_skipped_and_counted(chat_toks, tmp_path, monkeypatch, whole):
    monkeypatch.setattr("andrea_tok.packing.windows._SCANNED", 300)
    tok = chat_toks["chatml"]
    chats = [said(prose(seed, 900 + 3 * seed), "Yes") for seed in range(70)]
    learnt = andrea_tok.pack(tok, chats, tmp_path)["splits"]["train"]["learnt"]
    with pytest.warns(andrea_tok.InputWarning) as caught:
        every = len(TokenDataset(tmp_path, tok, 16, whole=whole, drop_last=False, mask=False))
        data = TokenDataset(tmp_path, tok, 16, whole=whole, drop_last=False)
    assert f"{every - len(data):,} of {every:,} windows of the train split have no target" in str(caught[-1].message)
    counts = [(targets >= 0).sum() for _, targets in data]
    assert min(counts) > 0 and sum(counts) == learnt
