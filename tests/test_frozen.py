"""What users have stored must open, and give the same ids, in every later release. Never edit tests/frozen."""

import hashlib
import json
import pickle
from pathlib import Path

import pytest
from surface import result_keys, surface
from texts import prose

import andrea_tok

FROZEN = Path(__file__).parent / "frozen"
TEXT = (FROZEN / "text.bin").read_bytes()
EXPECTED = json.loads((FROZEN / "expected.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_vocabulary_gives_the_same_ids_for_ever(name):
    tok = andrea_tok.load(FROZEN / name if name.endswith(".json") else name)
    assert (tok.fingerprint, tok.encode(TEXT, bos=True)) == (EXPECTED[name]["fingerprint"], EXPECTED[name]["ids"])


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
    ("method", "fingerprint"),
    [
        ("guided", "85d2cb103004db39058b82d4e43a4096606f0ae0727c0184c3e6fc4119c03f91"),
        ("classic", "6cd4db22907456152f647be7c7b0bfd498add057f75c440d32c85a620314df96"),
    ],
)
def test_training_is_the_same_on_every_machine(documents, method, fingerprint):
    """Unlike the rest of this file, these may change in a release that trains better."""
    assert hashlib.sha256("".join(documents).encode()).hexdigest()[:12] == "b7eaa0690ca7"
    assert andrea_tok.train_from_iterator(documents, 200, method).fingerprint == fingerprint


def test_a_pickled_tokenizer():
    tok = pickle.loads((FROZEN / "tokenizer-1.pickle").read_bytes())
    assert tok.encode(TEXT, bos=True) == EXPECTED["extended-1.json"]["ids"]


def test_every_released_name_argument_flag_and_key_is_still_there(books, tmp_path):
    today = surface() | {f"{name} (JSON)": keys for name, keys in result_keys(books, tmp_path).items()}
    for name, parts in json.loads((FROZEN / "surface-0.1.json").read_bytes()).items():
        assert not set(parts) - set(today[name]), name
