"""What users have stored must open, and give the same ids, in every later release. Never edit a frozen file."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from surface import result_keys, surface
from texts import json_lines, prose, varied, written

import andrea_tok
from andrea_tok import Texts
from andrea_tok.trimming.folder import check_output

FROZEN = Path(__file__).parent / "frozen"
TEXT = (FROZEN / "text.bin").read_bytes()
EXPECTED = json.loads((FROZEN / "expected.json").read_bytes())
EXPECTED |= json.loads((FROZEN / "expected-shipped-2.json").read_bytes())
EXPECTED |= json.loads((FROZEN / "expected-remade.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_vocabulary_gives_the_same_ids_for_ever(name):
    tok = andrea_tok.load(FROZEN / name if name.endswith(".json") else name)
    assert (tok.fingerprint, tok.encode(TEXT, bos=True)) == (EXPECTED[name]["fingerprint"], EXPECTED[name]["ids"])


def test_vocabulary_and_token_files_version_2():
    expected, tok = json.loads((FROZEN / "expected-2.json").read_bytes()), andrea_tok.load(FROZEN / "vocabulary-2.json")
    assert (tok.fingerprint, tok.encode(TEXT, bos=True)) == (expected["fingerprint"], expected["ids"])
    other = andrea_tok.extend(FROZEN / "vocabulary-1.json", chat="nanochat").tokenizer
    assert [list(each.encode_chat(expected["messages"])) for each in (tok, other)] == [
        expected["chatml"],
        expected["nanochat"],
    ]
    ids, mask = expected["chatml"]
    inputs, targets = andrea_tok.TokenDataset(FROZEN / "nanogpt-2", tok, len(ids) - 1, verify=True)[0]
    assert (inputs.tolist(), targets.tolist()) == (ids[:-1], np.where(mask, ids, -100)[1:].tolist())


def test_a_portable_vocabulary():
    expected, tok = (
        json.loads((FROZEN / "expected-portable.json").read_bytes()),
        andrea_tok.load(FROZEN / "portable-2.json"),
    )
    assert (tok.fingerprint, tok.encode(TEXT, bos=True)) == (expected["fingerprint"], expected["ids"])


@pytest.mark.parametrize("name", ["vocabulary-3.json", "andrea-4353-marked", "andrea-8449-marked"])
def test_vocabulary_version_3(name):
    expected = json.loads((FROZEN / "expected-marked.json").read_bytes())
    tok = andrea_tok.load(FROZEN / name if name.endswith(".json") else name)
    text = TEXT + expected["more text"].encode()
    assert (tok.fingerprint, tok.encode(text, bos=True)) == (expected[name]["fingerprint"], expected[name]["ids"])
    assert tok.decode_bytes(expected[name]["ids"]) == text


def test_counts_by_the_marked_rule():
    """The file holds the counts of `prose(0, 600)`."""
    stored = andrea_tok.train(FROZEN / "counts-1-marked.zip", 40, split="marked")
    assert stored.fingerprint == andrea_tok.train_from_iterator([prose(0, 600)], 40, split="marked").fingerprint


def test_a_vocabulary_remembers_what_it_was_made_from(tmp_path):
    stored = FROZEN / "refitted-and-trimmed-1.json"
    andrea_tok.load(stored).save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == stored.read_bytes()
    with pytest.raises(andrea_tok.Error, match="from which `refit` made"):
        andrea_tok.TokenDataset(FROZEN / "nanogpt-1", stored, 8)


def test_the_record_of_a_trimmed_model_version_1(tmp_path):
    """It shows that the folder's files are ours to replace. The sample has only the config beside it."""
    folder = shutil.copytree(FROZEN / "trimmed-1", tmp_path / "trimmed")
    check_output(folder, tmp_path / "model", overwrite=False)
    written(folder / "config.json", "{}")
    with pytest.raises(andrea_tok.Error, match="not as andrea-tok wrote it"):
        check_output(folder, tmp_path / "model", overwrite=False)


@pytest.mark.filterwarnings("ignore:.*encoded data")
def test_counts_version_2():
    """The file holds the counts of these two texts. The second adds no passages."""
    texts = [prose(0, 600), bytes(range(0, 256, 3)).hex()]
    assert andrea_tok.train(FROZEN / "counts-2.zip", 40).fingerprint == andrea_tok.train(Texts(texts), 40).fingerprint


