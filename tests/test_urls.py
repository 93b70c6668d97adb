"""URLs, on servers of our own at the loopback address."""

import gzip

import pyarrow.parquet
import pytest
from servers import serving
from texts import json_lines, prose, read, written

from andrea_tok import Error, InputWarning, pack
from andrea_tok.reading import units
from andrea_tok.reading.corpus import open_corpus

TEXTS = [prose(seed, 9000) for seed in range(70)]
DOCUMENTS = [text.encode() for text in TEXTS]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    (root / "set/data").mkdir(parents=True)
    written(root / "d.jsonl", json_lines(TEXTS))
    written(root / "d.jsonl.gz", gzip.compress(json_lines(TEXTS)))
    written(root / "set/README.md", "---\npretty_name: A set\n---\n")
    written(root / "set/.gitattributes", "*.parquet filter=lfs")
    for name, texts in (("train-0", TEXTS), ("test-0", ["Held out."])):
        table = pyarrow.table({"text": texts})
        pyarrow.parquet.write_table(table, root / f"set/data/{name}.parquet", row_group_size=9)
    return root


@pytest.mark.parametrize("has_ranges", [False, True])
def test_http(folder, monkeypatch, has_ranges):
    monkeypatch.setattr(units, "UNIT", 100_000)
    with serving(folder, has_ranges) as address:
        for path in ("d.jsonl", "d.jsonl.gz?key=secret", "set/data/train-0.parquet", "set/", "set/data/tr*"):
            assert read(f"{address}/{path}") == DOCUMENTS
        with open_corpus(f"{address}/d.jsonl?key=secret", {}) as corpus:
            assert (len(corpus.units) > 1, corpus.sources[0].name) == (has_ranges, "d.jsonl")
        with pytest.raises(Error, match=r"cannot read http.*absent\.txt: 404") as caught:
            read(f"{address}/absent.txt?key=secret")
        assert "secret" not in str(caught.value)
        with pytest.raises(Error, match=r"d\.jsonl is unreadable"):
            read(f"{address}/d.jsonl?drop", encoding="utf-8")


def test_s3(folder, s3, monkeypatch):
    monkeypatch.setattr(units, "UNIT", 100_000)
    s3.put(f"{folder}/", "bucket/", recursive=True)
    for path in ("d.jsonl", "set", "*.gz"):
        assert read(f"s3://bucket/{path}") == DOCUMENTS
    with pytest.raises(Error, match="s3://bucket/absent: nothing is there"):
        read("s3://bucket/absent")


def test_packing_to_a_url(folder, s3, tok, tmp_path):
    def stored():
        s3.invalidate_cache()
        return {path.removeprefix("bucket/out/"): s3.cat_file(path) for path in s3.find("bucket/out")}

    pack(tok, folder / "d.jsonl", "s3://bucket/out/", "llmc", shard_size=50_000)
    s3.pipe_file("bucket/out/notes.txt", b"mine")
    before = stored()
    with pytest.raises(Error, match=r"already holds manifest\.json: .* --overwrite"):
        pack(tok, folder / "d.jsonl", "s3://bucket/out")
    with pytest.raises(Error, match="line 1"):
        pack(tok, written(tmp_path / "bad.jsonl", '{"te'), "s3://bucket/out", overwrite=True)
    assert stored() == before
    for output in ("s3://bucket/out", tmp_path / "here"):
        pack(tok, folder / "d.jsonl", output, val=0.1, overwrite=True)
    assert stored() == {
        "notes.txt": b"mine",
        **{path.name: path.read_bytes() for path in (tmp_path / "here").iterdir()},
    }
    with pytest.raises(Error, match="cannot write s3://absent/out"):
        pack(tok, folder / "d.jsonl", "s3://absent/out")


def test_a_hub_repository(folder, monkeypatch):
    import fsspec

    with serving(folder, True) as address:
        monkeypatch.setitem(fsspec.config.conf, "hf", {"endpoint": address, "token": False})
        assert read("hf://datasets/someone/set") == read("hf://datasets/someone/set/data/train-*") == DOCUMENTS


def test_a_hidden_folder_behind_a_url_is_read_if_it_is_named(tmp_path):
    (tmp_path / ".cache").mkdir()
    written(tmp_path / ".cache/a.txt", "Text.")
    written(tmp_path / ".cache/.notes.txt", "Hidden.")
    with serving(tmp_path, has_ranges=True) as address:
        for path in (".cache/", ".cache/*.txt"):
            with pytest.warns(InputWarning, match=r"Skipped 1 as hidden.*\.notes\.txt"):
                assert read(f"{address}/{path}") == [b"Text."]


def test_an_unknown_kind_of_url():
    with pytest.raises(Error, match="cannot read nosuch://x"):
        read("nosuch://x")
