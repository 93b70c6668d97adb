"""Our ids beside those of the real tools. Node and llama.cpp are optional, but `.ci/run` has both."""

import json
import os
import pickle
import random
import shutil
import subprocess
from pathlib import Path

import gguf
import pytest
import tiktoken
import tiktoken.load
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import AWKWARD, awkward_bytes, prose, ranked, said

import andrea_tok
from andrea_tok import Error

NPM_FOLDER = os.environ.get("ANDREA_TOK_NPM")  # where @huggingface/tokenizers is installed
needs_node = pytest.mark.skipif(not NPM_FOLDER, reason="set ANDREA_TOK_NPM")
needs_llama = pytest.mark.skipif(not shutil.which("llama-tokenize"), reason="llama.cpp is not on the PATH")
NEWEST = "\U0001e6c0"  # a letter from Unicode 17 on


def generated(count):
    pieces = [piece.decode("utf-8", "ignore") for piece in AWKWARD] + ["'s", "'LL", "'ſ", "'", " the", "ing", "\r\n"]
    pieces, draw = [piece for piece in pieces if piece not in ("", NEWEST)], random.Random(0)
    texts = [
        "".join(piece * draw.choice([1] * 9 + [2, 3, 70]) for piece in draw.choices(pieces, k=draw.randint(1, 25)))
        for _ in range(count)
    ]
    return [*texts, prose(77, 20_000), "walked" * 300, " " * 900 + "x"]


@pytest.fixture(scope="module")
def hard(documents):
    """It has tokens of awkward text, tokens that no merge reaches, and tokens after the special ones."""
    tok = andrea_tok.train_from_iterator([*documents, *generated(300)], 900, "portable", chat="chatml")
    return andrea_tok.extend(tok, tokens=["Zebedee", "walkedwalked"], specials=["<|late|>"]).tokenizer


@pytest.fixture(scope="module")
def with_accents(documents):
    return andrea_tok.train_from_iterator([*documents, *generated(300)], 600, "portable", split="andrea")


@pytest.fixture(scope="module", params=["hard", "with_accents"])
def pair(request):
    tok = request.getfixturevalue(request.param)
    return tok, tok.to_tiktoken()


@settings(max_examples=300)
@given(awkward_bytes.map(lambda data: data.decode("utf-8", "ignore").replace(NEWEST, "")) | st.text())
def test_tiktoken(pair, text):
    ours, theirs = pair
    assert theirs.encode_ordinary(text) == ours.encode(text)


