import json
import pickle
import re

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import nanogpt
from texts import any_bytes, json_lines, prose, ranked, written

import andrea_tok
from andrea_tok import Error
from andrea_tok.native.fixed_point import ONE
from andrea_tok.native.strings import Strings
from andrea_tok.reading import units
from andrea_tok.splitting.rules import LLAMA3
from andrea_tok.tokenizer import as_codec
from andrea_tok.training.candidates import find_candidates
from andrea_tok.training.lattice import Lattice
from andrea_tok.training.merging import WAITING
from andrea_tok.training.rank_utility import ANY_RANK, measure_savings
from andrea_tok.training.token_counts import token_counts


@pytest.fixture(scope="module")
def saved(portable, tmp_path_factory):
    path = tmp_path_factory.mktemp("portable") / "v.json"
    portable.save(path)
    return path


@pytest.fixture(scope="module")
def document(saved):
    return json.loads(saved.read_bytes())


def segments(tok):
    return [tok.token_bytes(token) for token in range(256, tok.bos_id)]


@given(any_bytes)
def test_the_ids_are_those_of_rank_merging(portable, document, data):
    data += prose(len(data), 200).encode()
    assert portable.encode(data) == naive.encode(data, document["entries"], "llama3")
    assert portable.decode_bytes(portable.encode(data)) == data


@given(st.lists(st.text("abc", min_size=2, max_size=4), unique=True), st.lists(st.text("abc", min_size=1), min_size=1))
def test_the_summary_counts_the_tokens_that_merging_gives(pieces, words):
    tok = ranked(*pieces)
    counts = token_counts(as_codec(tok).vocabulary, Strings.of([word.encode() for word in words]), 2)
    ranks = {tok.token_bytes(token): token for token in range(tok.bos_id)}
    assert counts.tolist() == [len(naive.merge(word.encode(), ranks)) for word in words]


def test_the_layout_and_the_file(portable, saved, document, tmp_path):
    assert portable.bos_id == 256 + 300
    assert [portable.encode(piece) for piece in segments(portable)] == [[token] for token in range(256, 556)]
    assert (document["version"], document["split_rule"], document["encoder"]) == (2, "llama3", "rank-merge")
    assert (
        andrea_tok.load(saved).fingerprint == pickle.loads(pickle.dumps(portable)).fingerprint == portable.fingerprint
    )
    for encoder, problem in (("cheapest-path", "cost"), ("other", "no encoder")):
        with pytest.raises(Error, match=problem):
            andrea_tok.load(written(tmp_path / "edited.json", json.dumps({**document, "encoder": encoder})))


def savings(words, draw):
    """For words in which no letter repeats: the candidates in the order of some ranks, and their savings."""
    chunks, weights = Strings.of(words), np.arange(1, len(words) + 1)
    found = find_candidates(chunks, weights, 9999, 1, Strings.of([]), LLAMA3, with_prefixes=True)
    pieces = found.strings.tolist()
    order = draw(range(256, len(pieces)), pieces)
    ranks = np.full(len(pieces), WAITING, np.int32)
    ranks[order] = np.arange(len(order))
    zeros = np.zeros(len(chunks.data), np.int32)
    tokens = found.substring_at, found.candidate_of, found.shorter, found.lengths
    lattice = Lattice(chunks.bounds[:-1], chunks.bounds[1:], weights, weights, 0 * weights, zeros, *tokens)
    rows = measure_savings(lattice, found.examples, ranks, np.arange(len(order), dtype=np.int32), 2) // ONE
    return [pieces[token] for token in order], dict(zip(pieces[256:], rows[256:], strict=True))


