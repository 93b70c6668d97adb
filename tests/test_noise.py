"""Noise in a few documents must not take the slots of language, and no language may be taken for noise."""

import base64
import math
import os
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import andrea_tok
from andrea_tok import Texts
from andrea_tok.counting import noise, weights
from andrea_tok.counting.count import count_inputs

pytestmark = pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
MODULES = [path.read_bytes() for path in sorted(Path(os.__file__).parent.glob("*.py"))]
SIZE = sum(map(len, MODULES)) // 50  # of each of four documents: 8% in all
NOISES = {
    "base64": lambda draw: base64.encodebytes(draw.randbytes(SIZE * 3 // 4)),
    "hex": lambda draw: draw.randbytes(SIZE // 2).hex("\n", 32).encode(),
    "ruled": lambda draw: "".join(
        draw.choice("-=*#~+") * draw.randrange(9, 64) + "\n" for _ in range(SIZE // 36)
    ).encode(),
}


def wasted(documents):
    """The segments that the modules themselves use under five times."""
    report = andrea_tok.audit(andrea_tok.train_from_iterator(documents, 6000), Texts(MODULES), rare_below=5)
    return report.unused_segments + report.rare_segments


def switch_off(monkeypatch):
    monkeypatch.setattr(weights, "without_noise", lambda _, damped, spreads, unit: (damped, spreads))


@pytest.mark.parametrize("kind", NOISES)
def test_noise_takes_few_slots(kind, monkeypatch):
    documents = [*MODULES, *(NOISES[kind](random.Random(seed)) for seed in range(4))]
    guarded = wasted(documents)
    switch_off(monkeypatch)
    assert wasted(documents) > guarded + 30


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


@given(st.lists(st.lists(st.integers(1, 200), min_size=1, max_size=20), min_size=1, max_size=5))
def test_the_gap_beside_its_definition(rows):
    pairs, wanted = np.zeros((256, 256), np.int64), 0
    for number, row in enumerate(rows):
        pairs[number, : len(row)] = 16 * np.array(row)
        shares = [count / sum(row) for count in row]
        wanted += sum(row) * (math.log2(sum(p * p for p in shares)) - sum(p * math.log2(p) for p in shares))
    assert noise._gap(pairs) / 256 == pytest.approx(wanted / sum(map(sum, rows)), abs=0.08)
