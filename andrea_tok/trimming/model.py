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

_GENERATION_CONFIG, _ADDED_TOKENS = "generation_config.json", "added_tokens.json"
_COPIED = (SPECIAL_TOKENS_MAP, TEMPLATE, "LICENSE", "LICENSE.txt", "LICENSE.md", "NOTICE")
_MORE_TEMPLATES = "additional_chat_templates"
_OLD_PATHS = ("tokenizer_file", "vocab_file", "merges_file")  # in tokenizer_config.json
_SPLITTING_STEPS = ("normalizer", "pre_tokenizer")


class LoadedModel:
    def __init__(self, transformers: Any, files: ModelFiles, folder: Path, stored: HuggingFaceAdapter) -> None:
        """`stored` is the tokenizer as its file has it."""
        self._transformers, self._files, self._folder = transformers, files, folder
        for name in (TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, _ADDED_TOKENS, _GENERATION_CONFIG):
            files.settings(name)  # this fetches it from the hub, and names it if it is damaged
        self._model = load_model(transformers, folder, files.name)
        self._rows = len(self._model.get_input_embeddings().weight)
        document = json.loads(stored.original.to_str())
        loaded = self._auto_tokenizer(files.name)
        loaded_document = json.loads(loaded.to_str())
        known = {added["id"] for added in document["added_tokens"]}
        document["added_tokens"] += [  # some stand only in tokenizer_config.json
            added for added in loaded_document["added_tokens"] if added["id"] not in known and added["id"] < self._rows
        ]
        self.bpe = Bpe(document)
        if self.bpe.size > self._rows:
            raise Error(
                f"the tokenizer of {files.name} has {self.bpe.size:,} ids, and its model only {self._rows:,} rows"
            )
        # AutoTokenizer can put its class's way to split text in place of the file's. Both must keep their tokens.
        self.adapters = [stored]
        if any(document[step] != loaded_document[step] for step in _SPLITTING_STEPS):
            self.adapters.append(HuggingFaceAdapter(loaded))
        defaults = {key: value for key, value in self._model.config.to_dict().items() if holds_ids(key)}
        self._settings = {CONFIG: {**defaults, **files.settings(CONFIG)}}
        if files.path(_GENERATION_CONFIG):
            self._settings[_GENERATION_CONFIG] = files.settings(_GENERATION_CONFIG)

    @property
    def parameters(self) -> int:
        return sum(table.numel() for table in self._model.parameters())

    def required(self) -> Flags:
        """The entries that the tokenizer or the settings name."""
        is_required = self.bpe.required()
        named = {token for settings in self._settings.values() for token in ids_in(settings)}
        if strays := sorted(named - set(self.bpe.ids.values())):
            warn(f"the settings of {self._files.name} name the id {strays[0]}, which is no token: left it out")
        named |= {self.bpe.ids[name] for name in self._files.token_roles().values() if name in self.bpe.ids}
        is_required[list(named - set(strays))] = True
        return is_required

    def write_trimmed(self, is_kept: Flags, draft: Path) -> HuggingFaceAdapter:
        """Write the model with just these entries, and give its tokenizer. This one is then spent."""
        kept = np.flatnonzero(is_kept).tolist()
        new_ids = {old: new for new, old in enumerate(kept)}
        keep_rows(self._model, kept)
        self._model.generation_config = self._transformers.GenerationConfig()  # it refuses to save many a real one
        self._model.save_pretrained(draft)
        (draft / _GENERATION_CONFIG).unlink(missing_ok=True)
        self._settings[CONFIG]["vocab_size"] = len(kept)
        for name, settings in self._settings.items():
            write_json(draft / name, with_ids(settings, new_ids.get))
        self._write_tokenizer(new_ids, draft)
        for path in draft.glob("*.safetensors"):  # the library leaves them readable by their owner alone
            shutil.copymode(draft / CONFIG, path)

        self._model = None  # so that only one copy is in memory
        self._model = load_model(self._transformers, draft, f"the trimmed {self._files.name}")
        wanted = {name: new_ids[token] for name, token in self.bpe.ids.items() if token in new_ids}
        if not wanted.items() <= self._auto_tokenizer(draft).get_vocab().items():
            raise Error(f"AutoTokenizer gives the trimmed tokenizer of {self._files.name} other ids than its file does")
        return HuggingFaceAdapter(library().Tokenizer.from_file(str(draft / TOKENIZER)))

    def _write_tokenizer(self, new_ids: Mapping[int, int], draft: Path) -> None:
        write_json(draft / TOKENIZER, self.bpe.trimmed(new_ids), indent=None)
        if settings := self._files.settings(TOKENIZER_CONFIG):
            settings = with_ids({key: settings[key] for key in settings if key not in _OLD_PATHS}, new_ids.get)
            if added := settings.get("added_tokens_decoder"):
                settings["added_tokens_decoder"] = {
                    new_ids[int(old)]: added[old] for old in added if int(old) in new_ids
                }
            if "vocab_size" in settings:
                settings["vocab_size"] = len(new_ids)
            write_json(draft / TOKENIZER_CONFIG, settings)
        if added := self._files.settings(_ADDED_TOKENS):
            write_json(draft / _ADDED_TOKENS, {name: new_ids[old] for name, old in added.items() if old in new_ids})
        for name in _COPIED:
            if path := self._files.path(name):
                shutil.copyfile(path, draft / name)
        for path in (self._folder / _MORE_TEMPLATES).glob("*.jinja"):
            (draft / _MORE_TEMPLATES).mkdir(exist_ok=True)
            shutil.copyfile(path, draft / _MORE_TEMPLATES / path.name)

    def _auto_tokenizer(self, model: str | Path) -> Any:
        try:
            return self._transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False).backend_tokenizer
        except Exception as error:  # the library raises nothing narrower
            raise Error(f"transformers cannot load the tokenizer of {self._files.name}: {first_line(error)}") from error
