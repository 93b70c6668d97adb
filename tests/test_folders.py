"""Which files of a folder are read, and what is said of the others."""

import json
import warnings

import datasets
import pytest
from texts import read

from andrea_tok import InputWarning
from andrea_tok.reading import listing
from andrea_tok.reading.corpus import open_corpus

SPLITS = "configs:\n- data_files:\n  - {split: train, path: data/a-*}\n  - {split: test, path: [data/b-*]}"
SAMPLE = "configs:\n- {config_name: sample, data_files: sample/*}\n- {config_name: %s, data_files: 'data/**'%s}"


def filled(folder, names, card=None):
    """Each file's text is its name."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps({"text": name}) if name.endswith(".jsonl") else name)
    if card is not None:
        (folder / "README.md").write_text(f"---\n{card}\n---\nA card." if card else "A card.")
    return folder


def read_and_warned(inputs, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = [text.decode() for text in read(inputs, **options)]
    return found, " ".join(str(item.message) for item in caught if item.category is InputWarning)


@pytest.mark.parametrize(
    ("card", "chosen", "left_out"),
    [
        ("", ["blood-test-results.jsonl", "cooking.jsonl", "train-times.jsonl", "web-dev-tips.jsonl"], []),
        ("", ["a.jsonl"], ["evaluation.jsonl", "val2.jsonl", "Test/a.jsonl", "data\\test-00000.jsonl"]),
        ("", ["qa_train.jsonl"], ["qa_dev.jsonl", "qa-validation.00000-of-00002.jsonl", "test_gen-0-of-1-3d4c.jsonl"]),
        ("", ["test.jsonl", "validation.jsonl"], []),
        ("license: mit", ["data/train-00000.jsonl"], ["data/validation-00000.jsonl"]),
        (SPLITS, ["data/a-0.jsonl"], ["data/b-0.jsonl", "data/more/a-0.jsonl", "train.jsonl"]),
        (SPLITS, ["train.jsonl"], ["test.jsonl"]),  # the card lists nothing that is there
        (SAMPLE % ("default", ""), ["data/a.jsonl", "data/b/c.jsonl"], ["sample/a.jsonl"]),
        (SAMPLE % ("all", ", default: true"), ["data/a.jsonl"], ["sample/a.jsonl"]),
        ("configs:\n- {config_name: en, data_dir: en}", ["en/train.jsonl"], ["en/test.jsonl", "cs/train.jsonl"]),
        ("configs: [1, {data_files: [{path: 2}, [3]]}]", ["a.jsonl"], ["test.jsonl"]),
    ],
)
def test_a_data_set_gives_its_training_split_and_names_the_rest(tmp_path, card, chosen, left_out):
    found, said = read_and_warned(filled(tmp_path, chosen + left_out, card))
    assert found == chosen
    assert all(str(tmp_path / name) in said for name in ["README.md", *left_out])
    assert not any(str(tmp_path / name) in said for name in chosen)
    assert [read_and_warned(tmp_path / name) for name in left_out] == [([name], "") for name in left_out]


def test_a_card_with_no_default_config(tmp_path):
    found, said = read_and_warned(filled(tmp_path, ["data/a.jsonl", "sample/a.jsonl"], SAMPLE % ("all", "")))
    assert len(found) == 2 and "none is the default" in said


def test_plain_folders_are_read_whole(tmp_path):
    found, said = read_and_warned(filled(tmp_path / "a", ["README.md", "train.txt", "valid.txt"]))
    assert len(found) == 3 and "valid.txt looks like a test or validation split" in said
    assert read_and_warned(tmp_path / "a", exclude="valid*") == (["README.md", "train.txt"], "")
    assert "evaluation.jsonl looks like" in read_and_warned(filled(tmp_path / "b", ["a.jsonl", "evaluation.jsonl"]))[1]
    assert read_and_warned(filled(tmp_path / "c", ["main.py", "test/main.py"]))[1] == ""


def test_other_files_that_are_left_out_draw_a_warning(tmp_path, cli):
    filled(tmp_path / "d", ["a.txt", ".notes", "b.png", "c.csv"])
    err = cli("count", tmp_path / "d", "-o", tmp_path / "counts", "-q")[2]
    assert all(name in err for name in (".notes", "b.png", "c.csv"))


def test_what_save_to_disk_writes(tmp_path):
    train = datasets.Dataset.from_dict({"text": ["a", "b", "c"]})
    datasets.DatasetDict(train=train, test=train.select([0])).save_to_disk(tmp_path, num_shards={"train": 2})
    datasets.load_from_disk(tmp_path / "train").map(lambda _: {"text": "cached"})
    found, said = read_and_warned(tmp_path)
    assert found == read_and_warned(tmp_path / "train")[0] == ["a", "b", "c"]
    assert "train/cache-" in said and "test/data-00000" in said
    assert read_and_warned(tmp_path / "test")[0] == ["a"]


def test_each_file_is_read_once_to_find_copies_of_held_out_ones(tmp_path, monkeypatch):
    hashed, digest = [], listing._digest
    monkeypatch.setattr(listing, "_digest", lambda path: hashed.append(path) or digest(path))
    held = filled(tmp_path / "held", [f"{number}.txt" for number in range(10, 30)])
    train = filled(tmp_path / "train", [f"{number}.txt" for number in range(25, 45)])
    with open_corpus(held, {}) as held_out, open_corpus(train, {}, held_out=held_out.files) as corpus:
        assert [file.name[-6:-4] for file in corpus.files] == list(map(str, range(30, 45)))
    assert len(hashed) == 40
