import collections
import dataclasses
import functools
import json
import random
import zipfile

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import any_bytes, prose

import andrea_tok
from andrea_tok.counting import counts, weights
from andrea_tok.counting.count import count_corpus
from andrea_tok.counting.encoded import encoded_in
from andrea_tok.counting.store import CountStore
from andrea_tok.native.strings import Strings
from andrea_tok.reading import batches
from andrea_tok.reading.corpus import open_corpus
from andrea_tok.reading.options import RUNTIME_MEMORY, Budget
from andrea_tok.splitting.rules import rule_named

ROOMY, TIGHT = Budget(2 * 10**9, 2), Budget(RUNTIME_MEMORY + 1_600_000, 3)


def count_texts(texts, budget):
    with open_corpus(andrea_tok.Texts(texts), {}) as corpus:
        return count_corpus(dataclasses.replace(corpus, budget=budget))


def sums(counted):
    parts = [part for pools in counted.parts() for _, part in pools]
    return {
        chunk: tuple(row) for part in parts for chunk, row in zip(part.chunks.tolist(), part.sums.tolist(), strict=True)
    }


def occurrences(texts, budget=ROOMY):
    return {chunk: row[0] for chunk, row in sums(count_texts(texts, budget)).items()}


def random_words(count):
    letters = np.random.default_rng(0).choice(np.frombuffer(b"abcdefghijkl ", np.uint8), 13 * count)
    return letters.tobytes()


@settings(max_examples=100)
@given(st.lists(any_bytes, max_size=5))
def test_counter_equals_the_slow_one(texts):
    texts = [*texts, b"x", *texts]
    assert occurrences(texts) == naive.count(texts)


def test_growing_tables_and_long_chunks():
    text = random_words(90_000)
    assert occurrences([text, text[:50_000]]) == naive.count([text, text[:50_000]])


def naive_count_of_repeats(text, window=2000):
    """Count as `naive.count` does, but split each distinct window of the text only once."""
    split = functools.cache(naive.split)
    found = collections.Counter()
    at = 0
    while at + window < len(text):
        chunks = split(text[at : at + window])[:-3]  # the window's end may change the last few
        found.update(chunks)
        at += sum(map(len, chunks))
    return found + naive.count([text[at:]])


@pytest.mark.parametrize("unit", [b"=", b"xy", b" ", b"\t", b"\n", b" \t1", b"7", "中".encode(), b"\x80"])
def test_text_with_no_safe_place(unit):
    text = b"a" + unit * (1_100_000 // len(unit))
    assert occurrences([text]) == naive_count_of_repeats(text)


def test_passages_and_spread():
    filler = b" and" * (batches.PASSAGE // 4)
    found = sums(count_texts([b" rare rare" + filler + b" rare" + filler * 40, b" rare"], ROOMY))
    assert found[b" rare"][:2] == (4, 3)
    assert found[b" and"][1] == 42
    assert 1 <= found[b" rare"][2].bit_count() <= 2 and found[b" and"][2].bit_count() <= 3


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 2500), st.integers(100, 300)), min_size=1, max_size=5), st.integers(0, 99))
def test_encoded_data_adds_occurrences_but_no_passages(sizes, seed):
    draw = random.Random(seed)
    text, strings = b"", []
    for words, size in sizes:  # they make one passage
        text += prose(draw.randrange(99), words).encode() + b" and then " * 20
        strings.append(range(len(text), len(text) + 2 * size))
        text += draw.randbytes(size).hex().encode()
    text += b" at last"

    (batch,) = batches.batches([(text, True)], rule_named("andrea-1"))
    spans = encoded_in(batch)
    found = {at for start, end in zip(spans.starts, spans.ends, strict=True) for at in range(start, end)}
    assert len(found ^ set().union(*strings)) < 30 * len(strings)

    passages, at = {}, 0
    for chunk in naive.split(text):
        passages.setdefault(chunk, int(at not in found))
        at += len(chunk)
    wanted = {chunk: (count, passages[chunk]) for chunk, count in naive.count([text]).items()}
    assert {chunk: row[:2] for chunk, row in sums(count_texts([text], ROOMY)).items()} == wanted


