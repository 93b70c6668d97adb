"""What a Hugging Face model's small files say about it, in its folder or on the hub."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ..errors import Error, is_whole, require, warn

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
TEMPLATE = "chat_template.jinja"
# What models call the width of an embedding. The first two are for those where it is not that of the layers.
_WIDTH_KEYS = ("word_embed_proj_dim", "embedding_size", "hidden_size", "n_embd", "n_embed", "d_model", "dim")
_ROLE_KEY = re.compile(r"\w+_token")


@dataclass(frozen=True)
class ModelFiles:
    name: str  # a folder, or a name on the hub
    is_local: bool

    def path(self, file: str) -> Path | None:
        """Where one of its files is, once it is downloaded; None if it has no such file."""
        path = Path(self.name, file) if self.is_local else _downloaded(self.name, file)
        return path if path and path.is_file() else None

    def settings(self, file: str) -> dict[str, Any]:
        """One of its JSON files; empty if it has no such file."""
        path = self.path(file)
        if not path:
            return {}
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise Error(f"{os.path.join(self.name, file)} is not whole JSON ({error})") from error
        if not isinstance(document, dict):
            raise Error(f"{os.path.join(self.name, file)} holds no JSON object")
        return document

    def embeddings(self) -> tuple[int, bool] | None:
        """The embeddings' width, and whether they are tied. None if the folder holds only a tokenizer."""
        config = self.settings(CONFIG)
        if not config and self.is_local:
            return None
        if not config:
            raise Error(f"found no {CONFIG} for {self.name}")
        if isinstance(config.get("text_config"), dict):  # of a model that also sees or hears
            config = {**config, **config["text_config"]}
        widths = [config[key] for key in _WIDTH_KEYS if is_whole(config.get(key)) and config[key] > 0]
        if not widths:
            raise Error(f"{os.path.join(self.name, CONFIG)} names no width, such as hidden_size")
        return widths[0], bool(config.get("tie_word_embeddings", True))

    def chat_template(self) -> str | None:
        if path := self.path(TEMPLATE):
            return path.read_text("utf-8-sig", "replace")
        return default_template(self.settings(TOKENIZER_CONFIG).get("chat_template"), self.name)

    def token_roles(self) -> dict[str, str]:
        return roles_in({**self.settings(SPECIAL_TOKENS_MAP), **self.settings(TOKENIZER_CONFIG)})


def default_template(templates: Any, model_name: str) -> str | None:
    """Pick the chat template to use. A model may have one, or several by name: as a list in a file, or as a dict."""
    if isinstance(templates, list):
        templates = {item.get("name"): item.get("template") for item in templates if isinstance(item, dict)}
    template = templates
    if isinstance(templates, dict):
        template = templates.get("default")
        if not template:
            warn(f"{model_name} has several chat templates and no default, so none is used")
    return template if isinstance(template, str) and template else None


def roles_in(settings: Mapping[str, Any]) -> dict[str, str]:
    """The token that each of bos_token, eos_token and so on stands for."""
    roles = {}
    for key, value in settings.items():
        token = value.get("content") if isinstance(value, dict) else value
        if _ROLE_KEY.fullmatch(key) and isinstance(token, str):
            roles[key] = token
    return roles


def hub_library(name: str) -> Any:
    return require("huggingface_hub", "compare", f"there is no file {name}, and looking for it on the hub")


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _is_not_found(error: BaseException) -> bool:
    """Whether the hub has no such file. A mirror's plain 404 is only the cause of the library's error."""
    responses = [getattr(error, "response", None), getattr(error.__cause__, "response", None)]
    return any(getattr(response, "status_code", None) == HTTPStatus.NOT_FOUND for response in responses)


def _downloaded(name: str, file: str) -> Path | None:
    hub = hub_library(name)
    try:
        return Path(hub.hf_hub_download(name, file))
    except Exception as error:  # its errors share no class
        if _is_not_found(error) or hub.constants.HF_HUB_OFFLINE:  # offline, the cache is all that there is of a model
            return None
        raise Error(f"the Hugging Face hub did not give {file} of {name}: {first_line(error)}") from error
