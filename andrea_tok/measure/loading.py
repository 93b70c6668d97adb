"""Opening a tokenizer to measure: ours, a tokenizer.json, a model's folder or a name on the Hugging Face hub."""

import errno
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import Error, require
from ..files import PathLike
from ..tokenizer import SHIPPED, Tokenizer, load
from ..vocabulary.file import OtherFormatError, is_vocabulary
from .adapter import Adapter, OwnAdapter
from .hugging_face import HuggingFaceAdapter, library

_FILE = "tokenizer.json"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_OTHER_FILES = (".model", ".gguf", ".tiktoken", ".txt")


def open_tokenizers(givens: Iterable[Tokenizer | PathLike]) -> dict[str, Adapter]:
    """Each under the name that it was given by."""
    named = {f"vocabulary {g.fingerprint[:8]}" if isinstance(g, Tokenizer) else os.fspath(g): g for g in givens}
    return {name: open_tokenizer(given) for name, given in named.items()}


def several(givens: Tokenizer | PathLike | Iterable[Tokenizer | PathLike]) -> list[Tokenizer | PathLike]:
    return [givens] if isinstance(givens, Tokenizer | str | os.PathLike) else list(givens)


def open_tokenizer(given: Tokenizer | PathLike) -> Adapter:
    if isinstance(given, Tokenizer):
        return OwnAdapter(given)
    path = Path(given)
    if given in SHIPPED:
        return OwnAdapter(load(given))
    if path.is_dir():
        return _from_file(path / _FILE) if (path / _FILE).is_file() else HuggingFaceAdapter(_converted(given))
    if path.exists() or not _may_be_on_the_hub(given):
        return _from_file(path)
    return _from_hub(os.fspath(given))


def _may_be_on_the_hub(given: PathLike) -> bool:
    """A mistyped path is not sent there."""
    if not isinstance(given, str) or given.endswith((".json", *_OTHER_FILES)):
        return False
    return bool(_HUB_NAME.fullmatch(given)) and not os.path.isdir(os.path.dirname(given))


def _from_file(path: Path) -> Adapter:
    if path.suffix in _OTHER_FILES and path.exists() and not is_vocabulary(path):
        raise Error(f"{path} is neither an andrea-tok vocabulary nor a {_FILE}: give the folder of its model")
    try:
        return OwnAdapter(load(path))
    except OtherFormatError:
        tokenizers = library()
    try:
        return HuggingFaceAdapter(tokenizers.Tokenizer.from_str(path.read_text("utf-8-sig")))
    except Exception as error:  # the library raises nothing narrower
        raise Error(f"{path} is neither an andrea-tok vocabulary nor a {_FILE}: {error}") from error


def _from_hub(name: str) -> Adapter:
    hub = require("huggingface_hub", "compare", f"there is no file {name}, and looking for it on the hub")
    try:
        return _from_file(Path(hub.hf_hub_download(name, _FILE)))
    except Error:
        raise
    except hub.errors.RemoteEntryNotFoundError:
        return HuggingFaceAdapter(_converted(name))
    except Exception as error:  # its errors share no class
        why = f"there is no such file or folder, and the Hugging Face hub did not give it ({_first_line(error)})"
        raise FileNotFoundError(errno.ENOENT, why, name) from error


def _converted(model: PathLike) -> Any:
    """From the files of an older model, such as vocab.txt or merges.txt. None of the model's code is run."""
    library()
    transformers = require("transformers", "examples", f"{model} has no {_FILE}, and reading its other files")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise ValueError("it has no vocabulary")
        return tokenizer.backend_tokenizer
    except Exception as error:  # the library raises nothing narrower
        raise Error(
            f"{model} has no {_FILE}, and transformers finds no tokenizer there: {_first_line(error)}"
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