@settings(max_examples=60)
@given(st.randoms(use_true_random=True))
def test_savings_equal_encoding_with_and_without(draw):
    words = list(dict.fromkeys(bytes(draw.sample(b"abcdef", draw.randint(2, 6))) for _ in range(25)))
    chosen, rows = savings(words, lambda tokens, _: draw.sample(tokens, min(25, len(tokens))))

    def tokens(pieces):
        ranks = {piece: rank for rank, piece in enumerate(pieces)}
        return sum(weight * len(naive.merge(word, ranks)) for weight, word in enumerate(words, 1))

    for piece, row in rows.items():
        if piece in chosen:
            loss = tokens([other for other in chosen if other != piece]) - tokens(chosen)
            assert row[chosen.index(piece) + 1 : ANY_RANK + 1].sum() == loss
        else:
            assert row[ANY_RANK] == tokens(chosen) - tokens([*chosen, piece])


def test_a_join_that_came_too_late_is_credited_at_its_rivals_rank():
    order = [b"xy", b"bc", b"ab", b"cd"]
    _, rows = savings([b"xy", b"bc", b"ab", b"cd", b"abcd"], lambda _, pieces: list(map(pieces.index, order)))
    assert rows[b"ab"][:3].tolist() == [0, 5, 0]  # before bc, abcd would take a token less
    assert rows[b"bc"][:4].tolist() == [0, 0, -5, 0]


def test_every_form_and_thread_count_gives_one_vocabulary(documents, books, tmp_path):
    andrea_tok.count(books, tmp_path / "counts", split="llama3")
    forms = books, tmp_path / "counts", written(tmp_path / "d.jsonl", json_lines(documents))
    trained = [andrea_tok.train(form, 200, "portable", threads=1 + i) for i, form in enumerate(forms)]
    assert len({tok.fingerprint for tok in trained}) == 1
    with pytest.raises(Error, match=r"counted with --split llama3 .* needs --split andrea"):
        andrea_tok.train(tmp_path / "counts", 200)


def test_a_mix_follows_its_weights(tmp_path):
    for name, text in (("lower", prose(0, 30_000).lower()), ("upper", prose(1, 30_000).upper())):
        written(tmp_path / f"{name}.txt", text)

    def upper_segments(weight):
        mix = f'[[source]]\npath = "lower.txt"\nweight = 5\n[[source]]\npath = "upper.txt"\nweight = {weight}\n'
        tok = andrea_tok.train(written(tmp_path / "mix.toml", mix), 100, "portable")
        return sum(piece.isupper() for piece in segments(tok))

    assert upper_segments(1) + 30 < upper_segments(25)


def test_our_own_rule_keeps_marks_with_their_letters():
    text = ["किताब पढ़ो, " * 50]
    assert len(andrea_tok.train_from_iterator(text, 8, "portable", split="andrea").encode(" किताब")) == 1
    assert len(andrea_tok.train_from_iterator(text, 8, "portable").encode(" किताब")) > 1


def test_fewer_digits_keep_the_rule_that_llama_cpp_knows(documents, tmp_path):
    numbers = "123 2024 777 " * 2000
    tok = andrea_tok.train_from_iterator([*documents, numbers], 200, "portable", digits=1)
    wider = andrea_tok.extend(tok, andrea_tok.Texts([numbers + prose(9, 5000).upper()]), add=20).tokenizer
    assert len(wider.encode("2024777")) == 7
    assert andrea_tok.export(wider, tmp_path, "gguf")


def test_extend(portable):
    text = prose(9, 30_000).upper()
    result = andrea_tok.extend(portable, andrea_tok.Texts([text]), add=60, tokens=["Zebedee"])
    new, change = result.tokenizer, result.new_text
    assert all(new.token_bytes(token) == portable.token_bytes(token) for token in range(len(portable)))
    assert len(new) == len(portable) + 62 and len(new.encode(" Zebedee")) == 1
    assert (change.tokens_before, change.tokens_after) == (len(portable.encode(text)), len(new.encode(text)))
    assert change.tokens_after < 0.7 * change.tokens_before
    chunks = naive.split(text.encode(), rule="llama3")
    assert change.recut_bytes == sum(len(chunk) for chunk in chunks if new.encode(chunk) != portable.encode(chunk))
    assert new.to_tiktoken().encode_ordinary(text) == new.encode(text)