def test_counts_version_1(tmp_path):
    """The file holds the counts of `prose(0, 600)`."""
    stored, fresh = andrea_tok.train(FROZEN / "counts-1.zip", 40), andrea_tok.train_from_iterator([prose(0, 600)], 40)
    assert stored.fingerprint == fresh.fingerprint
    assert stored.training["distinct_chunks"] == fresh.training["distinct_chunks"]


@pytest.mark.parametrize("layout", ["nanogpt", "llmc", "megatron"])
def test_token_files_version_1(layout):
    ids = EXPECTED["vocabulary-1.json"]["ids"]
    data = andrea_tok.TokenDataset(FROZEN / f"{layout}-1", FROZEN / "extended-1.json", len(ids) - 1, verify=True)
    assert [window.tolist() for window in data[0]] == [ids[:-1], ids[1:]]


@pytest.mark.parametrize(
    ("options", "fingerprint"),
    [
        ({}, "385dab837a3bbcd0"),
        ({"method": "classic"}, "1d4980ed8a6541ed"),
        ({"method": "portable"}, "537dec21a1b37e14"),
        ({"segments": 5000, "morphology": 2.5}, "ceb83a9261135acb"),
        ({"split": "marked"}, "e9cb6a92fffb461e"),
        ({"min_count": 2}, "49dcd6e0e38b6e13"),
        ({"max_memory": "256MB"}, "82cdf1cb70b7e0f2"),
    ],
)
def test_training_is_the_same_on_every_machine(mix, options, fingerprint):
    """Unlike the rest of this file, these may change in a release that trains better."""
    tok = andrea_tok.train(mix, **{"segments": 400, **options})
    assert tok.fingerprint[:16] == fingerprint and bool(tok.training["threshold"]) == ("max_memory" in options)


@pytest.fixture(scope="module")
def mix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mix")
    for name, count in (("long", 12), ("short", 3)):
        (folder / f"{name}.jsonl").write_bytes(json_lines(varied(count + seed, 30_000) for seed in range(count)))
    sources = (f'[[source]]\npath = "{name}.jsonl"\nweight = 1\n' for name in ("long", "short"))
    return written(folder / "mix.toml", "".join(sources))


def test_a_pickled_tokenizer():
    tok = pickle.loads((FROZEN / "tokenizer-1.pickle").read_bytes())
    assert tok.encode(TEXT, bos=True) == EXPECTED["extended-1.json"]["ids"]


def test_every_released_name_argument_flag_and_key_is_still_there(books, tmp_path):
    today = surface() | {f"{name} (JSON)": keys for name, keys in result_keys(books, tmp_path).items()}
    for release in ("0.1", "0.3"):
        for name, parts in json.loads((FROZEN / f"surface-{release}.json").read_bytes()).items():
            assert not set(parts) - set(today[name]), name


def test_token_files_that_record_no_sources():
    stream = andrea_tok.TokenStream(FROZEN / "llmc-1", FROZEN / "extended-1.json", 8, 2)
    assert stream.sources == ["all"] and next(stream)[2].tolist() == [0, 0]
    with pytest.raises(andrea_tok.Error, match="recorded no sources: pack it again"):
        andrea_tok.TokenDataset(FROZEN / "llmc-1", FROZEN / "extended-1.json", 8, source="books")


def test_token_files_with_sources_and_the_state_of_a_stream_version_1():
    folder, tok = FROZEN / "shuffled-1", andrea_tok.load(FROZEN / "vocabulary-1.json")
    expected = json.loads((FROZEN / "expected-stream-1.json").read_bytes())
    for name, ids in expected["train"].items():
        data = andrea_tok.TokenDataset(folder, tok, len(ids) - 1, source=name, verify=True)
        assert data[0][1].tolist() == ids[1:]
    stream = andrea_tok.TokenStream(folder, tok, 4, 12)
    stream.load_state_dict(expected["state"])
    assert [array.tolist() for array in next(stream)] == expected["batch"]


def test_a_pickled_dataset_goes_on_in_its_order(monkeypatch):
    monkeypatch.chdir(FROZEN)
    stored = pickle.loads((FROZEN / "dataset-1.pickle").read_bytes())
    fresh = andrea_tok.TokenDataset("llmc-1", "extended-1.json", 8, seed=3, bos=True, rank=1, world_size=2)
    fresh.set_epoch(2, start=1)
    assert np.array_equal(list(stored), list(fresh))
    assert stored[0][1].tolist() == [159, 166, 137, 32, 60, 124, 98, 111]
