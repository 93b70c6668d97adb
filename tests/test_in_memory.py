"""Texts that a program already has, and progress for a program."""

import json
from collections import Counter

import datasets
import numpy as np
import pandas
import pyarrow
import pytest
from texts import json_lines, prose, read, written

import andrea_tok
from andrea_tok import Error, InputWarning

LINES = [prose(seed, 300) for seed in range(120)]
FORMS = {
    "list": lambda: LINES,
    "generator": lambda: (line.encode() for line in LINES),
    "batches": lambda: [LINES[:7], tuple(LINES[7:50]), np.array(LINES[50:])],
    "records": lambda: [{"text": line, "id": 1} for line in LINES],
    "data set": lambda: datasets.Dataset.from_dict({"text": LINES, "id": range(120)}).with_format("numpy"),
    "streaming": lambda: datasets.Dataset.from_dict({"text": LINES}).to_iterable_dataset(3),
    "its column": lambda: datasets.Dataset.from_dict({"text": LINES})["text"],
    "its batches": lambda: datasets.Dataset.from_dict({"text": LINES}).iter(16),
    "pandas": lambda: pandas.Series(LINES, index=range(5, 125)),
    "pyarrow": lambda: pyarrow.chunked_array([LINES]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_documents(form):
    expected = [line.encode() for line in LINES]
    assert read(FORMS[form]()) == read(andrea_tok.Texts(FORMS[form]()), sample="1GB") == expected


def test_texts_work_wherever_paths_do(tok, tmp_path):
    path = written(tmp_path / "texts", json_lines(LINES))

    def results(new_inputs, **options):
        return (
            andrea_tok.train(new_inputs(), 50, **options).fingerprint,
            andrea_tok.audit(tok, new_inputs(), **options).segment_uses.tolist(),
            andrea_tok.compare(new_inputs(), segments=50, **options).differences,
            andrea_tok.sweep(new_inputs(), sizes=[50], **options).sizes[0].tokens,
            andrea_tok.pack(tok, new_inputs(), tmp_path / "out", **options),
            andrea_tok.extend(tok, new_inputs(), add=5, old_text=new_inputs(), **options).segments,
        )

    assert results(lambda: path, input_format="jsonl") == results(FORMS["generator"]) == results(FORMS["pandas"])


def test_a_counter_keeps_its_counts(tmp_path):
    counter = Counter({"often": np.int64(50), "seldom": 1, "never": 0})
    table = written(tmp_path / "t.tsv", "often\t50\nseldom\t1\n")
    for tok in (andrea_tok.train_from_iterator(counter, 1), andrea_tok.train(counter, 1), andrea_tok.train(table, 1)):
        assert (tok.token_bytes(256), tok.training["bytes"]) == (b" often", 307)


def test_columns_are_named():
    columns = {"title": ["A", "B"], "body": ["One.", "Two."]}
    for table in (columns, pandas.DataFrame(columns), pyarrow.table(columns), datasets.Dataset.from_dict(columns)):
        assert read(table, field=["title", "body"]) == [b"A\nOne.", b"B\nTwo."]
        with pytest.raises(Error, match="'title', 'body'"):
            andrea_tok.train_from_iterator(table, 1)
    with pytest.raises(Error, match="pass one column or split"):
        read(datasets.DatasetDict(train=datasets.Dataset.from_dict(columns)), field="body")


def test_a_bad_item_is_named_or_skipped():
    with pytest.raises(Error, match=r"position 120: .*NoneType.*skip"):
        andrea_tok.train_from_iterator([*LINES, None], 5)
    with pytest.warns(InputWarning, match="skipped 1 bad"):
        assert len(read(pandas.Series([*LINES, None]), skip_bad_records=True)) == 120


def test_paths_are_never_taken_for_texts(books, cli):
    assert len(read(pandas.Series(list(map(str, books.iterdir()))))) == len(read(books.iterdir())) == 6
    for names in (["boks/"], ["My Documents"], ["my first book.txt", "my second book.txt", "data/my other books"]):
        with pytest.raises(Error, match=r"no file or folder.*andrea_tok\.Texts"):
            read(names)
    assert read(andrea_tok.Texts([str(books)])) == [str(books).encode()]
    assert "no file or folder" in cli("count", "a sentence " * 9, "-o", books / "counts")[2]


@pytest.mark.filterwarnings("error")
def test_mistyped_folders_do_not_become_the_text_in_silence(books):
    for names in (["My Books", "Old Letters", "Mé knihy"], [str(books), "It is a sentence.", "So is this one."]):
        with pytest.warns(InputWarning, match=r"andrea_tok\.Texts"):
            assert len(read(names)) == 3
    assert len(read(["It is a sentence.", "So is this one.", "And this"])) == 3


def test_progress_for_a_program(books, capsys):
    seen = []
    tok = andrea_tok.train(books, 20, progress=seen.append)
    size = tok.training["bytes"]
    assert seen[0] == ("Counting", 0, size, "B") and ("Counting", size, size, "B") in seen
    assert seen[-1] == andrea_tok.Progress("Choosing 20 segments", 16, 16, "round")
    count = len(seen)
    andrea_tok.train(books, 20)
    assert len(seen) == count and capsys.readouterr().err == ""
    andrea_tok.train_from_iterator(LINES, 5, progress=seen.append)
    andrea_tok.pack(tok, LINES, books / "out", progress=seen.append)
    assert {"Choosing 5 segments", "Packing"} < {step.stage for step in seen}


def test_numpy_integers_work_wherever_integers_do(tok, books, tmp_path):
    n = np.int64
    andrea_tok.pack(tok, books, tmp_path / "out", val=np.float32(0.5), seed=n(1), threads=n(2))
    data = andrea_tok.TokenDataset(tmp_path / "out", tok, n(16), rank=n(1), world_size=n(2), seed=n(3))
    data.set_epoch(n(1), n(1))
    assert len(data[n(0)][0]) == 16
    for report in (
        andrea_tok.audit(tok, books, d_model=n(64), rare_below=n(2)),
        andrea_tok.sweep(books, sizes=np.array([20, 30]), layers=n(2), morphology=np.float32(1)),
    ):
        assert json.loads(json.dumps(report.to_dict()))["model"]["d_model"] in (64, 768)


def test_one_word_and_a_misspelt_keyword(tok, books):
    assert list(andrea_tok.compare(books, segments=20, words="walked").tokenizers["bpe"].words) == ["walked"]
    with pytest.raises(TypeError, match="'special'"):
        andrea_tok.extend(tok, tokens=["x"], special=["<|a|>"])
