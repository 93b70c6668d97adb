import gzip
import json

import numpy as np
import pyarrow.parquet
import pytest
from texts import json_lines, written

import andrea_tok
from andrea_tok.measure import inspection


def inspected(cli, *arguments):
    status, out, _ = cli("inspect", *arguments, "--json")
    assert status == 0
    return json.loads(out)


def test_small_inputs_are_exact(cli, books, documents, tmp_path):
    written(books / "cover.jpg", "x")
    chat = written(tmp_path / "c.json", json.dumps([{"messages": [{"role": "user", "content": "Hi\x1b"}]}] * 3))
    andrea_tok.count(books, tmp_path / "counts")
    inputs = books, chat, tmp_path / "counts", written(tmp_path / "t.csv", "word,count\ncat,5\n")
    found, size = inspected(cli, *inputs), sum(len(text.encode()) for text in documents)
    assert [[item[key] for key in ("forms", "fields", "documents", "bytes")] for item in found["inputs"]] == [
        [["plain text"], [], 6, size],
        [["JSON"], ["messages"], 3, 9],
        [["counts"], [], 6, size],
        [["word counts"], ["words from 'word', counts from 'count'"], 0, 20],
    ]
    assert found["inputs"][0]["first_document"][:50] == documents[0][:50]
    out = cli("inspect", *inputs)[1].decode()
    assert r"Hi\x1b" in out and "as not text" in out and "cover.jpg" in out and "about" not in out


@pytest.mark.parametrize("form", ["d.jsonl", "d.jsonl.gz", "d.parquet", "d.arrow", "folder"])
def test_large_inputs_are_estimated_from_a_part(cli, tmp_path, monkeypatch, form):
    monkeypatch.setattr(inspection, "_MOST_BYTES", 100_000)
    monkeypatch.setattr(inspection, "_MOST_FILES", 4)
    texts, path = [np.random.default_rng(seed).bytes(500).hex() for seed in range(12_000)], tmp_path / form
    if form == "folder":
        path.mkdir()
        for number in range(40):
            written(path / f"{number}.jsonl", json_lines(texts[:300]))
    elif form == "d.parquet":
        pyarrow.parquet.write_table(pyarrow.table({"text": texts}), path)
    elif form == "d.arrow":
        with pyarrow.ipc.new_stream(path, pyarrow.schema({"text": "string"})) as writer:
            writer.write_table(pyarrow.table({"text": texts}), 1000)
    else:
        written(path, gzip.compress(json_lines(texts), 1) if form.endswith("gz") else json_lines(texts))
    (item,) = inspected(cli, path)["inputs"]
    assert item["is_estimate"] and (item["documents"], item["bytes"]) == pytest.approx((12_000, 12e6), rel=0.2)


def test_each_problem_comes_with_its_flag(cli, tmp_path):
    inputs = written(tmp_path / "a.txt", "A</s>B"), written(tmp_path / "b.jsonl", json_lines(["x"], "body"))
    out = cli("inspect", *inputs, "--exclude", "nothing")[1].decode()
    assert all(
        words in out for words in ("--separator '</s>'", "'body' (choose one or more with --field)", "--exclude")
    )