def test_buffers_threads_order_and_spills_play_no_part(monkeypatch):
    texts = [random_words(60_000), prose(1, 700_000), *(prose(seed, 900) for seed in range(40))]
    expected = sums(count_texts(texts, Budget(2 * 10**9, 1)))
    monkeypatch.setattr(batches, "BATCH", 70_001)
    spilled = count_texts(texts[::-1], TIGHT)
    assert spilled.pools[""].store.has_spilled
    assert sums(spilled) == expected


def test_chunks_with_one_hash_stay_apart():
    chunks, rows = Strings.of([b"b", b"a", b"b", b"ab", b"a"]), np.array([[1, 1], [2, 2], [3, 4], [4, 8], [5, 2]])
    merged = counts._combined(chunks, np.zeros(5, np.int64), rows)
    assert (merged.chunks.tolist(), merged.sums.tolist()) == ([b"a", b"ab", b"b"], [[7, 2], [4, 8], [4, 5]])


def test_thinning_is_fair_and_the_same_after_a_spill(monkeypatch):
    """Nearly every chunk occurs once, as in unspaced text."""
    text = random_words(60_000)
    monkeypatch.setattr(weights, "LARGEST", 400_000)
    monkeypatch.setattr(weights, "_MEMORY_PER_BYTE", 1)
    held, spilled = (weights.weigh_chunks(count_texts([text], budget)) for budget in (ROOMY, TIGHT))
    assert held.chunks.tolist() == spilled.chunks.tolist() and held.threshold == spilled.threshold > 1
    assert held.chunks.size < held.distinct / 2
    estimate = sum(chunk.count(b"ab") * count for chunk, count in zip(held.chunks.tolist(), held.counts, strict=True))
    assert estimate / 256 == pytest.approx(text.count(b"ab"), rel=0.1)


def test_counts_files_merge_exactly(books, tok, tmp_path):
    files = sorted(books.iterdir())
    andrea_tok.count(files[:2], tmp_path / "a")
    andrea_tok.count(files[2:5], tmp_path / "b")
    assert andrea_tok.count([tmp_path / "b", tmp_path / "a"], tmp_path / "ab", threads=1)["documents"] == 5
    andrea_tok.count(files[:5], tmp_path / "direct", threads=3)
    assert (tmp_path / "ab").read_bytes() == (tmp_path / "direct").read_bytes()
    assert andrea_tok.train([tmp_path / "ab", files[5]], 300).fingerprint == tok.fingerprint


def test_damaged_counts_files(books, tmp_path):
    andrea_tok.count(books, tmp_path / "good")
    good, bad = (tmp_path / "good").read_bytes(), tmp_path / "bad"
    for data in (good[: len(good) // 2], good[:1000] + bytes(200) + good[1200:]):
        bad.write_bytes(data)
        with pytest.raises(andrea_tok.Error, match="bad is cut off or damaged"):
            andrea_tok.train(bad, 10)
    with zipfile.ZipFile(bad, "w") as archive:
        archive.writestr("andrea-tok-counts.json", json.dumps({"version": 99}))
    with pytest.raises(andrea_tok.Error, match="later format"):
        andrea_tok.train(bad, 10)


def test_a_counts_file_that_has_lost_a_block(books, tmp_path):
    andrea_tok.count(books, tmp_path / "good")
    with zipfile.ZipFile(tmp_path / "good") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist()[:-1]:
            bad.writestr(name, good.read(name))
    with pytest.raises(andrea_tok.Error, match="do not add up"):
        andrea_tok.train(tmp_path / "bad", 10)


def test_too_many_distinct_chunks_to_merge():
    store = CountStore(limit=100)
    for batch in range(3):
        chunks = Strings.of([b"%d %d" % (batch, number) for number in range(2000)])
        store.add(counts.Counts.of(chunks, np.ones((chunks.size, 3), np.int64)))
    with pytest.raises(andrea_tok.Error, match="raise --max-memory, or use --sample"):
        store.partitions(0, 1)
