"""Opening a tokenizer to measure: ours, a tokenizer.json, a model's folder, a name on the hub, or a loaded object."""

import dataclasses
import errno
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from ..errors import Error, require
from ..files import PathLike
from ..reading.units import Cutting
from ..tokenizer import Tokenizer, as_tokenizer, load
from ..vocabulary.file import OtherFormatError, is_vocabulary
from ..vocabulary.shipped import SHIPPED
from . import loaded
from .adapter import Adapter, OwnAdapter
from .chat_template import template_format
from .hugging_face import HuggingFaceAdapter, library
from .loaded import LoadedChatSettings, LoadedTokenizer
from .marked import adapter_for
from .model_files import TOKENIZER, ModelFiles, first_line, hub_library

AnyTokenizer: TypeAlias = Tokenizer | PathLike | LoadedTokenizer

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_OTHER_SUFFIXES = (".model", ".gguf", ".tiktoken", ".txt")  # of tokenizers' files that cannot be read alone
_FINGERPRINT_SHOWN = 8  # characters


def as_list(tokenizers: AnyTokenizer | Iterable[AnyTokenizer]) -> list[AnyTokenizer]:
    """An argument that takes one tokenizer or several."""
    if isinstance(tokenizers, str) or loaded.tool_of(tokenizers) or not isinstance(tokenizers, Iterable):
        return [tokenizers]  # type: ignore[list-item]
    return list(tokenizers)


def paths_among(tokenizers: Iterable[AnyTokenizer]) -> list[PathLike]:
    return [given for given in tokenizers if isinstance(given, str | os.PathLike)]


def by_name(tokenizers: Iterable[AnyTokenizer]) -> dict[str, AnyTokenizer]:
    """Name each tokenizer for the reports. Loaded objects can differ and have one name, so those get numbers."""
    named: dict[str, AnyTokenizer] = {}
    for given in tokenizers:
        if isinstance(given, Tokenizer):
            name = f"vocabulary {given.fingerprint[:_FINGERPRINT_SHOWN]}"
        elif isinstance(given, str | os.PathLike):
            name = os.fspath(given)
        else:
            name = _unused_name(loaded.name_of(given), named)
        named[name] = given
    return named


def _unused_name(name: str, taken: Iterable[str]) -> str:
    namesakes = sum(other == name or other.startswith(f"{name} #") for other in taken)
    return f"{name} #{namesakes + 1}" if namesakes else name


def model_files(given: AnyTokenizer) -> ModelFiles | None:
    """The model that a tokenizer belongs to. A vocabulary, a lone tokenizer.json and a loaded object have none."""
    if not isinstance(given, str | os.PathLike) or given in SHIPPED:
        return None
    if Path(given).is_dir():
        return ModelFiles(os.fspath(given), is_local=True)
    if Path(given).exists() or not _may_be_on_the_hub(given):
        return None
    return ModelFiles(os.fspath(given), is_local=False)


def chat_settings(given: AnyTokenizer) -> ModelFiles | LoadedChatSettings | None:
    """Where to find a tokenizer's chat template, if it can have one."""
    return LoadedChatSettings(given) if loaded.tool_of(given) == "transformers" else model_files(given)


def open_tokenizer(given: AnyTokenizer) -> Adapter:
    if isinstance(given, Tokenizer):
        return OwnAdapter(given)
    if not isinstance(given, str | os.PathLike):
        return loaded.adapter_of(given)
    if given in SHIPPED:
        return OwnAdapter(as_tokenizer(given))
    model = model_files(given)
    if model is None:
        return _from_file(Path(given))
    if not model.is_local:
        return _from_hub(model.name)
    path = model.path(TOKENIZER)
    return _from_file(path) if path else _from_older_files(given)


def model_cutting(adapter: Adapter, model: ModelFiles | LoadedChatSettings | None) -> Cutting:
    """How to read the text as a model would meet it: with conversations in its chat template, if it has one."""
    if model is None or not isinstance(adapter, HuggingFaceAdapter):
        return adapter.cutting
    template = model.chat_template()
    if not template:
        return adapter.cutting
    chat = template_format(template, model.token_roles(), adapter.special_token_pattern())
    return dataclasses.replace(adapter.cutting, chat=chat)


def _may_be_on_the_hub(given: PathLike) -> bool:
    """False for what looks like a mistyped path, so that it is not sent there."""
    if not isinstance(given, str) or given.endswith((".json", *_OTHER_SUFFIXES)):
        return False
    return bool(_HUB_NAME.fullmatch(given)) and not os.path.isdir(os.path.dirname(given))


def _from_file(path: Path) -> Adapter:
    if path.suffix in _OTHER_SUFFIXES and path.exists() and not is_vocabulary(path):
        raise Error(f"{path} is neither an andrea-tok vocabulary nor a {TOKENIZER}: give the folder of its model")
    try:
        return OwnAdapter(load(path))
    except OtherFormatError:
        tokenizers = library()
    try:
        return adapter_for(tokenizers.Tokenizer.from_str(path.read_text("utf-8-sig")))
    except Exception as error:  # the library raises nothing narrower
        raise Error(f"{path} is neither an andrea-tok vocabulary nor a {TOKENIZER}: {error}") from error


def _from_hub(name: str) -> Adapter:
    hub = hub_library(name)
    try:
        return _from_file(Path(hub.hf_hub_download(name, TOKENIZER)))
    except Error:
        raise
    except hub.errors.RemoteEntryNotFoundError:
        return _from_older_files(name)
    except Exception as error:  # its errors share no class
        why = f"there is no such file or folder, and the Hugging Face hub did not give it ({first_line(error)})"
        raise FileNotFoundError(errno.ENOENT, why, name) from error


def _from_older_files(model: PathLike) -> Adapter:
    """Open a model that has files such as vocab.txt or merges.txt. None of the model's code is run."""
    library()
    transformers = require("transformers", "examples", f"{model} has no {TOKENIZER}, and reading its other files")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise ValueError("it has no vocabulary")
        backend: Any = tokenizer.backend_tokenizer
    except Exception as error:  # the library raises nothing narrower
        raise Error(
            f"{model} has no {TOKENIZER}, and transformers finds no tokenizer there: {first_line(error)}"
        ) from error
    return HuggingFaceAdapter(backend)
