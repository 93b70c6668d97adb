import errno
import hashlib
import itertools
import json
import os
import pickle
import warnings
from types import SimpleNamespace

import pytest
from readers import READERS, megatron_documents, nanogpt
from texts import by_hand, prose

import andrea_tok
from andrea_tok.packing import sealing
from andrea_tok.reading import batches, streams, units


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def one_file(tmp_path):
    (tmp_path / "one.txt").write_bytes(prose(3, 700_000).encode())
    return tmp_path / "one.txt"


@pytest.mark.parametrize("layout", READERS)
def test_other_tools_read_the_same_ids(tok, books, documents, tmp_path, monkeypatch, layout):
    monkeypatch.setattr("andrea_tok.packing.megatron._INDEX_BLOCK", 4)
    out = tmp_path / "out"
    manifest = andrea_tok.pack(tok, books, out, layout, **({"shard_size": 10_000} if layout == "llmc" else {}))
    expected = [tok.encode(text, bos=True) for text in documents]
    assert READERS[layout](out, "train") == list(itertools.chain(*expected))
    assert manifest == json.loads((out / "manifest.json").read_bytes())
    assert (manifest["fingerprint"], manifest["splits"]["train"]["documents"]) == (tok.fingerprint, 6)
    assert (manifest["splits"]["train"]["bytes"], manifest["dtype"]) == (len("".join(documents).encode()), "uint16")
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in contents(out).items() if name != "manifest.json"}
    assert {name: file["sha256"] for name, file in manifest["files"].items()} == hashes
    if layout == "megatron":
        assert megatron_documents(out, "train") == expected
    elif layout == "nanogpt":
        assert pickle.loads((out / "meta.pkl").read_bytes()) == {"vocab_size": tok.vocab_size}
    else:
        assert min(hashes) == "data_train_000001.bin"


@pytest.mark.parametrize("layout", READERS)
def test_one_large_file_is_split_and_nothing_is_lost(tok, one_file, tmp_path, layout):
    andrea_tok.pack(tok, one_file, tmp_path / "out", layout, val=0.2)
    train, val = (READERS[layout](tmp_path / "out", split) for split in ("train", "val"))
    assert train[0] == val[0] == tok.bos_id
    assert len(val) / len(train + val) == pytest.approx(0.2, abs=0.03)
    text = one_file.read_bytes()
    runs = [list(run) for is_bos, run in itertools.groupby(train + val, tok.bos_id.__eq__) if not is_bos]
    assert list(itertools.chain(*sorted(runs, key=lambda run: text.index(tok.decode_bytes(run))))) == tok.encode(text)


