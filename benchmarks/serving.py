"""Compare a converted model's replies in llama-server and Ollama with those in `transformers`.

Both programs must be on the PATH.
"""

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
from typing import NamedTuple
from urllib.request import Request, urlopen

from common import print_heading, print_row
from transformers import AutoModelForCausalLM, AutoTokenizer

import andrea_tok

PROMPTS = 20
SYSTEM_MESSAGE_ONE_IN = 5
MAX_REPLY_TOKENS = 100
REQUEST_TIMEOUT_SECONDS = 120
HEALTH_CHECKS = 100
SECONDS_BETWEEN_CHECKS = 0.2


class Reply(NamedTuple):
    """A runtime's greedy reply to one prompt."""

    prompt_tokens: int
    text: str
    has_stopped: bool  # by itself, before MAX_REPLY_TOKENS


def request_json(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, headers={"Content-Type": "application/json"})
    with urlopen(request, timeout=REQUEST_TIMEOUT_SECONDS) as response:
        return json.load(response)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        _host, port = probe.getsockname()
        return port


@contextmanager
def running_server(command, health_url, environment=None):
    """Start a server, wait until it answers at `health_url`, and stop it at the end."""
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(HEALTH_CHECKS):
            time.sleep(SECONDS_BETWEEN_CHECKS)
            with suppress(OSError):
                request_json(health_url)
                break
        yield
    finally:
        process.terminate()
        process.wait()


def replies_in_transformers(folder, prompts):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder)
    for messages in prompts:
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        prompt_tokens = inputs.input_ids.shape[1]
        (ids,) = model.generate(**inputs, max_new_tokens=MAX_REPLY_TOKENS, do_sample=False)
        reply_ids = ids[prompt_tokens:]
        text = tokenizer.decode(reply_ids, skip_special_tokens=True)
        yield Reply(prompt_tokens, text, has_stopped=int(reply_ids[-1]) == tokenizer.eos_token_id)


def replies_in_llama_server(folder, prompts):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = ["llama-server", "-m", folder / "model.gguf", "--port", str(port), "-ctk", "f32", "-ctv", "f32"]
    with running_server(command, f"{url}/health"):
        for messages in prompts:
            body = {"messages": messages, "temperature": 0, "max_tokens": MAX_REPLY_TOKENS}
            response = request_json(f"{url}/v1/chat/completions", body)
            (choice,) = response["choices"]
            has_stopped = choice["finish_reason"] == "stop"
            yield Reply(response["usage"]["prompt_tokens"], choice["message"]["content"], has_stopped)


def replies_in_ollama(folder, prompts):
    host = f"127.0.0.1:{free_port()}"
    environment = {**os.environ, "HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    with running_server(["ollama", "serve"], f"http://{host}/api/version", environment):
        subprocess.run(["ollama", "create", "tiny"], cwd=folder, env=environment, check=True, capture_output=True)
        options = {"temperature": 0, "repeat_penalty": 1, "num_predict": MAX_REPLY_TOKENS}
        for messages in prompts:
            body = {"model": "tiny", "messages": messages, "stream": False, "options": options}
            response = request_json(f"http://{host}/api/chat", body)
            has_stopped = response["done_reason"] == "stop"
            yield Reply(response["prompt_eval_count"], response["message"]["content"], has_stopped)


def read_prompts(file):
    """Make a prompt from each of the first conversations.

    Half of the prompts ask for the assistant's first reply, and the others for its second.
    """
    with file.open() as lines:
        conversations = [json.loads(line)["messages"] for line in itertools.islice(lines, PROMPTS)]
    prompts = []
    for number, messages in enumerate(conversations):
        reply_places = [place for place, message in enumerate(messages) if message["role"] == "assistant"]
        prompt = messages[: reply_places[number % 2]]
        if number % SYSTEM_MESSAGE_ONE_IN == 0 and messages[0]["role"] != "system":
            prompt.insert(0, {"role": "system", "content": "Be brief."})
        prompts.append(prompt)
    return prompts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="from examples/chat_model.py --method portable")
    parser.add_argument("conversations", type=Path, help=f"JSON Lines, whose first {PROMPTS} give the prompts")
    parser.add_argument("llama_cpp", help="a checkout of llama.cpp")
    args = parser.parse_args()
    prompts = read_prompts(args.conversations)
    expected_replies = list(replies_in_transformers(args.model, prompts))
    print_heading("runtime", "prompts", "as many prompt tokens", "the same reply", "stopped")
    with tempfile.TemporaryDirectory() as scratch:
        andrea_tok.convert(args.model, scratch, args.llama_cpp)
        for name, get_replies in (("llama-server", replies_in_llama_server), ("Ollama", replies_in_ollama)):
            replies = list(get_replies(Path(scratch), prompts))
            pairs = list(zip(replies, expected_replies, strict=True))
            print_row(
                name,
                len(prompts),
                sum(reply.prompt_tokens == expected.prompt_tokens for reply, expected in pairs),
                sum(reply.text == expected.text for reply, expected in pairs),
                sum(reply.has_stopped for reply in replies),
            )


if __name__ == "__main__":
    main()