def test_tiktokens_files_also_after_a_second_export(hard, portable, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    for tok in (portable, hard):
        andrea_tok.export(tok, tmp_path, "tiktoken")
        about = json.loads((tmp_path / "tiktoken.json").read_text())
        ranks = tiktoken.load.load_tiktoken_bpe(str(tmp_path / "tokenizer.tiktoken"), about.pop("sha256"))
        theirs = tiktoken.Encoding(**about, mergeable_ranks=ranks)
        for text in [*generated(100), "a<|im_end|> Zebedee<|bos|>"]:
            assert theirs.encode(text, allowed_special="all") == tok.encode(text, allowed_special="all")


@pytest.mark.outside
@needs_node
@pytest.mark.parametrize(
    ("name", "format"),
    [("hard", "hf"), ("with_accents", "hf"), ("tok", "hf-js"), ("marked", "hf-js"), ("marked_by_rank", "hf-js")],
)
def test_transformers_js(request, name, format, tmp_path):
    tok, texts = request.getfixturevalue(name), generated(400)
    andrea_tok.export(tok, tmp_path, format)
    command = ["node", Path(__file__).with_name("encode.mjs"), tmp_path]
    results = json.loads(subprocess.check_output(command, input=json.dumps(texts).encode(), cwd=NPM_FOLDER))
    for text, (ids, decoded) in zip(texts, results, strict=True):
        assert (ids, decoded) == (tok.encode(text, bos=True), text), ascii(text)


@pytest.mark.outside
@needs_llama
def test_llama_cpp(hard, tmp_path):
    (model,) = andrea_tok.export(hard, tmp_path, "gguf")
    text = "<|im_end|>".join([*generated(1500), "Zebedee walkedwalked<|late|>"])
    (tmp_path / "text").write_bytes(text.encode())
    command = ["llama-tokenize", "-m", model, "-f", tmp_path / "text", "--ids", "--no-escape", "--log-disable"]
    assert json.loads(subprocess.check_output(command)) == hard.encode(text, bos=True, allowed_special="all")


def test_gguf_has_the_chat_format(hard, tmp_path):
    (path,) = andrea_tok.export(hard, tmp_path, "gguf")
    fields = {name: field.contents() for name, field in gguf.GGUFReader(path).fields.items()}
    andrea_tok.export(hard, tmp_path)
    assert path.name == "tokenizer.gguf"
    assert fields["tokenizer.chat_template"] == (tmp_path / "chat_template.jinja").read_text()
    ids = [fields[f"tokenizer.ggml.{role}_token_id"] for role in ("bos", "eos", "padding")]
    assert ids == [hard.bos_id, hard.eos_id, hard.pad_id]
    controls = [i for i, kind in enumerate(fields["tokenizer.ggml.token_type"]) if kind == gguf.TokenType.CONTROL]
    assert controls == list(hard.special_tokens.values())


def test_transformers_gives_a_portable_conversation(hard, tmp_path):
    from transformers import AutoTokenizer

    andrea_tok.export(hard, tmp_path)
    messages = said("it's 12345 ", "\n\n  walked\n", "Zebedee", "")
    found = AutoTokenizer.from_pretrained(tmp_path).apply_chat_template(messages, return_assistant_tokens_mask=True)
    assert (found["input_ids"], found["assistant_masks"]) == hard.encode_chat(messages)


def test_nanochat(documents, tmp_path):
    torch = pytest.importorskip("torch")
    tok = andrea_tok.train_from_iterator(documents, 100, "portable", chat="nanochat")
    for _ in range(2):
        andrea_tok.export(tok, tmp_path, "nanochat")
    theirs = pickle.loads((tmp_path / "tokenizer.pkl").read_bytes())
    assert (theirs.n_vocab, theirs.encode_ordinary(documents[0])) == (len(tok), tok.encode(documents[0]))
    assert {name: theirs.encode_single_token(name) for name in theirs.special_tokens_set} == tok.special_tokens
    assert torch.load(tmp_path / "token_bytes.pt").tolist() == tok.token_lengths.tolist()


@pytest.mark.parametrize(
    ("name", "format", "remedy"),
    [
        *(("tok", format, "--method portable") for format in ("tiktoken", "gguf", "nanochat")),
        ("with_accents", "gguf", "--split llama3"),
        ("hard", "nanochat", "--chat nanochat"),
    ],
)
def test_an_export_that_cannot_be_exact_is_refused(request, name, format, remedy, tmp_path):
    with pytest.raises(Error, match=remedy):
        andrea_tok.export(request.getfixturevalue(name), tmp_path / "out", format)
    assert not (tmp_path / "out").exists()


def test_to_tiktoken_needs_a_portable_vocabulary(tok):
    with pytest.raises(Error, match="--method portable"):
        tok.to_tiktoken()


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("hf", "tokenizer.json"),
        ("tiktoken", "tokenizer.tiktoken"),
        ("tiktoken", "tiktoken.json"),
        ("gguf", "tokenizer.gguf"),
    ],
)
def test_only_our_own_export_is_replaced(portable, format, name, tmp_path):
    andrea_tok.export(ranked("ab"), tmp_path, format)
    andrea_tok.export(portable, tmp_path, format)
    (tmp_path / name).write_text("a stranger's")
    with pytest.raises(Error, match="--overwrite"):
        andrea_tok.export(portable, tmp_path, format)
