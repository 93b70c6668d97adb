"""Opening a tokenizer to measure: ours, a tokenizer.json, a model's folder or a name on the Hugging Face hub."""

import dataclasses
import errno
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import Error, require
from ..files import PathLike
from ..reading.units import Cutting
from ..tokenizer import Tokenizer, as_tokenizer, load
from ..vocabulary.file import OtherFormatError, is_vocabulary
from ..vocabulary.shipped import SHIPPED
from .adapter import Adapter, OwnAdapter
from .chat_template import template_format
from .hugging_face import HuggingFaceAdapter, library
from .marked import adapter_for
from .model_files import TOKENIZER, ModelFiles, first_line, hub_library

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_OTHER_FILES = (".model", ".gguf", ".tiktoken", ".txt")


def named(givens: Iterable[Tokenizer | PathLike]) -> dict[str, Tokenizer | PathLike]:
    return {f"vocabulary {g.fingerprint[:8]}" if isinstance(g, Tokenizer) else os.fspath(g): g for g in givens}


def open_tokenizers(givens: Iterable[Tokenizer | PathLike]) -> dict[str, Adapter]:
    """Each under the name that it was given by."""
    return {name: open_tokenizer(given) for name, given in named(givens).items()}


def several(givens: Tokenizer | PathLike | Iterable[Tokenizer | PathLike]) -> list[Tokenizer | PathLike]:
    return [givens] if isinstance(givens, Tokenizer | str | os.PathLike) else list(givens)


def model_files(given: Tokenizer | PathLike) -> ModelFiles | None:
    """None for a vocabulary or a lone tokenizer.json, which have no model."""
    if isinstance(given, Tokenizer) or given in SHIPPED:
        return None
    if Path(given).is_dir():
        return ModelFiles(os.fspath(given), is_local=True)
    if Path(given).exists() or not _may_be_on_the_hub(given):
        return None
    return ModelFiles(os.fspath(given), is_local=False)


def open_tokenizer(given: Tokenizer | PathLike) -> Adapter:
    if isinstance(given, Tokenizer) or given in SHIPPED:
        return OwnAdapter(as_tokenizer(given))
    model = model_files(given)
    if model is None:
        return _from_file(Path(given))
    if not model.is_local:
        return _from_hub(model.name)
    path = model.path(TOKENIZER)
    return _from_file(path) if path else HuggingFaceAdapter(_converted(given))


def model_cutting(adapter: Adapter, model: ModelFiles | None) -> Cutting:
    """The text as a model would meet it: with its conversations in its chat template, if it has one."""
    if not (model and isinstance(adapter, HuggingFaceAdapter) and (template := model.chat_template())):
        return adapter.cutting
    return dataclasses.replace(adapter.cutting, chat=template_format(template, model.token_roles(), adapter.markers()))


def _may_be_on_the_hub(given: PathLike) -> bool:
    """A mistyped path is not sent there."""
    if not isinstance(given, str) or given.endswith((".json", *_OTHER_FILES)):
        return False
    return bool(_HUB_NAME.fullmatch(given)) and not os.path.isdir(os.path.dirname(given))


def _from_file(path: Path) -> Adapter:
    if path.suffix in _OTHER_FILES and path.exists() and not is_vocabulary(path):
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
        return HuggingFaceAdapter(_converted(name))
    except Exception as error:  # its errors share no class
        why = f"there is no such file or folder, and the Hugging Face hub did not give it ({first_line(error)})"
        raise FileNotFoundError(errno.ENOENT, why, name) from error


def _converted(model: PathLike) -> Any:
    """From the files of an older model, such as vocab.txt or merges.txt. None of the model's code is run."""
    library()
    transformers = require("transformers", "examples", f"{model} has no {TOKENIZER}, and reading its other files")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise ValueError("it has no vocabulary")
        return tokenizer.backend_tokenizer
    except Exception as error:  # the library raises nothing narrower
        raise Error(
            f"{model} has no {TOKENIZER}, and transformers finds no tokenizer there: {first_line(error)}"
        ) from error
