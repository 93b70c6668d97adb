"""A causal language model's weights, through `transformers`: from safetensors only, and with none of its own code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import Error, require, warn
from ..measure.model_files import CONFIG, ModelFiles, first_line
from ..reading.notes import first_few

_WEIGHTS = "model.safetensors"
_INDEX = "model.safetensors.index.json"
_CAUSAL_ENDINGS = ("ForCausalLM", "LMHeadModel")


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """Give the library, with its own bars and notices off for a while."""
    require("torch", "trim", "trimming a model")
    transformers = require("transformers", "trim", "trimming a model")
    logging = transformers.logging
    verbosity = logging.get_verbosity()
    has_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


def checked_folder(files: ModelFiles) -> Path:
    """Give the folder with the model's config and weights, once it is clear that trimming can take them."""
    config_path = files.path(CONFIG)
    if config_path is None:
        raise Error(f"{files.name} has no {CONFIG}: trim needs the whole model, so that its rows follow its tokenizer")
    config = files.settings(CONFIG)
    kinds = [str(kind) for kind in config.get("architectures") or []]
    if kinds and not any(kind.endswith(_CAUSAL_ENDINGS) for kind in kinds):
        raise Error(f"{files.name} is a {kinds[0]}, and trim takes only causal language models")
    if config.get("quantization_config"):
        raise Error(f"{files.name} is quantised: trim the full model, and quantise the result")
    if files.is_local and files.path("adapter_config.json"):
        raise Error(f"{files.name} holds an adapter: merge it into its model, and trim that")
    if "transformers_weights" in config or not _has_safetensors(files):
        raise Error(
            f"{files.name} has no whole {_WEIGHTS}, and trim loads no pickle such as pytorch_model.bin: "
            "if you trust the model, load it in transformers and save it again"
        )
    return config_path.parent


def _has_safetensors(files: ModelFiles) -> bool:
    """Say whether all the weights are there as safetensors. For a model on the hub, this downloads them."""
    if files.path(_WEIGHTS):
        return True
    weight_map = files.settings(_INDEX).get("weight_map", {})
    shards = {str(shard) for shard in weight_map.values()}
    return bool(shards) and all(name.endswith(".safetensors") and files.path(name) for name in shards)


def load_model(transformers: Any, folder: Path, name: str) -> Any:
    """Load a causal language model, and refuse one that lacks weights. `name` is for messages."""
    try:
        model, report = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation="eager",  # a config could name a kernel to fetch
            dtype="auto",
            output_loading_info=True,
        )
    except Exception as error:  # the library raises nothing narrower
        needs_code = "trust_remote_code" in str(error)
        why = "it needs code of its own, which trim does not run" if needs_code else first_line(error)
        raise Error(f"transformers cannot load {name} as a causal language model: {why}") from error
    if report["missing_keys"]:
        raise Error(
            f"{name} is not a whole causal language model: it lacks {first_few(sorted(report['missing_keys']))}"
        )
    if report["unexpected_keys"]:
        warn(f"left out weights of {name} that its model does not use: {first_few(sorted(report['unexpected_keys']))}")
    return model


def keep_rows(model: Any, rows: list[int]) -> None:
    """Cut the embeddings and the head. A matrix that they share is cut once."""
    layers = [layer for layer in (model.get_input_embeddings(), model.get_output_embeddings()) if layer is not None]
    tables = {id(table): table for layer in layers for table in layer.parameters(recurse=False)}
    for table in tables.values():
        table.data = table.data[rows]
