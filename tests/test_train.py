import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from texts import awkward_bytes, varied

import andrea_tok

METHODS = ["guided", "classic"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [1, 7, 200])
def test_exactly_the_size_asked_for(documents, method, size):
    tok = andrea_tok.train_from_iterator(documents, size, method)
    assert (tok.vocab_size, tok.bos_id) == (256 + size + 1, 256 + size)


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("data", [b"caf\xe9 \xff\xfe", b"k\x00\x00v" * 300, b"\xef\xbb\xbfone\r\ntwo\r"])
def test_any_bytes_survive(tmp_path, data, method):
    (tmp_path / "text").write_bytes(data)
    tok = andrea_tok.train(tmp_path / "text", 1, method)
    tok.save(tmp_path / "v.json")
    loaded = andrea_tok.load(tmp_path / "v.json")
    assert loaded.decode_bytes(loaded.encode(data)) == data
    assert tok.training["bytes"] == len(data.removeprefix(b"\xef\xbb\xbf"))
    assert andrea_tok.train_from_iterator([data], 1, method).training["bytes"] == len(data)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=40)
@given(awkward_bytes)
@pytest.mark.slow
def test_the_largest_size_that_the_error_names_works(method, data):
    texts = [data, "red fox " * 40]
    with pytest.raises(andrea_tok.Error, match="at most") as caught:
        andrea_tok.train_from_iterator(texts, 8192, method, threads=1)
    largest = int(re.search(r"at most (\d+)", str(caught.value))[1])
    tok = andrea_tok.train_from_iterator(texts, largest, method, threads=1)
    assert all(tok.encode(tok.token_bytes(token)) == [token] for token in range(256, 256 + largest))
    with pytest.raises(andrea_tok.Error, match=f"at most {largest} "):
        andrea_tok.train_from_iterator(texts, largest + 1, method, threads=1)


def test_too_little_text(tmp_path):
    with pytest.raises(andrea_tok.Error, match="at most 3 segments"):  # "red", " red" and " fox"
        andrea_tok.train_from_iterator(["red fox " * 40])
    with pytest.raises(andrea_tok.Error, match="at most 0 segments"):
        andrea_tok.train_from_iterator(["a"])
    with pytest.raises(andrea_tok.Error, match="no text"):
        andrea_tok.train(tmp_path)
    (tmp_path / "empty.txt").touch()
    for train in (lambda: andrea_tok.train(tmp_path / "empty.txt"), lambda: andrea_tok.train_from_iterator([""])):
        with pytest.raises(andrea_tok.Error, match="no text"):
            train()


@pytest.mark.parametrize("unit", [b"=", b"xy", b" ", b"\t"])
@pytest.mark.parametrize("millions", [1, 2, 4])
def test_long_runs(unit, millions):
    """Chunks are capped, so the work after counting is the same at any length."""
    data = unit * (millions * 10**6)
    tok = andrea_tok.train_from_iterator([data], 1)
    ids = tok.encode_to_numpy(data)
    assert tok.training["distinct_chunks"] <= 2 and len(ids) <= len(data) // 32
    assert tok.decode_bytes(ids) == data


def test_huge_counts(tmp_path):
    (tmp_path / "words.tsv").write_text("rare\t1\nhuge\t5000000000\nlarge\t4294967297\nvast\t900000000000000\n")
    tok = andrea_tok.train(tmp_path / "words.tsv", 3)
    assert [tok.token_bytes(token) for token in (256, 257, 258)] == [b" vast", b" huge", b" large"]
    assert tok.training["bytes"] == 5 + 5 * 5_000_000_000 + 6 * 4_294_967_297 + 5 * 9 * 10**14


def test_ties_threads_and_hash_seeds(tmp_path):
    (tmp_path / "text").write_text("".join(f" {a}{b}x{b}" for a in "abcdefgh" for b in "klmno") * 9)
    for number in (1, 3):
        command = ["train", tmp_path / "text", "-n", "20", "-o", tmp_path / f"{number}", "--threads", str(number)]
        environment = {**os.environ, "PYTHONHASHSEED": str(number)}
        subprocess.run([sys.executable, "-m", "andrea_tok", *command], env=environment, check=True)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_a_line_is_not_a_document(tmp_path):
    text = "end.\n\nNext" * 500
    (tmp_path / "text").write_bytes(text.encode())
    tok = andrea_tok.train(tmp_path / "text", 3)
    assert tok.fingerprint == andrea_tok.train_from_iterator([text], 3).fingerprint
    assert len(tok.encode(".\n\n")) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"segments": 0}, "number of segments"),
        ({"segments": 2.5}, "number of segments"),
        ({"segments": 10**7}, "to 1,000,000"),
        ({"method": "bpe"}, "guided, portable, classic"),
        ({"morphology": float("nan")}, "morphology"),
        ({"threads": 0}, "threads"),
        ({"max_memory": "10MB"}, "at least 256 MB"),
        ({"max_memory": "lots"}, "such as 500MB"),
        ({"encoding": "rot13"}, "not a text encoding"),
        ({"separator": ""}, "separator"),
    ],
)
def test_bad_options(books, options, message):
    with pytest.raises(andrea_tok.Error, match=message):
        andrea_tok.train(books, **options)


def test_the_file_records_its_options(documents, tmp_path):
    for method, extra in (("guided", {"morphology": 1.0}), ("classic", {})):
        andrea_tok.train_from_iterator(documents, 5, method).save(tmp_path / "v.json")
        stored = json.loads((tmp_path / "v.json").read_bytes())["options"]
        assert stored == {"method": method, "segments": 5, "min_count": 1, **extra}
    with pytest.warns(andrea_tok.InputWarning, match="--morphology does not apply"):
        andrea_tok.train_from_iterator(documents, 5, "classic", morphology=2)


def test_a_misspelt_option_or_a_lone_text(books):
    with pytest.raises(TypeError, match="thread"):
        andrea_tok.train(books, thread=2)
    with pytest.raises(andrea_tok.Error, match="iterable of documents"):
        andrea_tok.train_from_iterator("one text")


def test_past_the_bound_on_chunks_compare_and_sweep_still_train_what_train_does(monkeypatch, tmp_path):
    monkeypatch.setattr("andrea_tok.training.train._CHUNK_BYTES_PER_SEGMENT", 5)
    text, held = andrea_tok.Texts([varied(0, 100_000)]), andrea_tok.Texts([varied(1, 5000)])
    tok = andrea_tok.train(text, 300)
    assert tok.training["kept_chunks"] < tok.training["distinct_chunks"]
    andrea_tok.compare(text, held, segments=300, save=tmp_path / "compared")
    andrea_tok.sweep(text, held, sizes=[300], save=tmp_path / "swept")
    for saved in (tmp_path / "compared/guided.json", tmp_path / "swept/guided-300.json"):
        assert andrea_tok.load(saved).fingerprint == tok.fingerprint


def test_running_out_of_segments_after_thinning_points_to_the_memory_limit(monkeypatch):
    monkeypatch.setattr("andrea_tok.counting.weights.LARGEST", 2000)
    with (
        pytest.warns(andrea_tok.InputWarning, match="a higher --max-memory may give more"),
        pytest.raises(andrea_tok.Error, match="at most"),
    ):
        andrea_tok.train_from_iterator([varied(0, 20_000)], 5000)
