import hashlib
import itertools
import json
import os
import pickle

import pytest
from readers import READERS, megatron_documents, nanogpt
from texts import by_hand, prose

import andrea_tok
from andrea_tok.packing import layouts
from andrea_tok.reading import batches, blocks, units


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def one_file(tmp_path):
    (tmp_path / "one.txt").write_bytes(prose(3, 700_000).encode())
    return tmp_path / "one.txt"


@pytest.mark.parametrize("layout", READERS)
def test_other_tools_read_the_same_ids(tok, books, documents, tmp_path, monkeypatch, layout):
    monkeypatch.setattr(layouts, "LLMC_SHARD", 10_000)
    monkeypatch.setattr(layouts, "_BLOCK", 4)
    out = tmp_path / "out"
    manifest = andrea_tok.pack(tok, books, out, layout)
    expected = [tok.encode(text, bos=True) for text in documents]
    assert READERS[layout](out, "train") == list(itertools.chain(*expected))
    assert manifest == json.loads((out / "manifest.json").read_bytes())
    assert (manifest["fingerprint"], manifest["splits"]["train"]["documents"]) == (tok.fingerprint, 6)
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
    for module, name in ((batches, "BATCH"), (blocks, "BLOCK"), (units, "UNIT")):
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
