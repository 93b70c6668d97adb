"""Which other tools can run a vocabulary with the same ids."""

from typing import Any

from ..errors import Error, require
from ..splitting.rules import LLAMA3
from .chat import CHAT_FORMATS
from .entries import Vocabulary

MARKED_RUNS_IN = (
    "A marked vocabulary runs here, in transformers and in transformers.js. It cannot be exported as GGUF "
    "(llama.cpp, Ollama), or for tiktoken, nanochat or llm.c's sampler"
)
NAME_PREFIX = "andrea-tok-"  # of a tokenizer's name in other tools
_FINGERPRINT_DIGITS = 12  # that follow it
_TOOLS_BY_RUNTIME = {"tiktoken": ["tiktoken"], "llama.cpp": ["llama.cpp", "Ollama"], "nanochat": ["nanochat"]}


def why_it_cannot_run(vocabulary: Vocabulary, runtime: str) -> str | None:
    """Say why "tiktoken", "llama.cpp" or "nanochat" cannot run a vocabulary, and what to do; None if it can."""
    if vocabulary.marking:
        return "it cannot write the marks of --split marked: train without that flag, and with --method portable"
    if not vocabulary.is_portable:
        return "it merges by rank, and this vocabulary needs a cheapest path: train one with --method portable"
    if runtime == "llama.cpp" and vocabulary.rule != LLAMA3:
        return f"it does not know the rule of {vocabulary.rule.flags}: train with --method portable {LLAMA3.flags}"
    if runtime == "nanochat" and not vocabulary.specials.keys() >= set(CHAT_FORMATS["nanochat"].specials):
        return "it needs its own special tokens: train with --method portable --chat nanochat"
    return None


def check_runs(vocabulary: Vocabulary, runtime: str) -> None:
    if why := why_it_cannot_run(vocabulary, runtime):
        raise Error(f"{runtime} cannot give this vocabulary's ids, since {why}")


def where_it_runs(vocabulary: Vocabulary) -> list[str]:
    tools = ["transformers", "transformers.js"]
    for runtime, its_tools in _TOOLS_BY_RUNTIME.items():
        if not why_it_cannot_run(vocabulary, runtime):
            tools += its_tools
    return tools


def exported_name(vocabulary: Vocabulary) -> str:
    """Name a vocabulary for another tool."""
    return NAME_PREFIX + vocabulary.fingerprint[:_FINGERPRINT_DIGITS]


def tiktoken_settings(vocabulary: Vocabulary) -> dict[str, Any]:
    """Give the arguments of `tiktoken.Encoding`, less the ranks."""
    check_runs(vocabulary, "tiktoken")
    name = exported_name(vocabulary)
    return {"name": name, "pat_str": vocabulary.rule.pattern, "special_tokens": dict(vocabulary.specials)}


def as_tiktoken(vocabulary: Vocabulary) -> Any:
    settings = tiktoken_settings(vocabulary)
    tiktoken = require("tiktoken", "export", "a tiktoken encoding")
    return tiktoken.Encoding(**settings, mergeable_ranks=vocabulary.ranks)
