"""Junk must not take the slots of language, and no language may be taken for noise."""

import base64
import math
import os
import random
import string
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import andrea_tok
from andrea_tok import Texts
from andrea_tok.counting import noise, weights
from andrea_tok.counting.count import count_inputs
from andrea_tok.counting.ruled_lines import with_ruled_lines_levelled
from andrea_tok.native.arrays import as_text
from andrea_tok.native.strings import Strings
from andrea_tok.tokenizer import as_codec

pytestmark = pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
MODULES = [path.read_bytes() for path in sorted(Path(os.__file__).parent.glob("*.py"))]
SIZE = sum(map(len, MODULES)) // 50  # of each of four documents: 8% in all
NOISES = {
    "base64": lambda draw: base64.encodebytes(draw.randbytes(SIZE * 3 // 4)),
    "hex": lambda draw: draw.randbytes(SIZE // 2).hex("\n", 32).encode(),
    "letters": lambda draw: bytes(draw.choices(b"abcdefghijklmnopqrstuvwxyz   ", k=SIZE)),
    "ruled": lambda draw: "".join(
        draw.choice("-=*#~+") * draw.randrange(9, 64) + "\n" for _ in range(SIZE // 36)
    ).encode(),
}


def wasted(documents):
    """The segments that the modules themselves use under five times."""
    tok = andrea_tok.train_from_iterator(documents, 6000)
    report = andrea_tok.audit(tok, Texts(MODULES), rare_below=5, fit=False)
    return report.unused_segments + report.rare_segments


def switch_off(monkeypatch):
    monkeypatch.setattr(weights, "without_noise", lambda _, damped, spreads, unit: (damped, spreads))


def in_many_documents(*kinds):
    """The modules, and 8% of junk in 400 short documents."""
    junk = b"".join(NOISES[kinds[seed % len(kinds)]](random.Random(seed)) for seed in range(4))
    return [*MODULES, *(junk[at : at + SIZE // 100] for at in range(0, len(junk), SIZE // 100))]


@pytest.fixture(scope="module")
def wasted_without_junk():
    return wasted(MODULES)


@pytest.mark.parametrize("kinds", [("base64", "hex"), ("ruled",)])
def test_junk_in_many_documents_takes_few_slots(kinds, wasted_without_junk):
    assert wasted(in_many_documents(*kinds)) < wasted_without_junk + 0.015 * 6000


def test_random_letters_in_a_few_documents_take_few_slots(monkeypatch):
    documents = [*MODULES, *(NOISES["letters"](random.Random(seed)) for seed in range(4))]
    guarded = wasted(documents)
    switch_off(monkeypatch)
    assert wasted(documents) > guarded + 30


def test_a_corpus_that_is_mostly_hex_is_learnt_from_its_counts_too(tmp_path):
    new, *texts = (NOISES["hex"](random.Random(seed)) for seed in range(4))
    documents = Texts([*texts, b"".join(MODULES)[: 2 * SIZE]])
    tok = andrea_tok.train(documents, 2000)
    assert len(tok.encode(new)) < 1.1 * as_codec(tok).vocabulary.rule.split(as_text(new)).size
    andrea_tok.count(documents, tmp_path / "counts")
    assert andrea_tok.train(tmp_path / "counts", 2000).fingerprint == tok.fingerprint


def test_the_common_length_of_a_ruled_line_keeps_its_weight():
    lines = Strings.of([b"-" * length for length in range(10, 40)] + [b"=" * 12, b"abababababab"])
    found = with_ruled_lines_levelled(lines, np.array([6400] + [64] * 31))
    assert found.tolist() == [6400 - 124] + [2] * 29 + [64, 64]


def in_script(first):
    """Some of the modules, in other letters."""
    letters = {ord("a") + i: first + i for i in range(26)}
    return [text.decode().lower().translate(letters) for text in MODULES[:8]]


@pytest.mark.parametrize("name", ["code", "Cyrillic", "Thai", "DNA"])
def test_what_is_no_noise_keeps_its_weight(name, monkeypatch):
    dna = ["".join(random.Random(seed).choices("ACGT" * 9 + "\n", k=20_000)) for seed in range(30)]
    documents = {
        "code": MODULES,
        "Cyrillic": MODULES + in_script(0x430),
        "Thai": MODULES + in_script(0xE01),
        "DNA": dna,
    }
    counted = count_inputs(Texts(documents[name]), {})
    found = weights.weigh_chunks(counted).weights
    switch_off(monkeypatch)
    assert (found == weights.weigh_chunks(counted).weights).all()
    assert counted.extent.encoded < 0.01 * counted.extent.bytes


@given(st.lists(st.lists(st.integers(1, 200), min_size=1, max_size=20), min_size=1, max_size=5))
def test_the_gap_beside_its_definition(rows):
    pairs, wanted = np.zeros((256, 256), np.int64), 0
    for number, row in enumerate(rows):
        pairs[number, : len(row)] = 16 * np.array(row)
        shares = [count / sum(row) for count in row]
        wanted += sum(row) * (math.log2(sum(p * p for p in shares)) - sum(p * math.log2(p) for p in shares))
    assert noise._gap(np.arange(256 * 256) >> 8, pairs.ravel()) / 256 == pytest.approx(
        wanted / sum(map(sum, rows)), abs=0.08
    )


def test_a_corpus_in_which_every_document_is_noise():
    """Each has letters of its own, so none of them is the usual."""
    alphabets = [string.ascii_lowercase[first : first + 8] + "xyz " for first in range(0, 18, 3)]
    documents = ["".join(random.Random(seed).choices(letters, k=30_000)) for seed, letters in enumerate(alphabets)]
    assert andrea_tok.train_from_iterator(documents, 100).vocab_size == 357
