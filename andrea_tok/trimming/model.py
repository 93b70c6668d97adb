"""Trimming a Hugging Face model together with its tokenizer."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Error, warn
from ..measure.hugging_face import HuggingFaceAdapter, library
from ..measure.model_files import (
    CONFIG,
    SPECIAL_TOKENS_MAP,
    TEMPLATE,
    TOKENIZER,
    TOKENIZER_CONFIG,
    ModelFiles,
    first_line,
)
from ..native.arrays import Flags
from .bpe import Bpe
from .folder import write_json
from .settings import holds_ids, ids_in, with_ids
from .weights import keep_rows, load_model

_GENERATION_CONFIG = "generation_config.json"
_ADDED_TOKENS = "added_tokens.json"
_COPIED = (SPECIAL_TOKENS_MAP, TEMPLATE, "LICENSE", "LICENSE.txt", "LICENSE.md", "NOTICE")
_MORE_TEMPLATES = "additional_chat_templates"
_OLD_PATHS = ("tokenizer_file", "vocab_file", "merges_file")  # in tokenizer_config.json
_SPLITTING_STEPS = ("normalizer", "pre_tokenizer")


class LoadedModel:
    """A model in memory, with its tokenizer and settings. `stored` is the tokenizer as its file has it."""

    def __init__(self, transformers: Any, files: ModelFiles, folder: Path, stored: HuggingFaceAdapter) -> None:
        self._transformers = transformers
        self._files = files
        self._folder = folder
        for name in (TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, _ADDED_TOKENS, _GENERATION_CONFIG):
            files.settings(name)  # this fetches it from the hub, and names it if it is damaged
        self._model = load_model(transformers, folder, files.name)

        stored_document = json.loads(stored.original.to_str())
        loaded = self._auto_tokenizer(files.name)
        loaded_document = json.loads(loaded.to_str())
        self.bpe = self._whole_bpe(stored_document, loaded_document["added_tokens"])
        # AutoTokenizer can put its class's way to split text in place of the file's. Both must keep their tokens.
        self.adapters = [stored]
        if any(stored_document[step] != loaded_document[step] for step in _SPLITTING_STEPS):
            self.adapters.append(HuggingFaceAdapter(loaded))

        default_ids = {key: value for key, value in self._model.config.to_dict().items() if holds_ids(key)}
        self._settings = {CONFIG: {**default_ids, **files.settings(CONFIG)}}
        if files.path(_GENERATION_CONFIG):
            self._settings[_GENERATION_CONFIG] = files.settings(_GENERATION_CONFIG)

    def _whole_bpe(self, document: dict[str, Any], added_tokens: list[dict[str, Any]]) -> Bpe:
        """Complete a tokenizer.json with those of the added tokens that stand only in tokenizer_config.json."""
        rows = len(self._model.get_input_embeddings().weight)
        known = {added["id"] for added in document["added_tokens"]}
        document["added_tokens"] += [added for added in added_tokens if added["id"] not in known and added["id"] < rows]
        bpe = Bpe(document)
        if bpe.size > rows:
            raise Error(f"the tokenizer of {self._files.name} has {bpe.size:,} ids, and its model only {rows:,} rows")
        return bpe

    @property
    def parameters(self) -> int:
        return sum(table.numel() for table in self._model.parameters())

    def required(self) -> Flags:
        """Flag the entries that the tokenizer or the settings name."""
        is_required = self.bpe.required()
        named = {token for settings in self._settings.values() for token in ids_in(settings)}
        strays = named - set(self.bpe.ids.values())
        if strays:
            warn(f"the settings of {self._files.name} name the id {min(strays)}, which is no token: left it out")
        named |= {self.bpe.ids[name] for name in self._files.token_roles().values() if name in self.bpe.ids}
        is_required[list(named - strays)] = True
        return is_required

    def write_trimmed(self, is_kept: Flags, draft: Path) -> HuggingFaceAdapter:
        """Write the model with just these entries, and give its tokenizer. This can be done only once."""
        kept = np.flatnonzero(is_kept).tolist()
        new_ids = {old: new for new, old in enumerate(kept)}
        self._write_weights(kept, draft)
        self._settings[CONFIG]["vocab_size"] = len(kept)
        for name, settings in self._settings.items():
            write_json(draft / name, with_ids(settings, new_ids.get))
        self._write_tokenizer(new_ids, draft)
        self._copy_other_files(draft)
        for path in draft.glob("*.safetensors"):  # the library leaves them readable by their owner alone
            shutil.copymode(draft / CONFIG, path)
        self._load_again(new_ids, draft)
        return HuggingFaceAdapter(library().Tokenizer.from_file(str(draft / TOKENIZER)))

    def _write_weights(self, kept: list[int], draft: Path) -> None:
        keep_rows(self._model, kept)
        self._model.generation_config = self._transformers.GenerationConfig()  # it refuses to save many a real one
        self._model.save_pretrained(draft)
        (draft / _GENERATION_CONFIG).unlink(missing_ok=True)

    def _write_tokenizer(self, new_ids: Mapping[int, int], draft: Path) -> None:
        write_json(draft / TOKENIZER, self.bpe.trimmed(new_ids), indent=None)
        if config := self._files.settings(TOKENIZER_CONFIG):
            write_json(draft / TOKENIZER_CONFIG, _trimmed_tokenizer_config(config, new_ids))
        if added := self._files.settings(_ADDED_TOKENS):
            write_json(draft / _ADDED_TOKENS, {name: new_ids[old] for name, old in added.items() if old in new_ids})

    def _copy_other_files(self, draft: Path) -> None:
        for name in _COPIED:
            if path := self._files.path(name):
                shutil.copyfile(path, draft / name)
        for path in (self._folder / _MORE_TEMPLATES).glob("*.jinja"):
            (draft / _MORE_TEMPLATES).mkdir(exist_ok=True)
            shutil.copyfile(path, draft / _MORE_TEMPLATES / path.name)

    def _load_again(self, new_ids: Mapping[int, int], draft: Path) -> None:
        """Check that `transformers` loads what was written, and gives its tokens the new ids."""
        self._model = None  # so that only one copy is in memory
        self._model = load_model(self._transformers, draft, f"the trimmed {self._files.name}")
        wanted = {name: new_ids[token] for name, token in self.bpe.ids.items() if token in new_ids}
        if not wanted.items() <= self._auto_tokenizer(draft).get_vocab().items():
            raise Error(f"AutoTokenizer gives the trimmed tokenizer of {self._files.name} other ids than its file does")

    def _auto_tokenizer(self, model: str | Path) -> Any:
        try:
            return self._transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False).backend_tokenizer
        except Exception as error:  # the library raises nothing narrower
            raise Error(f"transformers cannot load the tokenizer of {self._files.name}: {first_line(error)}") from error


def _trimmed_tokenizer_config(old_config: Mapping[str, Any], new_ids: Mapping[int, int]) -> dict[str, Any]:
    without_paths = {key: value for key, value in old_config.items() if key not in _OLD_PATHS}
    config = with_ids(without_paths, new_ids.get)
    if added := config.get("added_tokens_decoder"):
        config["added_tokens_decoder"] = {new_ids[int(old)]: added[old] for old in added if int(old) in new_ids}
    if "vocab_size" in config:
        config["vocab_size"] = len(new_ids)
    return config