def test_audit_compare_and_sweep(portable, books, documents):
    ids = [token for text in documents for token in portable.encode(text)]
    report = andrea_tok.audit(portable, books, overlap=True)
    assert (report.tokens, report.unused_segments) == (len(ids), len(set(range(256, 556)) - set(ids)))
    assert report.diet_overlap.value == 1
    held = andrea_tok.Texts([text := prose(50, 9000)])
    expected = len(portable.encode(text))
    assert andrea_tok.sweep(books, held, sizes=[300], method="portable").sizes[0].tokens == expected
    assert andrea_tok.compare(books, held, segments=300, method="portable").tokenizers["portable"].tokens == expected
    assert andrea_tok.compare(books, held, segments=300, against="portable").tokenizers["portable"].round_trip_exact


def test_chunks_of_megabytes_get_the_same_ids_everywhere(portable, saved, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT", 1 << 18)
    text = "walk " * 52_000 + "walked" * 800_000 + "\n" + " " * 1_200_000 + "\nend"
    expected = portable.to_tiktoken().encode_ordinary(text[:5_060_000]) + portable.encode(text[5_060_000:])
    assert portable.encode(text) == expected
    path = written(tmp_path / "runs.txt", text)
    assert list(map(int, cli("encode", saved, path)[1].split())) == expected
    andrea_tok.pack(portable, path, tmp_path / "tokens")
    assert nanogpt(tmp_path / "tokens", "train") == [portable.bos_id, *expected]
    assert andrea_tok.train(path, 20, "portable").vocab_size == 277


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ([], "transformers, transformers.js\n +not in llama.cpp or Ollama: --method portable does"),
        (["--method", "portable"], "tiktoken, llama.cpp, Ollama\ntime"),
        (["--method", "portable", "--chat", "nanochat"], "Ollama, nanochat\ntime"),
        (["--method", "portable", "--split", "andrea"], "tiktoken\n +not in llama.cpp .* --split llama3"),
    ],
)
def test_the_summary_says_where_it_runs(cli, books, tmp_path, flags, says):
    assert re.search(says, cli("train", books, "-n", 50, "-o", tmp_path / "v.json", *flags)[1].decode())


CONVERTER = """
import argparse, pathlib

class ModelBase: ...
class TextModel(ModelBase):
    def get_vocab_base_pre(self, tokenizer):
        raise NotImplementedError("BPE pre-tokenizer was not recognized")

def main():
    parser = argparse.ArgumentParser()
    for name in ("model", "--outfile", "--outtype"):
        parser.add_argument(name)
    args = parser.parse_args()
    if args.outtype == "q8_0":
        raise SystemExit("no such type")
    pathlib.Path(args.outfile).write_text(f"{TextModel().get_vocab_base_pre(None)} {args.outtype}")
"""


def test_convert_runs_a_converter_with_our_rule_named(portable, tok, cli, tmp_path):
    """A stand-in for llama.cpp's script, which is in no package."""
    written(tmp_path / "convert_hf_to_gguf.py", CONVERTER)
    model, out = tmp_path / "model", tmp_path / "out"
    command = "convert", model, "-o", out, "--llama-cpp", tmp_path
    andrea_tok.export(tok, model)
    assert "lacks config.json" in cli(*command)[2]
    written(model / "config.json", "{}")
    assert "only --method portable" in cli(*command)[2]
    andrea_tok.export(portable, model)
    assert "has no convert_hf_to_gguf.py" in cli(*command[:-1], model)[2]
    assert cli(*command)[0] == cli(*command, "--outtype", "f16")[0] == 0
    assert "no such type" in cli(*command, "--outtype", "q8_0")[2]
    assert sorted(path.name for path in out.iterdir()) == ["Modelfile", "model.gguf"]
    assert (out / "model.gguf").read_text() == "lfm2 f16"
    assert 'PARAMETER stop "<|im_end|>"' in (out / "Modelfile").read_text()
    written(out / "Modelfile", "FROM mine")
    assert "--overwrite" in cli(*command)[2]
