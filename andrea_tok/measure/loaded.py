"""Tokenizers that the caller has already loaded with `transformers`, `tokenizers` or tiktoken.

Each is known by the package that its class comes from, so none of those packages is imported to find out.
"""

from collections.abc import Callable
from typing import Any, Protocol

from ..errors import Error
from .adapter import Adapter
from .hugging_face import library
from .marked import adapter_for
from .model_files import default_template, first_line, roles_in
from .tiktoken import TiktokenAdapter

_TOOLS = ("transformers", "tokenizers", "tiktoken")


class LoadedTokenizer(Protocol):
    """A tokenizer of `transformers` or `tokenizers`, or a `tiktoken.Encoding`."""

    @property
    def encode(self) -> Callable[..., Any]: ...


def tool_of(given: object) -> str | None:
    """Which of the three tools an object is a tokenizer of; None if it is anything else."""
    packages = {base.__module__.partition(".")[0] for base in type(given).__mro__}
    return next((tool for tool in _TOOLS if tool in packages and hasattr(given, "encode")), None)


def name_of(loaded: Any) -> str:
    """A name for reports, such as "gpt2 (tiktoken)"."""
    tool = tool_of(loaded)
    if tool == "transformers":
        own_name = loaded.name_or_path or type(loaded).__name__
    elif tool == "tokenizers":
        own_name = type(loaded.model).__name__
    elif tool == "tiktoken":
        own_name = loaded.name
    else:
        raise Error(
            f"an object of type {type(loaded).__name__} is no tokenizer that can be measured: give one of ours, a "
            "path, a name on the Hugging Face hub, or a tokenizer of transformers, tokenizers or tiktoken"
        )
    return f"{own_name} ({tool})"


def adapter_of(loaded: Any) -> Adapter:
    """A Hugging Face tokenizer is copied, so the caller's keeps its padding and truncation."""
    name = name_of(loaded)
    tool = tool_of(loaded)
    if tool == "tiktoken":
        return TiktokenAdapter(loaded)
    backend = getattr(loaded, "backend_tokenizer", None) if tool == "transformers" else loaded
    if backend is None:
        raise Error(f"{name} is written in Python, and gives no offsets: load its fast form, which uses `tokenizers`")
    tokenizers = library()
    try:
        copy = tokenizers.Tokenizer.from_str(backend.to_str())
    except Exception as error:  # the library raises nothing narrower
        raise Error(f"{name} cannot be copied to be measured: {first_line(error)}") from error
    return adapter_for(copy, spells_specials=bool(getattr(loaded, "split_special_tokens", False)))


class LoadedChatSettings:
    """What `ModelFiles` says about chat, for a tokenizer of `transformers`."""

    def __init__(self, loaded: Any) -> None:
        self._loaded = loaded

    def chat_template(self) -> str | None:
        return default_template(self._loaded.chat_template, name_of(self._loaded))

    def token_roles(self) -> dict[str, str]:
        return roles_in(self._loaded.special_tokens_map)
