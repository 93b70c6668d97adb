"""`convert` with llama.cpp's real converter, and its model in llama.cpp and Ollama. `.ci/run` has them all."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import Request, urlopen

import gguf
import pytest
from texts import prose, said

import andrea_tok

CHECKOUT = os.environ.get("ANDREA_TOK_LLAMA_CPP")  # a folder with convert_hf_to_gguf.py
REQUIREMENTS = os.environ.get("ANDREA_TOK_LLAMA_CPP_REQUIREMENTS")  # from `pip install --target`; optional
pytestmark = [pytest.mark.outside, pytest.mark.skipif(not CHECKOUT, reason="set ANDREA_TOK_LLAMA_CPP")]
needs_llama = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama.cpp is not on the PATH")
needs_ollama = pytest.mark.skipif(not shutil.which("ollama"), reason="Ollama is not on the PATH")
GRANITE_SIZE, CODE_LLAMA_SIZE = 49_152, 32_016  # by which the converter would know those models
ROPE_THETA = 500_000  # not the default, and versions 4 and 5 of `transformers` store it differently
CONVERSATIONS = [
    said("She walked on."),
    [{"role": "system", "content": "Be brief."}, *said("it's 12345 ", "\n\n  walked\n", "Žluťoučký 🦉")],
]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module", params=[("chatml", GRANITE_SIZE), ("nanochat", CODE_LLAMA_SIZE)], ids=str)
def converted(request, documents, tmp_path_factory):
    """The tokenizer and the GGUF of a Llama that `transformers` saved, as a trainer does."""
    pytest.importorskip("torch")
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    chat, size = request.param
    folder = tmp_path_factory.mktemp("convert")
    tok = andrea_tok.train_from_iterator(documents, 300, "portable", chat=chat)
    andrea_tok.export(tok, folder / "export")
    AutoTokenizer.from_pretrained(folder / "export").save_pretrained(folder / "model")
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = LlamaConfig(vocab_size=size, tie_word_embeddings=True, rope_theta=ROPE_THETA, **shape)
    LlamaForCausalLM(config).save_pretrained(folder / "model")
    before = contents(folder / "model")
    with pytest.MonkeyPatch.context() as patch:
        if REQUIREMENTS:
            patch.setenv("PYTHONPATH", REQUIREMENTS)
        model, _ = andrea_tok.convert(folder / "model", folder / "served", CHECKOUT)
    assert contents(folder / "model") == before
    return tok, model


def test_nothing_is_guessed_from_the_size(converted):
    tok, model = converted
    fields = gguf.GGUFReader(model).fields
    ids = {name.split(".")[-1]: field.contents() for name, field in fields.items() if name.endswith("_token_id")}
    assert ids == {"bos_token_id": tok.bos_id, "eos_token_id": tok.eos_id, "padding_token_id": tok.pad_id}
    assert fields["tokenizer.ggml.add_bos_token"].contents() is True
    assert fields["llama.rope.freq_base"].contents() == ROPE_THETA


@needs_llama
def test_a_text_gets_our_ids_and_one_bos(converted, tmp_path):
    tok, model = converted
    text = prose(9, 5000) + " it's 12345\r\n\tŽluťoučký 🦉" + "".join(tok.special_tokens)
    (tmp_path / "text").write_bytes(text.encode())
    command = ["llama-tokenize", "-m", model, "-f", tmp_path / "text", "--ids", "--no-escape", "--log-disable"]
    assert json.loads(subprocess.check_output(command)) == tok.encode(text, bos=True, allowed_special="all")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def ask(port, path, **body):
    data = json.dumps(body).encode() if body else None
    request = Request(f"http://127.0.0.1:{port}/{path}", data, {"Content-Type": "application/json"})
    with urlopen(request, timeout=120) as reply:
        return json.load(reply)


@contextmanager
def serving(command, port, health, environment=None):
    with subprocess.Popen(command, env=environment) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    ask(port, health)
                    break
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


@needs_llama
def test_the_jinja_template_gives_our_ids_and_one_bos(converted):
    """Ollama 0.30 and later also hand a conversation to llama-server."""
    tok, model = converted
    port = free_port()
    with serving(["llama-server", "-m", model, "--host", "127.0.0.1", "--port", str(port), "-t", "1"], port, "health"):
        for messages in CONVERSATIONS:
            ids, _ = tok.encode_chat(messages, add_generation_prompt=True)
            prompt = ask(port, "apply-template", messages=messages)["prompt"]
            assert ask(port, "tokenize", content=prompt, add_special=True)["tokens"] == ids
            usage = ask(port, "v1/chat/completions", messages=messages, max_tokens=1)["usage"]
            assert usage["prompt_tokens"] == len(ids)


@needs_ollama
def test_so_does_the_modelfiles(converted, tmp_path):
    """Ollama shows the text of a prompt and its number of tokens, but not the ids."""
    tok, model = converted
    port = free_port()
    settings = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1", "OLLAMA_GO_TEMPLATE": "1"}
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **settings}
    with serving(["ollama", "serve"], port, "api/version", environment):
        subprocess.run(["ollama", "create", "tiny"], cwd=model.parent, env=environment, check=True)
        for messages in CONVERSATIONS:
            ids, _ = tok.encode_chat(messages, add_generation_prompt=True)
            chat = {"model": "tiny", "messages": messages, "stream": False, "options": {"num_predict": 1}}
            prompt = ask(port, "api/chat", **chat, _debug_render_only=True)["_debug_info"]["rendered_template"]
            assert tok.encode(prompt, bos=True, allowed_special="all") == ids
            assert ask(port, "api/chat", **chat)["prompt_eval_count"] == len(ids)