def test_short_documents_stay_whole_and_a_short_text_still_splits(tok, tmp_path):
    texts = [prose(seed, 200) for seed in range(100)]
    (tmp_path / "d.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    for val, held in ((0.1, 10), (0.0001, 1)):
        andrea_tok.pack(tok, tmp_path / "d.jsonl", tmp_path / "out", "megatron", val=val)
        train, validation = (megatron_documents(tmp_path / "out", split) for split in ("train", "val"))
        assert len(validation) == held and sorted(map(tok.decode, train + validation)) == sorted(texts)


def test_only_the_seed_changes_the_output(tok, one_file, tmp_path, monkeypatch):
    def packed(**options):
        andrea_tok.pack(tok, one_file, tmp_path / "out", val=0.1, **options)
        return contents(tmp_path / "out")

    expected = packed(threads=1)
    assert packed(seed=1)["val.bin"] != expected["val.bin"]
    for module, name in ((batches, "BATCH"), (streams, "BLOCK"), (units, "UNIT")):
        monkeypatch.setattr(module, name, 33_333)
    assert packed(threads=3) == expected


def test_a_large_vocabulary(books, tmp_path):
    tok = by_hand(*["".join(letters) for letters in itertools.product("abcdefghijklmnopq", repeat=4)][:66_000])
    for layout in ("nanogpt", "llmc"):
        with pytest.raises(andrea_tok.Error, match="16-bit"):
            andrea_tok.pack(tok, books, tmp_path / "out", layout)
    andrea_tok.pack(tok, books / "0.txt", tmp_path / "out", "megatron")
    assert megatron_documents(tmp_path / "out", "train") == [tok.encode((books / "0.txt").read_bytes(), bos=True)]


@pytest.mark.parametrize("failing_move", range(9))
def test_an_interrupted_run_leaves_the_earlier_one(tok, books, tmp_path, monkeypatch, failing_move):
    andrea_tok.pack(tok, books / "0.txt", tmp_path / "out", val=0.5)
    before, moves, replace = contents(tmp_path / "out"), itertools.count(), os.replace

    def interrupted(source, target):
        if next(moves) == failing_move:
            raise KeyboardInterrupt
        replace(source, target)

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        andrea_tok.pack(tok, books, tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_packing_again_removes_only_its_own_files(tok, books):
    out = books / "out"  # inside the input, which must not feed on it
    andrea_tok.pack(tok, books, out, "llmc", val=0.2)
    (out / "notes.txt").write_text("mine")
    manifest = andrea_tok.pack(tok, books, out)
    assert sorted(contents(out)) == ["manifest.json", "meta.pkl", "notes.txt", "train.bin", "val.bin"]
    assert nanogpt(out, "train").count(tok.bos_id) == manifest["splits"]["train"]["documents"] == 6
    (out / "manifest.json").write_text('{"name": "a web app"}')
    with pytest.raises(andrea_tok.Error, match="another tool"):
        andrea_tok.pack(tok, books, out)


def test_mistakes(tok, books, tmp_path):
    andrea_tok.count(books, tmp_path / "counts")
    for inputs, options, message in [
        (books, {"val": 1}, "validation fraction"),
        (books, {"format": "npy"}, "one of nanogpt"),
        (books, {"name": "../x"}, "the name"),
        (tmp_path / "counts", {}, "holds only counts"),
    ]:
        with pytest.raises(andrea_tok.Error, match=message):
            andrea_tok.pack(tok, inputs, tmp_path / "out", **options)


def test_bos_starts_each_piece_of_a_sample(tok, tmp_path):
    texts = [prose(seed, 80_000) for seed in range(8)]
    manifest = andrea_tok.pack(tok, texts, tmp_path / "out", "megatron", sample="160kB")
    pieces = [tok.decode(ids) for ids in megatron_documents(tmp_path / "out", "train")]
    assert len(pieces) == manifest["splits"]["train"]["documents"] > 6
    assert all(any(piece in text for text in texts) for piece in pieces)


def test_markers_are_text_unless_allowed(tok, tmp_path, cli):
    wider = andrea_tok.extend(tok, specials=["<|user|>", "<|bot|>"]).tokenizer
    wider.save(tmp_path / "w.json")
    (tmp_path / "turns.txt").write_text("<|user|>Hi<|bot|>")
    command = "pack", tmp_path / "w.json", tmp_path / "turns.txt", "-o", tmp_path / "out", "--format", "nanogpt"
    assert "has <|user|>, <|bot|>, which is packed as ordinary text" in cli(*command)[2]
    assert nanogpt(tmp_path / "out", "train") == wider.encode("<|user|>Hi<|bot|>", bos=True)
    assert "--allow-special '<|bot|>'" in cli(*command, "--allow-special", "<|user|>")[2]
    assert nanogpt(tmp_path / "out", "train") == [556, 557, *wider.encode("Hi<|bot|>")]
    assert "not a special token" in cli(*command, "--allow-special", "<|usr|>")[2]


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
@pytest.mark.parametrize("gap", ["", "中文", " a  ", "x" * 20_000])
def test_no_passage_or_batch_ends_inside_a_marker(tok, tmp_path, monkeypatch, gap):
    monkeypatch.setattr(batches, "BATCH", 70_001)
    wider, times = andrea_tok.extend(tok, specials=["<|a_marker|>"]).tokenizer, 600_000 // (len(gap) + 12)
    texts = ["<|bos|>" + f"{gap}<|a_marker|>" * times, "<|a_", "marker|>", "<|a_marker|>"]
    andrea_tok.pack(wider, andrea_tok.Texts(texts), tmp_path / "out", "megatron", allowed_special="all")
    rest = [wider.encode(text, bos=True) for text in texts[1:3]]
    assert megatron_documents(tmp_path / "out", "train") == [
        [556, *[*wider.encode(gap), 557] * times],
        *rest,
        [556, 557],
    ]


def test_a_validation_split_that_leaks_or_is_too_small(tok, books, tmp_path, cli):
    texts = [prose(seed, 2000) for seed in range(100)]
    with warnings.catch_warnings(action="error"):
        andrea_tok.pack(tok, texts, tmp_path / "out", val=0.2)
    with pytest.warns(andrea_tok.InputWarning, match=r"leaks: 55% of its tokens \(11 of 20"):
        andrea_tok.pack(tok, texts[:50] + texts[:1] * 50, tmp_path / "out", val=0.2, seed=1)
    with pytest.warns(andrea_tok.InputWarning, match="too little to measure on: raise --val"):
        andrea_tok.pack(tok, texts, tmp_path / "out", val=0.01)
    command = "pack", "andrea-4353", books, "-o", tmp_path / "out", "--format", "nanogpt", "-q"
    assert "warning: there are no validation tokens" in cli(*command)[2] and cli(*command, "--val", 0)[2] == ""
    assert "--name does not apply" in cli(*command, "--name", "x")[2]


def test_the_last_shard_holds_a_batch(tok, books, documents, tmp_path):
    ids = [token for text in documents for token in tok.encode(text, bos=True)]
    manifest = andrea_tok.pack(tok, books, tmp_path / "out", "llmc", shard_size=len(ids) - 5)
    assert min(part["tokens"] for part in manifest["splits"]["train"]["parts"]) > 4096
    assert READERS["llmc"](tmp_path / "out", "train") == ids


def test_megatron_shards_hold_whole_documents(tok, tmp_path):
    texts = [prose(seed, 9000 if seed == 20 else 300) for seed in range(60)]
    manifest = andrea_tok.pack(tok, andrea_tok.Texts(texts), tmp_path, "megatron", shard_size=1000)
    shards = [megatron_documents(tmp_path, part["name"][:-4]) for part in manifest["splits"]["train"]["parts"]]
    assert list(itertools.chain(*shards)) == [tok.encode(text, bos=True) for text in texts]
    assert len(shards) > 4 and all(sum(map(len, shard[:-1])) < 1000 for shard in shards)
    assert len(andrea_tok.TokenDataset(tmp_path, tok, 100)) == (manifest["splits"]["train"]["tokens"] - 1) // 100


def test_a_failed_early_sync_is_not_lost(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(sealing, "_SYNC_BYTES", 10)
    monkeypatch.setattr(os, "fsync", fail)
    file = sealing.SealingFile(tmp_path / "ids")
    file.write(bytes(11))
    with pytest.raises(OSError, match="Input/output"):
        file.close()


def test_what_a_killed_run_left_is_removed(tok, books, tmp_path):
    stale = tmp_path / "out/.andrea-tok-partial-killed"
    stale.mkdir(parents=True)
    (stale / "train.bin").write_bytes(b"half of it")
    andrea_tok.pack(tok, books / "0.txt", tmp_path / "out")
    assert not stale.exists()


def test_a_budget_that_the_disk_cannot_hold_is_refused(tok, books, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=2000))
    with pytest.raises(andrea_tok.Error, match=r"1,001 tokens take .* free"):
        andrea_tok.pack(tok, books / "0.txt", tmp_path / "out", tokens=1001)
    assert andrea_tok.pack(tok, books / "0.txt", tmp_path / "out", tokens=1000)["splits"]["train"]["tokens"] == 1000
