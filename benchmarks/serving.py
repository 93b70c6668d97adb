"""A converted model in llama-server and Ollama, beside `transformers`. Both programs must be on the PATH."""

import argparse
import itertools
import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import Request, urlopen

from common import heading, row
from transformers import AutoModelForCausalLM, AutoTokenizer

import andrea_tok

MOST_TOKENS = 100


def ask(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(url, data, {"Content-Type": "application/json"}), timeout=120) as reply:
        return json.load(reply)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server(command, health, environment=None):
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(100):
            time.sleep(0.2)
            with suppress(OSError):
                ask(health)
                break
        yield
    finally:
        process.terminate()
        process.wait()


def in_transformers(folder, prompts):
    """For each prompt: its number of tokens, the greedy reply, and whether that stopped by itself."""
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder)
    for messages in prompts:
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        size = inputs.input_ids.shape[1]
        reply = model.generate(**inputs, max_new_tokens=MOST_TOKENS, do_sample=False)[0, size:]
        yield size, tokenizer.decode(reply, skip_special_tokens=True), int(reply[-1]) == tokenizer.eos_token_id


def in_llama_server(folder, prompts):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = ["llama-server", "-m", folder / "model.gguf", "--port", str(port), "-ctk", "f32", "-ctv", "f32"]
    with server(command, f"{url}/health"):
        for messages in prompts:
            found = ask(
                f"{url}/v1/chat/completions", {"messages": messages, "temperature": 0, "max_tokens": MOST_TOKENS}
            )
            (choice,) = found["choices"]
            yield found["usage"]["prompt_tokens"], choice["message"]["content"], choice["finish_reason"] == "stop"


def in_ollama(folder, prompts):
    host = f"127.0.0.1:{free_port()}"
    environment = {**os.environ, "HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    with server(["ollama", "serve"], f"http://{host}/api/version", environment):
        subprocess.run(["ollama", "create", "tiny"], cwd=folder, env=environment, check=True, capture_output=True)
        options = {"temperature": 0, "repeat_penalty": 1, "num_predict": MOST_TOKENS}
        for messages in prompts:
            body = {"model": "tiny", "messages": messages, "stream": False, "options": options}
            found = ask(f"http://{host}/api/chat", body)
            yield found["prompt_eval_count"], found["message"]["content"], found["done_reason"] == "stop"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="from examples/chat_model.py --method portable")
    parser.add_argument("conversations", type=Path, help="JSON Lines, whose first 20 give the prompts")
    parser.add_argument("llama_cpp", help="a checkout of llama.cpp")
    args = parser.parse_args()
    with args.conversations.open() as lines:
        chats = [json.loads(line)["messages"] for line in itertools.islice(lines, 20)]
    prompts = []
    for number, messages in enumerate(chats):  # the first reply of half of them, and the second of the others
        replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
        system = [{"role": "system", "content": "Be brief."}] * (number % 5 == 0 and messages[0]["role"] != "system")
        prompts.append(system + messages[: replies[number % 2]])
    wanted = list(in_transformers(args.model, prompts))
    heading("runtime", "prompts", "as many prompt tokens", "the same reply", "stopped")
    with tempfile.TemporaryDirectory() as scratch:
        andrea_tok.convert(args.model, scratch, args.llama_cpp)
        for name, serve in (("llama-server", in_llama_server), ("Ollama", in_ollama)):
            found = list(serve(Path(scratch), prompts))
            same = [sum(one[i] == other[i] for one, other in zip(found, wanted, strict=True)) for i in (0, 1)]
            row(name, len(prompts), *same, sum(has_stopped for *_, has_stopped in found))


if __name__ == "__main__":
    main()
